//! Merges one decoded document into another, as Talos's strategic merge does.

use serde_json::{Map, Value};

use super::types::{Fields, Merging, Table, Type};
use super::{Mistake, Path, kind_of, rules};

/// Merges `patch` into `document`. Fails where Talos's own merge would fail or crash.
pub fn document(table: &Table, document: &mut Value, patch: &Value) -> Result<(), Mistake> {
    let type_name = table.type_of_kind(kind_of(patch));
    merge(table, type_name, document, patch, &Path::default())
}

/// Both sides are set.
fn merge(table: &Table, type_name: &str, base: &mut Value, patch: &Value, place: &Path) -> Result<(), Mistake> {
    match (table.resolve(type_name), base, patch) {
        (Type::Optional(_), _, Value::Null) => Ok(()),
        (Type::Optional(inner), base, patch) => merge(table, inner, base, patch, place),
        (Type::Any, base, patch) => merge_untyped(base, patch, place),
        (Type::Struct(fields), Value::Object(base), Value::Object(patch)) => {
            merge_fields(table, fields, base, patch, place)
        }
        (Type::Map(value_type), Value::Object(base), Value::Object(patch)) => {
            merge_map(table, value_type, base, patch, place)
        }
        (Type::List(item_type), Value::Array(base), Value::Array(patch)) => {
            merge_list(table, item_type, base, patch, place)
        }
        (_, base, patch) => {
            *base = patch.clone();
            Ok(())
        }
    }
}

fn merge_fields(
    table: &Table,
    fields: &Fields,
    base: &mut Map<String, Value>,
    patch: &Map<String, Value>,
    place: &Path,
) -> Result<(), Mistake> {
    for (key, field) in fields {
        let type_name = field.type_name();
        let place = place.key(key);
        let is_in_both = base.contains_key(key) && patch.contains_key(key);
        let merging = match table.resolve(type_name) {
            Type::Optional(inner) if is_in_both => table.merging(inner),
            _ => table.merging(type_name),
        };
        if merging == Merging::Unmergeable {
            let problem = "is of a type that Talos cannot merge into an earlier document";
            return Err(Mistake::new(&place, problem, "give this part in one patch only"));
        }
        match (base.get_mut(key), patch.get(key)) {
            (Some(old), Some(new)) if !field.is_replaced() => merge(table, type_name, old, new, &place)?,
            // Item by item even from nothing, since two items of the patch may be one.
            (None, Some(new @ Value::Array(_))) => {
                let empty = base.entry(key).or_insert(Vec::<Value>::new().into());
                merge(table, type_name, empty, new, &place)?;
            }
            (_, Some(new)) => {
                base.insert(key.clone(), new.clone());
            }
            (Some(_), None) if merging == Merging::Overwritten => {
                base.shift_remove(key);
            }
            // Go merges an absent struct as an empty one, which unsets what is overwritten inside.
            (Some(old), None) if matches!(table.resolve(type_name), Type::Struct(_)) => {
                merge(table, type_name, old, &Map::new().into(), &place)?;
            }
            (_, None) => {}
        }
    }
    // Only a Talos that is newer than the table lets these through.
    for (key, value) in patch {
        if !fields.contains_key(key) {
            base.insert(key.clone(), value.clone());
        }
    }
    Ok(())
}

fn merge_map(
    table: &Table,
    value_type: &str,
    base: &mut Map<String, Value>,
    patch: &Map<String, Value>,
    place: &Path,
) -> Result<(), Mistake> {
    for (key, new) in patch {
        match base.get_mut(key) {
            // Empty text never replaces other text.
            Some(_) if value_type == "string" && *new == "" => {}
            Some(old) if !old.is_null() => merge(table, value_type, old, new, &place.key(key))?,
            _ => {
                base.insert(key.clone(), new.clone());
            }
        }
    }
    Ok(())
}

/// Appends, except in the few lists whose items have an identity.
fn merge_list(
    table: &Table,
    item_type: &str,
    base: &mut Vec<Value>,
    patch: &[Value],
    place: &Path,
) -> Result<(), Mistake> {
    let identity = rules::identity_of(item_type.trim_start_matches('*'));
    for (index, new) in patch.iter().enumerate() {
        let same = identity.and_then(|identity| base.iter_mut().find(|old| identity.joins(old, new)));
        match same {
            Some(old) if identity.is_some_and(|identity| identity.replace) => *old = new.clone(),
            Some(old) => merge(table, item_type, old, new, &place.index(index))?,
            None => base.push(new.clone()),
        }
    }
    Ok(())
}

/// In free-form YAML such as `kubelet.extraConfig`, both sides must have the same type.
fn merge_untyped(base: &mut Value, patch: &Value, place: &Path) -> Result<(), Mistake> {
    if patch.is_null() {
        let problem = "is null where the config has a value, which crashes Talos's merge";
        return Err(Mistake::new(place, problem, "give a value or `$patch: delete`"));
    }
    if type_of(base) != type_of(patch) {
        let problem = format!(
            "is {}, and Talos cannot merge that over {}",
            type_of(patch),
            type_of(base)
        );
        let is_unquoted = base.is_string() && !patch.is_object() && !patch.is_array();
        let fix = if is_unquoted {
            "quote it"
        } else {
            "give the same type, or `$patch: delete` it in an earlier patch"
        };
        return Err(Mistake::new(place, problem, fix));
    }
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            for (key, new) in patch {
                match base.get_mut(key) {
                    Some(old) if !old.is_null() => merge_untyped(old, new, &place.key(key))?,
                    _ => {
                        base.insert(key.clone(), new.clone());
                    }
                }
            }
        }
        (Value::Array(base), Value::Array(patch)) => base.extend(patch.iter().cloned()),
        // Empty text and zero never replace a value, but `false` does.
        (_, patch) if *patch == "" || patch.as_f64() == Some(0.0) => {}
        (base, patch) => *base = patch.clone(),
    }
    Ok(())
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a decimal number",
        Value::Number(_) => "a whole number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
