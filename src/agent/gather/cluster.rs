//! Finds the Cluster: as the control plane's owner, and else by its name.

use kube::ResourceExt;

use super::Objects;
use crate::kube::{Api, ApiError};
use crate::pool::ClusterLookup;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::Object;

/// Reads the control plane's owner, if that is another Cluster than the one with the pool's name for it.
pub async fn read_owner(api: &Api, lookup: &ClusterLookup, objects: &mut Objects) {
    // A Role that was made from the pool's names lacks it for good, so a refusal is not retried.
    let api = api.with_deadline(api.deadline.without_rbac_grace());
    objects.read(&api, other_owner(lookup, objects)).await;
}

/// The Cluster that owns the control plane, if it has another name than the pool's.
pub fn other_owner(lookup: &ClusterLookup, objects: &Objects) -> Option<Target> {
    let control_plane = objects.present(lookup.owner_of.as_ref()?)?;
    let group = format!("{}/", kinds::CLUSTER.group);
    let mut owners = control_plane.owner_references().iter();
    let owner = owners.find(|owner| owner.kind == kinds::CLUSTER.name && owner.api_version.starts_with(&group))?;
    let target = kinds::CLUSTER.named(&lookup.by_name.namespace, &owner.name);
    (target != lookup.by_name).then_some(target)
}

/// Which Cluster counts.
pub fn target(lookup: &ClusterLookup, objects: &Objects) -> Target {
    other_owner(lookup, objects).unwrap_or_else(|| lookup.by_name.clone())
}

/// The Cluster, or `None` if there is none. Fails if it could not be read.
pub fn optional<'a>(lookup: &ClusterLookup, objects: &'a Objects) -> Result<Option<&'a Object>, Failure> {
    let target = target(lookup, objects);
    match objects.optional(&target) {
        Err(error @ ApiError::Forbidden(_)) => {
            let fix = format!(
                "set sources.cluster to {}, and grant what `permissions` then lists",
                target.name
            );
            Err(Reason::Forbidden.because(error.to_string(), fix))
        }
        read => Ok(read?),
    }
}

/// The Cluster. If it is missing, that is worth waiting for.
pub fn required<'a>(lookup: &ClusterLookup, objects: &'a Objects) -> Result<&'a Object, Failure> {
    optional(lookup, objects)?;
    objects.required(&target(lookup, objects), "create it, or name it in sources.cluster")
}
