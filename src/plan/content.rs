//! What a template or a `TalosConfig` means to a node, whatever its spelling.

use serde_json::{Map, Value};

use crate::api::{Fields, Object};
use crate::certificate::sha256_hex;
use crate::render::Desired;
use crate::{secrets, yaml};

pub const TEMPLATE_SPEC: &str = "/spec/template/spec";

/// A spec with its YAML parsed, its keys sorted and its empty fields dropped.
#[derive(Debug, PartialEq, Eq)]
pub struct Content(pub Value);

impl Content {
    pub fn desired(desired: &Desired) -> Self {
        Self::parse(&desired.spec, Some(&desired.config))
    }

    pub fn of_template(template: &Object) -> Self {
        Self::of_spec(template.at(TEMPLATE_SPEC))
    }

    pub fn of_spec(spec: &Value) -> Self {
        let content = Self::parse(spec, None);
        // A stored spec may hold older tokens, which a server could quote back.
        secrets::mask::register_all(&content.0);
        content
    }

    /// Stored on `MachineDeployments`, so it must never change for the same content.
    pub fn digest(&self) -> String {
        sha256_hex(self.0.to_string().as_bytes())
    }

    fn parse(spec: &Value, parsed_data: Option<&Value>) -> Self {
        let fields = spec
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !is_blank(value));
        let mut content: Value = fields
            .map(|(key, value)| {
                let value = match (key.as_str(), value) {
                    ("data", _) => parsed_data.map_or_else(|| documents(value), Clone::clone),
                    ("strategicPatches", Value::Array(patches)) => patches.iter().map(documents).collect(),
                    _ => value.clone(),
                };
                (key.clone(), value)
            })
            .collect();
        content.sort_all_objects();
        Self(content)
    }
}

/// Conversion between CABPT's versions adds `hostname: {}`.
pub fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_object().is_some_and(Map::is_empty)
        || value.as_array().is_some_and(Vec::is_empty)
}

fn documents(text: &Value) -> Value {
    match yaml::parse_documents(text.as_str().unwrap_or_default()) {
        Ok(mut documents) if documents.len() == 1 && documents[0].is_object() => documents.remove(0),
        Ok(documents) if documents.iter().all(Value::is_object) => documents.into(),
        // This key makes the masker hide the text, in which no path would find the secrets.
        _ => serde_json::json!({"unparsedSecretText": text}),
    }
}
