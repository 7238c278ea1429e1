//! Decides what the template needs, and builds each body that might be sent.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use serde_json::Value;
use talos_config::yaml::is_blank;

use super::metadata::{Metadata, is_controller};
use crate::kube::Edit;
use crate::pool::Pool;
use crate::pool::file::Rollout;
use crate::pool::parsed_spec::TEMPLATE_SPEC;
use crate::pool::render::{CLUSTER_LABEL, Desired, FOLLOWS_VERSION_ANNOTATION, POOL_LABEL};
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

/// Marks what Cluster API has made from a `ClusterClass`. The class's own templates have it as an owner instead.
const TOPOLOGY_LABEL: &str = "topology.cluster.x-k8s.io/owned";

/// What the template needs.
pub enum TemplateStep<'a> {
    /// Nothing.
    Keep,
    /// It is missing.
    Create(Edit),
    /// Only its metadata differs.
    Adopt { live: &'a Object, edit: Edit },
    /// Its spec differs. `edit` is tried first, and CABPT's refusal of it leads to a replace.
    Change { live: &'a Object, edit: Edit },
    /// Somebody's delete is waiting for a finalizer, and a create must follow it.
    CreateAfterDelete(&'a Object),
}

/// The body of the template that follows `old`.
pub fn successor(desired: &Desired, old: &Object) -> Edit {
    in_place_of(old, Metadata::of_successor(desired, old).body(&desired.spec))
}

/// `old` as a body, to put back if its successor cannot be created.
pub fn fallback(desired: &Desired, old: &Object) -> Edit {
    in_place_of(old, Metadata::to_restore(desired, old).body(old.at(TEMPLATE_SPEC)))
}

/// Keeps the labels and annotations that the community fork's templates can have for each Machine's config.
fn in_place_of(old: &Object, mut body: Value) -> Edit {
    let metadata = old.at("/spec/template/metadata");
    if !is_blank(metadata) {
        body["spec"]["template"]["metadata"] = metadata.clone();
    }
    Edit::Apply(body)
}

pub(super) fn plan<'a>(
    pool: &Pool,
    desired: &Desired,
    live: Option<&'a Object>,
    changes_config: bool,
) -> Result<TemplateStep<'a>, Failure> {
    let Some(live) = live else {
        return Ok(TemplateStep::Create(Edit::Apply(
            Metadata::ours(desired).body(&desired.spec),
        )));
    };
    if let Some(refusal) = refuse_if_foreign(desired, live) {
        return Err(refusal);
    }
    if live.is_terminating() {
        return Ok(TemplateStep::CreateAfterDelete(live));
    }
    if changes_config {
        let edit = edit(desired, live, &desired.spec);
        return Ok(TemplateStep::Change { live, edit });
    }
    let is_labelled = desired.labels.iter().all(|(key, value)| live.label(key) == Some(value));
    // Without the mark, this pool's next upgrade could not be told from one of the agent.
    let needs_mark = pool.file.rollout == Rollout::OnUpgrade && desired.kubelet.was_ignored;
    let lacks_mark = needs_mark && live.annotation(FOLLOWS_VERSION_ANNOTATION).is_none();
    if is_labelled && !lacks_mark && live.owner_references().contains(&desired.owner) {
        return Ok(TemplateStep::Keep);
    }
    // CABPT compares `data` as a string, so the live spelling must go back unchanged.
    let edit = edit(desired, live, live.at(TEMPLATE_SPEC));
    Ok(TemplateStep::Adopt { live, edit })
}

/// Says whose template this is, if it is not this pool's.
///
/// Two pools can derive one name: cluster `a` with pool `b-c`, and cluster `a-b` with pool `c`.
pub(super) fn refuse_if_foreign(desired: &Desired, template: &Object) -> Option<Failure> {
    let refuse =
        |whose: &str, fix: &str| Some(Reason::ForeignTemplate.because(format!("{} {whose}", desired.target), fix));
    let mut owners = template.owner_references().iter();
    if template.label(TOPOLOGY_LABEL).is_some() || owners.any(|owner| owner.kind == "ClusterClass") {
        let fix = "leave it to that, or give this pool a MachineDeployment and a template.name of its own";
        return refuse("belongs to a ClusterClass", fix);
    }
    let rename = "rename this pool, or give it its own template.name";
    let controller = template.owner_references().iter().find(|owner| is_controller(owner));
    if let Some(owner) = controller.filter(|owner| owner.kind != desired.owner.kind || owner.name != desired.owner.name)
    {
        return refuse(&format!("is controlled by {} {}", owner.kind, owner.name), rename);
    }
    // Without our pool label, no agent wrote it, and its cluster label proves nothing.
    template.label(POOL_LABEL)?;
    // Under our own control plane, another cluster label is a name that an agent once guessed.
    let telling_labels: &[&str] = match controller {
        Some(_) => &[POOL_LABEL],
        None => &[CLUSTER_LABEL, POOL_LABEL],
    };
    for &key in telling_labels {
        if let Some(value) = template.label(key).filter(|value| *value != desired.labels[key]) {
            return refuse(&format!("is labelled {key}={value}, so it is another pool's"), rename);
        }
    }
    None
}

/// An apply where that will do. It cannot remove what another field manager set.
fn edit(desired: &Desired, live: &Object, spec: &Value) -> Edit {
    let surplus_fields = surplus_fields(live, spec);
    let is_stale = |owner: &OwnerReference| is_controller(owner) && owner.uid != desired.owner.uid;
    if surplus_fields.is_empty() && !live.owner_references().iter().any(is_stale) {
        return Edit::Apply(Metadata::to_apply(desired, live).body(spec));
    }
    let mut spec = spec.clone();
    for field in surplus_fields {
        spec[field] = Value::Null;
    }
    Edit::Merge(Metadata::to_merge(desired, live).body(&spec))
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
