//! The one place that deletes a pool's current template, and all that makes sure one follows.

use kube::ResourceExt;

use super::Executor;
use super::recreate::{Creation, PHASE, Recreation};
use crate::agent::permissions::{self, Rule};
use crate::agent::plan::template;
use crate::client::{ApiError, Expect};
use crate::config::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::config::render::Desired;
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

impl Executor<'_> {
    /// Rehearses the create, deletes the old template and creates its successor. Only for CABPT's refusal.
    pub(super) async fn replace(&mut self, desired: &Desired, old: &Object) -> Result<(), Failure> {
        let api = self.api;
        let target = &self.names.template;
        let rehearsal = self.rehearse(desired, old).await;
        if let Some(rehearsed) = self.skip_if_forbidden_dry_run(rehearsal).map_err(failed_rehearsal)? {
            self.refuse_futile_change(desired, &rehearsed, old).await?;
        }
        if api.dry_run {
            // The name stays taken, so the rehearsal is all that a dry run can do of the create.
            return Ok(self.delete(target, old).await?);
        }
        tracing::info!("CABPT reports {target} immutable, so it is being replaced");

        // The last moment at which a signal or the deadline may end the run.
        if api.deadline.run(async {}).await?.is_none() {
            return Err(Reason::Unavailable.because("the deadline passed before the replace began", "raise --timeout"));
        }
        match self.delete_old(old).await {
            Err(ApiError::Stale) => Err(ApiError::Stale.into()),
            // A delete can take effect although it seems to fail, so a create follows whatever it says.
            deleted => self.create_after_delete(desired, old, deleted.err()).await,
        }
    }

    /// Proves, before anything is deleted, that the apiserver would create the successor. Returns it as admitted.
    async fn rehearse(&self, desired: &Desired, old: &Object) -> Result<Object, ApiError> {
        let writer = self.writer();
        let dry_run = writer.as_dry_run();
        let preflight = self.names.preflight();
        let successor = template::successor(desired, old);
        // The rehearsal runs under another name, so it says nothing of our rights on the real one.
        let create = Rule::on(&self.names.template, &["create"]);
        let reviewer = writer.with_deadline(writer.deadline.without_rbac_grace());
        let (rehearsed, may_create) = tokio::join!(
            dry_run.apply(&preflight, &successor, Expect::Absent),
            permissions::allows(&reviewer, &create, "create", None),
        );
        if let Err(ApiError::Conflict(_)) = rehearsed {
            let problem = format!("{preflight} exists, and that name must stay free for rehearsals");
            return Err(ApiError::Denied(problem));
        }
        let rehearsed = rehearsed?;
        match may_create {
            // A cluster that denies self-reviews must still be able to replace.
            Ok(true) | Err(ApiError::Forbidden(_)) => Ok(rehearsed),
            Ok(false) => Err(ApiError::Forbidden(create.to_string())),
            Err(error) => Err(error),
        }
    }

    /// A delete that got no answer may land at any time, so only an answer lets the run decide again.
    async fn delete_old(&self, old: &Object) -> Result<(), ApiError> {
        let target = &self.names.template;
        let shielded = self.api.with_deadline(self.api.deadline.exactly(PHASE));
        match shielded.acting_on(&self.decision).delete(target, old).await {
            Err(ApiError::Postponed(cause)) if matches!(*cause, ApiError::Unanswered(_)) => {
                shielded.delete(target, old).await
            }
            answered => answered,
        }
    }

    /// Creates the successor once the old template is gone, or else puts the old one back.
    pub(super) async fn create_after_delete(
        &mut self,
        desired: &Desired,
        old: &Object,
        delete_error: Option<ApiError>,
    ) -> Result<(), Failure> {
        let target = &self.names.template;
        let mut recreation = Recreation::new(self.api, desired, old);
        let refusal = match recreation.create_successor().await {
            Ok(Creation::Created(successor)) => {
                self.settle(desired, recreation.old(), successor).await;
                return Ok(());
            }
            Ok(Creation::Occupied(present)) => {
                let conflict = ApiError::Conflict(target.clone()).into();
                let old = recreation.old();
                return self
                    .accept_if_successor(desired, old, present, delete_error, conflict)
                    .await;
            }
            Ok(Creation::HeldByFinalizers(failure)) => return Err(failure),
            Err(error) => Failure::from(error),
        };
        match recreation.restore().await {
            Ok(Creation::Created(restored)) => {
                self.stored.push((target.clone(), restored.clone()));
                self.hand_back(desired, recreation.old(), &restored).await;
                Err(refusal.context("put the old template back, because its successor could not be created"))
            }
            Ok(Creation::Occupied(present)) => {
                let old = recreation.old();
                self.accept_if_successor(desired, old, present, delete_error, refusal)
                    .await
            }
            Ok(Creation::HeldByFinalizers(failure)) => Err(failure),
            Err(error) => {
                let not_restored = format!("it could not be put back ({error}) after the create failed");
                let at_risk = format!("{target} may be MISSING, and the pool unable to scale, until apply runs again");
                Err(refusal.context(not_restored).context(at_risk))
            }
        }
    }

    /// Something has the name: the old template after all, our own successor, or a rival's.
    async fn accept_if_successor(
        &mut self,
        desired: &Desired,
        old: &Object,
        present: Object,
        delete_error: Option<ApiError>,
        otherwise: Failure,
    ) -> Result<(), Failure> {
        if present.uid() == old.uid() {
            let cause = delete_error.map_or(otherwise, Failure::from);
            return Err(cause.context("kept the old template"));
        }
        if ParsedSpec::new(present.at(TEMPLATE_SPEC)) != desired.parsed_spec {
            return Err(otherwise);
        }
        self.settle(desired, old, present).await;
        Ok(())
    }

    /// What is left to do once the successor exists.
    async fn settle(&mut self, desired: &Desired, old: &Object, successor: Object) {
        self.stored.push((self.names.template.clone(), successor.clone()));
        self.hand_back(desired, old, &successor).await;
        self.note_mutation(desired, &successor).await;
    }
}

fn failed_rehearsal(error: ApiError) -> Failure {
    let is_over_quota = matches!(error, ApiError::OverQuota(_));
    let mut failure = Failure::from(error).context("kept the old template, because its successor failed the rehearsal");
    if is_over_quota {
        let why = "a replace needs one spare, since it rehearses while the old template still counts";
        failure.advice.fix = format!("raise that ResourceQuota by one: {why}");
    }
    failure
}
