//! Walks a YAML tree beside its schema, and keeps what fits as JSON that serde is sure to accept.

use serde_json::{Map, Value};
use talos_config::problems::Problems;
use talos_config::yaml::{Entries, Node, NodeValue};

use super::{Shape, scalar, strings, unknown_key};

/// Reads the entries of the map at `key`, which is empty at the top level.
///
/// Gives `None`, with the reason in `problems`, if a required key is missing or had to be dropped.
pub fn read_map(entries: &Entries, schema: &Value, key: &str, problems: &mut Problems) -> Option<Value> {
    let mut clean = Map::new();
    for (name, node) in entries {
        let entry_key = child_key(key, name);
        problems.set_place(&entry_key, &node.place);
        let Some(entry_schema) = entry_schema(schema, name) else {
            unknown_key::report(name, node, schema, key, problems);
            continue;
        };
        if is_unset(node, keeps_empty_text(schema, entry_schema)) {
            continue;
        }
        if let Some(value) = read_value(node, entry_schema, &entry_key, problems) {
            clean.insert(name.clone(), value);
        }
    }

    let mut is_complete = true;
    for name in strings(&schema["required"]) {
        if clean.contains_key(name) {
            continue;
        }
        is_complete = false;
        let missing_key = child_key(key, name);
        if !problems.any_rejected(&[&missing_key]) {
            problems.reject(&missing_key, "is required");
        }
    }
    if is_complete { Some(clean.into()) } else { None }
}

/// The path of the entry `name` in the map at `parent`.
pub fn child_key(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}

/// The schema of the property with this name, else the one for any key, if the map has one.
fn entry_schema<'a>(map_schema: &'a Value, name: &str) -> Option<&'a Value> {
    if let Some(property) = map_schema["properties"].get(name) {
        return Some(property);
    }
    let any_key = &map_schema["additionalProperties"];
    if any_key.is_object() { Some(any_key) } else { None }
}

fn keeps_empty_text(map_schema: &Value, entry_schema: &Value) -> bool {
    let is_marked = map_schema["x-keep-empty"] == true || entry_schema["x-keep-empty"] == true;
    is_marked && Shape::of(entry_schema) == Some(Shape::Text)
}

/// Charts write null or `""` for a value that is not set.
fn is_unset(node: &Node, keep_empty_text: bool) -> bool {
    match &node.value {
        NodeValue::Null => true,
        NodeValue::Scalar { text, .. } => text.is_empty() && !keep_empty_text,
        NodeValue::List(_) | NodeValue::Map(_) => false,
    }
}

/// Reads a value that is set. Gives `None`, with the reason in `problems`, if it does not fit.
fn read_value(node: &Node, schema: &Value, key: &str, problems: &mut Problems) -> Option<Value> {
    let Some(shape) = Shape::of(schema) else {
        problems.reject(key, "has a type that the agent cannot read; report this as a bug");
        return None;
    };
    let outcome = match (shape, &node.value) {
        (Shape::FreeForm, _) => Ok(read_free_form(node, key, problems)),
        (Shape::Map, NodeValue::Map(entries)) => return read_map(entries, schema, key, problems),
        (Shape::Map, _) => Err("must be a map of `key: value` lines".to_owned()),
        (Shape::List, NodeValue::List(items)) => Ok(read_list(items, schema, key, problems)),
        (Shape::List, NodeValue::Scalar { text, .. }) if schema["x-comma-separated"] == true => {
            let items = split_at_commas(text, node);
            Ok(read_list(&items, schema, key, problems))
        }
        (Shape::List, _) => Err("must be a list; write it like [a, b]".to_owned()),
        (Shape::Text, NodeValue::Scalar { text, .. }) => scalar::read_text(key, text, schema),
        (Shape::Integer, NodeValue::Scalar { text, .. }) => scalar::read_integer(key, text, schema),
        (Shape::Text | Shape::Integer, _) => Err("must be a single value, not a list or a map".to_owned()),
        (Shape::Boolean, _) => scalar::read_boolean(node.text().unwrap_or_default()),
    };
    match outcome {
        Ok(value) => Some(value),
        Err(message) => {
            problems.reject(key, message);
            None
        }
    }
}

fn read_list(items: &[Node], schema: &Value, key: &str, problems: &mut Problems) -> Value {
    let item_schema = &schema["items"];
    let is_free_form = Shape::of(item_schema) == Some(Shape::FreeForm);
    let mut clean = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let item_key = format!("{key}[{index}]");
        problems.set_place(&item_key, &item.place);
        if is_unset(item, false) {
            // Free-form items keep their position, because later errors name it.
            if is_free_form {
                clean.push(Value::Null);
            }
        } else if let Some(value) = read_value(item, item_schema, &item_key, problems) {
            clean.push(value);
        }
    }
    Value::Array(clean)
}

/// One item for each part of `text`, all at the place of `whole`.
fn split_at_commas(text: &str, whole: &Node) -> Vec<Node> {
    let mut items = Vec::new();
    for part in text.split(',') {
        items.push(Node {
            place: whole.place.clone(),
            value: NodeValue::string(part.trim()),
        });
    }
    items
}

/// Free-form YAML, where no schema says whether `1.30` is a number or text.
fn read_free_form(node: &Node, key: &str, problems: &mut Problems) -> Value {
    problems.set_place(key, &node.place);
    match &node.value {
        NodeValue::Null => Value::Null,
        NodeValue::Scalar { text, .. } => {
            let parsed = node.to_json();
            // A file mode is meant to be octal.
            let is_file_mode = key.ends_with(".permissions") && parsed.is_u64();
            if is_respelled(text, &parsed) && !is_file_mode {
                let message =
                    "YAML would respell this number; quote it if it is text, or write it in plain decimal form";
                problems.error(key, message);
            }
            parsed
        }
        NodeValue::List(items) => {
            let mut list = Vec::new();
            for (index, item) in items.iter().enumerate() {
                let item_key = format!("{key}[{index}]");
                list.push(read_free_form(item, &item_key, problems));
            }
            Value::Array(list)
        }
        NodeValue::Map(entries) => {
            let mut map = Map::new();
            for (name, entry) in entries {
                let value = read_free_form(entry, &child_key(key, name), problems);
                map.insert(name.clone(), value);
            }
            map.into()
        }
    }
}

/// Whether the value would be printed otherwise than it was written, as `1.30` is.
fn is_respelled(text: &str, parsed: &Value) -> bool {
    !parsed.is_string() && !parsed.to_string().eq_ignore_ascii_case(text)
}
