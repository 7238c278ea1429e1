//! Decides whether a deployment is woken once its missing template exists.
//!
//! Cluster API does not watch templates. It looks again after a backoff, which is about as long as the pool has
//! already waited. Any change to the deployment's annotations ends that wait, and rolls nothing.
//!
//! The write that creates such a template gives it the time, and the wake copies that time to the deployment. So the
//! two differ for as long as a wake is due, and no kill can lose one.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::agent::gather::Live;
use crate::pool::Pool;
use crate::pool::render::Desired;
use crate::support::object::{Fields, Object};

/// On the template.
const AWAITED_ANNOTATION: &str = "talos-reconcile/awaited-until";
/// On the deployment.
const WOKEN_ANNOTATION: &str = "talos-reconcile/woken-at";
/// After this long, Cluster API has looked again by itself.
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_secs(1000);

/// One write to the deployment.
pub struct Wake<'a> {
    /// The state that the write expects.
    pub deployment: &'a Object,
    /// A merge patch.
    pub patch: Value,
}

/// The annotation for a template that is missing or about to be, while its deployment may be waiting for it.
pub(super) fn mark(pool: &Pool, live: &Live<'_>, now: Timestamp) -> Option<(String, String)> {
    let is_missing = live.template.is_none_or(|template| template.object.is_terminating());
    waiting_deployment(pool, live).filter(|_| is_missing)?;
    Some((AWAITED_ANNOTATION.to_owned(), now.to_string()))
}

pub(super) fn plan<'a>(pool: &Pool, desired: &Desired, live: &Live<'a>, now: Timestamp) -> Option<Wake<'a>> {
    let deployment = waiting_deployment(pool, live)?;
    let of_stored = || {
        let time = live.template?.object.annotation(AWAITED_ANNOTATION)?;
        (now.duration_since(time.parse().ok()?) < LONGEST_BACKOFF).then_some(time)
    };
    let created = desired
        .annotations
        .get(AWAITED_ANNOTATION)
        .map(String::as_str)
        .or_else(of_stored)?;
    let patch = json!({"metadata": {"annotations": {WOKEN_ANNOTATION: created}}});
    (deployment.annotation(WOKEN_ANNOTATION) != Some(created)).then_some(Wake { deployment, patch })
}

fn waiting_deployment<'a>(pool: &Pool, live: &Live<'a>) -> Option<&'a Object> {
    let deployment = live.deployment.clone().ok()??;
    // The end of a pause wakes it anyway.
    let is_out_of_reach = deployment.has_paused_annotation() || deployment.is_terminating();
    let uses_template = deployment.talos_template() == Some(&pool.names.template.name);
    (pool.file.wakes_deployment() && uses_template && !is_out_of_reach).then_some(deployment)
}
