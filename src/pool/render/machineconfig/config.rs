//! The documents that a render starts from, and the ways to set a value in the main one.
//!
//! A path is keys with dots between them. The built-in config takes every value, and the pool's own takes no default.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value, json};
use talos_config::yaml;

static BUILT_IN: LazyLock<Value> = LazyLock::new(|| yaml::embedded(include_str!("../../../../templates/worker.yaml")));

/// A machineconfig in the making.
pub struct Config {
    /// The main one first.
    pub documents: Vec<Value>,
    takes_defaults: bool,
}

impl Config {
    /// Starts from the pool's `own` documents, or from the built-in config if there are none.
    pub fn new(own: Vec<Value>) -> Self {
        let takes_defaults = own.is_empty();
        Self {
            documents: if takes_defaults { vec![BUILT_IN.clone()] } else { own },
            takes_defaults,
        }
    }

    /// The value at `path`, or null.
    pub(super) fn at(&self, path: &str) -> &Value {
        path.split('.').fold(&self.documents[0], |value, key| &value[key])
    }

    pub(super) fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str()
    }

    /// Sets a value that only a pool key can give.
    pub(super) fn set(&mut self, path: &str, value: impl Serialize) {
        set(&mut self.documents[0], &keys(path), value);
    }

    /// Sets a value that no pool key gave.
    pub(super) fn set_default(&mut self, path: &str, value: impl Serialize) {
        self.choose(path, value, false);
    }

    /// Sets a value that is a default, unless the pool has chosen it. A chosen empty list leaves none.
    pub(super) fn choose(&mut self, path: &str, value: impl Serialize, is_chosen: bool) {
        let value = json!(value);
        if is_chosen && value == json!([]) && !self.at(path).is_null() {
            *place_of(&mut self.documents[0], &keys(path)) = value;
        } else if is_chosen || self.takes_defaults {
            self.set(path, value);
        }
    }

    /// Removes one entry of the map at `path`, and returns it. Null if there is none.
    pub(super) fn take(&mut self, path: &str, key: &str) -> Value {
        let pointer = format!("/{}", keys(path).join("/"));
        let map = self.documents[0].pointer_mut(&pointer).and_then(Value::as_object_mut);
        map.and_then(|map| map.shift_remove(key)).unwrap_or_default()
    }

    /// Sets each entry of a map, and keeps the others that are there.
    pub(super) fn add_entries(&mut self, path: &str, map: impl Serialize) {
        add_entries(&mut self.documents[0], &keys(path), map);
    }
}

fn keys(path: &str) -> Vec<&str> {
    path.split('.').collect()
}

/// Leaves out what is null or empty, so that a key which a pool does not use changes nothing.
pub fn set(tree: &mut Value, keys: &[&str], value: impl Serialize) {
    let value = json!(value);
    if !value.is_null() && value != json!([]) && value != json!({}) {
        *place_of(tree, keys) = value;
    }
}

/// As [`Config::add_entries`], for keys that may hold dots.
pub fn add_entries(tree: &mut Value, keys: &[&str], map: impl Serialize) {
    let Value::Object(entries) = json!(map) else {
        return;
    };
    for (key, value) in entries {
        *place_of(place_of(tree, keys), &[&key]) = value;
    }
}

/// Makes a map of whatever stands on the way there.
fn place_of<'a>(tree: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    let mut node = tree;
    for key in keys {
        if !node.is_object() {
            *node = json!({});
        }
        node = &mut node[key];
    }
    node
}
