//! Writes the template, and replaces it only on CABPT's word.

use super::{Run, replace};
use crate::api::{Api, ApiError, Expect, Object, Target};
use crate::failure::{Failure, Reason};
use crate::plan::template::{Replacement, Step, Write};
use crate::render::Desired;
use crate::report::Action;

impl Run<'_> {
    pub(super) async fn write_template(&mut self, desired: &Desired, step: Step<'_>) -> Result<(), Failure> {
        let (api, target) = (self.api, &desired.target);
        let (action, change, stored) = match step {
            Step::Keep => return Ok(()),
            Step::Create(body) => (
                Action::Created,
                "create",
                self.checked(api.apply(target, body, Expect::Absent).await)?,
            ),
            Step::Adopt { live, write } => match self.checked(in_place(api, target, write, live).await) {
                Err(ApiError::Immutable) => {
                    let problem = format!("CABPT refuses to relabel {target}, although its config is already right");
                    return Err(
                        Reason::Denied.because(problem, "check CABPT's version and any webhook that mutates templates")
                    );
                }
                outcome => (Action::Configured, "set the labels and owner of", outcome?),
            },
            Step::Change { write, replacement } => {
                match self.checked(in_place(api, target, write, replacement.old).await) {
                    Ok(Some(stored)) => (Action::Configured, "change in place", Some(stored)),
                    // Unchecked, so predict what CABPT does with every change of spec.
                    Ok(None) => (Action::Replaced, "replace", None),
                    Err(ApiError::Immutable) => (Action::Replaced, "replace", self.replace(&replacement).await?),
                    Err(error) => return Err(error.into()),
                }
            }
            Step::Succeed(_) if api.dry_run => (Action::Created, "await the finalizers of, then create,", None),
            Step::Succeed(replacement) => (
                Action::Created,
                "create",
                Some(replace::succeed(api, target, &replacement).await?),
            ),
        };
        if let Some(stored) = stored {
            self.report.template_uid = stored.metadata.uid;
        }
        self.report.changed(action, format!("{change} {target}"));
        Ok(())
    }

    async fn replace(&mut self, replacement: &Replacement<'_>) -> Result<Option<Object>, Failure> {
        let (api, names) = (self.api, &self.pool.names);
        let kept = |error: ApiError| {
            Failure::from(error).context("kept the old template, because its successor failed the rehearsal")
        };
        self.checked(replace::rehearse(api, names, replacement).await)
            .map_err(kept)?;
        if api.dry_run {
            self.checked(api.delete(&names.template, replacement.old).await)?;
            return Ok(None);
        }
        tracing::info!("CABPT reports {} immutable, so it is being replaced", names.template);
        replace::swap(api, &names.template, replacement).await.map(Some)
    }
}

async fn in_place(api: &Api, target: &Target, write: Write, live: &Object) -> Result<Object, ApiError> {
    match write {
        Write::Apply(body) => api.apply(target, body, Expect::Unchanged(live)).await,
        Write::Merge(body) => api.merge(target, body, live).await,
    }
}
