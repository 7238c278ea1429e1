//! Writes the template. A change of its spec is left to `replace.rs`.

use std::time::Duration;

use kube::ResourceExt;
use serde_json::Value;

use super::{Change, Sent, TemplateChange, Writer, mutation, replace};
use crate::agent::plan::template::TemplateStep;
use crate::kube::{ApiError, Edit, Expect};
use crate::pool::render::Desired;
use crate::support::failure::{Failure, Reason};
use crate::support::object::Object;

/// For a write that finishes the one before it, and that a signal therefore does not cut short.
const FINISHING_TIMEOUT: Duration = Duration::from_secs(3);

/// Carries out the plan's step for the template.
pub async fn write(
    writer: &mut Writer<'_>,
    desired: &Desired,
    step: &TemplateStep<'_>,
    changes_config: bool,
) -> Result<(), Failure> {
    let is_dry_run = writer.api.dry_run;
    let how = match step {
        TemplateStep::Keep => return Ok(()),
        TemplateStep::Create(body) => create(writer, desired, body).await?,
        TemplateStep::Adopt { live, edit } => adopt(writer, edit, live).await?,
        TemplateStep::Change { live, edit } => replace::edit_or_replace(writer, desired, edit, live).await?,
        TemplateStep::CreateAfterDelete(_) if is_dry_run => TemplateChange::CreateAfterFinalizers,
        TemplateStep::CreateAfterDelete(old) => {
            replace::recreate(writer, desired, old, None).await?;
            TemplateChange::Create
        }
    };
    if !is_dry_run {
        writer.memory.digest_in_place = Some(desired.parsed_spec.digest());
    }
    writer.record(Change::Template {
        target: desired.target.clone(),
        how,
        changes_config,
    });
    Ok(())
}

async fn create(writer: &mut Writer<'_>, desired: &Desired, body: &Edit) -> Result<TemplateChange, Failure> {
    if let Some(created) = writer.store(&desired.target, body, Expect::Absent).await?.accepted()? {
        mutation::note(writer, desired, &created).await;
    }
    Ok(TemplateChange::Create)
}

async fn adopt(writer: &mut Writer<'_>, edit: &Edit, live: &Object) -> Result<TemplateChange, Failure> {
    let target = &writer.names.template;
    match writer.store(target, edit, Expect::Unchanged(live)).await? {
        Sent::Done(_) | Sent::Unchecked => Ok(TemplateChange::Adopt),
        Sent::Refused(ApiError::Immutable) => {
            let problem = format!("CABPT refuses to relabel {target}, although its config is already right");
            Err(Reason::Denied.because(problem, "check CABPT's version and any webhook that mutates templates"))
        }
        Sent::Refused(error) => Err(error.into()),
    }
}

/// Merges what `patch_for` makes of a template that was just stored, for as long as that is the same object.
pub(super) async fn finish_metadata(
    writer: &mut Writer<'_>,
    template: &Object,
    patch_for: impl Fn(&Object) -> Option<Value>,
) -> Result<(), ApiError> {
    let target = &writer.names.template;
    let api = writer.api.with_deadline(writer.api.deadline.exactly(FINISHING_TIMEOUT));
    let mut current = template.clone();
    while !api.dry_run
        && let Some(patch) = patch_for(&current)
    {
        match api
            .patch(target, &Edit::Merge(patch), Expect::Unchanged(&current))
            .await
        {
            Ok(patched) => {
                writer.stored.push((target.clone(), patched));
                break;
            }
            Err(ApiError::Conflict(_)) => {}
            Err(error) => return Err(error),
        }
        match api.get(target).await? {
            Some(newer) if newer.uid() == template.uid() => current = newer,
            _ => break,
        }
    }
    Ok(())
}
