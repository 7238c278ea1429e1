//! Records an outcome as an Event.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::Report;
use crate::agent::execute::Action;
use crate::kube::{Api, MANAGER};
use crate::support::kinds::{self, Target};

/// An Event is a courtesy, so it delays the exit by this much at most.
const TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_MESSAGE: usize = 1024;

/// What an Event says.
pub struct Note {
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
}

/// Records a change or a failure of a real run. The caller knows whether the cluster is paused.
pub async fn record(api: &Api, report: &Report, target: &Target, uid: Option<String>) {
    if report.dry_run || report.action() == Action::Unchanged {
        return;
    }
    let mut message = report.summary();
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    let note = Note {
        is_warning: report.failure.is_some(),
        reason: report.headline(),
        message,
    };
    record_on(api, target, uid, note).await;
}

/// Records `note` on any object, or warns that it could not.
pub async fn record_on(api: &Api, target: &Target, uid: Option<String>, note: Note) {
    let now = Timestamp::now();
    let event = json!({
        // A name of our own keeps a retried request from making a second Event.
        "metadata": {"name": format!("{MANAGER}.{:x}.{:x}", now.as_nanosecond(), std::process::id())},
        "involvedObject": {
            "apiVersion": target.kind.api_version(&api.version(target.kind)),
            "kind": target.kind.name,
            "namespace": target.namespace,
            "name": target.name,
            "uid": uid,
        },
        "type": if note.is_warning { "Warning" } else { "Normal" },
        "reason": note.reason,
        "message": note.message,
        "source": {"component": MANAGER},
        "count": 1,
        "firstTimestamp": format!("{now:.0}"),
        "lastTimestamp": format!("{now:.0}"),
    });
    let api = api.with_deadline(api.deadline.exactly(TIMEOUT).without_rbac_grace());
    if let Err(error) = api.create(&kinds::EVENT.all_in(&target.namespace), &event).await {
        tracing::warn!("no Event was recorded: {error}");
    }
}
