//! The pool file's JSON Schema. It is generated from the types, drives the reading, and is published for editors.

mod generate;
mod publish;
mod scalar;
#[cfg(test)]
mod tests;
mod unknown_key;
mod walk;

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::Value;
use talos_config::problems::Problems;
use talos_config::yaml::Entries;

use super::file::PoolFile;

/// The schema that the pool file's types generate.
pub(super) fn generated() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(generate::schema_of::<PoolFile>);
    &SCHEMA
}

/// The schema for editors, widened to the spellings that [`read`] accepts.
pub fn published() -> Value {
    let mut schema = generated().clone();
    publish::widen(&mut schema);
    schema
}

/// Reads values as Helm would, into the type of this `schema`, which requires none of its top-level keys.
///
/// Reports and drops whatever does not fit, so that the rules across keys can still be checked.
pub(super) fn read<T: DeserializeOwned>(values: &Entries, schema: &Value, problems: &mut Problems) -> T {
    let clean = walk::read_map(values, schema, "", problems).unwrap_or_default();
    serde_json::from_value(clean).expect("values that fit the schema fit its types")
}

/// What a node of the schema asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Any YAML at all.
    FreeForm,
    Map,
    List,
    /// A string, which may have a format or a list of choices.
    Text,
    Integer,
    Boolean,
}

impl Shape {
    /// `None` for a node that we cannot read, such as a float. A test keeps those out of the pool file.
    fn of(schema: &Value) -> Option<Self> {
        let type_name = match &schema["type"] {
            // An optional value has the type `[T, "null"]`.
            Value::Array(names) => names.first()?.as_str(),
            name => name.as_str(),
        };
        match type_name {
            Some("object") => Some(Self::Map),
            Some("array") => Some(Self::List),
            Some("string") => Some(Self::Text),
            Some("integer") => Some(Self::Integer),
            Some("boolean") => Some(Self::Boolean),
            None if allows_anything(schema) => Some(Self::FreeForm),
            _ => None,
        }
    }
}

fn allows_anything(schema: &Value) -> bool {
    match schema.as_object() {
        Some(keywords) => keywords
            .keys()
            .all(|keyword| keyword == "description" || keyword == "default"),
        None => schema == true,
    }
}

/// The strings in a keyword's list. Empty if the keyword is absent.
fn strings(list: &Value) -> Vec<&str> {
    match list.as_array() {
        Some(items) => items.iter().filter_map(Value::as_str).collect(),
        None => Vec::new(),
    }
}
