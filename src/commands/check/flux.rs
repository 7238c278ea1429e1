//! Checks the Flux releases, whose failures a later success hides.

use super::Findings;
use super::condition::Condition;
use crate::agent::gather::Objects;
use crate::agent::permissions;
use crate::client::ApiError;
use crate::config::pool::Pool;
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Says nothing of a release that does not exist, since only Cozystack's have these names.
pub fn releases(pool: &Pool, objects: &Objects, found: &mut Findings) {
    // What Helm gives every chart there shows that this is Cozystack, where a release that cannot be read is news.
    let is_cozystack = pool.file.platform.cluster_domain.is_some();
    for target in permissions::helm_releases(&pool.names) {
        match objects.optional(&target) {
            Ok(Some(release)) => {
                readiness(&target, release, found);
                history(&target, release, found);
            }
            Ok(None) | Err(ApiError::NotServed(_)) => {}
            Err(error) if is_cozystack => found.failure(&error.into(), false),
            Err(_) => {}
        }
    }
}

fn readiness(target: &Target, release: &Object, found: &mut Findings) {
    let why = match Condition::first(release, &["Ready"]) {
        Some(ready) if ready.is_true => return found.ok(format!("{target} is Ready")),
        Some(ready) => ready.words,
        None => "Flux has not reconciled it".to_owned(),
    };
    found.fault(format!("{target} is not Ready: {why}"), see_details(target));
}

fn history(target: &Target, release: &Object, found: &mut Findings) {
    for entry in release.items("/status/history") {
        if let Some(status @ ("failed" | "uninstalled")) = entry["status"].as_str() {
            let revision = &entry["version"];
            found.warning(
                format!("{target} has a {status} entry in its history, at revision {revision}"),
                format!(
                    "that may have removed or recreated the pool's objects, so {}",
                    see_details(target)
                ),
            );
        }
    }
}

fn see_details(release: &Target) -> String {
    format!(
        "see why: kubectl -n {} describe helmrelease {}",
        release.namespace, release.name
    )
}
