//! Notes what a mutating webhook makes of our render, so that no run replaces the template in vain.

use std::time::Duration;

use kube::ResourceExt;
use serde_json::json;

use super::{Writer, template};
use crate::agent::gather::read_stored_spec;
use crate::agent::plan::mutation;
use crate::kube::Objects;
use crate::pool::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::pool::render::Desired;
use crate::support::failure::Failure;
use crate::support::object::{Fields, Object};

/// If admission made something else of the render, says so, and notes it on the template. It cannot fail the run.
pub(super) async fn note(writer: &mut Writer<'_>, desired: &Desired, template: &Object) {
    let stored_spec = template.at(TEMPLATE_SPEC);
    if *stored_spec == desired.spec {
        return;
    }
    let stored = read_stored_spec(stored_spec);
    if stored == desired.parsed_spec {
        return;
    }
    writer.warn(mutation::warning(&desired.target, &desired.parsed_spec, &stored));
    let note = mutation::note(&desired.parsed_spec, &stored);
    let patch = json!({"metadata": {"annotations": {mutation::ANNOTATION: note}}});
    writer.memory.mutation_note = Some(note);
    if let Err(error) = template::finish_metadata(writer, template, |_| Some(patch.clone())).await {
        let failure = Failure::from(error).context("what admission changed was not noted on the template");
        writer.warn(failure.problem);
    }
}

/// Has the run read again if admission turns our render into the `live` spec, since there is then nothing to change.
pub(super) async fn require_real_change(
    writer: &mut Writer<'_>,
    desired: &Desired,
    admitted: &Object,
    live: &Object,
) -> Result<(), Failure> {
    let admitted_spec = admitted.at(TEMPLATE_SPEC);
    if *admitted_spec == desired.spec || ParsedSpec::new(admitted_spec) != ParsedSpec::new(live.at(TEMPLATE_SPEC)) {
        return Ok(());
    }
    note(writer, desired, live).await;
    Err(Failure::read_again(
        Duration::ZERO,
        "admission had made the live template of our render",
    ))
}

/// Lets the plan see this run's note on the template, even where it could not be stored.
pub fn recall(writer: &Writer<'_>, objects: &mut Objects) {
    let target = &writer.names.template;
    if let (Some(note), Some(template)) = (&writer.memory.mutation_note, objects.present(target)) {
        let mut template = template.clone();
        let annotations = template.annotations_mut();
        annotations.insert(mutation::ANNOTATION.to_owned(), note.clone());
        objects.set(target, Some(template));
    }
}
