//! The one place that deletes a pool's current template, and all that makes sure one follows.

use std::time::Duration;

use futures::StreamExt;
use kube::ResourceExt;
use serde_json::Value;

use super::Executor;
use crate::api::{Api, ApiError, Deadline, Expect, Fields, Object, Target, backoff};
use crate::failure::{Failure, Reason};
use crate::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::permissions::{self, Rule};
use crate::plan::template::Replacement;

/// Each of the four phases gets this long, whatever the deadline or a signal says:
/// delete, finalizers, create, restore. The chart's grace period covers their sum.
const PHASE: Duration = Duration::from_secs(10);

/// How an attempt to create under the template's name ended.
enum Creation {
    Created(Object),
    /// A template that is not being deleted has the name.
    Occupied(Object),
    /// Finalizers kept the old template until the deadline.
    HeldByFinalizers(Failure),
}

impl Executor<'_> {
    /// Rehearses the create, deletes the old template and creates its successor. Only for CABPT's refusal.
    pub(super) async fn replace(&mut self, replacement: &Replacement<'_>) -> Result<(), Failure> {
        let api = self.api;
        let target = &self.names.template;
        let rehearsal = self.rehearse(&replacement.successor).await;
        if let Err(error) = self.skip_if_forbidden_dry_run(rehearsal) {
            return Err(
                Failure::from(error).context("kept the old template, because its successor failed the rehearsal")
            );
        }
        if api.dry_run {
            // The name stays taken, so the rehearsal is all that a dry run can do of the create.
            return Ok(self.delete(target, replacement.old).await?);
        }
        tracing::info!("CABPT reports {target} immutable, so it is being replaced");

        // The last moment at which a signal or the deadline may end the run.
        if api.deadline.run(async {}).await?.is_none() {
            return Err(Reason::Unavailable.because("the deadline passed before the replace began", "raise --timeout"));
        }
        let shielded = api.with_deadline(api.deadline.exactly(PHASE));
        let deleted = shielded.delete(target, replacement.old).await;
        // A delete can take effect although its answer is lost, so a create follows whatever it says.
        self.create_after_delete(replacement, deleted.err()).await
    }

    /// Proves, before anything is deleted, that the apiserver would create the successor.
    async fn rehearse(&self, successor: &Value) -> Result<(), ApiError> {
        let dry_run = self.api.as_dry_run();
        let preflight = self.names.preflight();
        // The rehearsal runs under another name, so it says nothing of our rights on the real one.
        let create = Rule::on(&self.names.template, &["create"]);
        let (rehearsed, may_create) = tokio::join!(
            dry_run.apply(&preflight, successor, Expect::Absent),
            permissions::allows(self.api, &create, "create", None),
        );
        if let Err(ApiError::Conflict(_)) = rehearsed {
            let problem = format!("{preflight} exists, and that name must stay free for rehearsals");
            return Err(ApiError::Denied(problem));
        }
        rehearsed?;
        match may_create {
            // A cluster that denies self-reviews must still be able to replace.
            Ok(true) | Err(ApiError::Forbidden(_)) => Ok(()),
            Ok(false) => Err(ApiError::Forbidden(create.to_string())),
            Err(error) => Err(error),
        }
    }

    /// Creates the successor once the old template is gone, or else puts the old one back.
    pub(super) async fn create_after_delete(
        &mut self,
        replacement: &Replacement<'_>,
        delete_error: Option<ApiError>,
    ) -> Result<(), Failure> {
        let target = &self.names.template;
        let created = create_when_free(self.api, target, &replacement.successor, Deadline::exactly).await;
        let refusal = match created {
            Ok(Creation::Created(successor)) => {
                self.stored.push((target.clone(), successor));
                return Ok(());
            }
            Ok(Creation::Occupied(present)) => {
                let conflict = ApiError::Conflict(target.clone()).into();
                return self.accept_if_successor(present, replacement, delete_error, conflict);
            }
            Ok(Creation::HeldByFinalizers(failure)) => return Err(failure),
            Err(error) => Failure::from(error),
        };
        match restore(self.api, target, &replacement.fallback).await {
            Ok(Creation::Created(restored)) => {
                self.stored.push((target.clone(), restored));
                Err(refusal.context("put the old template back, because its successor could not be created"))
            }
            Ok(Creation::Occupied(present)) => self.accept_if_successor(present, replacement, delete_error, refusal),
            Ok(Creation::HeldByFinalizers(failure)) => Err(failure),
            Err(error) => {
                let not_restored = format!("it could not be put back ({error}) after the create failed");
                let at_risk = format!("{target} may be MISSING, and the pool unable to scale, until apply runs again");
                Err(refusal.context(not_restored).context(at_risk))
            }
        }
    }

    /// Something has the name: the old template after all, our own successor, or a rival's.
    fn accept_if_successor(
        &mut self,
        present: Object,
        replacement: &Replacement<'_>,
        delete_error: Option<ApiError>,
        otherwise: Failure,
    ) -> Result<(), Failure> {
        if present.uid() == replacement.old.uid() {
            let cause = delete_error.map_or(otherwise, Failure::from);
            return Err(cause.context("kept the old template"));
        }
        let successor_spec = &replacement.successor["spec"]["template"]["spec"];
        if ParsedSpec::new(present.at(TEMPLATE_SPEC)) != ParsedSpec::new(successor_spec) {
            return Err(otherwise);
        }
        self.stored.push((self.names.template.clone(), present));
        Ok(())
    }
}

/// Nothing matters more than this write, so it may use all that is left of the deadline.
/// Even a denial is retried: a quota, for one, counts the deleted template for a moment longer.
async fn restore(api: &Api, target: &Target, fallback: &Value) -> Result<Creation, ApiError> {
    let deadline = api.deadline.at_least(PHASE);
    let mut pauses = backoff();
    loop {
        let creation = create_when_free(api, target, fallback, Deadline::at_least).await;
        if creation.is_ok() || deadline.pause(&mut pauses).await != Ok(true) {
            return creation;
        }
    }
}

/// Creates `body` as soon as the name is free. `shield` turns the run's deadline into that of one phase.
async fn create_when_free(
    api: &Api,
    target: &Target,
    body: &Value,
    shield: fn(&Deadline, Duration) -> Deadline,
) -> Result<Creation, ApiError> {
    let new_phase = || api.with_deadline(shield(&api.deadline, PHASE));
    let mut phase = new_phase();
    loop {
        match phase.apply(target, body, Expect::Absent).await {
            Ok(created) => return Ok(Creation::Created(created)),
            Err(ApiError::Conflict(_)) => {}
            Err(error) => return Err(error),
        }
        let Some(present) = phase.get(target).await? else {
            continue;
        };
        if !present.is_terminating() {
            return Ok(Creation::Occupied(present));
        }
        if let Err(failure) = await_finalizers(api, target, &present).await {
            return Ok(Creation::HeldByFinalizers(failure));
        }
        phase = new_phase();
    }
}

/// Leaving now would lose the template the moment a finalizer lets go, so this uses the whole deadline.
async fn await_finalizers(api: &Api, target: &Target, old: &Object) -> Result<(), Failure> {
    let finalizers = old.finalizers().join(", ");
    tracing::info!("waiting: {target} is held by the finalizers {finalizers}");
    let api = api.with_deadline(api.deadline.at_least(PHASE));
    match api.deadline.run(until_gone(&api, target, old)).await {
        Ok(Some(())) => Ok(()),
        Ok(None) | Err(_) => Err(Reason::Waiting.because(
            format!("gave up waiting: {target} is being deleted, but is held by the finalizers {finalizers}"),
            "have their controller release it and run apply again, for it will be missing from then on",
        )),
    }
}

async fn until_gone(api: &Api, target: &Target, old: &Object) {
    let mut updates = api.follow(target);
    while let Some(mut update) = updates.next().await {
        // An account that may not watch can still read.
        if update.is_err() {
            update = api.get(target).await;
        }
        match update {
            Ok(None) => return,
            Ok(Some(present)) if present.uid() != old.uid() => return,
            Ok(Some(_)) | Err(_) => {}
        }
    }
}
