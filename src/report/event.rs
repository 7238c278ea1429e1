//! Records a report as an Event on the template.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use serde::de::IgnoredAny;

use super::Report;
use crate::api::{Api, MANAGER, kinds};
use crate::execute::Action;

/// An Event is a courtesy, so it delays the exit by this much at most.
const TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_MESSAGE: usize = 1024;

/// Records a change or a failure of a real run. The caller knows whether the cluster is paused.
pub async fn record(api: &Api, report: &Report, template_uid: Option<String>) {
    let Some(template) = &report.template else {
        return;
    };
    if report.dry_run || report.action() == Action::Unchanged {
        return;
    }
    let template_reference = ObjectReference {
        api_version: Some(kinds::TEMPLATE.api_version(&api.version(&kinds::TEMPLATE))),
        kind: Some(kinds::TEMPLATE.name.to_owned()),
        namespace: Some(template.namespace.clone()),
        name: Some(template.name.clone()),
        uid: template_uid,
        ..ObjectReference::default()
    };
    let event = event_for(report, template_reference, Timestamp::now());
    let api = api.with_deadline(api.deadline.exactly(TIMEOUT).without_rbac_grace());
    let events = kinds::EVENT.all_in(&template.namespace);
    if let Err(error) = api.create::<IgnoredAny>(&events, &event).await {
        tracing::warn!("no Event was recorded: {error}");
    }
}

fn event_for(report: &Report, involved_object: ObjectReference, now: Timestamp) -> Event {
    let mut message = report.summary();
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    let event_type = if report.failure.is_some() { "Warning" } else { "Normal" };
    // A name of our own keeps a retried request from making a second Event.
    let name = format!("{MANAGER}.{:x}.{:x}", now.as_nanosecond(), std::process::id());
    Event {
        metadata: ObjectMeta {
            name: Some(name),
            ..ObjectMeta::default()
        },
        involved_object,
        type_: Some(event_type.to_owned()),
        reason: Some(report.headline()),
        message: Some(message),
        source: Some(EventSource {
            component: Some(MANAGER.to_owned()),
            host: None,
        }),
        count: Some(1),
        first_timestamp: Some(Time(now)),
        last_timestamp: Some(Time(now)),
        ..Event::default()
    }
}
