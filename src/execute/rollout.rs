//! Writes to the `MachineDeployment` around a change of template, and says what it means for workers.

use super::Run;
use crate::api::{Object, kinds};
use crate::failure::{Advice, Failure};
use crate::gather::Objects;
use crate::plan::Content;
use crate::plan::rollout::{self, Steps};
use crate::pool::file::Rollout;
use crate::report::Action;

pub struct Pending {
    deployment: Object,
    steps: Steps,
}

impl Run<'_> {
    pub(super) async fn prepare_rollout(
        &mut self,
        objects: &Objects,
        live: Option<&Content>,
        desired: &Content,
    ) -> Result<Option<Pending>, Failure> {
        let (names, target) = (&self.pool.names, &self.pool.names.machine_deployment);
        if self.pool.file.rollout == Rollout::Never {
            return Ok(None);
        }
        let deployment = match objects.optional(target) {
            // Creating a missing template matters more, and loses no rollout.
            Err(error) if live.is_none() => {
                self.report
                    .warn(Failure::from(error).context("the rollout is unchecked").advice);
                return Ok(None);
            }
            read => read?,
        };
        let Some(mut deployment) = deployment.cloned() else {
            if live.is_some_and(|live| live != desired) {
                let problem = format!("nothing was rolled, because {target} does not exist");
                self.report.warn(Advice::new(
                    problem,
                    "name the pool's deployment in sources.machineDeployment",
                ));
            }
            return Ok(None);
        };
        let live_digest = live.map(Content::digest);
        let mut steps = rollout::plan(
            &deployment,
            &names.template.name,
            live_digest.as_deref(),
            &desired.digest(),
            jiff::Timestamp::now(),
        );
        if let Some(record) = steps.before.take() {
            let recorded = self.checked(self.api.merge(target, record, &deployment).await)?;
            deployment = recorded.unwrap_or(deployment);
        }
        Ok(Some(Pending { deployment, steps }))
    }

    pub(super) async fn finish_rollout(&mut self, pending: Option<Pending>) -> Result<(), Failure> {
        let Some(Pending {
            deployment,
            steps: Steps {
                after: Some(patch),
                rolls,
                ..
            },
        }) = pending
        else {
            return Ok(());
        };
        let target = &self.pool.names.machine_deployment;
        self.checked(self.api.merge(target, patch, &deployment).await)?;
        if rolls {
            self.report.rollout = true;
            self.report.workers = Some(format!(
                "Running workers are affected: {target} replaces every Machine."
            ));
        }
        let change = if rolls {
            "roll"
        } else {
            "record the current config, without a rollout, on"
        };
        self.report.changed(Action::Configured, format!("{change} {target}"));
        Ok(())
    }

    pub(super) fn advise_rollout(&mut self) {
        // Cluster API serves the same versions of all its kinds.
        let command = rollout::command(&self.pool.names.machine_deployment, &self.api.version(&kinds::CLUSTER));
        self.report.workers = Some(format!(
            "Running workers keep their config; only new Machines get this one. To roll the pool: {command}"
        ));
    }
}
