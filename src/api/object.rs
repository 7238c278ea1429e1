//! Objects are untyped, so that one reader serves every API version.

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub use kube::api::DynamicObject as Object;

pub trait Fields {
    /// The value at a JSON pointer outside `metadata`, or null.
    fn at(&self, pointer: &str) -> &Value;
    fn api_version(&self) -> &str;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;
    fn is_terminating(&self) -> bool;

    fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str().filter(|text| !text.is_empty())
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, pointer: &str) -> Vec<&str> {
        self.items(pointer).iter().filter_map(Value::as_str).collect()
    }

    /// One key of a Secret. `stringData` only ever comes from a file.
    fn secret_bytes(&self, key: &str) -> Option<Vec<u8>> {
        let typed = self.at("/stringData")[key]
            .as_str()
            .map(|text| text.as_bytes().to_vec());
        typed.or_else(|| {
            BASE64_STANDARD
                .decode(self.at("/data")[key].as_str()?.split_whitespace().collect::<String>())
                .ok()
        })
    }

    fn secret_text(&self, key: &str) -> Option<String> {
        self.secret_bytes(key)
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn has_paused_annotation(&self) -> bool {
        self.annotation("cluster.x-k8s.io/paused").is_some()
    }

    /// The bootstrap template of a `MachineDeployment` or `MachineSet`, if it is a Talos one.
    fn talos_template(&self) -> Option<&str> {
        let reference = self.at("/spec/template/spec/bootstrap/configRef");
        reference["name"]
            .as_str()
            .filter(|_| reference["kind"] == super::kinds::TEMPLATE.name)
    }
}

impl Fields for Object {
    fn at(&self, pointer: &str) -> &Value {
        self.data.pointer(pointer).unwrap_or(&Value::Null)
    }

    fn api_version(&self) -> &str {
        self.types.as_ref().map_or("", |types| &types.api_version)
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.as_ref()?.get(key).map(String::as_str)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }

    fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }
}

/// A hash of all that a reconcile could care about, which leaves out the churn of `status`.
pub fn fingerprint(object: Option<&Object>) -> Option<u64> {
    let (object, mut hasher) = (object?, DefaultHasher::new());
    let meta = &object.metadata;
    let identity = json!([
        meta.uid,
        meta.labels,
        meta.annotations,
        meta.owner_references,
        object.is_terminating()
    ]);
    (
        identity,
        object.at("/spec"),
        object.at("/data"),
        object.at("/status/loadBalancer"),
    )
        .hash(&mut hasher);
    Some(hasher.finish())
}
