//! Decides whether a deployment is woken once its missing template exists.
//!
//! Cluster API does not watch templates. It looks again after a backoff, which is about as long as the pool has
//! already waited. Any change to the deployment's annotations ends that wait, and rolls nothing.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::object::{Fields, Object};

/// Nothing reads it. It holds a time only so that each wake is a change.
const WOKEN_ANNOTATION: &str = "talos-reconcile/woken-at";

/// The merge patch that wakes `deployment`, if that may be waiting for `template`.
pub fn patch(deployment: &Object, template: &str, now: Timestamp) -> Option<Value> {
    // The end of a pause wakes it anyway.
    let is_out_of_reach = deployment.has_paused_annotation() || deployment.is_terminating();
    if is_out_of_reach || deployment.talos_template() != Some(template) {
        return None;
    }
    Some(json!({"metadata": {"annotations": {WOKEN_ANNOTATION: now.to_string()}}}))
}
