//! Carries out a [`Plan`], and returns what changed.
//!
//! A dry run sends the same writes for the server to check, but cannot delete and then create: see `template.rs`.

mod annotate;
mod cert_sans;
mod change;
mod deployment;
mod prune;
mod recreate;
mod replace;
mod rollout;
mod template;

use std::rc::Rc;
use std::time::Duration;

pub use change::{Action, Change, TemplateChange};
use serde_json::Value;
use tokio::time::Instant;

use crate::agent::plan::Plan;
use crate::client::{Api, ApiError, Decision, Expect};
use crate::config::pool::Names;
use crate::config::render::Desired;
use crate::support::failure::{Advice, Failure};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// What the writes of one run came to. It counts even if a later write failed.
#[derive(Default)]
pub struct Outcome {
    /// Every write, in order.
    pub changes: Vec<Change>,
    /// Each once.
    pub warnings: Vec<Advice>,
    /// A dry run could not have the server check some write, so that part is the agent's own prediction.
    pub unchecked: bool,
    /// Whether Cluster API acted on a rollout's trigger. `None` if no trigger was stored.
    pub rollout_begun: Option<bool>,
}

/// Whether a plan was the run's last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Done,
    /// The rollout must be decided on what is true after this long.
    PlanAgainAfter(Duration),
}

/// Makes one pool's writes, and collects their [`Outcome`].
pub struct Executor<'a> {
    api: &'a Api,
    names: &'a Names,
    outcome: Outcome,
    /// The objects as our writes left them, oldest first.
    stored: Vec<(Target, Object)>,
    /// Outlives its plan: after a create whose reply was lost, the next plan finds the template in place.
    owes_wake: bool,
    /// When the wake that is owed first failed.
    wake_failed_at: Option<Instant>,
    /// Whether this plan has written to the deployment since it read it.
    has_woken: bool,
    /// What admission made of this run's render, if it changed that.
    mutation_note: Option<String>,
    /// The config that this run has put in the template, or has begun to roll the pool for.
    pub digest_in_place: Option<String>,
    /// No write is sent once this is out of date, except between a delete and its create.
    pub decision: Rc<Decision>,
}

impl<'a> Executor<'a> {
    /// Has written nothing yet.
    pub fn new(api: &'a Api, names: &'a Names) -> Self {
        Self {
            api,
            names,
            outcome: Outcome::default(),
            stored: Vec::new(),
            owes_wake: false,
            wake_failed_at: None,
            has_woken: false,
            mutation_note: None,
            digest_in_place: None,
            decision: Rc::default(),
        }
    }

    /// Makes every write of the plan but the rollout's, which [`Executor::write_rollout`] makes later.
    ///
    /// Stops at the first that fails. A conflict means that the plan is out of date.
    /// The template comes first: nothing else may hold it back, and a refusal then leaves all as it was.
    pub async fn execute(&mut self, desired: &Desired, plan: &Plan<'_>) -> Result<(), Failure> {
        let template = plan.template.as_ref().map_err(Failure::clone)?;
        let rollout = plan.rollout.as_ref().map_err(Failure::clone)?;
        self.owes_wake |= plan.wakes_deployment;
        self.has_woken = false;
        for warning in plan.mutation.iter().chain(&plan.unfixed_cert_san) {
            self.warn(warning.clone());
        }

        self.record_old_config(rollout).await?;
        self.write_template(desired, template, plan.changes_config).await?;
        if let Some(change) = &plan.unrolled_kubelet_change {
            self.warn_of_old_kubelets(change).await;
        }
        if self.owes_wake {
            self.wake_deployment().await?;
        }
        if let Some(change) = &plan.cert_sans {
            self.write_cert_sans(&desired.cert_sans, change).await?;
        }
        Ok(())
    }

    /// What was changed, from the first write to the last.
    pub fn into_outcome(mut self) -> Outcome {
        let has_created = self
            .outcome
            .changes
            .iter()
            .any(|change| change.action() == Action::Created);
        if self.owes_wake && has_created {
            self.warn_not_woken(Advice::new("the run ended first", "let it finish"));
        }
        self.outcome
    }

    /// The client for a write that follows from the current decision.
    pub fn writer(&self) -> Api {
        self.api.acting_on(&self.decision)
    }

    /// The objects as the writes since the last call left them.
    pub fn take_stored(&mut self) -> Vec<(Target, Object)> {
        std::mem::take(&mut self.stored)
    }

    /// Before a new plan. A dry run stored nothing, so it would rehearse the same changes twice.
    pub fn start_over(&mut self) {
        if self.api.dry_run {
            self.outcome.changes.clear();
        }
    }

    /// Notes a write that succeeded.
    pub fn record(&mut self, change: Change) {
        if !self.api.dry_run {
            tracing::info!("done: {change}");
        }
        self.outcome.changes.push(change);
    }

    /// Notes a warning, unless an earlier plan already has.
    pub fn warn(&mut self, warning: Advice) {
        if !self.outcome.warnings.contains(&warning) {
            self.outcome.warnings.push(warning);
        }
    }

    /// Notes why part of a dry run is only a prediction.
    pub fn warn_unchecked(&mut self, warning: Advice) {
        self.outcome.unchecked = true;
        self.warn(warning);
    }

    /// Lets a dry run go on, with `None`, past a write that these credentials may not even rehearse.
    pub fn skip_if_forbidden_dry_run<T>(&mut self, written: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
        match written {
            Ok(value) => Ok(Some(value)),
            Err(error @ ApiError::Forbidden(_)) if self.api.dry_run => {
                self.warn_unchecked(Advice::new(
                    format!("the server did not check this change: {error}"),
                    "a real run needs that rule, and with it a dry run is checked too",
                ));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// [`Api::apply`], which gives `None` in a dry run that the server would not check.
    pub async fn apply(
        &mut self,
        target: &Target,
        body: &Value,
        expect: Expect<'_>,
    ) -> Result<Option<Object>, ApiError> {
        let written = self.writer().apply(target, body, expect).await;
        self.note_written(target, written)
    }

    /// [`Api::merge_any_status`], which a dry run passes even if the server would not check it.
    async fn merge_any_status(&mut self, target: &Target, patch: &Value, live: &Object) -> Result<(), ApiError> {
        let written = self.writer().merge_any_status(target, patch, live).await;
        self.note_written(target, written)?;
        Ok(())
    }

    /// [`Api::delete`], which a dry run passes even if the server would not check it.
    async fn delete(&mut self, target: &Target, live: &Object) -> Result<(), ApiError> {
        let deleted = self.writer().delete(target, live).await;
        self.skip_if_forbidden_dry_run(deleted)?;
        Ok(())
    }

    fn note_written(&mut self, target: &Target, written: Result<Object, ApiError>) -> Result<Option<Object>, ApiError> {
        let object = self.skip_if_forbidden_dry_run(written)?;
        if let Some(object) = &object {
            self.stored.push((target.clone(), object.clone()));
        }
        Ok(object)
    }
}
