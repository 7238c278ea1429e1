//! A template's labels, annotations and owners: ours, and those that other people put there.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry, OwnerReference};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::mutation;
use crate::kube::MANAGER;
use crate::pool::render::Desired;
use crate::support::object::{Fields, Object};

/// kubectl's copy of the old spec, secrets included.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const OUR_PREFIX: &str = "talos-reconcile/";
/// Keeps a template's age across replaces, for pruning.
const FIRST_CREATED: &str = "talos-reconcile/first-created";

/// The metadata of a body.
pub struct Metadata {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    owners: Vec<OwnerReference>,
}

impl Metadata {
    /// Only what the agent itself sets.
    pub fn ours(desired: &Desired) -> Self {
        Self {
            labels: desired.labels.clone(),
            annotations: desired.annotations.clone(),
            owners: vec![desired.owner.clone()],
        }
    }

    /// For a merge patch, which replaces the whole list of owners.
    pub fn to_merge(desired: &Desired, live: &Object) -> Self {
        let mut metadata = Self::ours(desired);
        metadata.owners.extend(further_owners(desired, live));
        metadata
    }

    /// Also has what a replace carried over and never handed back, since an apply that left it out would remove it.
    pub fn to_apply(desired: &Desired, live: &Object) -> Self {
        let our_entry = live.managed_fields().iter().find(|entry| is_our_apply(entry));
        let managed = our_entry.map_or(&Value::Null, managed_metadata);
        let is_ours = |field: Field| !managed[field.group][field.key].is_null();

        let mut labels = live.labels().clone();
        labels.retain(|key, _| is_ours(Field::label(key)));
        labels.extend(desired.labels.clone());

        let mut annotations = live.annotations().clone();
        annotations.retain(|key, _| is_ours(Field::annotation(key)));
        annotations.extend(desired.annotations.clone());

        let mut owners = further_owners(desired, live);
        owners.retain(|owner| is_ours(Field::owner(owner)));
        owners.insert(0, desired.owner.clone());

        Self {
            labels,
            annotations,
            owners,
        }
    }

    /// For `old` itself, when it is put back.
    pub fn to_restore(desired: &Desired, old: &Object) -> Self {
        let mut metadata = Self::to_merge(desired, old);
        metadata.labels.clone_from(old.labels());
        metadata.annotations.clone_from(old.annotations());
        metadata.annotations.remove(LAST_APPLIED);
        if let Some(time) = first_created(old) {
            metadata.annotations.insert(FIRST_CREATED.to_owned(), time.to_string());
        }
        metadata
    }

    /// For the template that follows `old`.
    pub fn of_successor(desired: &Desired, old: &Object) -> Self {
        let mut metadata = Self::to_restore(desired, old);
        metadata.labels.extend(desired.labels.clone());
        metadata.annotations.remove(mutation::ANNOTATION);
        metadata.annotations.extend(desired.annotations.clone());
        metadata
    }

    /// A whole template.
    pub fn body(&self, spec: &Value) -> Value {
        let mut body = json!({
            "metadata": {"labels": self.labels, "ownerReferences": self.owners},
            "spec": {"template": {"spec": spec}},
        });
        if !self.annotations.is_empty() {
            body["metadata"]["annotations"] = json!(self.annotations);
        }
        body
    }
}

/// When the template's name was first used, however often it has been replaced since.
pub fn first_created(template: &Object) -> Option<Timestamp> {
    let noted = template.annotation(FIRST_CREATED).and_then(|text| text.parse().ok());
    let created = template.creation_timestamp().map(|time| time.0);
    noted.or(created)
}

/// Whether this is the one owner that may control the object.
pub fn is_controller(owner: &OwnerReference) -> bool {
    owner.controller == Some(true)
}

/// Everyone else's owner references. A controller under an earlier UID is dropped.
fn further_owners(desired: &Desired, live: &Object) -> Vec<OwnerReference> {
    let mut owners = live.owner_references().to_vec();
    owners.retain(|owner| !is_controller(owner) && owner.uid != desired.owner.uid);
    owners
}

/// The `managedFields` that give back to the managers of `old` what our create carried over to `successor`.
///
/// Otherwise their next server-side apply would conflict with us. `None` if there is nothing to give back.
pub fn handed_back(desired: &Desired, old: &Object, successor: &Object) -> Option<Vec<ManagedFieldsEntry>> {
    let mut entries = successor.managed_fields().to_vec();
    let our_entry = entries.iter_mut().find(|entry| is_our_apply(entry))?;
    let our_metadata = our_entry.fields_v1.as_mut()?.0.get_mut("f:metadata")?;
    let mut carried = foreign_fields(desired, successor);
    carried.retain(|field| field.take_from(our_metadata));
    if carried.is_empty() {
        return None;
    }

    for old_entry in old.managed_fields() {
        let is_same_manager =
            |entry: &ManagedFieldsEntry| entry.manager == old_entry.manager && entry.operation == old_entry.operation;
        // One who has already written to the successor has said what is theirs.
        if entries.iter().any(is_same_manager) {
            continue;
        }
        let mut theirs = Value::Null;
        for field in &carried {
            let managed = &managed_metadata(old_entry)[field.group][&field.key];
            if !managed.is_null() {
                theirs["f:metadata"][field.group][&field.key] = managed.clone();
            }
        }
        if !theirs.is_null() {
            entries.push(ManagedFieldsEntry {
                fields_v1: Some(FieldsV1(theirs)),
                ..old_entry.clone()
            });
        }
    }
    Some(entries)
}

fn foreign_fields(desired: &Desired, template: &Object) -> Vec<Field> {
    let mut fields = Vec::new();
    for key in template.labels().keys() {
        if !desired.labels.contains_key(key) {
            fields.push(Field::label(key));
        }
    }
    for key in template.annotations().keys() {
        if !key.starts_with(OUR_PREFIX) {
            fields.push(Field::annotation(key));
        }
    }
    fields.extend(further_owners(desired, template).iter().map(Field::owner));
    fields
}

/// One label, annotation or owner, as `managedFields` names it.
struct Field {
    group: &'static str,
    key: String,
}

impl Field {
    fn label(key: &str) -> Self {
        Self {
            group: "f:labels",
            key: format!("f:{key}"),
        }
    }

    fn annotation(key: &str) -> Self {
        Self {
            group: "f:annotations",
            key: format!("f:{key}"),
        }
    }

    fn owner(owner: &OwnerReference) -> Self {
        Self {
            group: "f:ownerReferences",
            key: format!("k:{}", json!({"uid": owner.uid})),
        }
    }

    /// Removes it from what one manager manages, and returns whether it was there.
    fn take_from(&self, managed: &mut Value) -> bool {
        let group = managed.get_mut(self.group).and_then(Value::as_object_mut);
        group.is_some_and(|group| group.shift_remove(&self.key).is_some())
    }
}

fn is_our_apply(entry: &ManagedFieldsEntry) -> bool {
    entry.manager.as_deref() == Some(MANAGER) && entry.operation.as_deref() == Some("Apply")
}

fn managed_metadata(entry: &ManagedFieldsEntry) -> &Value {
    match &entry.fields_v1 {
        Some(fields) => &fields.0["f:metadata"],
        None => &Value::Null,
    }
}
