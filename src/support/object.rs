//! Objects are untyped, so that one reader serves every API version.

use base64::prelude::{BASE64_STANDARD, Engine};
pub use kube::api::DynamicObject as Object;
use serde_json::Value;

use crate::support::kinds::{self, Target};

/// Reads the fields of an [`Object`]. What is absent or of another type reads as empty.
pub trait Fields {
    /// The value at a JSON pointer outside `metadata`, or null.
    fn at(&self, pointer: &str) -> &Value;
    /// The group and version at which the object was read.
    fn api_version(&self) -> &str;
    /// The value of one label.
    fn label(&self, key: &str) -> Option<&str>;
    /// The value of one annotation.
    fn annotation(&self, key: &str) -> Option<&str>;
    /// Whether the object was deleted, and only finalizers keep it.
    fn is_terminating(&self) -> bool;

    /// The object of some provider that the reference at a JSON pointer names.
    fn referred(&self, pointer: &str) -> Option<Target>;

    /// The text at a JSON pointer, unless it is empty.
    fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str().filter(|text| !text.is_empty())
    }

    /// The list at a JSON pointer.
    fn items(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// The texts in the list at a JSON pointer.
    fn texts(&self, pointer: &str) -> Vec<&str> {
        self.items(pointer).iter().filter_map(Value::as_str).collect()
    }

    /// The conditions of this type, from each place where a version of Cluster API keeps them, the newer form first.
    fn conditions(&self, condition_type: &str) -> Vec<&Value> {
        let places = [
            "/status/v1beta2/conditions",
            "/status/conditions",
            "/status/deprecated/v1beta1/conditions",
        ];
        let all = places.into_iter().flat_map(|place| self.items(place));
        all.filter(|condition| condition["type"] == condition_type).collect()
    }

    /// One key of a Secret, decoded.
    fn secret_bytes(&self, key: &str) -> Option<Vec<u8>> {
        // `stringData` and wrapped base64 only ever come from a file.
        if let Some(text) = self.at("/stringData")[key].as_str() {
            return Some(text.as_bytes().to_vec());
        }
        let encoded: String = self.at("/data")[key].as_str()?.split_whitespace().collect();
        BASE64_STANDARD.decode(encoded).ok()
    }

    /// One key of a Secret, as text.
    fn secret_text(&self, key: &str) -> Option<String> {
        let bytes = self.secret_bytes(key)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Cluster API heeds this annotation whatever its value.
    fn has_paused_annotation(&self) -> bool {
        self.annotation("cluster.x-k8s.io/paused").is_some()
    }

    /// Whether Cluster API leaves a Cluster or a `MachineDeployment` alone.
    fn is_paused(&self) -> bool {
        self.has_paused_annotation() || *self.at("/spec/paused") == true
    }

    /// The Cluster of a `MachineDeployment`, a `MachineSet` or a Machine. Empty if it names none.
    fn cluster_name(&self) -> &str {
        self.text("/spec/clusterName").unwrap_or_default()
    }

    /// The bootstrap template of a `MachineDeployment` or `MachineSet`, if it is a Talos one.
    fn talos_template(&self) -> Option<&str> {
        let reference = self.at("/spec/template/spec/bootstrap/configRef");
        if reference["kind"] != kinds::TEMPLATE.name {
            return None;
        }
        reference["name"].as_str()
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

    fn referred(&self, pointer: &str) -> Option<Target> {
        let reference = self.at(pointer);
        // From v1beta2 a reference has no version. Any guess leads to the group's own list of them.
        let (group, version) = match reference["apiGroup"].as_str() {
            Some(group) => (group, "v1alpha1"),
            None => reference["apiVersion"].as_str()?.split_once('/')?,
        };
        let kind = kinds::referred(group, version, reference["kind"].as_str()?);
        Some(kind.named(self.metadata.namespace.as_deref()?, reference["name"].as_str()?))
    }
}
