//! Widens a schema, so that an editor does not flag what the agent accepts.

use serde_json::{Value, json};

use super::Shape;

const BOOLEAN_PATTERN: &str = "^(|true|false|yes|no|on|off)$";
const INTEGER_PATTERN: &str = r"^(|(0|-?[1-9][0-9]*)(\.0)?)$";

/// Allows Helm's spellings throughout: null and `""` for "not set", and any scalar with or without quotes.
pub fn widen(schema: &mut Value) {
    match Shape::of(schema) {
        Some(Shape::Map) => {
            widen_collection(schema, "object");
            widen_map_values(schema);
        }
        Some(Shape::List) => {
            widen_collection(schema, "array");
            if let Some(items) = schema.get_mut("items") {
                widen(items);
            }
        }
        Some(Shape::Text) => widen_text(schema),
        Some(Shape::Integer) => allow_quotes(schema, "integer", INTEGER_PATTERN),
        Some(Shape::Boolean) => allow_quotes(schema, "boolean", BOOLEAN_PATTERN),
        Some(Shape::FreeForm) | None => {}
    }
}

fn widen_collection(schema: &mut Value, type_name: &str) {
    schema["type"] = json!([type_name, "string", "null"]);
    if schema["x-comma-separated"] != true {
        // The only string that can stand for it is the empty one.
        schema["maxLength"] = 0.into();
    }
}

fn widen_map_values(schema: &mut Value) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut() {
            widen(property);
        }
    }
    if let Some(any_key) = schema.get_mut("additionalProperties") {
        widen(any_key);
    }
}

fn widen_text(schema: &mut Value) {
    schema["type"] = json!(["string", "number", "boolean", "null"]);
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.push("".into());
        choices.push(Value::Null);
    }
}

fn allow_quotes(schema: &mut Value, type_name: &str, pattern: &str) {
    schema["type"] = json!([type_name, "string", "null"]);
    schema["pattern"] = pattern.into();
}
