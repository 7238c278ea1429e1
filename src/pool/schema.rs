//! Checks values against the schema of [`PoolFile`], and reads them as Helm would.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::file::PoolFile;
use super::problems::Problems;
use super::scalars;
use crate::yaml::{Content, Entries, Node};

/// Values that may hold a password or a key, and so are never quoted in an error.
const UNQUOTED_FORMATS: [&str; 2] = ["ProxyUrl", "Base64Pem"];

fn strict() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<PoolFile>().to_value()
}

/// The schema for editors, widened to the spellings that [`read`] accepts.
pub fn published() -> Value {
    fn widen(schema: &mut Value) {
        let types = match type_of(schema) {
            "string" => json!(["string", "number", "boolean", "null"]),
            "" => return,
            other => json!([other, "string", "null"]),
        };
        if matches!(type_of(schema), "object" | "array") && schema["x-comma-separated"] != true {
            schema["maxLength"] = 0.into();
        }
        if type_of(schema) == "boolean" {
            schema["pattern"] = "^(|true|false|yes|no|on|off)$".into();
        }
        schema["type"] = types;
        for (keyword, child) in schema.as_object_mut().into_iter().flatten() {
            match (keyword.as_str(), child) {
                ("properties", Value::Object(properties)) => properties.values_mut().for_each(widen),
                ("items" | "additionalProperties", child) => widen(child),
                ("enum", Value::Array(choices)) => choices.extend([json!(""), Value::Null]),
                _ => {}
            }
        }
    }
    let mut schema = strict();
    widen(&mut schema);
    schema
}

/// Reports and drops whatever does not fit, so that the rules across keys can still be checked.
pub fn read(values: &Entries, problems: &mut Problems) -> PoolFile {
    let clean = object(values, &strict(), "", problems).unwrap_or_default();
    serde_json::from_value(clean).expect("values that fit the schema fit its types")
}

fn type_of(schema: &Value) -> &str {
    // An optional value has the type `[T, "null"]`.
    schema["type"]
        .as_str()
        .or(schema["type"][0].as_str())
        .unwrap_or_default()
}

fn value(node: &Node, schema: &Value, key: &str, keep_empty: bool, problems: &mut Problems) -> Option<Value> {
    problems.locate(key, &node.place);
    let outcome = match (type_of(schema), &node.content) {
        (_, Content::Null) => return None,
        (kind, Content::Scalar { typed, .. }) if typed.is_empty() && !(keep_empty && kind == "string") => return None,
        ("", _) => return Some(verbatim(node, key, problems)),
        ("object", Content::Map(entries)) => return object(entries, schema, key, problems),
        ("array", Content::List(items)) => return Some(list(items, schema, key, problems)),
        ("array", Content::Scalar { typed, .. }) if schema["x-comma-separated"] == true => {
            let item = |text: &str| Content::Scalar {
                typed: text.trim().to_owned(),
                value: Value::Null,
            };
            let items: Vec<Node> = typed
                .split(',')
                .map(|text| Node {
                    place: node.place.clone(),
                    content: item(text),
                })
                .collect();
            return Some(list(&items, schema, key, problems));
        }
        ("string", Content::Scalar { typed, .. }) => text(typed, schema),
        ("boolean", _) => boolean(node.text().unwrap_or_default()),
        ("object", _) => Err("must be a map of `key: value` lines".to_owned()),
        ("array", _) => Err("must be a list; write it like [a, b]".to_owned()),
        _ => Err("must be a single value, not a list or a map".to_owned()),
    };
    outcome.map_err(|message| problems.malformed(key, message)).ok()
}

fn list(items: &[Node], schema: &Value, key: &str, problems: &mut Problems) -> Value {
    let item_schema = &schema["items"];
    let read = |(index, item): (usize, &Node)| {
        let item = value(item, item_schema, &format!("{key}[{index}]"), false, problems);
        // Free-form items keep their position, because later errors name it.
        item.or_else(|| type_of(item_schema).is_empty().then_some(Value::Null))
    };
    items.iter().enumerate().filter_map(read).collect()
}

fn object(entries: &Entries, schema: &Value, parent: &str, problems: &mut Problems) -> Option<Value> {
    let path = |name: &str| {
        if parent.is_empty() {
            name.to_owned()
        } else {
            format!("{parent}.{name}")
        }
    };
    let any_key = Some(&schema["additionalProperties"]).filter(|schema| schema.is_object());
    let mut clean = Map::new();
    for (name, node) in entries {
        let key = path(name);
        if let Some(child) = schema["properties"].get(name).or(any_key) {
            let keep_empty = child["x-keep-empty"] == true || schema["x-keep-empty"] == true;
            clean.extend(value(node, child, &key, keep_empty, problems).map(|value| (name.clone(), value)));
        } else {
            problems.locate(&key, &node.place);
            unknown(name, schema, &key, problems);
        }
    }
    let missing: Vec<String> = texts(&schema["required"])
        .filter(|name| !clean.contains_key(*name))
        .map(path)
        .collect();
    for key in &missing {
        if problems.intact(&[key]) {
            problems.malformed(key, "is required");
        }
    }
    missing.is_empty().then_some(clean.into())
}

fn unknown(name: &str, schema: &Value, key: &str, problems: &mut Problems) {
    let is_strict = schema["additionalProperties"] == false;
    let ignored = || texts(&schema["x-ignored"]).chain((!is_strict).then_some("imageFactoryURL"));
    if schema["x-open"] == true || ignored().any(|known| known == name) {
        return;
    }
    let known: Vec<&str> = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .map(String::as_str)
        .collect();
    if name.starts_with(char::is_whitespace) {
        return problems.error(
            key,
            "is indented with non-breaking spaces, which YAML takes for text; retype them",
        );
    }
    match nearest(name, known.iter().copied().chain(ignored())) {
        Some(meant) => problems.error(key, format!("unknown key; did you mean {meant}?")),
        None if is_strict => problems.error(key, format!("unknown key; the keys here are {}", known.join(", "))),
        None => problems.warn(key, "unknown key, ignored", "remove it unless the chart uses it"),
    }
}

fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.trim_end().to_lowercase().replace(['-', '_'], "");
    let name = fold(name);
    let allowed = if name.len() < 9 { 1 } else { 2 };
    let distances = known.map(|known| (strsim::osa_distance(&name, &fold(known)), known));
    distances
        .min()
        .filter(|(distance, _)| *distance <= allowed)
        .map(|(_, known)| known)
}

fn text(typed: &str, schema: &Value) -> Result<Value, String> {
    let format = schema["format"].as_str().unwrap_or_default();
    let choices: Vec<&str> = texts(&schema["enum"]).collect();
    let verdict = if choices.is_empty() || choices.contains(&typed) {
        scalars::check(format, typed)
    } else {
        Err(format!("is not one of {}", choices.join(", ")))
    };
    match verdict {
        Ok(()) => Ok(typed.into()),
        Err(why) if UNQUOTED_FORMATS.contains(&format) || typed.len() > 100 || typed.contains('@') => {
            Err(format!("the value {why}"))
        }
        Err(why) => Err(format!("{typed:?} {why}")),
    }
}

/// Helm reads YAML 1.1, where `yes` and `on` are true.
fn boolean(typed: &str) -> Result<Value, String> {
    match typed.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Ok(true.into()),
        "false" | "no" | "off" | "n" => Ok(false.into()),
        _ => Err("must be true or false".to_owned()),
    }
}

/// Free-form YAML, where no schema says whether `1.30` is a number or text.
fn verbatim(node: &Node, key: &str, problems: &mut Problems) -> Value {
    problems.locate(key, &node.place);
    match &node.content {
        Content::Null => Value::Null,
        Content::Scalar { typed, value } => {
            let is_file_mode = key.ends_with(".permissions") && value.is_u64();
            if !value.is_string() && !is_file_mode && !value.to_string().eq_ignore_ascii_case(typed) {
                problems.error(
                    key,
                    "YAML would respell this number; quote it if it is text, or write it in plain decimal form",
                );
            }
            value.clone()
        }
        Content::List(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| verbatim(item, &format!("{key}[{index}]"), problems))
            .collect(),
        Content::Map(entries) => entries
            .iter()
            .map(|(name, node)| (name.clone(), verbatim(node, &format!("{key}.{name}"), problems)))
            .collect(),
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
