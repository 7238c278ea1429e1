//! Decides when the `MachineDeployment` rolls.
//!
//! The deployment itself records which config its Machines were made from. The trigger and the
//! new record are one write, so no kill can lose a rollout and no rerun can repeat one.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::api::{Fields, Object, Target, kinds};
use crate::failure::{Advice, Failure};
use crate::gather::Live;
use crate::parsed_spec::ParsedSpec;
use crate::pool::file::Rollout;
use crate::render::Desired;

/// `<template name>@<digest of its parsed spec>`.
const RECORD_ANNOTATION: &str = "talos-reconcile/config";
const SECOND: SignedDuration = SignedDuration::from_secs(1);

/// What the deployment needs. Each patch is a merge patch.
pub enum RolloutStep<'a> {
    /// Nothing.
    Keep,
    /// A rollout may be due, but there is no deployment to ask. Holds the warning.
    Skip(Advice),
    /// Record the config that the Machines already have.
    Record { deployment: &'a Object, patch: Value },
    /// Replace every Machine.
    Roll {
        deployment: &'a Object,
        /// Records the old config before the template is replaced, where nothing is recorded yet.
        record_first: Option<Value>,
        patch: Value,
    },
}

pub(super) fn plan<'a>(desired: &Desired, live: &Live<'a>, now: Timestamp) -> Result<RolloutStep<'a>, Failure> {
    if desired.rollout == Rollout::Never {
        return Ok(RolloutStep::Keep);
    }
    let live_spec = live.template.as_ref().map(|template| &template.spec);
    match live.deployment.clone() {
        Ok(Some(deployment)) => {
            let live_digest = live_spec.map(ParsedSpec::digest);
            Ok(plan_for(deployment, desired, live_digest.as_deref(), now))
        }
        Ok(None) if live_spec.is_some_and(|spec| *spec != desired.parsed_spec) => {
            let problem = format!("nothing was rolled, because {} does not exist", desired.deployment);
            let fix = "name the pool's deployment in sources.machineDeployment";
            Ok(RolloutStep::Skip(Advice::new(problem, fix)))
        }
        Ok(None) => Ok(RolloutStep::Keep),
        // Creating a missing template matters more, and loses no rollout.
        Err(error) if live_spec.is_none() => {
            let warning = Failure::from(error).context("the rollout is unchecked");
            Ok(RolloutStep::Skip(warning.advice))
        }
        Err(error) => Err(error.into()),
    }
}

fn plan_for<'a>(
    deployment: &'a Object,
    desired: &Desired,
    live_digest: Option<&str>,
    now: Timestamp,
) -> RolloutStep<'a> {
    let template = desired.target.name.as_str();
    // Cluster API rolls the pool by itself when the reference changes.
    if deployment.talos_template() != Some(template) {
        return RolloutStep::Keep;
    }
    let desired_digest = desired.parsed_spec.digest();
    let mut patch = record(template, &desired_digest);
    let record_first = match (recorded_digest(deployment, template), live_digest) {
        (Some(recorded), _) if recorded == desired_digest => return RolloutStep::Keep,
        (Some(_), _) => None,
        (None, Some(live)) if live != desired_digest => Some(record(template, live)),
        (None, _) => return RolloutStep::Record { deployment, patch },
    };
    let time = trigger_time(deployment, now);
    patch["spec"] = trigger(deployment.api_version(), &time.to_string());
    RolloutStep::Roll {
        deployment,
        record_first,
        patch,
    }
}

fn record(template: &str, digest: &str) -> Value {
    json!({"metadata": {"annotations": {RECORD_ANNOTATION: format!("{template}@{digest}")}}})
}

/// A record of another template's config says nothing of this one's.
fn recorded_digest<'a>(deployment: &'a Object, template: &str) -> Option<&'a str> {
    let (recorded_template, digest) = deployment.annotation(RECORD_ANNOTATION)?.split_once('@')?;
    (recorded_template == template).then_some(digest)
}

/// The command with which an operator rolls the pool, for the `version` at which Cluster API is served.
pub fn command(deployment: &Target, version: &str) -> String {
    let Target { namespace, name, .. } = deployment;
    let resource = format!("machinedeployments.{version}.{}", kinds::MACHINE_DEPLOYMENT.group);
    let patch = json!({"spec": trigger(version, "'$(date -u +%FT%TZ)'")});
    format!("kubectl -n {namespace} patch {resource} {name} --type merge -p '{patch}'")
}

fn trigger(version: &str, time: &str) -> Value {
    if version.ends_with("v1beta1") {
        json!({"rolloutAfter": time})
    } else {
        json!({"rollout": {"after": time}})
    }
}

/// The next whole second, so that a `MachineSet` made in this one rolls too, and never the last trigger again.
fn trigger_time(deployment: &Object, now: Timestamp) -> Timestamp {
    let next_second = Timestamp::from_second(now.as_second()).unwrap_or(now) + SECOND;
    let coming_minute = next_second..next_second + SECOND * 60;
    match last_trigger(deployment) {
        Some(last) if coming_minute.contains(&last) => last + SECOND,
        _ => next_second,
    }
}

fn last_trigger(deployment: &Object) -> Option<Timestamp> {
    let v1beta1 = deployment.text("/spec/rolloutAfter");
    let v1beta2 = deployment.text("/spec/rollout/after");
    v1beta1.or(v1beta2)?.parse().ok()
}
