//! Sends one pool's writes, and collects what came of them.

use serde_json::Value;

use super::Change;
use crate::kube::{Api, ApiError, Decision, Edit, Expect};
use crate::pool::Names;
use crate::support::failure::{Failure, Problem};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// All that lasts from one pass of a run to the next. It is one pool's own.
#[derive(Default)]
pub struct Progress {
    pub decision: Decision,
    pub memory: Memory,
    pub outcome: Outcome,
}

/// What the writes of one run came to. It counts even if a later write failed.
#[derive(Default)]
pub struct Outcome {
    /// Every write, in order.
    pub changes: Vec<Change>,
    /// Each once.
    pub warnings: Vec<Problem>,
    /// A dry run could not have the server check some write, so that part is the agent's own prediction.
    pub unchecked: bool,
    /// Whether Cluster API acted on a rollout's trigger. `None` if no trigger was stored.
    pub rollout_begun: Option<bool>,
    /// In a dry run, how the template's config would change.
    pub template_diff: String,
}

/// What reading again could not tell. None of it is needed to finish what a killed run began.
#[derive(Default)]
pub struct Memory {
    /// The digest of the render that this run has stored, or has begun to roll the pool for.
    pub digest_in_place: Option<String>,
    /// The deployment as it was when a pass last found a rollout due.
    pub due_to_roll: Option<Object>,
    /// The deployment just before this run told it to roll, so that the driver can see whether it does.
    pub before_trigger: Option<Object>,
    /// What admission made of this run's render, in case that could not be noted on the template.
    pub mutation_note: Option<String>,
    pub failed_wakes: u32,
}

/// The server's last word on a write.
pub enum Sent<T> {
    Done(T),
    /// A dry run that these credentials may not even rehearse.
    Unchecked,
    Refused(ApiError),
}

impl<T> Sent<T> {
    /// Fails if it was refused. `None` if it is unchecked.
    pub fn accepted(self) -> Result<Option<T>, ApiError> {
        match self {
            Self::Done(answer) => Ok(Some(answer)),
            Self::Unchecked => Ok(None),
            Self::Refused(error) => Err(error),
        }
    }
}

/// Lasts for one pass.
pub struct Writer<'a> {
    pub api: &'a Api,
    pub names: &'a Names,
    /// No write is sent once this is out of date, except between a delete and its create.
    pub decision: &'a mut Decision,
    pub memory: &'a mut Memory,
    pub outcome: &'a mut Outcome,
    /// The objects as this pass's writes left them, oldest first.
    pub stored: Vec<(Target, Object)>,
}

impl<'a> Writer<'a> {
    /// Has written nothing yet in this pass.
    pub fn new(api: &'a Api, names: &'a Names, progress: &'a mut Progress) -> Self {
        let Progress {
            decision,
            memory,
            outcome,
        } = progress;
        if api.dry_run {
            // Nothing was stored, so this pass will rehearse it all again.
            *outcome = Outcome::default();
        }
        Self {
            api,
            names,
            decision,
            memory,
            outcome,
            stored: Vec::new(),
        }
    }

    /// Sends a write once. Fails only to have the run read again.
    pub async fn send<T>(
        &mut self,
        api: &Api,
        write: impl AsyncFnOnce(&Api) -> Result<T, ApiError>,
    ) -> Result<Sent<T>, Failure> {
        Ok(match self.decision.write(api, write).await? {
            Ok(answer) => Sent::Done(answer),
            Err(error @ ApiError::Forbidden(_)) if api.dry_run => {
                self.warn_unchecked(Problem::new(
                    format!("the server did not check this change: {error}"),
                    "a real run needs that rule, and with it a dry run is checked too",
                ));
                Sent::Unchecked
            }
            Err(error) => Sent::Refused(error),
        })
    }

    /// [`Writer::send`] for a patch of one of the pool's own objects, whose new state is kept.
    pub async fn store(&mut self, target: &Target, edit: &Edit, expect: Expect<'_>) -> Result<Sent<Object>, Failure> {
        let sent = self
            .send(self.api, async |api: &Api| api.patch(target, edit, expect).await)
            .await?;
        if let Sent::Done(object) = &sent {
            self.stored.push((target.clone(), object.clone()));
        }
        Ok(sent)
    }

    /// Merges `patch` into the control plane or the deployment, which must be as this pass read it or last wrote it.
    pub async fn patch(&mut self, target: &Target, patch: &Value, read: &Object) -> Result<(), Failure> {
        let written = self
            .stored
            .iter()
            .rfind(|(stored, _)| stored == target && !self.api.dry_run);
        let expected = written.map_or(read, |(_, object)| object).clone();
        let edit = Edit::Merge(patch.clone());
        self.store(target, &edit, Expect::AnyStatus(&expected))
            .await?
            .accepted()?;
        Ok(())
    }

    /// Notes a write that succeeded.
    pub fn record(&mut self, change: Change) {
        if !self.api.dry_run {
            tracing::info!("done: {change}");
        }
        self.outcome.changes.push(change);
    }

    /// Notes a warning, unless an earlier pass already has.
    pub fn warn(&mut self, warning: Problem) {
        if !self.outcome.warnings.contains(&warning) {
            self.outcome.warnings.push(warning);
        }
    }

    /// Notes each of several warnings.
    pub fn warn_all<'w>(&mut self, warnings: impl IntoIterator<Item = &'w Problem>) {
        for warning in warnings {
            self.warn(warning.clone());
        }
    }

    /// Notes why part of a dry run is only a prediction.
    pub fn warn_unchecked(&mut self, warning: Problem) {
        self.outcome.unchecked = true;
        self.warn(warning);
    }
}
