//! Tells the `MachineDeployment` to roll.

use super::{Change, Writer};
use crate::agent::plan::rollout::{RolloutStep, trigger_of};
use crate::support::failure::Failure;
use crate::support::object::Object;

/// Notes that a rollout is due. Once the template is replaced, only the deployment's record knows the old config.
pub async fn prepare(writer: &mut Writer<'_>, step: &RolloutStep<'_>) -> Result<(), Failure> {
    match step {
        RolloutStep::Skip(warning) => writer.warn(warning.clone()),
        RolloutStep::Roll {
            deployment,
            record_first,
            ..
        } => {
            if let Some(record) = record_first {
                writer
                    .patch(&writer.names.machine_deployment, record, deployment)
                    .await?;
            }
            writer.memory.due_to_roll = Some((*deployment).clone());
        }
        _ => {}
    }
    Ok(())
}

/// Carries out the plan's step for the deployment, which is `live` now.
pub async fn write(writer: &mut Writer<'_>, step: RolloutStep<'_>, live: Option<&Object>) -> Result<(), Failure> {
    let target = &writer.names.machine_deployment;
    let is_rolled = match step {
        // The reply to our trigger may have been lost, or another agent have been faster.
        RolloutStep::Keep => writer.memory.due_to_roll.as_ref().map(trigger_of) != live.map(trigger_of),
        RolloutStep::Skip(_) => false,
        RolloutStep::Record { deployment, patch } => {
            writer.patch(target, &patch, deployment).await?;
            writer.record(Change::RecordConfig(target.clone()));
            false
        }
        RolloutStep::Roll { deployment, patch, .. } => {
            writer.patch(target, &patch, deployment).await?;
            true
        }
    };
    if let Some(before) = writer.memory.due_to_roll.take().filter(|_| is_rolled && live.is_some()) {
        writer.record(Change::Roll(target.clone()));
        writer.memory.before_trigger = Some(before);
    }
    Ok(())
}
