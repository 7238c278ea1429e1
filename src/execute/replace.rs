//! The one place that deletes a pool's current template, and all that makes sure one follows.

use std::time::Duration;

use futures::StreamExt;
use kube::ResourceExt;
use serde_json::Value;

use crate::api::{Api, ApiError, Expect, Fields, Object, Target, backoff};
use crate::failure::{Failure, Reason};
use crate::permissions::{self, Rule};
use crate::plan::template::{Replacement, holds_same_spec};
use crate::pool::Names;

/// Each of the four phases gets this long, whatever the deadline or a signal says:
/// delete, finalizers, create, restore. The chart's grace period covers their sum.
const PHASE: Duration = Duration::from_secs(10);

/// Proves, before anything is deleted, that the apiserver would create the successor.
pub async fn rehearse(api: &Api, names: &Names, replacement: &Replacement<'_>) -> Result<(), ApiError> {
    let mut dry = api.clone();
    dry.dry_run = true;
    // The rehearsal runs under another name, so it says nothing of our rights on the real one.
    let (preflight, create) = (names.preflight(), Rule::on(&names.template, &["create"]));
    let rehearsal = dry.apply(&preflight, replacement.successor.clone(), Expect::Absent);
    match tokio::join!(rehearsal, permissions::allows(api, &create, "create", None)) {
        (Err(ApiError::Conflict(_)), _) => Err(ApiError::Denied(format!(
            "{preflight} exists, and that name must stay free for rehearsals"
        ))),
        (Err(error), _) => Err(error),
        (_, Ok(false)) => Err(ApiError::Forbidden(create.to_string())),
        // A cluster that denies self-reviews must still be able to replace.
        (_, Ok(true) | Err(ApiError::Forbidden(_))) => Ok(()),
        (_, Err(error)) => Err(error),
    }
}

/// Deletes the old template and creates its successor.
pub async fn swap(api: &Api, target: &Target, replacement: &Replacement<'_>) -> Result<Object, Failure> {
    // The last moment at which a signal or the deadline may end the run.
    api.limit.run(async {}).await?.ok_or_else(|| {
        Reason::Unavailable.because("the deadline passed before the replace began", "raise --timeout")
    })?;
    // A delete can take effect although its answer is lost, so a create follows whatever it says.
    let deleted = api
        .within(api.limit.exactly(PHASE))
        .delete(target, replacement.old)
        .await;
    create_or_restore(api, target, replacement, deleted.err()).await
}

/// Creates the successor of a template that is already being deleted.
pub async fn succeed(api: &Api, target: &Target, replacement: &Replacement<'_>) -> Result<Object, Failure> {
    create_or_restore(api, target, replacement, None).await
}

async fn create_or_restore(
    api: &Api,
    target: &Target,
    replacement: &Replacement<'_>,
    undeleted: Option<ApiError>,
) -> Result<Object, Failure> {
    let Replacement {
        old,
        successor,
        fallback,
    } = replacement;
    // Something has the name: the old template after all, our own successor, or a rival's.
    let judge = |present: Object, failure: Failure| {
        if present.uid() == old.uid() {
            Err(undeleted
                .clone()
                .map_or(failure, Failure::from)
                .context("kept the old template"))
        } else if holds_same_spec(&present, successor) {
            Ok(present)
        } else {
            Err(failure)
        }
    };
    let refusal = match create(api, target, successor, |api| api.within(api.limit.exactly(PHASE))).await {
        Ok(Outcome::Created(created)) => return Ok(created),
        Ok(Outcome::Occupied(present)) => return judge(present, ApiError::Conflict(target.clone()).into()),
        Ok(Outcome::Held(failure)) => return Err(failure),
        Err(error) => Failure::from(error),
    };
    match restore(api, target, fallback).await {
        Ok(Outcome::Created(_)) => {
            Err(refusal.context("put the old template back, because its successor could not be created"))
        }
        Ok(Outcome::Occupied(present)) => judge(present, refusal),
        Ok(Outcome::Held(failure)) => Err(failure),
        Err(error) => Err(refusal
            .context(format!("it could not be put back ({error}) after the create failed"))
            .context(format!(
                "{target} may be MISSING, and the pool unable to scale, until apply runs again"
            ))),
    }
}

/// Nothing matters more than this write, so it may use all that is left of the deadline.
/// Even a denial is retried: a quota, for one, counts the deleted template for a moment longer.
async fn restore(api: &Api, target: &Target, fallback: &Value) -> Result<Outcome, ApiError> {
    let (patience, mut pauses) = (api.limit.at_least(PHASE), backoff());
    loop {
        let outcome = create(api, target, fallback, |api| api.within(api.limit.at_least(PHASE))).await;
        if outcome.is_ok() || patience.pause(&mut pauses).await != Ok(Some(())) {
            return outcome;
        }
    }
}

enum Outcome {
    Created(Object),
    /// A template that is not being deleted has the name.
    Occupied(Object),
    /// Finalizers outlasted our patience.
    Held(Failure),
}

/// Creates `body` as soon as the name is free. `bounded` gives each try its own limit.
async fn create(api: &Api, target: &Target, body: &Value, bounded: impl Fn(&Api) -> Api) -> Result<Outcome, ApiError> {
    let mut phase = bounded(api);
    loop {
        match phase.apply(target, body.clone(), Expect::Absent).await {
            Err(ApiError::Conflict(_)) => {}
            outcome => return outcome.map(Outcome::Created),
        }
        match phase.get(target).await? {
            Some(present) if present.is_terminating() => match await_finalizers(api, target, &present).await {
                Ok(()) => phase = bounded(api),
                Err(failure) => return Ok(Outcome::Held(failure)),
            },
            Some(present) => return Ok(Outcome::Occupied(present)),
            None => {}
        }
    }
}

/// Leaving now would lose the template the moment a finalizer lets go, so this uses the whole deadline.
async fn await_finalizers(api: &Api, target: &Target, old: &Object) -> Result<(), Failure> {
    let finalizers = old.finalizers().join(", ");
    tracing::info!("waiting: {target} is held by the finalizers {finalizers}");
    let api = api.within(api.limit.at_least(PHASE));
    let gone = async {
        let mut updates = api.follow(target);
        while let Some(update) = updates.next().await {
            let state = if update.is_ok() { update } else { api.get(target).await };
            if state.is_ok_and(|present| present.is_none_or(|present| present.uid() != old.uid())) {
                break;
            }
        }
    };
    api.limit.run(gone).await.ok().flatten().ok_or_else(|| {
        Reason::Waiting.because(
            format!("gave up waiting: {target} is being deleted, but is held by the finalizers {finalizers}"),
            "have their controller release it and run apply again, for it will be missing from then on",
        )
    })
}
