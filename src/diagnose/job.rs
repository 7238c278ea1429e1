//! Checks the chart's Job, whose failure neither Helm nor Flux shows.

use kube::ResourceExt;

use super::condition::Condition;
use super::{Finding, Found, Scene};
use crate::kube::{ApiError, Query};
use crate::pool::Names;
use crate::pool::render::{CLUSTER_LABEL, POOL_LABEL};
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Asks for the Jobs of every pool with this name.
pub fn query(names: &Names) -> Query {
    Query::labelled(
        kinds::JOB.all_in(&names.namespace),
        &format!("{POOL_LABEL}={}", names.pool),
    )
}

/// Reports on the pool's newest Job. After a failed upgrade, Helm leaves older ones behind.
pub fn newest(scene: &Scene<'_>) -> Found {
    let mut jobs = match scene.objects.listed(&query(scene.names)) {
        // It is no step on the way to a Node, so nobody has to be allowed to see it.
        Err(ApiError::Forbidden(_)) => Vec::new(),
        listed => listed?,
    };
    jobs.retain(|job| job.label(CLUSTER_LABEL) == Some(&scene.names.cluster.by_name.name));
    let job = jobs.into_iter().max_by_key(|job| job.creation_timestamp());
    Ok(Vec::from_iter(job.and_then(|job| outcome(scene, job))))
}

/// A Job that fails is in the way only while the pool has no template.
fn outcome(scene: &Scene<'_>, job: &Object) -> Option<Finding> {
    let namespace = &scene.names.namespace;
    let name = job.name_any();
    let target = kinds::JOB.named(namespace, &name);
    let condition = |name: &str| Condition::first(job, &[name]).filter(|condition| condition.is_true);
    let failed_pods = job.at("/status/failed").as_u64().unwrap_or_default();

    let problem = match condition("Failed") {
        Some(failure) => format!("{target} has had the condition Failed{}", failure.describe(scene.now)),
        None if condition("Complete").is_some() => return Some(Finding::ok(format!("{target} has succeeded"))),
        None if failed_pods > 0 => format!("{target} is still trying, after {failed_pods} failed Pods"),
        None => return None,
    };
    let fix = format!("see why: kubectl -n {namespace} logs job/{name}");
    Some(Finding::fault(problem, fix).breaking_if(scene.lacks_template()))
}
