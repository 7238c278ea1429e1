//! The text of one pool file, and where it came from.

use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// The key of a `ConfigMap` that holds the pool file.
const FILE_KEY: &str = "pool.yaml";

/// A file's text, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// A failure is kept, to be reported with the other mistakes.
    pub text: Result<String, String>,
    /// The `ConfigMap` that a run follows for changes of this file.
    pub config_map: Option<Target>,
    /// From a `ConfigMap`'s key `pool`, which does the work of `--pool`.
    pub(super) pool_name: Option<String>,
}

impl Source {
    /// A file that is in no `ConfigMap`.
    pub fn new(name: &str, text: Result<String, String>) -> Self {
        Self {
            name: name.to_owned(),
            text,
            config_map: None,
            pool_name: None,
        }
    }

    /// The pool file in the `ConfigMap` that was read from `target`. One that is being deleted counts as gone.
    pub fn from_config_map(target: &Target, object: &Object) -> Option<Self> {
        if object.is_terminating() {
            return None;
        }
        let text = match object.at("/data")[FILE_KEY].as_str() {
            Some(text) => Ok(text.to_owned()),
            None => Err(format!(
                "has no key {FILE_KEY} under data; store the pool file there, as UTF-8"
            )),
        };
        Some(Self {
            name: target.to_string(),
            text,
            config_map: Some(target.clone()),
            pool_name: object.text("/data/pool").map(str::to_owned),
        })
    }
}
