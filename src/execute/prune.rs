//! Deletes a pool's superseded templates. A failure here is only ever a warning.

use kube::ResourceExt;

use super::Run;
use crate::api::{ApiError, Fields, Object, kinds};
use crate::failure::Failure;
use crate::gather::Objects;
use crate::plan::prune;
use crate::render::Desired;
use crate::report::Action;

impl Run<'_> {
    pub(super) async fn prune(&mut self, desired: &Desired, objects: &Objects) {
        if self.pool.file.template.prune
            && let Err(error) = self.delete_superseded(desired, objects).await
        {
            self.report.warn(
                Failure::from(error)
                    .context("superseded templates were not pruned")
                    .advice,
            );
        }
    }

    async fn delete_superseded(&mut self, desired: &Desired, objects: &Objects) -> Result<(), ApiError> {
        let (api, names) = (self.api, &self.pool.names);
        if objects
            .optional(&names.machine_deployment)?
            .and_then(Fields::talos_template)
            != Some(&desired.target.name)
        {
            return Ok(());
        }
        let labelled = api
            .list(
                &kinds::TEMPLATE.all_in(&names.namespace),
                &prune::selector(desired),
                Some,
            )
            .await?;
        if prune::superseded(desired, &labelled, &[]).is_empty() {
            return Ok(());
        }
        // Deployments first: a set that one of them creates in between is then seen.
        let mut referenced = Vec::new();
        for kind in [&kinds::MACHINE_DEPLOYMENT, &kinds::MACHINE_SET] {
            referenced.extend(
                api.list(&kind.all_in(&names.namespace), "", |object: Object| {
                    object.talos_template().map(str::to_owned)
                })
                .await?,
            );
        }
        for template in prune::superseded(desired, &labelled, &referenced) {
            let target = kinds::TEMPLATE.named(&names.namespace, &template.name_any());
            match self.checked(api.delete(&target, template).await) {
                Err(ApiError::NotFound(_)) => {}
                outcome => outcome.map(|_| self.report.changed(Action::Configured, format!("prune {target}")))?,
            }
        }
        Ok(())
    }
}
