//! The one place that deletes a pool's current template, and all that makes sure one follows.
//!
//! The steps are those of the table in `docs/guarantees.md`, in its order.

use std::time::Duration;

use kube::ResourceExt;
use serde_json::json;
use tokio::time::sleep;

use super::template::finish_metadata;
use super::{Sent, TemplateChange, Writer, mutation};
use crate::agent::permissions::{self, Rule};
use crate::agent::plan::{metadata, template};
use crate::kube::{Api, ApiError, Deadline, Edit, Expect, backoff};
use crate::pool::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::pool::render::Desired;
use crate::support::failure::{Failure, Reason, Retry};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Each of steps 3 to 6 gets this long, whatever the deadline or a signal says. The chart's grace period covers the sum.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);
/// A quota counts the deleted template until its controller has noticed.
const QUOTA_PAUSE: Duration = Duration::from_millis(100);

const PAUSE_WITHOUT_WATCH: Duration = Duration::from_millis(250);

/// How an attempt to create under the template's name ended.
enum Creation {
    Created(Object),
    /// A template that is not being deleted has the name.
    Occupied(Object),
    /// Finalizers kept the old template until the deadline.
    HeldByFinalizers(Failure),
}

/// Gives the template another spec: in place if that is allowed, and by a replace only on CABPT's word.
pub async fn edit_or_replace(
    writer: &mut Writer<'_>,
    desired: &Desired,
    edit: &Edit,
    old: &Object,
) -> Result<TemplateChange, Failure> {
    // Step 1: apply the new spec, and be refused by CABPT.
    match writer.store(&desired.target, edit, Expect::Unchanged(old)).await? {
        Sent::Refused(ApiError::Immutable) => {}
        Sent::Refused(error) => return Err(error.into()),
        Sent::Done(edited) => {
            mutation::require_real_change(writer, desired, &edited, old).await?;
            mutation::note(writer, desired, &edited).await;
            return Ok(TemplateChange::Edit);
        }
        // The server did not check this dry run, so predict what CABPT does with every change of spec.
        Sent::Unchecked => return Ok(TemplateChange::Replace),
    }
    rehearse(writer, desired, old).await?;
    if writer.api.dry_run {
        // The name stays taken, so the rehearsal is all that a dry run can do of the create.
        let delete = async |api: &Api| api.delete(&desired.target, Expect::Unchanged(old)).await;
        writer.send(writer.api, delete).await?.accepted()?;
    } else {
        let delete_error = delete(writer, old).await?;
        recreate(writer, desired, old, delete_error).await?;
    }
    Ok(TemplateChange::Replace)
}

/// Step 2: proves, before anything is deleted, that the apiserver would create the successor.
async fn rehearse(writer: &mut Writer<'_>, desired: &Desired, old: &Object) -> Result<(), Failure> {
    let preflight = writer.names.preflight();
    let successor = template::successor(desired, old);
    // The rehearsal runs under another name, so it says nothing of our rights on the real one.
    let create = Rule::on(&desired.target, &["create"]);
    let rehearsal = async |api: &Api| {
        let dry_run = api.as_dry_run();
        let answers = tokio::join!(
            dry_run.patch(&preflight, &successor, Expect::Absent),
            permissions::allows(api, &create, "create", None),
        );
        match answers {
            (Err(ApiError::Conflict(_)), _) => {
                let problem = format!("{preflight} exists, and that name must stay free for rehearsals");
                Err(ApiError::Denied(problem))
            }
            // A cluster that denies self-reviews must still be able to replace.
            (Ok(admitted), Ok(true) | Err(ApiError::Forbidden(_))) => Ok(admitted),
            (Ok(_), Ok(false)) => Err(ApiError::Forbidden(create.to_string())),
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    };
    match writer.send(writer.api, rehearsal).await? {
        Sent::Done(admitted) => mutation::require_real_change(writer, desired, &admitted, old).await,
        Sent::Unchecked => Ok(()),
        Sent::Refused(error) => Err(failed_rehearsal(error)),
    }
}

fn failed_rehearsal(error: ApiError) -> Failure {
    let is_over_quota = matches!(error, ApiError::OverQuota(_));
    let mut failure = Failure::from(error).context("kept the old template, because its successor failed the rehearsal");
    if is_over_quota {
        let why = "a replace needs one spare, since it rehearses while the old template still counts";
        failure.problem.fix = format!("raise that ResourceQuota by one: {why}");
    }
    failure
}

/// Step 3: deletes the old template. That can take effect although it seems to fail, so an error stops nothing.
async fn delete(writer: &mut Writer<'_>, old: &Object) -> Result<Option<ApiError>, Failure> {
    let api = writer.api;
    let target = &writer.names.template;
    tracing::info!("CABPT reports {target} immutable, so it is being replaced");

    // The last moment at which a signal, the deadline or old reads may end the attempt.
    if api.deadline.has_passed().await? {
        let problem = "the deadline passed before the replace began";
        return Err(Reason::Unavailable.because(problem, "raise --timeout"));
    }
    writer.decision.require_recent_reads()?;

    let shielded = api.with_deadline(api.deadline.exactly(STEP_TIMEOUT));
    let delete = async |api: &Api| api.delete(target, Expect::Unchanged(old)).await;
    match writer.decision.send_once(&shielded, delete).await {
        // It may land at any time, so it is repeated until there is an answer.
        Err(error @ ApiError::Unanswered(_)) => {
            tracing::warn!("{error}; retrying");
            Ok(shielded.delete(target, Expect::Unchanged(old)).await.err())
        }
        answer => Ok(answer.err()),
    }
}

/// Steps 4 to 6: creates the successor once `old` is gone, or else puts that back. Somebody else may have deleted it.
pub async fn recreate(
    writer: &mut Writer<'_>,
    desired: &Desired,
    old: &Object,
    delete_error: Option<ApiError>,
) -> Result<(), Failure> {
    let api = writer.api;
    let target = &desired.target;
    // People can still add to its metadata while finalizers hold it.
    let mut last_seen = old.clone();

    let mut refusal = None;
    let step = api.deadline.exactly(STEP_TIMEOUT);
    let creation = match create(api, desired, &mut last_seen, template::successor, step).await {
        Ok(creation) => creation,
        Err(error) => {
            let cause = refusal.insert(Failure::from(error));
            let restored = restore(api, desired, &mut last_seen).await;
            restored.map_err(|error| may_be_missing(target, cause.clone(), &error))?
        }
    };

    let is_successor = |present: &Object| ParsedSpec::new(present.at(TEMPLATE_SPEC)) == desired.parsed_spec;
    let successor = match (creation, refusal) {
        (Creation::Created(successor), None) => successor,
        (Creation::Created(restored), Some(refusal)) => {
            hand_back_metadata(writer, desired, &last_seen, &restored).await;
            let context = "put the old template back, because its successor could not be created";
            return Err(refusal.context(context));
        }
        (Creation::HeldByFinalizers(failure), _) => return Err(failure),
        (Creation::Occupied(present), refusal) if present.uid() == last_seen.uid() => {
            let cause = match (delete_error, refusal) {
                (None, Some(refusal)) => refusal,
                (error, _) => {
                    let error = error.unwrap_or_else(|| ApiError::Conflict(target.clone()));
                    writer.decision.require_final(api, error)?.into()
                }
            };
            return Err(cause.context("kept the old template"));
        }
        // The reply to our create was lost, or another agent was faster.
        (Creation::Occupied(present), _) if is_successor(&present) => present,
        (Creation::Occupied(_), Some(refusal)) => return Err(refusal),
        (Creation::Occupied(_), None) => {
            let conflict = ApiError::Conflict(target.clone());
            return Err(writer.decision.require_final(api, conflict)?.into());
        }
    };
    hand_back_metadata(writer, desired, &last_seen, &successor).await;
    mutation::note(writer, desired, &successor).await;
    Ok(())
}

/// Step 4: leaving now would lose the template the moment a finalizer lets go, so this uses the whole deadline.
async fn await_finalizers(api: &Api, target: &Target, old: &mut Object) -> Result<(), Failure> {
    let finalizers = old.finalizers().join(", ");
    tracing::info!("waiting: {target} is held by the finalizers {finalizers}");
    let api = api.with_deadline(api.deadline.at_least(STEP_TIMEOUT));
    let mut is_gone = |present: Option<&Object>| match present {
        Some(present) if present.uid() == old.uid() => {
            old.clone_from(present);
            false
        }
        _ => true,
    };
    let until_gone = async {
        while api.watch_until(target, &mut is_gone).await.is_err() {
            // An account that may not watch can still read.
            if api.get(target).await.is_ok_and(|present| is_gone(present.as_ref())) {
                return;
            }
            sleep(PAUSE_WITHOUT_WATCH).await;
        }
    };
    match api.deadline.run(until_gone).await {
        Ok(Some(())) => Ok(()),
        Ok(None) | Err(_) => Err(Reason::Waiting
            .because(
                format!("gave up waiting: {target} is being deleted, but is held by the finalizers {finalizers}"),
                "have their controller release it and run apply again, for it will be missing from then on",
            )
            .retried(Retry::Never)),
    }
}

/// Step 5: creates a `body` as soon as the name is free. A wait for finalizers does not count against the `deadline`.
async fn create(
    api: &Api,
    desired: &Desired,
    old: &mut Object,
    body: fn(&Desired, &Object) -> Edit,
    mut deadline: Deadline,
) -> Result<Creation, ApiError> {
    let target = &desired.target;
    loop {
        let step = api.with_deadline(deadline.clone());
        // Tried before any wait, since there is usually no finalizer and the template is absent meanwhile.
        match step.patch(target, &body(desired, old), Expect::Absent).await {
            Ok(created) => return Ok(Creation::Created(created)),
            Err(ApiError::Conflict(_)) => {}
            Err(ApiError::OverQuota(_)) if step.deadline.time_left() > 2 * QUOTA_PAUSE => {
                step.deadline.run(sleep(QUOTA_PAUSE)).await?;
                continue;
            }
            Err(error) => return Err(error),
        }
        let Some(present) = step.get(target).await? else {
            continue;
        };
        if !present.is_terminating() {
            return Ok(Creation::Occupied(present));
        }
        *old = present;
        if let Err(failure) = await_finalizers(api, target, old).await {
            return Ok(Creation::HeldByFinalizers(failure));
        }
        deadline = deadline.at_least(STEP_TIMEOUT);
    }
}

/// Step 6: nothing matters more than this write, so it may use all that is left of the deadline, and retries any denial.
async fn restore(api: &Api, desired: &Desired, old: &mut Object) -> Result<Creation, ApiError> {
    let deadline = api.deadline.at_least(STEP_TIMEOUT);
    let mut pauses = backoff();
    loop {
        let creation = create(
            api,
            desired,
            old,
            template::fallback,
            api.deadline.at_least(STEP_TIMEOUT),
        )
        .await;
        if creation.is_ok() || deadline.pause(&mut pauses).await != Ok(true) {
            return creation;
        }
    }
}

fn may_be_missing(target: &Target, refusal: Failure, restore_error: &ApiError) -> Failure {
    let not_restored = format!("it could not be put back ({restore_error}) after the create failed");
    let at_risk = format!("{target} may be MISSING, and the pool unable to scale, until apply runs again");
    refusal.context(not_restored).context(at_risk)
}

/// Gives other people's labels, annotations and owners back to those who managed them on `old`.
async fn hand_back_metadata(writer: &mut Writer<'_>, desired: &Desired, old: &Object, new: &Object) {
    writer.stored.push((desired.target.clone(), new.clone()));
    let patch_for = |new: &Object| {
        let entries = metadata::handed_back(desired, old, new)?;
        Some(json!({"metadata": {"managedFields": entries}}))
    };
    if let Err(error) = finish_metadata(writer, new, patch_for).await {
        let consequence = "other people's metadata was kept, but their next server-side apply may conflict";
        writer.warn(Failure::from(error).context(consequence).problem);
    }
}
