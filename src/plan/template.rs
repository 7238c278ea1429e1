//! Decides what the template needs, and builds each body that might be sent.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::api::{Fields, MANAGER, Object};
use crate::failure::{Failure, Reason};
use crate::parsed_spec::{TEMPLATE_SPEC, is_blank};
use crate::render::{CLUSTER_LABEL, Desired, POOL_LABEL};

/// kubectl's copy of the old spec, secrets included.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Keeps a template's age across replaces, for pruning.
const FIRST_CREATED: &str = "talos-reconcile/first-created";

/// What the template needs.
pub enum TemplateStep<'a> {
    /// Nothing.
    Keep,
    /// It is missing. Holds the body to apply.
    Create(Value),
    /// Only its labels or owners differ.
    Adopt { live: &'a Object, edit: Edit },
    /// Its spec differs. `edit` is tried first, and CABPT's refusal of it leads to the replacement.
    Change { edit: Edit, replacement: Replacement<'a> },
    /// Somebody's delete is waiting for a finalizer, and a create must follow it.
    CreateAfterDelete(Replacement<'a>),
}

/// A write in place, which keeps the template's UID.
pub enum Edit {
    /// A server-side apply.
    Apply(Value),
    /// A merge patch, because an apply cannot remove what another field manager set.
    Merge(Value),
}

/// All that is needed between a delete and its create.
pub struct Replacement<'a> {
    /// The template that goes.
    pub old: &'a Object,
    /// The body of the template that follows it.
    pub successor: Value,
    /// The old template as a body, to put back if the successor cannot be created.
    pub fallback: Value,
}

pub(super) fn plan<'a>(
    desired: &Desired,
    live: Option<&'a Object>,
    changes_config: bool,
) -> Result<TemplateStep<'a>, Failure> {
    let Some(live) = live else {
        return Ok(TemplateStep::Create(Metadata::ours(desired).body(&desired.spec)));
    };
    if let Some(whose) = other_owner(desired, live) {
        let problem = format!("{} {whose}", desired.target);
        return Err(Reason::ForeignTemplate.because(problem, "rename this pool, or give it its own template.name"));
    }
    if live.is_terminating() {
        return Ok(TemplateStep::CreateAfterDelete(replacement(desired, live)));
    }
    if changes_config {
        return Ok(TemplateStep::Change {
            edit: edit(desired, live, &desired.spec),
            replacement: replacement(desired, live),
        });
    }
    let is_labelled = desired.labels.iter().all(|(key, value)| live.label(key) == Some(value));
    if is_labelled && live.owner_references().contains(&desired.owner) {
        return Ok(TemplateStep::Keep);
    }
    // CABPT compares `data` as a string, so the live spelling must go back unchanged.
    let edit = edit(desired, live, live.at(TEMPLATE_SPEC));
    Ok(TemplateStep::Adopt { live, edit })
}

/// Says whose template this is, if it is not this pool's.
///
/// Two pools can derive one name: cluster `a` with pool `b-c`, and cluster `a-b` with pool `c`.
pub(super) fn other_owner(desired: &Desired, template: &Object) -> Option<String> {
    for owner in template.owner_references() {
        let is_ours = owner.kind == desired.owner.kind && owner.name == desired.owner.name;
        if is_controller(owner) && !is_ours {
            return Some(format!("is controlled by {} {}", owner.kind, owner.name));
        }
    }
    // Without our pool label, no agent wrote it, and its cluster label proves nothing.
    template.label(POOL_LABEL)?;
    for key in [CLUSTER_LABEL, POOL_LABEL] {
        if let Some(value) = template.label(key)
            && value != desired.labels[key]
        {
            return Some(format!("is labelled {key}={value}, so it is another pool's"));
        }
    }
    None
}

/// When the template's name was first used, however often it has been replaced since.
pub(super) fn first_created(template: &Object) -> Option<Timestamp> {
    let noted = template.annotation(FIRST_CREATED).and_then(|text| text.parse().ok());
    let created = template.creation_timestamp().map(|time| time.0);
    noted.or(created)
}

fn is_controller(owner: &OwnerReference) -> bool {
    owner.controller == Some(true)
}

/// The metadata of a body.
struct Metadata {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    owners: Vec<OwnerReference>,
}

impl Metadata {
    /// Only what the agent itself sets.
    fn ours(desired: &Desired) -> Self {
        Self {
            labels: desired.labels.clone(),
            annotations: BTreeMap::new(),
            owners: vec![desired.owner.clone()],
        }
    }

    fn body(&self, spec: &Value) -> Value {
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

/// Everyone else's owner references. A controller under an earlier UID is dropped.
fn further_owners(desired: &Desired, live: &Object) -> Vec<OwnerReference> {
    let mut owners = live.owner_references().to_vec();
    owners.retain(|owner| !is_controller(owner) && owner.uid != desired.owner.uid);
    owners
}

fn replacement<'a>(desired: &Desired, old: &'a Object) -> Replacement<'a> {
    let mut metadata = Metadata {
        labels: old.labels().clone(),
        annotations: old.annotations().clone(),
        owners: vec![desired.owner.clone()],
    };
    metadata.owners.extend(further_owners(desired, old));
    metadata.annotations.remove(LAST_APPLIED);
    if let Some(time) = first_created(old) {
        metadata.annotations.insert(FIRST_CREATED.to_owned(), time.to_string());
    }
    let fallback = metadata.body(old.at(TEMPLATE_SPEC));

    metadata.labels.extend(desired.labels.clone());
    Replacement {
        old,
        successor: metadata.body(&desired.spec),
        fallback,
    }
}

fn edit(desired: &Desired, live: &Object, spec: &Value) -> Edit {
    let surplus_fields = surplus_fields(live, spec);
    let is_stale = |owner: &OwnerReference| is_controller(owner) && owner.uid != desired.owner.uid;
    if surplus_fields.is_empty() && !live.owner_references().iter().any(is_stale) {
        return Edit::Apply(metadata_to_apply(desired, live).body(spec));
    }
    let mut spec = spec.clone();
    for field in surplus_fields {
        spec[field] = Value::Null;
    }
    // A merge patch replaces the whole list of owners.
    let mut metadata = Metadata::ours(desired);
    metadata.owners.extend(further_owners(desired, live));
    Edit::Merge(metadata.body(&spec))
}

/// The fields of the live spec that `spec` does not have.
fn surplus_fields<'a>(live: &'a Object, spec: &Value) -> Vec<&'a str> {
    let mut surplus = Vec::new();
    for (field, value) in live.at(TEMPLATE_SPEC).as_object().into_iter().flatten() {
        if !is_blank(value) && spec[field].is_null() {
            surplus.push(field.as_str());
        }
    }
    surplus
}

/// What a replace carried over counts as ours, and an apply that left it out would remove it.
fn metadata_to_apply(desired: &Desired, live: &Object) -> Metadata {
    let managed = managed_metadata(live);
    let is_ours = |field: &str, key: String| !managed[field][key].is_null();

    let mut labels = live.labels().clone();
    labels.retain(|key, _| is_ours("f:labels", format!("f:{key}")));
    labels.extend(desired.labels.clone());

    let mut annotations = live.annotations().clone();
    annotations.retain(|key, _| is_ours("f:annotations", format!("f:{key}")));

    let mut owners = further_owners(desired, live);
    owners.retain(|owner| is_ours("f:ownerReferences", format!("k:{}", json!({"uid": owner.uid}))));
    owners.insert(0, desired.owner.clone());

    Metadata {
        labels,
        annotations,
        owners,
    }
}

/// The part of `managedFields` that lists the metadata of our last apply.
fn managed_metadata(live: &Object) -> &Value {
    for entry in live.managed_fields() {
        let is_our_apply = entry.manager.as_deref() == Some(MANAGER) && entry.operation.as_deref() == Some("Apply");
        if is_our_apply && let Some(fields) = &entry.fields_v1 {
            return &fields.0["f:metadata"];
        }
    }
    &Value::Null
}
