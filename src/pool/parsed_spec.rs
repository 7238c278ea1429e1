//! What a template or a `TalosConfig` means to a node, whatever its spelling.

use serde_json::{Value, json};
use talos_config::judge;
use talos_config::problems::Problems;
use talos_config::settings::{self, KUBELET_IMAGE};
use talos_config::talos::refuse_merge_keys;
use talos_config::version::Version;
use talos_config::yaml::{Node, is_blank};
use talos_config::{registries, yaml};

use crate::support::certificate::sha256_hex;

/// Where a template holds the spec that each Machine's `TalosConfig` copies.
pub const TEMPLATE_SPEC: &str = "/spec/template/spec";
/// A spec with its YAML parsed, its keys sorted, its empty fields dropped and its registries inline.
///
/// Equal ones make equal nodes.
#[derive(Debug, PartialEq, Eq)]
pub struct ParsedSpec {
    tree: Value,
    /// The patches as they are spelt, if `tree` loses that. Where Talos wants text, `1.10` is not `1.1`.
    spelt_patches: Option<Value>,
}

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
        let spelt = spelt_patches(&spec["strategicPatches"]);
        Self {
            spelt_patches: spelt.filter(|spelt| *spelt != parsed["strategicPatches"]),
            tree: parsed,
        }
    }

    /// The whole spec, secrets included.
    pub fn as_json(&self) -> &Value {
        &self.tree
    }

    /// The text at a JSON pointer in the config's v1alpha1 document, before any patch.
    pub fn main_text(&self, pointer: &str) -> Option<&str> {
        match &self.tree["data"] {
            Value::Array(documents) => documents
                .iter()
                .find_map(|document| document.pointer(pointer)?.as_str()),
            document => document.pointer(pointer)?.as_str(),
        }
    }

    /// The whole spec with the patches as they are spelt, for a diff.
    pub fn to_spelt_json(&self) -> Value {
        let mut tree = self.tree.clone();
        if let Some(patches) = &self.spelt_patches {
            tree["strategicPatches"] = patches.clone();
        }
        tree
    }

    /// The release in the tag of the kubelet's image. The last patch that names an image wins.
    ///
    /// A config that names none runs the default of its Talos release, of which only the minor is known.
    pub fn kubelet_version(&self) -> Option<Version> {
        if let Some(image) = kubelet_image(&self.tree["strategicPatches"]).or(kubelet_image(&self.tree["data"])) {
            return Version::of_image(image);
        }
        let talos = Version::talos(self.tree["talosVersion"].as_str()?).ok()?;
        (!judge::is_generated(&self.tree)).then(|| talos.default_kubelet())
    }

    /// Stored on the deployment, so it must never change for the same content. It does not see spellings.
    pub fn digest(&self) -> String {
        sha256_hex(self.tree.to_string().as_bytes())
    }

    /// Tells apart the specs that share a digest. `None` for the one that is spelt plainly.
    pub fn spelling_digest(&self) -> Option<String> {
        let patches = self.spelt_patches.as_ref()?;
        Some(sha256_hex(patches.to_string().as_bytes()))
    }
}

fn kubelet_image(documents: &Value) -> Option<&str> {
    match documents {
        Value::Array(documents) => documents.iter().rev().find_map(kubelet_image),
        document => settings::given_by(document, &KUBELET_IMAGE).as_str(),
    }
}

/// In the shape that [`parse_documents`] gives each patch. `None` if there are none, or one is no config.
fn spelt_patches(patches: &Value) -> Option<Value> {
    let mut spelt = Vec::new();
    for patch in patches.as_array().filter(|patches| !patches.is_empty())? {
        let nodes = yaml::parse_nodes("", patch.as_str()?, &mut Vec::new()).ok()?;
        let documents = nodes.iter().filter(|node| !node.is_null()).map(Node::to_spelt_json);
        spelt.push(one_or_list(documents.collect())?);
    }
    let mut spelt = Value::Array(spelt);
    spelt.sort_all_objects();
    Some(spelt)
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

fn parse_documents(text: &Value) -> Value {
    let documents = yaml::parse_documents(text.as_str().unwrap_or_default());
    documents.ok().and_then(one_or_list).unwrap_or_else(|| unparsed(text))
}

/// One document as itself, and several as a list. `None` if any is not a map.
fn one_or_list(mut documents: Vec<Value>) -> Option<Value> {
    if !documents.iter().all(Value::is_object) {
        return None;
    }
    if documents.len() == 1 {
        return documents.pop();
    }
    Some(documents.into())
}

/// This key makes the masker hide the text, in which no path would find the secrets.
fn unparsed(text: &Value) -> Value {
    json!({"unparsedSecretText": text})
}
