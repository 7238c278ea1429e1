//! Decides which of a pool's templates are superseded.
//!
//! This is no part of the [`Plan`](super::Plan): the references are listed after every other write, as late as can be.

use kube::ResourceExt;

use super::metadata::first_created;
use super::template::refuse_if_foreign;
use crate::pool::render::{Desired, POOL_LABEL};
use crate::support::object::{Fields, Object};

/// Selects by the pool's label, and never by a prefix of the name. Another cluster's pool may have the same.
pub fn selector(desired: &Desired) -> String {
    format!("{POOL_LABEL}={}", desired.labels[POOL_LABEL])
}

/// `labelled` is all that [`selector`] finds, and `referenced` what any deployment or set refers to.
pub fn superseded<'a>(desired: &Desired, labelled: &'a [Object], referenced: &[String]) -> Vec<&'a Object> {
    // Ours is absent only in a dry run, where it would be the youngest.
    let ours = labelled
        .iter()
        .find(|template| template.name_any() == desired.target.name);
    let mut superseded = Vec::new();
    for template in labelled {
        let name = template.name_any();
        let is_in_use = name == desired.target.name || referenced.contains(&name);
        // A younger template is the next release's, whose deployment is about to refer to it.
        let is_younger = ours.is_some_and(|ours| first_created(template) > first_created(ours));
        let is_out_of_our_hands = template.has_paused_annotation()
            || template.is_terminating()
            || refuse_if_foreign(desired, template).is_some();
        if !is_in_use && !is_younger && !is_out_of_our_hands {
            superseded.push(template);
        }
    }
    superseded
}
