//! Decides when the `MachineDeployment` rolls.
//!
//! The deployment itself records which config its Machines were made from. The trigger and the
//! new record are one write, so no kill can lose a rollout and no rerun can repeat one.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::api::{Fields, Object, Target, kinds};

/// `<template name>@<digest of its content>`.
const RECORD: &str = "talos-reconcile/config";

#[derive(Default)]
pub struct Steps {
    /// Records the old content before it is replaced, where nothing is recorded yet.
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub rolls: bool,
}

pub fn plan(deployment: &Object, template: &str, live_digest: Option<&str>, digest: &str, now: Timestamp) -> Steps {
    // Cluster API rolls the pool by itself when the reference changes.
    if deployment.talos_template() != Some(template) {
        return Steps::default();
    }
    let record = |digest: &str| json!({"metadata": {"annotations": {RECORD: format!("{template}@{digest}")}}});
    let recorded = deployment
        .annotation(RECORD)
        .and_then(|text| text.strip_prefix(template)?.strip_prefix('@'));
    match recorded.or(live_digest).filter(|running| *running != digest) {
        Some(running) => {
            let mut after = record(digest);
            after["spec"] = trigger(deployment.api_version(), &moment(deployment, now).to_string());
            Steps {
                before: recorded.is_none().then(|| record(running)),
                after: Some(after),
                rolls: true,
            }
        }
        None => Steps {
            after: recorded.is_none().then(|| record(digest)),
            ..Steps::default()
        },
    }
}

/// The command with which an operator rolls the pool.
pub fn command(deployment: &Target, version: &str) -> String {
    let patch = json!({"spec": trigger(version, "'$(date -u +%FT%TZ)'")});
    let Target { namespace, name, .. } = deployment;
    format!(
        "kubectl -n {namespace} patch machinedeployments.{version}.{} {name} --type merge -p '{patch}'",
        kinds::CLUSTER.group
    )
}

fn trigger(version: &str, time: &str) -> Value {
    if version.ends_with("v1beta1") {
        json!({"rolloutAfter": time})
    } else {
        json!({"rollout": {"after": time}})
    }
}

/// The next whole second, so that a `MachineSet` made in this one rolls too, and never the last trigger again.
fn moment(deployment: &Object, now: Timestamp) -> Timestamp {
    let second = SignedDuration::from_secs(1);
    let next = Timestamp::from_second(now.as_second()).unwrap_or(now) + second;
    let last = deployment
        .text("/spec/rolloutAfter")
        .or(deployment.text("/spec/rollout/after"))
        .and_then(|text| text.parse().ok());
    last.filter(|last: &Timestamp| (next..next + second * 60).contains(last))
        .map_or(next, |last| last + second)
}
