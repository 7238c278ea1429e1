//! Records an outcome as an Event on the template.

use std::time::Duration;

use serde_json::json;

use crate::api::{Api, MANAGER, kinds};
use crate::report::{Action, Report};

/// An Event is a courtesy, so it delays the exit by this much at most.
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_MESSAGE: usize = 1024;

pub async fn record(api: &Api, report: &Report) {
    let kind = match (&report.failure, report.action()) {
        (Some(_), _) => "Warning",
        (None, Action::Unchanged) => return,
        (None, _) => "Normal",
    };
    let Some(template) = report.template.as_ref().filter(|_| !report.dry_run && !report.paused) else {
        return;
    };
    let (summary, now) = (report.summary(), jiff::Timestamp::now());
    let event = json!({
        // A name of our own keeps a retried request from making a second Event.
        "metadata": {"name": format!("{MANAGER}.{:x}.{:x}", now.as_nanosecond(), std::process::id())},
        "involvedObject": {
            "apiVersion": kinds::TEMPLATE.api_version(&api.version(&kinds::TEMPLATE)),
            "kind": kinds::TEMPLATE.name,
            "namespace": template.namespace,
            "name": template.name,
            "uid": report.template_uid,
        },
        "type": kind,
        "reason": report.headline(),
        "message": summary[..summary.floor_char_boundary(LONGEST_MESSAGE)],
        "source": {"component": MANAGER},
        "count": 1,
        "firstTimestamp": format!("{now:.0}"),
        "lastTimestamp": format!("{now:.0}"),
    });
    let api = api.within(api.limit.exactly(PATIENCE).without_grace());
    if let Err(error) = api.post(&kinds::EVENT.all_in(&template.namespace), event).await {
        tracing::warn!("no Event was recorded: {error}");
    }
}
