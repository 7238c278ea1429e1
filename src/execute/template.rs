//! Writes the template, and replaces it only on CABPT's word.

use super::{Change, Executor, TemplateChange};
use crate::api::{ApiError, Expect, Object};
use crate::failure::{Failure, Reason};
use crate::plan::template::{Edit, Replacement, TemplateStep};

impl Executor<'_> {
    pub(super) async fn write_template(&mut self, step: TemplateStep<'_>, changes_config: bool) -> Result<(), Failure> {
        let target = &self.names.template;
        let how = match step {
            TemplateStep::Keep => return Ok(()),
            TemplateStep::Create(body) => {
                self.apply(target, &body, Expect::Absent).await?;
                TemplateChange::Create
            }
            TemplateStep::Adopt { live, edit } => {
                self.adopt(&edit, live).await?;
                TemplateChange::Adopt
            }
            TemplateStep::Change { edit, replacement } => self.edit_or_replace(&edit, &replacement).await?,
            TemplateStep::CreateAfterDelete(_) if self.api.dry_run => TemplateChange::CreateAfterFinalizers,
            TemplateStep::CreateAfterDelete(replacement) => {
                self.create_after_delete(&replacement, None).await?;
                TemplateChange::Create
            }
        };
        self.record(Change::Template {
            target: target.clone(),
            how,
            changes_config,
        });
        Ok(())
    }

    async fn adopt(&mut self, edit: &Edit, live: &Object) -> Result<(), Failure> {
        match self.edit(edit, live).await {
            Ok(_) => Ok(()),
            Err(ApiError::Immutable) => {
                let target = &self.names.template;
                let problem = format!("CABPT refuses to relabel {target}, although its config is already right");
                Err(Reason::Denied.because(problem, "check CABPT's version and any webhook that mutates templates"))
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn edit_or_replace(&mut self, edit: &Edit, replacement: &Replacement<'_>) -> Result<TemplateChange, Failure> {
        match self.edit(edit, replacement.old).await {
            Ok(Some(_)) => Ok(TemplateChange::Edit),
            // The server did not check this dry run, so predict what CABPT does with every change of spec.
            Ok(None) => Ok(TemplateChange::Replace),
            Err(ApiError::Immutable) => {
                self.replace(replacement).await?;
                Ok(TemplateChange::Replace)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn edit(&mut self, edit: &Edit, live: &Object) -> Result<Option<Object>, ApiError> {
        let target = &self.names.template;
        match edit {
            Edit::Apply(body) => self.apply(target, body, Expect::Unchanged(live)).await,
            Edit::Merge(patch) => self.merge(target, patch, live).await,
        }
    }
}
