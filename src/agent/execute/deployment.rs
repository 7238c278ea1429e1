//! What the deployment is owed once its template is written: a wake, or a warning.
//!
//! Both read the deployment only now, so that no other run needs that right, and neither can fail the run.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::{Change, Executor};
use crate::agent::plan::upgrade::KubeletChange;
use crate::agent::plan::{rollout, wake};
use crate::client::{Api, ApiError};
use crate::support::failure::{Advice, Failure};
use crate::support::kinds;
use crate::support::object::Object;

/// A signal does not cut this short, because the next run will have nothing to create and so will not wake.
const TIMEOUT: Duration = Duration::from_secs(5);

impl Executor<'_> {
    /// Ends the deployment's wait for its template. Fails only to have the run decide again.
    pub(super) async fn wake_deployment(&mut self) -> Result<(), ApiError> {
        match self.try_to_wake().await {
            Ok(true) => {
                self.has_woken = true;
                self.record(Change::Wake(self.names.machine_deployment.clone()));
            }
            Ok(false) => {}
            Err(ApiError::Postponed(cause)) => {
                let first_failure = self.wake_failed_at.get_or_insert_with(Instant::now);
                if first_failure.elapsed() < TIMEOUT {
                    return Err(ApiError::Postponed(cause));
                }
                self.warn_not_woken(Failure::from(*cause).advice);
            }
            Err(ApiError::Stale) => return Err(ApiError::Stale),
            Err(error) => self.warn_not_woken(Failure::from(error).advice),
        }
        self.owes_wake = false;
        Ok(())
    }

    pub(super) fn warn_not_woken(&mut self, cause: Advice) {
        let target = &self.names.machine_deployment;
        let Advice { problem, fix } = cause;
        self.warn(Advice::new(
            format!(
                "{target} was not woken, so if it was waiting for this template, it may wait as long again: {problem}"
            ),
            format!("change any annotation on it to wake it now, and for next time {fix}"),
        ));
    }

    async fn try_to_wake(&mut self) -> Result<bool, ApiError> {
        let api = self.briefly();
        let Some(deployment) = self.read_deployment(&api).await? else {
            return Ok(false);
        };
        let Some(patch) = wake::patch(&deployment, &self.names.template.name, Timestamp::now()) else {
            return Ok(false);
        };
        let target = &self.names.machine_deployment;
        // After a signal there is no deciding again, and a needless wake is better than none.
        let writer = if api.deadline.is_signalled() {
            api
        } else {
            api.acting_on(&self.decision)
        };
        let written = writer.merge_any_version(target, &patch, &deployment).await;
        self.skip_if_forbidden_dry_run(written)?;
        Ok(true)
    }

    /// Warns if the deployment has made Machines that say the new version, from the old template.
    pub(super) async fn warn_of_old_kubelets(&mut self, change: &KubeletChange) {
        let target = &self.names.machine_deployment;
        let KubeletChange { from, to } = change;
        let problem = match self.read_deployment(&self.briefly()).await {
            Ok(Some(deployment)) if change.came_too_late_for(&deployment, &self.names.template.name) => format!(
                "{target} got its new version before the template did, so its Machines since then run kubelet \
                 {from}, not {to}"
            ),
            Ok(_) => return,
            Err(_) => format!(
                "if {target} got its new version before the template did, its Machines since then run kubelet \
                 {from}, not {to}"
            ),
        };
        // Cluster API serves the same versions of all its kinds.
        let command = rollout::command(target, &self.api.version(&kinds::CLUSTER));
        let fix = format!("set `rollout: onChange` for the future, and roll the pool now: {command}");
        self.warn(Advice::new(problem, fix));
    }

    /// A Role from release 0.1.0 lacks the deployment for good, so a refusal is not retried.
    fn briefly(&self) -> Api {
        self.api
            .with_deadline(self.api.deadline.exactly(TIMEOUT).without_rbac_grace())
    }

    async fn read_deployment(&self, api: &Api) -> Result<Option<Object>, ApiError> {
        match api.get(&self.names.machine_deployment).await {
            Err(ApiError::NotServed(_)) => Ok(None),
            read => read,
        }
    }
}
