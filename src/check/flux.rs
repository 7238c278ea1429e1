//! Checks the Flux releases, whose failures a later success hides.

use super::Findings;
use crate::api::{ApiError, Fields, Object, Target};
use crate::gather::Objects;
use crate::pool::Pool;
use crate::{permissions, secrets};

/// Says nothing on a cluster without Flux.
pub fn releases(pool: &Pool, objects: &Objects, found: &mut Findings) {
    for target in permissions::helm_releases(&pool.names) {
        match objects.optional(&target) {
            Ok(Some(release)) => {
                readiness(&target, release, found);
                history(&target, release, found);
            }
            Ok(None) => found.warning(
                format!("{target} does not exist"),
                "ignore this unless Flux manages the pool",
            ),
            Err(ApiError::NotServed(_)) => return,
            Err(error) => found.failure(&error.into()),
        }
    }
}

fn readiness(target: &Target, release: &Object, found: &mut Findings) {
    let conditions = release.items("/status/conditions");
    let ready = conditions.iter().find(|condition| condition["type"] == "Ready");
    if ready.is_some_and(|ready| ready["status"] == "True") {
        found.ok(format!("{target} is Ready"));
        return;
    }
    let message = ready.and_then(|ready| ready["message"].as_str());
    let why = secrets::server_message(message.unwrap_or("Flux has not reconciled it"));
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
        "see `kubectl -n {} describe helmrelease {}`",
        release.namespace, release.name
    )
}
