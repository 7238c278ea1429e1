//! What a template or a `TalosConfig` means to a node, whatever its spelling.

use serde_json::{Value, json};

use crate::config::problems::Problems;
use crate::config::registries;
use crate::config::talos::refuse_merge_keys;
use crate::config::version::Version;
use crate::support::certificate::sha256_hex;
use crate::support::yaml;
use crate::support::yaml::is_blank;

/// Where a template holds the spec that each Machine's `TalosConfig` copies.
pub const TEMPLATE_SPEC: &str = "/spec/template/spec";
/// In bytes. etcd stores 1.5 MiB at most, and each Machine's bootstrap Secret 1 MiB.
pub const LARGEST_SPEC: usize = 1_000_000;

/// A spec with its YAML parsed, its keys sorted, its empty fields dropped and its registries inline.
///
/// Equal ones make equal nodes.
#[derive(Debug, PartialEq, Eq)]
pub struct ParsedSpec(Value);

impl ParsedSpec {
    /// Parses a stored spec. Text that is not a config is kept, and equals only itself.
    pub fn new(spec: &Value) -> Self {
        let mut parsed = json!({});
        for (key, value) in spec.as_object().into_iter().flatten() {
            parsed[key] = match (key.as_str(), value) {
                // Conversion between CABPT's versions adds `hostname: {}`.
                _ if is_blank(value) => continue,
                ("data", _) => parse_config(value),
                ("strategicPatches", Value::Array(patches)) => patches.iter().map(parse_documents).collect(),
                _ => value.clone(),
            };
        }
        parsed.sort_all_objects();
        Self(parsed)
    }

    /// The whole spec, secrets included.
    pub fn as_json(&self) -> &Value {
        &self.0
    }

    /// The release in the tag of the kubelet's image. The last patch that names an image wins.
    pub fn kubelet_version(&self) -> Option<Version> {
        let image = kubelet_image(&self.0["strategicPatches"]).or(kubelet_image(&self.0["data"]));
        Version::of_image(image?)
    }

    /// Stored on `MachineDeployments`, so it must never change for the same content.
    pub fn digest(&self) -> String {
        sha256_hex(self.0.to_string().as_bytes())
    }
}

fn kubelet_image(documents: &Value) -> Option<&str> {
    match documents {
        Value::Array(documents) => documents.iter().rev().find_map(kubelet_image),
        document => document["machine"]["kubelet"]["image"].as_str(),
    }
}

fn parse_config(text: &Value) -> Value {
    // We would merge it, and take for our own render what Talos cannot read.
    let mut merge_keys = Problems::default();
    refuse_merge_keys("data", text.as_str().unwrap_or_default(), &mut merge_keys);
    if !merge_keys.errors.is_empty() {
        return unparsed(text);
    }
    match parse_documents(text) {
        Value::Array(documents) => registries::fold(documents),
        config => config,
    }
}

/// One document as itself, and several as a list.
fn parse_documents(text: &Value) -> Value {
    match yaml::parse_documents(text.as_str().unwrap_or_default()) {
        Ok(mut documents) if documents.len() == 1 && documents[0].is_object() => documents.remove(0),
        Ok(documents) if documents.iter().all(Value::is_object) => documents.into(),
        _ => unparsed(text),
    }
}

/// This key makes the masker hide the text, in which no path would find the secrets.
fn unparsed(text: &Value) -> Value {
    json!({"unparsedSecretText": text})
}
