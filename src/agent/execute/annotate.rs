//! The metadata that can be written only once a template is stored. Neither write can fail the run.

use std::time::Duration;

use kube::ResourceExt;
use serde_json::{Value, json};

use super::Executor;
use crate::agent::gather::{Objects, read_stored_spec};
use crate::agent::plan::{metadata, mutation};
use crate::client::ApiError;
use crate::config::parsed_spec::TEMPLATE_SPEC;
use crate::config::render::Desired;
use crate::support::failure::Failure;
use crate::support::object::{Fields, Object};

/// These writes finish the one before them, so a signal does not cut them short.
const TIMEOUT: Duration = Duration::from_secs(3);

impl Executor<'_> {
    /// If admission made something else of the render, says so, and notes it on the template for later runs.
    pub(super) async fn note_mutation(&mut self, desired: &Desired, template: &Object) {
        let stored_spec = template.at(TEMPLATE_SPEC);
        if *stored_spec == desired.spec {
            return;
        }
        let stored = read_stored_spec(stored_spec);
        if stored == desired.parsed_spec {
            return;
        }
        self.warn(mutation::warning(&desired.target, &desired.parsed_spec, &stored));
        let note = mutation::note(&desired.parsed_spec, &stored);
        let patch = json!({"metadata": {"annotations": {mutation::ANNOTATION: note}}});
        self.mutation_note = Some(note);
        if let Err(error) = self.patch_template(template, |_| Some(patch.clone())).await {
            let failure = Failure::from(error).context("what admission changed was not noted on the template");
            self.warn(failure.advice);
        }
    }

    /// Lets the next plan see this run's note on the template, even where it could not be stored.
    pub fn recall_mutation(&self, objects: &mut Objects) {
        let target = &self.names.template;
        if let (Some(note), Some(template)) = (&self.mutation_note, objects.present(target)) {
            let mut template = template.clone();
            let annotations = template.annotations_mut();
            annotations.insert(mutation::ANNOTATION.to_owned(), note.clone());
            objects.set(target, Some(template));
        }
    }

    /// Gives other people's labels, annotations and owners back to those who managed them on `old`.
    pub(super) async fn hand_back(&mut self, desired: &Desired, old: &Object, successor: &Object) {
        let patch_for = |successor: &Object| {
            let entries = metadata::handed_back(desired, old, successor)?;
            Some(json!({"metadata": {"managedFields": entries}}))
        };
        if let Err(error) = self.patch_template(successor, patch_for).await {
            let consequence = "other people's metadata was kept, but their next server-side apply may conflict";
            self.warn(Failure::from(error).context(consequence).advice);
        }
    }

    /// Merges what `patch_for` makes of the template, for as long as that is the same object.
    async fn patch_template(
        &mut self,
        template: &Object,
        patch_for: impl Fn(&Object) -> Option<Value>,
    ) -> Result<(), ApiError> {
        let target = &self.names.template;
        let api = self.api.with_deadline(self.api.deadline.exactly(TIMEOUT));
        let mut reread = None;
        loop {
            let current = reread.as_ref().unwrap_or(template);
            let Some(patch) = patch_for(current).filter(|_| !api.dry_run) else {
                return Ok(());
            };
            match api.merge(target, &patch, current).await {
                Ok(patched) => {
                    self.stored.push((target.clone(), patched));
                    return Ok(());
                }
                Err(ApiError::Conflict(_)) => reread = api.get(target).await?,
                Err(error) => return Err(error),
            }
            if reread.as_ref().and_then(Object::uid) != template.uid() {
                return Ok(());
            }
        }
    }
}
