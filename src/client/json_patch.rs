//! Turns a merge patch into a JSON patch that expects all of an object that a decision reads, except its status.
//!
//! A resourceVersion would also expect the status, which a busy controller changes faster than we can read and write.

use serde_json::{Value, json};

use crate::support::object::Object;

/// How the apiserver answers a JSON patch whose `test` failed. It gives no details.
pub const FAILED_TEST: &str = "the server rejected our request due to an error in our request";

/// The operations that merge `patch` into `live`.
pub fn operations(patch: &Value, live: &Object) -> Value {
    let metadata = &live.metadata;
    // The generation rises with each change of the spec, and when a delete begins.
    let mut operations = vec![
        json!({"op": "test", "path": "/metadata/uid", "value": metadata.uid}),
        json!({"op": "test", "path": "/metadata/generation", "value": metadata.generation}),
        json!({"op": "test", "path": "/metadata/annotations", "value": metadata.annotations}),
    ];
    add_fields("", patch, &json!(live), &mut operations);
    operations.into()
}

fn add_fields(pointer: &str, patch: &Value, live: &Value, operations: &mut Vec<Value>) {
    if patch.is_null() {
        if !live.is_null() {
            operations.push(json!({"op": "remove", "path": pointer}));
        }
        return;
    }
    let (Value::Object(fields), Value::Object(_)) = (patch, live) else {
        operations.push(json!({"op": "add", "path": pointer, "value": patch}));
        return;
    };
    for (key, value) in fields {
        let escaped_key = key.replace('~', "~0").replace('/', "~1");
        add_fields(&format!("{pointer}/{escaped_key}"), value, &live[key], operations);
    }
}
