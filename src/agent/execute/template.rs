//! Writes the template, and replaces it only on CABPT's word.

use super::{Change, Executor, TemplateChange};
use crate::agent::plan::template::{Edit, TemplateStep};
use crate::client::{ApiError, Expect};
use crate::config::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::config::render::Desired;
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

impl Executor<'_> {
    pub(super) async fn write_template(
        &mut self,
        desired: &Desired,
        step: &TemplateStep<'_>,
        changes_config: bool,
    ) -> Result<(), Failure> {
        let target = &self.names.template;
        let how = match step {
            TemplateStep::Keep => return Ok(()),
            TemplateStep::Create(body) => {
                if let Some(created) = self.apply(target, body, Expect::Absent).await? {
                    self.note_mutation(desired, &created).await;
                }
                TemplateChange::Create
            }
            TemplateStep::Adopt { live, edit } => {
                self.adopt(edit, live).await?;
                TemplateChange::Adopt
            }
            TemplateStep::Change { live, edit } => self.edit_or_replace(desired, edit, live).await?,
            TemplateStep::CreateAfterDelete(_) if self.api.dry_run => TemplateChange::CreateAfterFinalizers,
            TemplateStep::CreateAfterDelete(old) => {
                self.create_after_delete(desired, old, None).await?;
                TemplateChange::Create
            }
        };
        if !self.api.dry_run {
            self.digest_in_place = Some(desired.parsed_spec.digest());
        }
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

    async fn edit_or_replace(
        &mut self,
        desired: &Desired,
        edit: &Edit,
        live: &Object,
    ) -> Result<TemplateChange, Failure> {
        match self.edit(edit, live).await {
            Ok(Some(edited)) => {
                self.refuse_futile_change(desired, &edited, live).await?;
                self.note_mutation(desired, &edited).await;
                Ok(TemplateChange::Edit)
            }
            // The server did not check this dry run, so predict what CABPT does with every change of spec.
            Ok(None) => Ok(TemplateChange::Replace),
            Err(ApiError::Immutable) => {
                self.replace(desired, live).await?;
                Ok(TemplateChange::Replace)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// If admission turns our render into the `live` spec, there is nothing to change, and the run decides again.
    pub(super) async fn refuse_futile_change(
        &mut self,
        desired: &Desired,
        admitted: &Object,
        live: &Object,
    ) -> Result<(), ApiError> {
        let admitted_spec = admitted.at(TEMPLATE_SPEC);
        if *admitted_spec == desired.spec || ParsedSpec::new(admitted_spec) != ParsedSpec::new(live.at(TEMPLATE_SPEC)) {
            return Ok(());
        }
        self.note_mutation(desired, live).await;
        Err(ApiError::Stale)
    }

    async fn edit(&mut self, edit: &Edit, live: &Object) -> Result<Option<Object>, ApiError> {
        let target = &self.names.template;
        let writer = self.writer();
        let written = match edit {
            Edit::Apply(body) => writer.apply(target, body, Expect::Unchanged(live)).await,
            Edit::Merge(patch) => writer.merge(target, patch, live).await,
        };
        self.note_written(target, written)
    }
}
