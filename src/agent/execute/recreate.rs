//! The step between delete and create, which alone carries on whatever happens meanwhile.

use std::borrow::Cow;
use std::time::Duration;

use futures::StreamExt;
use kube::ResourceExt;
use serde_json::Value;

use crate::agent::plan::template;
use crate::client::{Api, ApiError, Deadline, Expect, backoff};
use crate::config::render::Desired;
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

/// Each of the four phases gets this long, whatever the deadline or a signal says:
/// delete, finalizers, create, restore. The chart's grace period covers their sum.
pub const PHASE: Duration = Duration::from_secs(10);
/// A quota counts the deleted template until its controller has noticed.
const QUOTA_PAUSE: Duration = Duration::from_millis(100);

/// How an attempt to create under the template's name ended.
pub enum Creation {
    Created(Object),
    /// A template that is not being deleted has the name.
    Occupied(Object),
    /// Finalizers kept the old template until the deadline.
    HeldByFinalizers(Failure),
}

/// Brings a template back after its delete.
pub struct Recreation<'a> {
    api: &'a Api,
    desired: &'a Desired,
    old: Cow<'a, Object>,
}

impl<'a> Recreation<'a> {
    /// For `old`, whose delete has been sent, by us or by somebody else.
    pub fn new(api: &'a Api, desired: &'a Desired, old: &'a Object) -> Self {
        Self {
            api,
            desired,
            old: Cow::Borrowed(old),
        }
    }

    /// The old template as it was last seen. People can still add to its metadata while finalizers hold it.
    pub fn old(&self) -> &Object {
        &self.old
    }

    /// Creates the template that the pool should have.
    pub async fn create_successor(&mut self) -> Result<Creation, ApiError> {
        self.create_when_free(template::successor, Deadline::exactly).await
    }

    /// Nothing matters more than this write, so it may use all that is left of the deadline, and retries any denial.
    pub async fn restore(&mut self) -> Result<Creation, ApiError> {
        let deadline = self.api.deadline.at_least(PHASE);
        let mut pauses = backoff();
        loop {
            let creation = self.create_when_free(template::fallback, Deadline::at_least).await;
            if creation.is_ok() || deadline.pause(&mut pauses).await != Ok(true) {
                return creation;
            }
        }
    }

    /// Creates a `body` as soon as the name is free. `shield` turns the run's deadline into that of one phase.
    async fn create_when_free(
        &mut self,
        body: fn(&Desired, &Object) -> Value,
        shield: fn(&Deadline, Duration) -> Deadline,
    ) -> Result<Creation, ApiError> {
        let api = self.api;
        let desired = self.desired;
        let target = &desired.target;
        let new_phase = || api.with_deadline(shield(&api.deadline, PHASE));
        let mut phase = new_phase();
        loop {
            match phase.apply(target, &body(desired, &self.old), Expect::Absent).await {
                Ok(created) => return Ok(Creation::Created(created)),
                Err(ApiError::Conflict(_)) => {}
                Err(ApiError::OverQuota(_)) if phase.deadline.time_left() > 2 * QUOTA_PAUSE => {
                    phase.deadline.run(tokio::time::sleep(QUOTA_PAUSE)).await?;
                    continue;
                }
                Err(error) => return Err(error),
            }
            let Some(present) = phase.get(target).await? else {
                continue;
            };
            if !present.is_terminating() {
                return Ok(Creation::Occupied(present));
            }
            self.old = Cow::Owned(present);
            if let Err(failure) = self.await_finalizers().await {
                return Ok(Creation::HeldByFinalizers(failure));
            }
            phase = new_phase();
        }
    }

    /// Leaving now would lose the template the moment a finalizer lets go, so this uses the whole deadline.
    async fn await_finalizers(&mut self) -> Result<(), Failure> {
        let desired = self.desired;
        let target = &desired.target;
        let finalizers = self.old.finalizers().join(", ");
        tracing::info!("waiting: {target} is held by the finalizers {finalizers}");
        let api = self.api.with_deadline(self.api.deadline.at_least(PHASE));
        match api.deadline.run(self.until_gone(&api)).await {
            Ok(Some(())) => Ok(()),
            Ok(None) | Err(_) => Err(Reason::Waiting.because(
                format!("gave up waiting: {target} is being deleted, but is held by the finalizers {finalizers}"),
                "have their controller release it and run apply again, for it will be missing from then on",
            )),
        }
    }

    async fn until_gone(&mut self, api: &Api) {
        let target = &self.desired.target;
        let mut updates = api.follow(target);
        while let Some(mut update) = updates.next().await {
            // An account that may not watch can still read.
            if update.is_err() {
                update = api.get(target).await;
            }
            match update {
                Ok(Some(present)) if present.uid() == self.old.uid() => self.old = Cow::Owned(present),
                Ok(_) => return,
                Err(_) => {}
            }
        }
    }
}
