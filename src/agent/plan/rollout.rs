//! Decides when the `MachineDeployment` rolls.
//!
//! The deployment itself records which config its Machines were made from. The trigger and the
//! new record are one write, so no kill can lose a rollout and no rerun can repeat one.
//!
//! The trigger is a time, in whole seconds by the apiserver's clock. It must lie:
//!
//! - after the creation of every `MachineSet` with the old config, or that set is kept;
//! - before the creation of the new set, or its Machines count as out of date;
//! - in the past when it is stored, because Cluster API 1.10 never comes back for it.
//!
//! So it is the second before now, once the template has been in place for two.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::agent::gather::{Live, LiveTemplate};
use crate::pool::Pool;
use crate::pool::render::Desired;
use crate::support::failure::{Failure, Problem};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// `<template name>@<digest of its parsed spec>`.
const RECORD_ANNOTATION: &str = "talos-reconcile/config";
/// Stands in the record for the digest of a config that differs from the next one only in a spelling.
const OTHER_SPELLING: &str = "respelt";
/// Cluster API raises it with each new `MachineSet`.
const REVISION_ANNOTATION: &str = "machinedeployment.clusters.x-k8s.io/revision";
const SECOND: SignedDuration = SignedDuration::from_secs(1);
/// How long a template must have had its spec before the trigger.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// A template from further in the future shows a wrong clock, and is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// What the deployment needs. Each patch is a merge patch.
pub enum RolloutStep<'a> {
    /// Nothing.
    Keep,
    /// A rollout may be due, but is not the agent's to start. Holds the warning.
    Skip(Problem),
    /// Record the config that the Machines already have.
    Record { deployment: &'a Object, patch: Value },
    /// Replace every Machine.
    Roll {
        deployment: &'a Object,
        /// Records the old config before the template is replaced, where nothing is recorded yet.
        record_first: Option<Value>,
        /// If not zero, the template is too new, and the trigger is left to a plan made this much later.
        wait: Duration,
        patch: Value,
    },
}

impl RolloutStep<'_> {
    /// How long the trigger must still wait for the template to be old enough, if at all.
    pub fn wait(&self) -> Option<Duration> {
        match self {
            Self::Roll { wait, .. } if !wait.is_zero() => Some(*wait),
            _ => None,
        }
    }

    /// Whether the trigger is to be written now.
    pub fn is_due(&self) -> bool {
        matches!(self, Self::Roll { wait, .. } if wait.is_zero())
    }
}

/// For `rollout: onChange`.
pub(super) fn plan<'a>(
    pool: &Pool,
    desired: &Desired,
    live: &Live<'a>,
    changes_config: bool,
    now: Timestamp,
) -> Result<RolloutStep<'a>, Failure> {
    match live.deployment.clone() {
        Ok(Some(deployment)) => Ok(plan_for(deployment, desired, live, changes_config, now)),
        Ok(None) if changes_config => {
            let problem = format!(
                "nothing was rolled, because {} does not exist",
                pool.names.machine_deployment
            );
            let fix = "name the pool's deployment in sources.machineDeployment";
            Ok(RolloutStep::Skip(Problem::new(problem, fix)))
        }
        Ok(None) => Ok(RolloutStep::Keep),
        // Creating a missing template matters more, and loses no rollout.
        Err(error) if live.template.is_none() => {
            let warning = Failure::from(error).context("the rollout is unchecked");
            Ok(RolloutStep::Skip(warning.problem))
        }
        Err(error) => Err(error.into()),
    }
}

fn plan_for<'a>(
    deployment: &'a Object,
    desired: &Desired,
    live: &Live<'_>,
    changes_config: bool,
    now: Timestamp,
) -> RolloutStep<'a> {
    let template = desired.target.name.as_str();
    // Cluster API rolls the pool by itself when the reference changes.
    if deployment.talos_template() != Some(template) {
        return RolloutStep::Keep;
    }

    let desired_digest = desired.parsed_spec.digest();
    let in_place = live.template.filter(|_| !changes_config);
    let patch = record(template, &desired_digest);
    let record_first = match (recorded_digest(deployment, template), super::live_digest(live)) {
        // Only a spelling changes, which no digest shows.
        (_, Some(live)) if changes_config && live == desired_digest => Some(record(template, OTHER_SPELLING)),
        (Some(recorded), _) if recorded == desired_digest => return RolloutStep::Keep,
        // Recorded before it was known that admission made this template of our render.
        (Some(recorded), _) if in_place.is_some_and(|template| template.spec.digest() == recorded) => {
            return RolloutStep::Record { deployment, patch };
        }
        (Some(_), _) => None,
        (None, Some(live)) if live != desired_digest => Some(record(template, &live)),
        (None, _) => return RolloutStep::Record { deployment, patch },
    };
    roll(deployment, record_first, patch, in_place, now)
}

/// The step that writes `patch` together with the trigger. `in_place` is the template, if it has the new config.
pub(super) fn roll<'a>(
    deployment: &'a Object,
    record_first: Option<Value>,
    mut patch: Value,
    in_place: Option<&LiveTemplate<'_>>,
    now: Timestamp,
) -> RolloutStep<'a> {
    patch["spec"] = trigger(deployment.api_version(), &format!("{:.0}", now - SECOND));
    RolloutStep::Roll {
        deployment,
        record_first,
        wait: time_until_settled(in_place.map(|template| template.object), now),
        patch,
    }
}

fn time_until_settled(in_place: Option<&Object>, now: Timestamp) -> Duration {
    let Some(template) = in_place.filter(|template| !template.is_terminating()) else {
        // This very plan writes it.
        return SETTLING_TIME;
    };
    let Some(written) = spec_written_at(template) else {
        return Duration::ZERO;
    };
    match Duration::try_from(now.duration_until(written + SETTLING_TIME)) {
        Ok(wait) if wait <= LONGEST_WAIT => wait,
        _ => Duration::ZERO,
    }
}

/// Later than its creation only where no webhook keeps the spec from being edited.
fn spec_written_at(template: &Object) -> Option<Timestamp> {
    let mut latest = template.creation_timestamp().map(|time| time.0);
    for entry in template.managed_fields() {
        let manages_spec = entry
            .fields_v1
            .as_ref()
            .is_some_and(|fields| fields.0.get("f:spec").is_some());
        if manages_spec {
            latest = latest.max(entry.time.as_ref().map(|time| time.0));
        }
    }
    latest
}

fn record(template: &str, digest: &str) -> Value {
    json!({"metadata": {"annotations": {RECORD_ANNOTATION: format!("{template}@{digest}")}}})
}

/// A record of another template's config says nothing of this one's.
fn recorded_digest<'a>(deployment: &'a Object, template: &str) -> Option<&'a str> {
    let (recorded_template, digest) = deployment.annotation(RECORD_ANNOTATION)?.split_once('@')?;
    (recorded_template == template).then_some(digest)
}

/// Changes when a rollout begins. `None` until Cluster API has made the deployment's first `MachineSet`.
pub fn revision(deployment: &Object) -> Option<&str> {
    deployment.annotation(REVISION_ANNOTATION)
}

/// The command with which an operator rolls the pool, for the `version` at which Cluster API is served.
pub fn command(deployment: &Target, version: &str) -> String {
    let Target { namespace, name, .. } = deployment;
    let resource = format!("machinedeployments.{version}.{}", kinds::MACHINE_DEPLOYMENT.group);
    // The sleep makes it a second that has passed, in a way that every `date` understands.
    let patch = json!({"spec": trigger(version, "'$(date -u +%FT%TZ; sleep 1)'")});
    format!("kubectl -n {namespace} patch {resource} {name} --type merge -p '{patch}'")
}

/// When the deployment was last told to roll, at either API version.
pub fn trigger_of(deployment: &Object) -> Option<&str> {
    deployment
        .text("/spec/rollout/after")
        .or(deployment.text("/spec/rolloutAfter"))
}

fn trigger(version: &str, time: &str) -> Value {
    if version.ends_with("v1beta1") {
        json!({"rolloutAfter": time})
    } else {
        json!({"rollout": {"after": time}})
    }
}
