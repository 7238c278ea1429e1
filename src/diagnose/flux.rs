//! Checks the Flux releases, whose failures a later success hides.

use super::condition::Condition;
use super::{Finding, Scene};
use crate::agent::permissions;
use crate::kube::ApiError;
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Says nothing of a release that does not exist, since only Cozystack's have these names.
pub fn releases(scene: &Scene<'_>) -> Vec<Finding> {
    // Only Cozystack passes this value. Elsewhere there is no such release, so a refused read is no news.
    let is_cozystack = scene.subject.pool.file.platform.cluster_domain.is_some();
    let mut findings = Vec::new();
    for target in permissions::helm_releases(scene.names) {
        match scene.objects.optional(&target) {
            Ok(Some(release)) => {
                findings.push(readiness(&target, release));
                findings.extend(history(&target, release));
            }
            Ok(None) | Err(ApiError::NotServed(_)) => {}
            Err(error) if is_cozystack => findings.extend(Finding::of_failure(&error.into(), None)),
            Err(_) => {}
        }
    }
    findings
}

fn readiness(target: &Target, release: &Object) -> Finding {
    let why = match Condition::first(release, &["Ready"]) {
        Some(ready) if ready.is_true => return Finding::ok(format!("{target} is Ready")),
        Some(ready) => ready.words,
        None => "Flux has not reconciled it".to_owned(),
    };
    Finding::fault(format!("{target} is not Ready: {why}"), see_details(target))
}

fn history(target: &Target, release: &Object) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in release.items("/status/history") {
        if let Some(status @ ("failed" | "uninstalled")) = entry["status"].as_str() {
            let problem = format!(
                "{target} has a {status} entry in its history, at revision {}",
                entry["version"]
            );
            let fix = format!(
                "that may have removed or recreated the pool's objects, so {}",
                see_details(target)
            );
            findings.push(Finding::warning(problem, fix));
        }
    }
    findings
}

fn see_details(release: &Target) -> String {
    format!(
        "see why: kubectl -n {} describe helmrelease {}",
        release.namespace, release.name
    )
}
