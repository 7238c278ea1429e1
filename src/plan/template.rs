//! Decides what the template needs, and builds each body that might be sent.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::content::{Content, TEMPLATE_SPEC, is_blank};
use crate::api::{Fields, MANAGER, Object};
use crate::failure::{Failure, Reason};
use crate::render::{CLUSTER_LABEL, Desired, POOL_LABEL};

/// kubectl's copy of the old spec, secrets included.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Keeps a template's age across replaces, for pruning.
const FIRST_CREATED: &str = "talos-reconcile/first-created";

pub enum Step<'a> {
    Keep,
    Create(Value),
    /// Only labels or owners differ.
    Adopt {
        live: &'a Object,
        write: Write,
    },
    /// The spec differs. `write` is tried first, and CABPT's refusal of it leads to the replacement.
    Change {
        write: Write,
        replacement: Replacement<'a>,
    },
    /// Somebody's delete is waiting for a finalizer, and a create must follow it.
    Succeed(Replacement<'a>),
}

pub enum Write {
    Apply(Value),
    /// An apply cannot remove what another field manager set.
    Merge(Value),
}

pub struct Replacement<'a> {
    pub old: &'a Object,
    pub successor: Value,
    /// The old template as a body, to put back if the successor cannot be created.
    pub fallback: Value,
}

pub fn plan<'a>(desired: &Desired, live: Option<&'a Object>, same_content: bool) -> Result<Step<'a>, Failure> {
    let Some(live) = live else {
        return Ok(Step::Create(body(
            &desired.labels,
            &BTreeMap::new(),
            &[&desired.owner],
            &desired.spec,
        )));
    };
    refuse_foreign(desired, live)?;
    let is_labelled = desired.labels.iter().all(|(key, value)| live.label(key) == Some(value));
    Ok(if live.is_terminating() {
        Step::Succeed(replacement(desired, live))
    } else if !same_content {
        Step::Change {
            write: in_place(desired, live, desired.spec.clone()),
            replacement: replacement(desired, live),
        }
    } else if is_labelled && live.owner_references().contains(&desired.owner) {
        Step::Keep
    } else {
        // CABPT compares `data` as a string, so the live spelling must go back unchanged.
        Step::Adopt {
            live,
            write: in_place(desired, live, live.at(TEMPLATE_SPEC).clone()),
        }
    })
}

/// Two pools can derive one name: cluster `a` with pool `b-c`, and cluster `a-b` with pool `c`.
pub fn refuse_foreign(desired: &Desired, live: &Object) -> Result<(), Failure> {
    let is_other = |owner: &&OwnerReference| {
        is_controller(owner) && (owner.kind != desired.owner.kind || owner.name != desired.owner.name)
    };
    let other_controller = live
        .owner_references()
        .iter()
        .find(is_other)
        .map(|owner| format!("is controlled by {} {}", owner.kind, owner.name));
    let other_label = || {
        let (key, value) = [CLUSTER_LABEL, POOL_LABEL].into_iter().find_map(|key| {
            live.label(key)
                .filter(|value| *value != desired.labels[key] && live.label(POOL_LABEL).is_some())
                .map(|value| (key, value))
        })?;
        Some(format!("is labelled {key}={value}, so it is another pool's"))
    };
    other_controller.or_else(other_label).map_or(Ok(()), |whose| {
        Err(Reason::ForeignTemplate.because(
            format!("{} {whose}", desired.target),
            "rename this pool, or give it its own template.name",
        ))
    })
}

pub fn holds_same_spec(object: &Object, body: &Value) -> bool {
    Content::of_template(object) == Content::of_spec(&body["spec"]["template"]["spec"])
}

pub fn first_created(template: &Object) -> Option<Timestamp> {
    let noted = template.annotation(FIRST_CREATED).and_then(|text| text.parse().ok());
    noted.or(template.creation_timestamp().map(|time| time.0))
}

fn is_controller(owner: &OwnerReference) -> bool {
    owner.controller == Some(true)
}

fn body(
    labels: &BTreeMap<String, String>,
    annotations: &BTreeMap<String, String>,
    owners: &[&OwnerReference],
    spec: &Value,
) -> Value {
    let mut body =
        json!({"metadata": {"labels": labels, "ownerReferences": owners}, "spec": {"template": {"spec": spec}}});
    if !annotations.is_empty() {
        body["metadata"]["annotations"] = json!(annotations);
    }
    body
}

/// Our owner, then everyone else's. A controller under an earlier UID is dropped.
fn owners<'a>(desired: &'a Desired, live: &'a Object) -> Vec<&'a OwnerReference> {
    let others = live
        .owner_references()
        .iter()
        .filter(|owner| !is_controller(owner) && owner.uid != desired.owner.uid);
    std::iter::once(&desired.owner).chain(others).collect()
}

fn replacement<'a>(desired: &Desired, old: &'a Object) -> Replacement<'a> {
    let (mut labels, mut annotations, owners) = (old.labels().clone(), old.annotations().clone(), owners(desired, old));
    annotations.remove(LAST_APPLIED);
    annotations.extend(first_created(old).map(|time| (FIRST_CREATED.to_owned(), time.to_string())));
    let fallback = body(&labels, &annotations, &owners, old.at(TEMPLATE_SPEC));
    labels.extend(desired.labels.clone());
    Replacement {
        old,
        successor: body(&labels, &annotations, &owners, &desired.spec),
        fallback,
    }
}

fn in_place(desired: &Desired, live: &Object, mut spec: Value) -> Write {
    let live_spec = live.at(TEMPLATE_SPEC).as_object().into_iter().flatten();
    let surplus: Vec<&String> = live_spec
        .filter(|(key, value)| !is_blank(value) && spec[key].is_null())
        .map(|(key, _)| key)
        .collect();
    let has_stale_owner = live
        .owner_references()
        .iter()
        .any(|owner| is_controller(owner) && owner.uid != desired.owner.uid);
    let mut owners = owners(desired, live);
    if has_stale_owner || !surplus.is_empty() {
        surplus.into_iter().for_each(|key| spec[key] = Value::Null);
        return Write::Merge(body(&desired.labels, &BTreeMap::new(), &owners, &spec));
    }
    // What a replace carried over counts as ours, and an apply that left it out would remove it.
    let ours = applied_metadata(live);
    let carried = |field: &str, entries: &BTreeMap<String, String>| -> BTreeMap<String, String> {
        let is_ours = |key: &String| !ours[field][format!("f:{key}")].is_null();
        entries
            .iter()
            .filter(|(key, _)| is_ours(key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    let mut labels = carried("f:labels", live.labels());
    labels.extend(desired.labels.clone());
    owners.retain(|owner| {
        is_controller(owner) || !ours["f:ownerReferences"][format!("k:{}", json!({"uid": owner.uid}))].is_null()
    });
    Write::Apply(body(
        &labels,
        &carried("f:annotations", live.annotations()),
        &owners,
        &spec,
    ))
}

fn applied_metadata(live: &Object) -> &Value {
    let mut entries = live.managed_fields().iter();
    let ours =
        entries.find(|entry| entry.manager.as_deref() == Some(MANAGER) && entry.operation.as_deref() == Some("Apply"));
    ours.and_then(|entry| entry.fields_v1.as_ref())
        .map_or(&Value::Null, |fields| &fields.0["f:metadata"])
}
