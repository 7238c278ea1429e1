//! Takes the bulk out of a document while it is decoded, since decoding copies a document twice.
//!
//! The bulk is the lists and maps of any text or any YAML, such as labels, in which a decoder has nothing to judge.

use serde_json::{Map, Value};

use super::encode::each_struct;
use super::kind_of;
use super::types::{Table, Type};

/// What was taken out of a document, in order.
pub struct Bulk<'a> {
    tables: [&'a Table; 2],
    values: Vec<Value>,
}

impl<'a> Bulk<'a> {
    /// Empties each such field of a `document` that fits the first table, if the second gives it the same type.
    pub fn take(tables: [&'a Table; 2], document: &mut Value) -> Self {
        let mut values = Vec::new();
        each_bulky_field(tables, document, &mut |value| {
            let empty = match value {
                Value::Array(_) => Value::Array(Vec::new()),
                _ => Value::Object(Map::new()),
            };
            values.push(std::mem::replace(value, empty));
        });
        Self { tables, values }
    }

    /// Into the same document, or into its decoded form, which has the same empty fields in the same order.
    pub fn put_back(self, document: &mut Value) {
        let mut values = self.values.into_iter();
        each_bulky_field(self.tables, document, &mut |value| {
            *value = values.next().expect("decoding adds no list or map");
        });
    }
}

fn each_bulky_field([own, other]: [&Table; 2], document: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    let type_name = own.type_of_kind(kind_of(document));
    each_struct(own, type_name, document, &mut |struct_name, _, entries| {
        for (key, value) in entries {
            let field_type = own.type_of_field(struct_name, key);
            let is_bulky = field_type.is_some_and(|name| holds_anything(own, name));
            if is_bulky && !value.is_null() && other.type_of_field(struct_name, key) == field_type {
                visit(value);
            }
        }
    });
}

fn holds_anything(table: &Table, type_name: &str) -> bool {
    match table.resolve(type_name) {
        Type::List(inner) | Type::Map(inner) => matches!(inner, "string" | "any") || holds_anything(table, inner),
        _ => false,
    }
}
