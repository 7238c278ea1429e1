//! Writes the template. A change of its spec is left to `replace.rs`.

use std::time::Duration;

use kube::ResourceExt;
use serde_json::Value;

use super::{Change, TemplateChange, Writer, mutation, replace};
use crate::agent::plan::template::{Edit, TemplateStep};
use crate::client::{Api, ApiError, Expect, Stop};
use crate::config::render::Desired;
use crate::support::failure::Reason;
use crate::support::object::Object;

/// For a write that finishes the one before it, and that a signal therefore does not cut short.
const FINISHING_TIMEOUT: Duration = Duration::from_secs(3);

/// Carries out the plan's step for the template.
pub async fn write(
    writer: &mut Writer<'_>,
    desired: &Desired,
    step: &TemplateStep<'_>,
    changes_config: bool,
) -> Result<(), Stop> {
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

async fn create(writer: &mut Writer<'_>, desired: &Desired, body: &Value) -> Result<TemplateChange, Stop> {
    let target = &desired.target;
    let apply = async |api: &Api| api.apply(target, body, Expect::Absent).await;
    if let Some(created) = writer.store(target, apply).await?? {
        mutation::note(writer, desired, &created).await;
    }
    Ok(TemplateChange::Create)
}

async fn adopt(writer: &mut Writer<'_>, edit: &Edit, live: &Object) -> Result<TemplateChange, Stop> {
    match edit_in_place(writer, edit, live).await? {
        Ok(_) => Ok(TemplateChange::Adopt),
        Err(ApiError::Immutable) => {
            let target = &writer.names.template;
            let problem = format!("CABPT refuses to relabel {target}, although its config is already right");
            let fix = "check CABPT's version and any webhook that mutates templates";
            Err(Reason::Denied.because(problem, fix).into())
        }
        Err(error) => Err(error.into()),
    }
}

/// A write that keeps the template's UID.
pub(super) async fn edit_in_place(
    writer: &mut Writer<'_>,
    edit: &Edit,
    live: &Object,
) -> Result<Result<Option<Object>, ApiError>, Stop> {
    let target = &writer.names.template;
    let write = async |api: &Api| match edit {
        Edit::Apply(body) => api.apply(target, body, Expect::Unchanged(live)).await,
        Edit::Merge(patch) => api.merge(target, patch, live).await,
    };
    writer.store(target, write).await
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
        match api.merge(target, &patch, &current).await {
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
