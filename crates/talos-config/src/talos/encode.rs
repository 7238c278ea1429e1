//! What CABPT's encoder makes of a merged document, where that matters to the node.

use serde_json::{Map, Value};

use super::decode::is_unset;
use super::kind_of;
use super::types::{Fields, Table, Type};
use crate::yaml;

/// Leaves out each field that is an empty list or map, and each struct that this empties.
pub fn drop_empty_fields(table: &Table, document: &mut Value) {
    let type_name = table.type_of_kind(kind_of(document));
    each_struct(table, type_name, document, &mut |fields, entries| {
        entries.retain(|key, value| {
            let Some(field) = fields.get(key) else {
                return true;
            };
            match table.resolve(field.type_name()) {
                Type::List(_) | Type::Map(_) => !yaml::is_blank(value),
                field_type => !is_unset(field_type, value),
            }
        });
    });
}

/// The document with the fields that are written even when unset, which an older node must know too.
pub fn with_fields_always_written(table: &Table, document: &Value) -> Value {
    let mut encoded = document.clone();
    each_struct(
        table,
        table.type_of_kind(kind_of(document)),
        &mut encoded,
        &mut |fields, entries| {
            add_fields_always_written(table, fields, entries);
        },
    );
    encoded
}

fn add_fields_always_written(table: &Table, fields: &Fields, entries: &mut Map<String, Value>) {
    for (key, field) in fields {
        if !field.is_always_written() || entries.contains_key(key) {
            continue;
        }
        let unset = match table.resolve(field.type_name()) {
            // An enum without a name for 0 is written as something that no decoder takes back.
            Type::Enum(choices) if !choices.values().any(|number| *number == 0) => "".into(),
            Type::Struct(inner_fields) => {
                let mut inner = Map::new();
                add_fields_always_written(table, inner_fields, &mut inner);
                inner.into()
            }
            _ => Value::Null,
        };
        entries.insert(key.clone(), unset);
    }
}

/// Is given a struct's fields and their values.
type EditStruct<'a> = dyn FnMut(&Fields, &mut Map<String, Value>) + 'a;

/// Calls `edit` on every struct in `value`, the innermost first.
fn each_struct(table: &Table, type_name: &str, value: &mut Value, edit: &mut EditStruct<'_>) {
    match (table.resolve(type_name), value) {
        (Type::Optional(inner), value) => each_struct(table, inner, value, edit),
        (Type::List(item_type), Value::Array(items)) => {
            for item in items {
                each_struct(table, item_type, item, edit);
            }
        }
        (Type::Map(value_type), Value::Object(entries)) => {
            for entry in entries.values_mut() {
                each_struct(table, value_type, entry, edit);
            }
        }
        (Type::Struct(fields), Value::Object(entries)) => {
            for (key, entry) in entries.iter_mut() {
                if let Some(field) = fields.get(key) {
                    each_struct(table, field.type_name(), entry, edit);
                }
            }
            edit(fields, entries);
        }
        _ => {}
    }
}
