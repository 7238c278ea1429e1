//! Finds the Cluster: as the control plane's owner, and else by its name.

use kube::ResourceExt;

use super::Objects;
use crate::client::{Api, ApiError};
use crate::config::pool::ClusterLookup;
use crate::support::failure::{Advice, Failure};
use crate::support::kinds::{self, Target};
use crate::support::object::Object;

/// Reads `targets`, and then the control plane's owner if that is not among them.
pub async fn read_with_owner(api: &Api, lookup: &ClusterLookup, targets: &[&Target]) -> Objects {
    let mut objects = Objects::read(api, targets).await;
    if let Some(owner) = other_owner(lookup, &objects) {
        // A Role that was made from the pool's names lacks it for good, so a refusal is not retried.
        let api = api.with_deadline(api.deadline.without_rbac_grace());
        objects.extend(Objects::read(&api, &[&owner]).await);
    }
    objects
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

/// That owner, unless these credentials are known not to reach it.
pub fn reachable_owner(lookup: &ClusterLookup, objects: &Objects) -> Option<Target> {
    other_owner(lookup, objects).filter(|owner| !is_forbidden(owner, objects))
}

/// Which Cluster counts.
pub fn target(lookup: &ClusterLookup, objects: &Objects) -> Target {
    let owner = reachable_owner(lookup, objects).filter(|owner| objects.was_asked_for(owner));
    owner.unwrap_or_else(|| lookup.by_name.clone())
}

/// The Cluster, or `None` if there is none. Fails if it could not be read, since a guess might be wrong.
pub fn object<'a>(lookup: &ClusterLookup, objects: &'a Objects) -> Result<Option<&'a Object>, Failure> {
    match objects.optional(&target(lookup, objects)) {
        Err(ApiError::NotServed(_)) => Ok(None),
        read => Ok(read?),
    }
}

/// Says why the run goes on without the Cluster, if it does.
pub fn warning(lookup: &ClusterLookup, objects: &Objects) -> Option<Advice> {
    if let Some(owner) = other_owner(lookup, objects).filter(|owner| is_forbidden(owner, objects)) {
        let problem =
            format!("{owner} owns the control plane but may not be read, so its network and its pause are missed");
        let fix = format!(
            "set sources.cluster to {}, and grant what `permissions` then lists",
            owner.name
        );
        return Some(Advice::new(problem, fix));
    }
    match objects.optional(&target(lookup, objects)) {
        Err(error @ ApiError::NotServed(_)) => Some(Failure::from(error).advice),
        _ => None,
    }
}

fn is_forbidden(target: &Target, objects: &Objects) -> bool {
    objects.was_asked_for(target) && matches!(objects.optional(target), Err(ApiError::Forbidden(_)))
}
