//! Decides which of a pool's templates are superseded.

use kube::ResourceExt;

use super::template::{first_created, refuse_foreign};
use crate::api::{Fields, Object};
use crate::render::Desired;

/// Selects by the pool's labels, and never by a prefix of the name.
pub fn selector(desired: &Desired) -> String {
    desired
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect::<Vec<_>>()
        .join(",")
}

/// `labelled` is all that [`selector`] finds, and `referenced` what any deployment or set refers to.
pub fn superseded<'a>(desired: &Desired, labelled: &'a [Object], referenced: &[String]) -> Vec<&'a Object> {
    // Ours is absent only in a dry run, where it would be the youngest.
    let ours = labelled
        .iter()
        .find(|template| template.name_any() == desired.target.name);
    let is_superseded = |template: &&Object| {
        let name = template.name_any();
        // A younger template is the next release's, whose deployment is about to refer to it.
        ours.is_none_or(|ours| first_created(template) <= first_created(ours))
            && name != desired.target.name
            && !referenced.contains(&name)
            && !template.has_paused_annotation()
            && !template.is_terminating()
            && refuse_foreign(desired, template).is_ok()
    };
    labelled.iter().filter(is_superseded).collect()
}
