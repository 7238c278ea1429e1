//! Writes to the `MachineDeployment`, before and after a change of template.

use super::{Change, Executor};
use crate::api::Object;
use crate::failure::Failure;
use crate::plan::rollout::RolloutStep;

impl Executor<'_> {
    /// Once the template is replaced, only this record knows the old config. Returns the deployment with it.
    pub(super) async fn record_old_config(&mut self, step: &RolloutStep<'_>) -> Result<Option<Object>, Failure> {
        let RolloutStep::Roll {
            deployment,
            record_first: Some(record),
            ..
        } = step
        else {
            return Ok(None);
        };
        Ok(self.merge(&self.names.machine_deployment, record, deployment).await?)
    }

    /// `recorded` is what [`Self::record_old_config`] returned.
    pub(super) async fn write_rollout(
        &mut self,
        step: RolloutStep<'_>,
        recorded: Option<&Object>,
    ) -> Result<(), Failure> {
        let target = &self.names.machine_deployment;
        match step {
            RolloutStep::Keep => {}
            RolloutStep::Skip(warning) => self.warn(warning),
            RolloutStep::Record { deployment, patch } => {
                self.merge(target, &patch, deployment).await?;
                self.record(Change::RecordConfig(target.clone()));
            }
            RolloutStep::Roll { deployment, patch, .. } => {
                self.merge(target, &patch, recorded.unwrap_or(deployment)).await?;
                self.record(Change::Roll(target.clone()));
            }
        }
        Ok(())
    }
}
