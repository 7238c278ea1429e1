//! Deletes a pool's superseded templates.

use kube::ResourceExt;

use super::{Change, Writer};
use crate::agent::gather::Live;
use crate::agent::plan::prune;
use crate::kube::{Api, ApiError, Expect};
use crate::pool::render::Desired;
use crate::support::failure::Failure;
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Fails only to have the run read again. Anything else is a warning, since the pool has its template.
pub async fn prune(writer: &mut Writer<'_>, desired: &Desired, live: &Live<'_>) -> Result<(), Failure> {
    match delete_superseded(writer, desired, live).await {
        Err(failure) if !failure.is_to_read_again() => {
            writer.warn(failure.context("superseded templates were not pruned").problem);
            Ok(())
        }
        other => other,
    }
}

async fn delete_superseded(writer: &mut Writer<'_>, desired: &Desired, live: &Live<'_>) -> Result<(), Failure> {
    let api = writer.api;
    let in_use = live.deployment.clone()?.and_then(Fields::talos_template);
    if in_use != Some(&desired.target.name) {
        return Ok(());
    }
    let namespace = &desired.target.namespace;
    let templates = kinds::TEMPLATE.all_in(namespace);
    let selector = prune::selector(desired);
    let labelled = api
        .list(&templates, &selector, |template| Some(template.clone()))
        .await?;
    let has_candidates = !prune::superseded(desired, &labelled, &[]).is_empty();
    if !has_candidates {
        return Ok(());
    }
    let referenced = referenced_templates(api, namespace).await?;
    for template in prune::superseded(desired, &labelled, &referenced) {
        let target = kinds::TEMPLATE.named(namespace, &template.name_any());
        let delete = async |api: &Api| api.delete(&target, Expect::Unchanged(template)).await;
        writer.send(api, delete).await?.accepted()?;
        writer.record(Change::Prune(target));
    }
    Ok(())
}

async fn referenced_templates(api: &Api, namespace: &str) -> Result<Vec<String>, ApiError> {
    let template_of = |object: &Object| object.talos_template().map(str::to_owned);
    let mut referenced = Vec::new();
    // Deployments first: a set that one of them creates in between is then seen.
    for kind in [&kinds::MACHINE_DEPLOYMENT, &kinds::MACHINE_SET] {
        referenced.extend(api.list(&kind.all_in(namespace), "", template_of).await?);
    }
    Ok(referenced)
}
