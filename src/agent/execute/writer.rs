//! Sends one pool's writes, and collects what came of them.

use serde_json::Value;
use tokio::time::Instant;

use super::Change;
use crate::client::{Api, ApiError, Decision, Stop};
use crate::config::pool::Names;
use crate::support::failure::Advice;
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

/// All that one attempt leaves for the next, because reading again could not tell it.
#[derive(Default)]
pub struct Memory {
    /// After a create whose reply was lost, the next attempt finds the template in place, and must still wake.
    pub wake: Wake,
    /// The digest of the render that this run has stored, or has begun to roll the pool for.
    pub digest_in_place: Option<String>,
    /// The deployment while a rollout was due, to tell a later attempt that the trigger has been stored.
    pub before_rollout: Option<Object>,
    /// What admission made of this run's render, in case that could not be noted on the template.
    pub mutation_note: Option<String>,
}

/// Whether the deployment has yet to be told that its template exists.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wake {
    #[default]
    NotNeeded,
    Needed,
    FailingSince(Instant),
}

/// Lasts for one run.
pub struct Writer<'a> {
    pub api: &'a Api,
    pub names: &'a Names,
    /// No write is sent once this is out of date, except between a delete and its create.
    pub decision: Decision,
    pub memory: Memory,
    pub outcome: Outcome,
    /// The objects as this attempt's writes left them, oldest first.
    pub stored: Vec<(Target, Object)>,
}

impl<'a> Writer<'a> {
    /// Has written nothing yet.
    pub fn new(api: &'a Api, names: &'a Names) -> Self {
        Self {
            api,
            names,
            decision: Decision::default(),
            memory: Memory::default(),
            outcome: Outcome::default(),
            stored: Vec::new(),
        }
    }

    /// [`Decision::write`], which gives `None` in a dry run that these credentials may not even rehearse.
    pub async fn send<T>(
        &mut self,
        api: &Api,
        write: impl AsyncFnOnce(&Api) -> Result<T, ApiError>,
    ) -> Result<Result<Option<T>, ApiError>, Stop> {
        match self.decision.write(api, write).await? {
            Err(error @ ApiError::Forbidden(_)) if api.dry_run => {
                self.warn_unchecked(Advice::new(
                    format!("the server did not check this change: {error}"),
                    "a real run needs that rule, and with it a dry run is checked too",
                ));
                Ok(Ok(None))
            }
            answer => Ok(answer.map(Some)),
        }
    }

    /// [`Writer::send`] for one of the pool's own objects, whose new state is kept.
    pub async fn store(
        &mut self,
        target: &Target,
        write: impl AsyncFnOnce(&Api) -> Result<Object, ApiError>,
    ) -> Result<Result<Option<Object>, ApiError>, Stop> {
        let answer = self.send(self.api, write).await?;
        if let Ok(Some(object)) = &answer {
            self.stored.push((target.clone(), object.clone()));
        }
        Ok(answer)
    }

    /// Merges `patch` into the control plane or the deployment, whose status may have changed since it was read.
    pub async fn patch(&mut self, target: &Target, patch: &Value, live: &Object) -> Result<(), Stop> {
        let merge = async |api: &Api| api.merge_any_status(target, patch, live).await;
        self.store(target, merge).await??;
        Ok(())
    }

    /// Notes a write that succeeded.
    pub fn record(&mut self, change: Change) {
        if !self.api.dry_run {
            tracing::info!("done: {change}");
        }
        self.outcome.changes.push(change);
    }

    /// Notes a warning, unless an earlier attempt already has.
    pub fn warn(&mut self, warning: Advice) {
        if !self.outcome.warnings.contains(&warning) {
            self.outcome.warnings.push(warning);
        }
    }

    /// Notes each of several warnings.
    pub fn warn_all<'w>(&mut self, warnings: impl IntoIterator<Item = &'w Advice>) {
        for warning in warnings {
            self.warn(warning.clone());
        }
    }

    /// Notes why part of a dry run is only a prediction.
    pub fn warn_unchecked(&mut self, warning: Advice) {
        self.outcome.unchecked = true;
        self.warn(warning);
    }
}
