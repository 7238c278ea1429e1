//! Tells the `MachineDeployment` to roll, and sees whether it does.

use std::time::Duration;

use futures::StreamExt;

use super::{Change, Writer};
use crate::agent::gather::{self, IfMissing, Live};
use crate::agent::plan::rollout::{self, RolloutStep};
use crate::agent::probe;
use crate::client::{self, Api, Stop};
use crate::config::judge::Join;

use crate::config::render::Desired;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// A controller that is running acts within a fraction of this.
const BEGIN_TIMEOUT: Duration = Duration::from_secs(5);

/// Notes that a rollout is due. Once the template is replaced, only the deployment's record knows the old config.
pub async fn prepare(writer: &mut Writer<'_>, step: &RolloutStep<'_>) -> Result<(), Stop> {
    if let RolloutStep::Skip(warning) = step {
        writer.warn(warning.clone());
    }
    let RolloutStep::Roll {
        deployment,
        record_first,
        ..
    } = step
    else {
        return Ok(());
    };
    writer.memory.before_rollout = Some(Object::clone(deployment));
    match record_first {
        Some(record) => writer.patch(&writer.names.machine_deployment, record, deployment).await,
        None => Ok(()),
    }
}

/// Holds back a rollout that is due until a new worker could join. The deployment's record keeps it due.
pub async fn await_probe(api: &Api, desired: &Desired, if_missing: IfMissing) -> Result<(), Stop> {
    let Err(failure) = probe_once(api, &desired.join).await else {
        return Ok(());
    };
    let until_passed = until_probe_passes(api, &desired.join, failure.clone());
    Err(gather::wait_out(failure, if_missing, until_passed).await)
}

async fn probe_once(api: &Api, join: &Join) -> Result<(), Failure> {
    let outcomes = probe::run(join, &api.deadline).await;
    match outcomes.into_iter().find_map(Result::err) {
        Some(Advice { problem, fix }) => Err(Reason::Waiting.because(format!("the rollout is held: {problem}"), fix)),
        None => Ok(()),
    }
}

async fn until_probe_passes(api: &Api, join: &Join, mut failure: Failure) -> Result<(), Failure> {
    tracing::info!("waiting: {failure}");
    let mut pauses = client::backoff();
    while api.deadline.pause(&mut pauses).await? {
        match probe_once(api, join).await {
            Ok(()) => return Ok(()),
            // One that the deadline cut short says less than the one before.
            Err(_) if api.deadline.time_left().is_zero() => break,
            Err(latest) => failure = latest,
        }
    }
    Err(failure.context("timed out waiting"))
}

/// Carries out the plan's step for the deployment. `has_woken` says that the deployment is no longer as it was read.
pub async fn write(
    writer: &mut Writer<'_>,
    desired: &Desired,
    live: &Live<'_>,
    step: RolloutStep<'_>,
    has_woken: bool,
) -> Result<(), Stop> {
    let target = &writer.names.machine_deployment;
    let wait = match step {
        RolloutStep::Record { .. } if has_woken => Some(Duration::ZERO),
        RolloutStep::Roll { wait, .. } if !wait.is_zero() => Some(wait),
        _ => None,
    };
    // A dry run stores nothing, so a later plan would be no different.
    if let Some(wait) = wait.filter(|_| !writer.api.dry_run) {
        writer.memory.digest_in_place = Some(desired.parsed_spec.digest());
        return Err(Stop::read_again_after(wait, "the rollout had yet to be decided"));
    }
    match step {
        // The reply to our trigger may have been lost, or another agent was faster.
        RolloutStep::Keep => {
            if let (Some(before), Ok(Some(now))) = (&writer.memory.before_rollout, &live.deployment)
                && rollout::has_new_trigger(before, now)
            {
                report(writer).await;
            }
        }
        RolloutStep::Skip(_) => {}
        RolloutStep::Record { deployment, patch } => {
            writer.patch(target, &patch, deployment).await?;
            writer.record(Change::RecordConfig(target.clone()));
        }
        RolloutStep::Roll { deployment, patch, .. } => {
            writer.patch(target, &patch, deployment).await?;
            report(writer).await;
        }
    }
    Ok(())
}

/// Reports that the rollout which was due has its trigger, and whether it has begun.
async fn report(writer: &mut Writer<'_>) {
    let target = &writer.names.machine_deployment;
    writer.record(Change::Roll(target.clone()));
    if let Some(before) = writer.memory.before_rollout.take()
        && !writer.api.dry_run
    {
        let begun = until_begun(writer.api, target, &before).await;
        writer.outcome.rollout_begun = Some(begun.is_ok());
        writer.warn_all(&begun.err());
    }
}

/// Waits a moment for the new `MachineSet`. The trigger is stored, so the rollout is not lost if none comes.
async fn until_begun(api: &Api, target: &Target, before: &Object) -> Result<(), Advice> {
    let not_begun = |why: &str, fix: &str| {
        Err(Advice::new(
            format!("the rollout of {target} has not begun: {why}"),
            fix,
        ))
    };
    let check_controller = "check that Cluster API's controller runs, and the deployment's conditions";
    if *before.at("/spec/paused") == true {
        return not_begun("it is paused", "set its spec.paused to false, and it will");
    }
    let Some(old_revision) = rollout::revision(before) else {
        return not_begun("Cluster API has never made a MachineSet for it", check_controller);
    };

    let api = api.with_timeout(BEGIN_TIMEOUT);
    let mut updates = api.follow(target);
    let new_revision = async {
        while let Some(update) = updates.next().await {
            if let Ok(Some(deployment)) = update
                && rollout::revision(&deployment).is_some_and(|revision| revision != old_revision)
            {
                break;
            }
        }
    };
    match api.deadline.run(new_revision).await {
        Ok(Some(())) => Ok(()),
        Ok(None) => not_begun(
            &format!("no new MachineSet appeared in {BEGIN_TIMEOUT:?}"),
            check_controller,
        ),
        Err(_) => not_begun(
            "a signal ended the wait for it",
            "nothing is needed, since its trigger is stored",
        ),
    }
}
