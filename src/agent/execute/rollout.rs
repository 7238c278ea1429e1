//! Tells the `MachineDeployment` to roll, and sees whether it does.

use std::time::Duration;

use futures::StreamExt;
use serde_json::Value;

use super::{Change, Executor, Next};
use crate::agent::plan::rollout::{self, RolloutStep};
use crate::client::Api;
use crate::support::failure::{Advice, Failure};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// A controller that is running acts within a fraction of this.
const BEGIN_TIMEOUT: Duration = Duration::from_secs(5);

impl Executor<'_> {
    /// Once the template is replaced, only this record knows the old config.
    pub(super) async fn record_old_config(&mut self, step: &RolloutStep<'_>) -> Result<(), Failure> {
        if let RolloutStep::Roll {
            deployment,
            record_first: Some(record),
            ..
        } = step
        {
            self.merge_any_status(&self.names.machine_deployment, record, deployment)
                .await?;
        }
        Ok(())
    }

    /// The last step of a plan: a new Machine needs everything else to be in place.
    pub async fn write_rollout(&mut self, step: RolloutStep<'_>) -> Result<Next, Failure> {
        let target = &self.names.machine_deployment;
        // A dry run stores nothing, so a later plan would be no different.
        let is_real = !self.api.dry_run;
        match step {
            RolloutStep::Keep => {}
            RolloutStep::Skip(warning) => self.warn(warning),
            RolloutStep::Record { .. } if is_real && self.has_woken => return Ok(Next::PlanAgainAfter(Duration::ZERO)),
            RolloutStep::Record { deployment, patch } => {
                self.merge_any_status(target, &patch, deployment).await?;
                self.record(Change::RecordConfig(target.clone()));
            }
            RolloutStep::Roll { wait, .. } if is_real && !wait.is_zero() => return Ok(Next::PlanAgainAfter(wait)),
            RolloutStep::Roll { deployment, patch, .. } => self.roll(deployment, &patch).await?,
        }
        Ok(Next::Done)
    }

    async fn roll(&mut self, deployment: &Object, patch: &Value) -> Result<(), Failure> {
        let target = &self.names.machine_deployment;
        self.merge_any_status(target, patch, deployment).await?;
        self.record(Change::Roll(target.clone()));
        if self.api.dry_run {
            return Ok(());
        }
        let begun = until_begun(self.api, target, deployment).await;
        self.outcome.rollout_begun = Some(begun.is_ok());
        if let Err(warning) = begun {
            self.warn(warning);
        }
        Ok(())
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
