//! What a template or a `TalosConfig` means to a node, whatever its spelling.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::certificate::sha256_hex;
use crate::pool::version::Version;
use crate::registries;
use crate::yaml::{self, Tight};

/// Where a template holds the spec that each Machine's `TalosConfig` copies.
pub const TEMPLATE_SPEC: &str = "/spec/template/spec";

/// A spec with its YAML parsed, its keys sorted, its empty fields dropped and its registries inline.
///
/// Equal ones make equal nodes.
#[derive(Debug, PartialEq, Eq)]
pub struct ParsedSpec {
    /// As text, which takes a fraction of a tree's memory.
    json: String,
    kubelet_version: Option<Version>,
}

impl ParsedSpec {
    /// Parses a stored spec. Text that is not a config is kept, and equals only itself.
    pub fn new(spec: &Value) -> Self {
        Self::inspecting(spec, |_| {})
    }

    /// As [`Self::new`], and shows `inspect` the parsed config and each parsed patch.
    pub fn inspecting(spec: &Value, inspect: fn(&Value)) -> Self {
        let config = match parse_documents(&spec["data"]) {
            Value::Array(documents) => registries::fold(documents),
            config => config,
        };
        let patches = parse_patches(spec);
        inspect(&config);
        inspect(&patches);
        Self::of_parts(spec, &config, &patches)
    }

    /// For a caller that already has the parsed form of the spec's `data`.
    pub fn with_config(spec: &Value, config: &Value) -> Self {
        Self::of_parts(spec, config, &parse_patches(spec))
    }

    fn of_parts(spec: &Value, config: &Value, patches: &Value) -> Self {
        let mut fields = BTreeMap::new();
        for (key, value) in spec.as_object().into_iter().flatten() {
            let parsed = match key.as_str() {
                _ if is_blank(value) => continue,
                "data" => config,
                "strategicPatches" => patches,
                _ => value,
            };
            fields.insert(key, Sorted(parsed));
        }
        let image = kubelet_image(patches).or(kubelet_image(config));
        Self {
            json: serde_json::to_string(&fields).expect("every value can be written as JSON"),
            kubelet_version: image.and_then(Version::of_image),
        }
    }

    /// The whole spec, secrets included.
    pub fn to_json(&self) -> Value {
        let Tight(spec) = serde_json::from_str(&self.json).expect("it was written as JSON");
        spec
    }

    /// The release in the tag of the kubelet's image. The last patch that names an image wins.
    pub fn kubelet_version(&self) -> Option<Version> {
        self.kubelet_version.clone()
    }

    /// Stored on `MachineDeployments`, so it must never change for the same content.
    pub fn digest(&self) -> String {
        sha256_hex(self.json.as_bytes())
    }
}

/// Writes a value with the keys of each map in order, and makes no copy to sort.
struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Object(map) => {
                let sorted: BTreeMap<_, _> = map.iter().map(|(key, value)| (key, Sorted(value))).collect();
                sorted.serialize(serializer)
            }
            scalar => scalar.serialize(serializer),
        }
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

fn parse_patches(spec: &Value) -> Value {
    match &spec["strategicPatches"] {
        Value::Array(patches) => patches.iter().map(parse_documents).collect(),
        other => other.clone(),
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
