//! The states in which nothing may be written.

use super::Objects;
use crate::api::{Fields, Object, Target};
use crate::failure::{Failure, Reason};
use crate::pool::file::Rollout;
use crate::pool::{Names, Pool};

/// Each reason for which the agent must not write just now.
pub fn pauses(pool: &Pool, objects: &Objects) -> Vec<Failure> {
    let names = &pool.names;
    let mut targets = vec![&names.cluster, &names.control_plane, &names.template];
    // A change that could not be recorded on the deployment would never be rolled out.
    if pool.file.rollout == Rollout::OnChange {
        targets.push(&names.machine_deployment);
    }
    let mut pauses = Vec::new();
    for target in targets {
        if let Some(object) = objects.present(target) {
            pauses.extend(pause_of(names, target, object));
        }
    }
    pauses
}

/// Whether nothing at all may be written, not even an Event.
pub fn is_paused(pool: &Pool, objects: &Objects) -> bool {
    !pauses(pool, objects).is_empty()
}

fn pause_of(names: &Names, target: &Target, object: &Object) -> Option<Failure> {
    let paused = |state: &str, fix: &str| Some(Reason::Paused.because(format!("{target} is {state}"), fix));
    if object.has_paused_annotation() {
        paused(
            "paused",
            "remove its cluster.x-k8s.io/paused annotation when that work is done",
        )
    } else if *target == names.cluster && *object.at("/spec/paused") == true {
        paused("paused", "set spec.paused to false when that work is done")
    } else if *target == names.control_plane && object.is_terminating() {
        paused("being deleted", "remove the pool, or recreate the control plane")
    } else {
        None
    }
}
