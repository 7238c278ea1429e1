//! Checks the Flux releases, whose failures a later success hides.

use super::Findings;
use crate::api::{ApiError, Fields, Target};
use crate::failure::Advice;
use crate::gather::Objects;
use crate::secrets;

pub fn releases(targets: &[Target], objects: &Objects, found: &mut Findings) {
    for target in targets {
        let release = match objects.optional(target) {
            Err(ApiError::NotServed(_)) => return,
            read => found.read(read),
        };
        let Some(release) = release else { continue };
        let Some(release) = release else {
            found.warning(Advice::new(
                format!("{target} does not exist"),
                "ignore this unless Flux manages the pool",
            ));
            continue;
        };
        let look = format!(
            "see `kubectl -n {} describe helmrelease {}`",
            target.namespace, target.name
        );
        match release
            .items("/status/conditions")
            .iter()
            .find(|condition| condition["type"] == "Ready")
        {
            Some(ready) if ready["status"] == "True" => found.ok(format!("{target} is Ready")),
            ready => {
                let why = ready
                    .and_then(|ready| ready["message"].as_str())
                    .unwrap_or("Flux has not reconciled it");
                found.fault(Advice::new(
                    format!("{target} is not Ready: {}", secrets::server_message(why)),
                    &look,
                ));
            }
        }
        for entry in release.items("/status/history") {
            if let Some(status @ ("failed" | "uninstalled")) = entry["status"].as_str() {
                let problem = format!(
                    "{target} has a {status} entry in its history, at revision {}",
                    entry["version"]
                );
                found.warning(Advice::new(
                    problem,
                    format!("that may have removed or recreated the pool's objects, so {look}"),
                ));
            }
        }
    }
}
