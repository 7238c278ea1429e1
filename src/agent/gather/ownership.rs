//! Ties the Secrets that the agent made to one Cluster, so that a later cluster of the same name gets its own.
//!
//! The control plane would be the wrong owner, since a recreated one needs the same CA.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::kube::MANAGER;
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Has the agent's name on each object that it makes beside the template.
pub const MANAGED_BY_LABEL: &str = "app.kubernetes.io/managed-by";

/// Whether the agent made this Secret, and nothing else has taken it over.
pub fn is_ours(secret: &Object) -> bool {
    let has_controller = secret
        .owner_references()
        .iter()
        .any(|owner| owner.controller == Some(true));
    // cert-manager keeps a Secret's labels when it takes one over.
    let is_cert_managers = secret.annotation("cert-manager.io/certificate-name").is_some();
    secret.label(MANAGED_BY_LABEL) == Some(MANAGER) && !is_cert_managers && !has_controller
}

/// The reference that makes `cluster` an owner.
pub fn reference_to(cluster: &Object) -> OwnerReference {
    OwnerReference {
        api_version: cluster.api_version().to_owned(),
        kind: kinds::CLUSTER.name.to_owned(),
        name: cluster.name_any(),
        uid: cluster.uid().unwrap_or_default(),
        ..OwnerReference::default()
    }
}

/// The merge patch that makes `cluster` an owner of a Secret of ours, if it is none yet.
pub fn patch(secret: &Object, cluster: &Object) -> Option<Value> {
    let wanted = reference_to(cluster);
    let mut owners = secret.owner_references().to_vec();
    // A delete with --cascade=orphan takes the owner off on purpose.
    if !is_ours(secret) || cluster.is_terminating() || owners.iter().any(|owner| owner.uid == wanted.uid) {
        return None;
    }
    owners.push(wanted);
    Some(json!({"metadata": {"ownerReferences": owners}}))
}

/// Whether a Secret of ours belongs to a deleted Cluster whose name `cluster` now has.
pub fn is_left_over(secret: &Object, cluster: &Object) -> bool {
    let current = reference_to(cluster);
    let is_predecessor =
        |owner: &OwnerReference| owner.kind == current.kind && owner.name == current.name && owner.uid != current.uid;
    is_ours(secret) && secret.owner_references().iter().any(is_predecessor)
}
