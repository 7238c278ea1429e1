//! What a template or a `TalosConfig` means to a node, whatever its spelling.

use serde_json::{Map, Value, json};

use crate::certificate::sha256_hex;
use crate::pool::version::Version;
use crate::yaml;

/// Where a template holds the spec that each Machine's `TalosConfig` copies.
pub const TEMPLATE_SPEC: &str = "/spec/template/spec";

/// A spec with its YAML parsed, its keys sorted and its empty fields dropped. Equal ones make equal nodes.
#[derive(Debug, PartialEq, Eq)]
pub struct ParsedSpec(Value);

impl ParsedSpec {
    /// Parses a stored spec. Text that is not a config is kept, and equals only itself.
    pub fn new(spec: &Value) -> Self {
        Self::with_config(spec, parse_documents(&spec["data"]))
    }

    /// For a caller that already has the parsed form of the spec's `data`.
    pub fn with_config(spec: &Value, config: Value) -> Self {
        let mut parsed = Map::new();
        for (key, value) in spec.as_object().into_iter().flatten() {
            if key != "data" && !is_blank(value) {
                parsed.insert(key.clone(), value.clone());
            }
        }
        if !is_blank(&spec["data"]) {
            parsed.insert("data".to_owned(), config);
        }
        if let Some(Value::Array(patches)) = parsed.get_mut("strategicPatches") {
            for patch in patches {
                *patch = parse_documents(patch);
            }
        }
        let mut parsed = Value::Object(parsed);
        parsed.sort_all_objects();
        Self(parsed)
    }

    /// The whole spec, secrets included.
    pub fn as_json(&self) -> &Value {
        &self.0
    }

    /// The release in the tag of the kubelet's image. The last patch that names an image wins.
    pub fn kubelet_version(&self) -> Option<Version> {
        let image = kubelet_image(&self.0["strategicPatches"]).or(kubelet_image(&self.0["data"]))?;
        Version::of_image(image)
    }

    /// Stored on `MachineDeployments`, so it must never change for the same content.
    pub fn digest(&self) -> String {
        sha256_hex(self.0.to_string().as_bytes())
    }
}

/// Whether a field says nothing. Conversion between CABPT's versions adds `hostname: {}`.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn kubelet_image(documents: &Value) -> Option<&str> {
    match documents {
        Value::Array(documents) => documents.iter().rev().find_map(kubelet_image),
        document => document["machine"]["kubelet"]["image"].as_str(),
    }
}

/// One document as itself, and several as a list.
fn parse_documents(text: &Value) -> Value {
    match yaml::parse_documents(text.as_str().unwrap_or_default()) {
        Ok(mut documents) if documents.len() == 1 && documents[0].is_object() => documents.remove(0),
        Ok(documents) if documents.iter().all(Value::is_object) => documents.into(),
        // This key makes the masker hide the text, in which no path would find the secrets.
        _ => json!({"unparsedSecretText": text}),
    }
}
