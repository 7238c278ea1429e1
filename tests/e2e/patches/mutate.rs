//! Makes one mistake in a patch, of the kinds that people make.

use fastrand::Rng;

use crate::harness::*;

/// `patch` with one change at a random place. `other` lends values that belong elsewhere.
pub fn mutate(patch: &[Value], other: &[Value], random: &mut Rng) -> Vec<Value> {
    let mut documents = patch.to_vec();
    let document = random.choice(documents.iter_mut()).unwrap();
    let pointer = random_pointer(document, random);
    let (parent_pointer, key) = pointer.rsplit_once('/').unwrap();
    let key = key.replace("~1", "/");
    let old = document.pointer(&pointer).unwrap().clone();

    let new = match random.u8(0..12) {
        0 => return misspelt(documents, parent_pointer, &key),
        1 | 2 => None,
        3 => Some(json!({"$patch": "delete"})),
        4 => Some(json!([old])),
        5 => Some(respelt(&old)),
        6 | 7 => other[0].pointer(&random_pointer(&other[0], random)).cloned(),
        _ => random.choice(odd_values()),
    };
    let parent = document.pointer_mut(parent_pointer).unwrap();
    match (new, parent) {
        (Some(new), _) => *document.pointer_mut(&pointer).unwrap() = new,
        (None, Value::Array(items)) => drop(items.remove(key.parse().unwrap())),
        (None, parent) => drop(parent.as_object_mut().unwrap().shift_remove(&key)),
    }
    documents
}

fn misspelt(mut documents: Vec<Value>, parent_pointer: &str, key: &str) -> Vec<Value> {
    for document in &mut documents {
        if let Some(Value::Object(entries)) = document.pointer_mut(parent_pointer)
            && let Some(value) = entries.shift_remove(key)
        {
            entries.insert(format!("{key}z"), value);
        }
    }
    documents
}

/// With its quotes put on or taken off, or a list's first item in place of the list.
fn respelt(value: &Value) -> Value {
    match value {
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.to_uppercase().into()),
        Value::Array(items) => items.first().cloned().unwrap_or_default(),
        other => other.to_string().into(),
    }
}

fn odd_values() -> Vec<Value> {
    let values = json!([
        null,
        "",
        "text",
        "two words",
        "5s",
        0,
        1,
        -1,
        70000,
        1.5,
        true,
        false,
        [],
        {},
        [null],
        ["a"]
    ]);
    values.items().to_vec()
}

fn random_pointer(document: &Value, random: &mut Rng) -> String {
    let mut pointers = Vec::new();
    collect_pointers(document, "", &mut pointers);
    // A mistake in these hides every other, so they get less than their share.
    if random.u8(0..8) > 0 && pointers.len() > 2 {
        pointers.retain(|pointer| pointer != "/apiVersion" && pointer != "/kind");
    }
    random.choice(pointers).unwrap()
}

fn collect_pointers(value: &Value, pointer: &str, found: &mut Vec<String>) {
    let mut children = Vec::new();
    for (key, child) in value.as_object().into_iter().flatten() {
        children.push((key.replace('/', "~1"), child));
    }
    for (index, child) in value.as_array().into_iter().flatten().enumerate() {
        children.push((index.to_string(), child));
    }
    for (step, child) in children {
        let child_pointer = format!("{pointer}/{step}");
        collect_pointers(child, &child_pointer, found);
        found.push(child_pointer);
    }
}
