//! One pool file, as it was read from a path or from a `ConfigMap`.

use std::path::{Path, PathBuf};

use crate::api::{Fields, Object, Target};
use crate::yaml;

/// The key of a `ConfigMap` that holds the pool file.
const FILE_KEY: &str = "pool.yaml";

/// A file's text, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub text: Result<String, String>,
    /// From a `ConfigMap`'s key `pool`, which does the work of `--pool`.
    pub(super) pool_name: Option<String>,
    origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Origin {
    File(PathBuf),
    /// Stdin, as `-`, or a pipe.
    Stream(PathBuf),
    ConfigMap(Target),
    /// Found in the cluster, and not followed. Holds what messages call it.
    Found(String),
}

impl Source {
    /// Reads a file, or stdin for `-`. A failure is kept in `text`, to be reported with the other mistakes.
    pub fn read(path: &Path) -> Self {
        let origin = if path != "-" && path.is_file() {
            Origin::File(path.to_owned())
        } else {
            Origin::Stream(path.to_owned())
        };
        Self {
            text: yaml::read_text(path, yaml::POOL_FILE),
            pool_name: None,
            origin,
        }
    }

    /// The pool file in the `ConfigMap` that was read from `target`. One that is being deleted counts as gone.
    pub fn from_config_map(target: &Target, object: &Object) -> Option<Self> {
        if object.is_terminating() {
            return None;
        }
        let text = match object.at("/data")[FILE_KEY].as_str() {
            Some(text) => as_if_read_from_a_file(text),
            None => Err(format!(
                "has no key {FILE_KEY} under data; store the pool file there, as UTF-8"
            )),
        };
        Some(Self {
            text,
            pool_name: object.text("/data/pool").map(str::to_owned),
            origin: Origin::ConfigMap(target.clone()),
        })
    }

    /// Text that was found in the cluster. Messages call it `name`.
    pub fn found(name: &str, text: String) -> Self {
        Self {
            text: Ok(text),
            pool_name: None,
            origin: Origin::Found(name.to_owned()),
        }
    }

    /// The same text, whose origin a run will not read again.
    pub fn unfollowed(mut self) -> Self {
        self.origin = Origin::Found(self.name());
        self
    }

    /// The `ConfigMap` that it came from, if any.
    pub fn config_map(&self) -> Option<&Target> {
        match &self.origin {
            Origin::ConfigMap(target) => Some(target),
            Origin::File(_) | Origin::Stream(_) | Origin::Found(_) => None,
        }
    }

    /// The file as it is now. A stream would now read as empty, so its first text stands.
    pub fn read_again(&self) -> Self {
        let mut source = self.clone();
        if let Origin::File(path) = &self.origin {
            source.text = yaml::read_text(path, yaml::POOL_FILE);
        }
        source
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Stream(path) if path == "-" => "stdin".to_owned(),
            Origin::File(path) | Origin::Stream(path) => path.display().to_string(),
            Origin::ConfigMap(target) => target.to_string(),
            Origin::Found(name) => name.clone(),
        }
    }
}

/// Under a file's size limit, and without the marks and line ends that an editor left in it.
fn as_if_read_from_a_file(text: &str) -> Result<String, String> {
    let limit = yaml::POOL_FILE.bytes;
    if text.len() > limit {
        return Err(format!("is larger than the limit of {limit} bytes; shorten it"));
    }
    Ok(yaml::normalize(text.to_owned()))
}
