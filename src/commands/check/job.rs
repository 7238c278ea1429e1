//! Checks the chart's Job, whose failure neither Helm nor Flux shows.

use jiff::Timestamp;
use kube::ResourceExt;

use super::Findings;
use super::condition::Condition;
use crate::client::{Api, ApiError};
use crate::config::pool::Names;
use crate::config::render::{CLUSTER_LABEL, POOL_LABEL};
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// The pool's newest Job. After a failed upgrade, Helm leaves older ones behind.
pub async fn read(api: &Api, names: &Names) -> Result<Option<Object>, ApiError> {
    let selector = format!("{POOL_LABEL}={}", names.pool);
    let cluster = names.cluster.by_name.name.as_str();
    let if_of_cluster = |job: &Object| (job.label(CLUSTER_LABEL) == Some(cluster)).then(|| job.clone());
    match api
        .list(&kinds::JOB.all_in(&names.namespace), &selector, if_of_cluster)
        .await
    {
        // It is no step on the way to a Node, so nobody has to be allowed to see it.
        Err(ApiError::Forbidden(_)) => Ok(None),
        listed => Ok(listed?.into_iter().max_by_key(ResourceExt::creation_timestamp)),
    }
}

/// Reports a Job that has failed or keeps failing. That is in the way only if the pool `lacks_template`.
pub fn examine(job: &Object, lacks_template: bool, now: Timestamp, found: &mut Findings) {
    let namespace = job.namespace().unwrap_or_default();
    let name = job.name_any();
    let target = kinds::JOB.named(&namespace, &name);
    let fix = format!("see why: kubectl -n {namespace} logs job/{name}");
    let outcome = |name: &str| Condition::first(job, &[name]).filter(|condition| condition.is_true);
    let failed_pods = job.at("/status/failed").as_u64().unwrap_or_default();

    if let Some(failure) = outcome("Failed") {
        let problem = format!("{target} has had the condition Failed{}", failure.describe(now));
        found.broken_if(lacks_template, problem, fix);
    } else if outcome("Complete").is_some() {
        found.ok(format!("{target} has succeeded"));
    } else if failed_pods > 0 {
        let problem = format!("{target} is still trying, after {failed_pods} failed Pods");
        found.broken_if(lacks_template, problem, fix);
    }
}
