//! The text of one pool file, and where it came from.

use std::path::Path;

use talos_config::yaml;

use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};
use crate::support::text_file;

/// The key of a Secret or a ConfigMap that holds the pool file.
const FILE_KEY: &str = "pool.yaml";

/// A file's text, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// A failure is kept, to be reported with the other mistakes.
    pub text: Result<String, String>,
    /// The Secret or ConfigMap that a run follows for changes of this file.
    pub holder: Option<Target>,
    /// From the holder's key `pool`, which does the work of `--pool`.
    pub(super) pool_name: Option<String>,
}

impl Source {
    /// A file that is not stored in the cluster.
    pub fn new(name: &str, text: Result<String, String>) -> Self {
        Self {
            name: name.to_owned(),
            text,
            holder: None,
            pool_name: None,
        }
    }

    /// Reads a file, or stdin for `-`.
    pub fn read(path: &Path) -> Self {
        let name = if path == "-" {
            "stdin".to_owned()
        } else {
            path.display().to_string()
        };
        Self::new(&name, text_file::read(path, yaml::POOL_FILE.bytes))
    }

    /// The pool file in the Secret or ConfigMap that was read from `target`. One that is being deleted counts as gone.
    pub fn from_object(target: &Target, object: &Object) -> Option<Self> {
        if object.is_terminating() {
            return None;
        }
        let text_under = |key: &str| {
            if *target.kind == kinds::SECRET {
                object.secret_bytes(key).map(|bytes| text_file::decode(&bytes))
            } else {
                object.at("/data")[key].as_str().map(|text| Ok(text.to_owned()))
            }
        };
        let missing = || {
            Err(format!(
                "has no key {FILE_KEY} under data; store the pool file there, as UTF-8"
            ))
        };
        Some(Self {
            name: target.to_string(),
            text: text_under(FILE_KEY).unwrap_or_else(missing),
            holder: Some(target.clone()),
            pool_name: text_under("pool").and_then(Result::ok).filter(|name| !name.is_empty()),
        })
    }
}
