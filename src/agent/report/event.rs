//! Records an outcome as an Event.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use serde::de::IgnoredAny;

use super::Report;
use crate::agent::execute::Action;
use crate::client::{Api, MANAGER};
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
pub async fn record(api: &Api, report: &Report, template_uid: Option<String>) {
    let Some(template) = &report.template else {
        return;
    };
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
    record_on(api, template, template_uid, note).await;
}

/// Records `note` on any object, or warns that it could not.
pub async fn record_on(api: &Api, target: &Target, uid: Option<String>, note: Note) {
    let reference = ObjectReference {
        api_version: Some(target.kind.api_version(&api.version(target.kind))),
        kind: Some(target.kind.name.to_owned()),
        namespace: Some(target.namespace.clone()),
        name: Some(target.name.clone()),
        uid,
        ..ObjectReference::default()
    };
    let event = event_for(note, reference, Timestamp::now());
    let api = api.with_deadline(api.deadline.exactly(TIMEOUT).without_rbac_grace());
    let events = kinds::EVENT.all_in(&target.namespace);
    if let Err(error) = api.create::<IgnoredAny>(&events, &event).await {
        tracing::warn!("no Event was recorded: {error}");
    }
}

fn event_for(note: Note, involved_object: ObjectReference, now: Timestamp) -> Event {
    let event_type = if note.is_warning { "Warning" } else { "Normal" };
    // A name of our own keeps a retried request from making a second Event.
    let name = format!("{MANAGER}.{:x}.{:x}", now.as_nanosecond(), std::process::id());
    Event {
        metadata: ObjectMeta {
            name: Some(name),
            ..ObjectMeta::default()
        },
        involved_object,
        type_: Some(event_type.to_owned()),
        reason: Some(note.reason),
        message: Some(note.message),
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
