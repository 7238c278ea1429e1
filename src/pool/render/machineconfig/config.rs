//! The documents that a render starts from, and the ways to set a value in them.
//!
//! A path is a setting's old one, with dots between its keys. The value goes wherever this config keeps that setting.
//! The built-in config takes every value, and the pool's own takes no default.

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::{Value, json};
use talos_config::settings::{self, keys, place_of};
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
        settings::get(&self.documents, &keys(path))
    }

    pub(super) fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str()
    }

    /// Sets a value that only a pool key can give.
    pub(super) fn set(&mut self, path: &str, value: impl Serialize) {
        let value = json!(value);
        if says_anything(&value) {
            settings::set(&mut self.documents, &keys(path), value);
        }
    }

    /// Sets a value that no pool key gave.
    pub(super) fn set_default(&mut self, path: &str, value: impl Serialize) {
        self.choose(path, value, false);
    }

    /// Sets a value that is a default, unless the pool has chosen it. A chosen empty list leaves none.
    pub(super) fn choose(&mut self, path: &str, value: impl Serialize, is_chosen: bool) {
        let value = json!(value);
        if is_chosen && value == json!([]) && !self.at(path).is_null() {
            settings::set(&mut self.documents, &keys(path), value);
        } else if is_chosen || self.takes_defaults {
            self.set(path, value);
        }
    }

    /// Removes the value at `path`, and returns it. Null if there is none.
    pub(super) fn take(&mut self, path: &str) -> Value {
        let value = self.at(path).clone();
        settings::remove(&mut self.documents, &keys(path));
        value
    }

    /// Sets each entry of a map, and keeps the others that are there.
    pub(super) fn add_entries(&mut self, path: &str, map: impl Serialize) {
        self.add_entries_under(&keys(path), map);
    }

    /// As [`Self::add_entries`], for keys that may hold dots.
    pub(super) fn add_entries_under(&mut self, keys: &[&str], map: impl Serialize) {
        let Value::Object(entries) = json!(map) else {
            return;
        };
        for (key, value) in entries {
            settings::set(&mut self.documents, &[keys, &[&key]].concat(), value);
        }
    }
}

/// Sets a value in any tree, unless it is null or empty.
pub fn set(tree: &mut Value, keys: &[&str], value: impl Serialize) {
    let value = json!(value);
    if says_anything(&value) {
        *place_of(tree, keys) = value;
    }
}

/// What is null or empty is left out, so that a key which a pool does not use changes nothing.
fn says_anything(value: &Value) -> bool {
    !value.is_null() && *value != json!([]) && *value != json!({})
}
