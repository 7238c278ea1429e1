//! Deletes a pool's superseded templates.

use kube::ResourceExt;

use super::{Change, Executor};
use crate::agent::gather::Live;
use crate::agent::plan::prune;
use crate::client::ApiError;
use crate::config::render::Desired;
use crate::support::failure::Failure;
use crate::support::kinds;
use crate::support::object::{Fields, Object};

impl Executor<'_> {
    /// Fails only to have the run decide again. Anything else is a warning, since the pool has its template.
    pub async fn prune(&mut self, desired: &Desired, live: &Live<'_>) -> Result<(), ApiError> {
        match self.delete_superseded(desired, live).await {
            Err(error) if error.needs_new_decision() => return Err(error),
            Err(error) => {
                let warning = Failure::from(error).context("superseded templates were not pruned");
                self.warn(warning.advice);
            }
            Ok(()) => {}
        }
        Ok(())
    }

    async fn delete_superseded(&mut self, desired: &Desired, live: &Live<'_>) -> Result<(), ApiError> {
        let in_use = live.deployment.clone()?.and_then(Fields::talos_template);
        if in_use != Some(&desired.target.name) {
            return Ok(());
        }
        let namespace = &self.names.namespace;
        let templates = kinds::TEMPLATE.all_in(namespace);
        let selector = prune::selector(desired);
        let labelled = self
            .api
            .list(&templates, &selector, |template| Some(template.clone()))
            .await?;
        let has_candidates = !prune::superseded(desired, &labelled, &[]).is_empty();
        if !has_candidates {
            return Ok(());
        }
        let referenced = self.referenced_templates().await?;
        for template in prune::superseded(desired, &labelled, &referenced) {
            let target = kinds::TEMPLATE.named(namespace, &template.name_any());
            match self.delete(&target, template).await {
                Ok(()) => self.record(Change::Prune(target)),
                Err(ApiError::NotFound(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn referenced_templates(&self) -> Result<Vec<String>, ApiError> {
        let template_of = |object: &Object| object.talos_template().map(str::to_owned);
        let mut referenced = Vec::new();
        // Deployments first: a set that one of them creates in between is then seen.
        for kind in [&kinds::MACHINE_DEPLOYMENT, &kinds::MACHINE_SET] {
            let collection = kind.all_in(&self.names.namespace);
            referenced.extend(self.api.list(&collection, "", template_of).await?);
        }
        Ok(referenced)
    }
}
