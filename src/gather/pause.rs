//! The states in which nothing may be written.

use super::Objects;
use crate::api::{Fields, Target};
use crate::failure::{Failure, Reason};
use crate::pool::Pool;
use crate::pool::file::Rollout;

/// Each reason that holds the agent back just now.
pub fn holds(pool: &Pool, objects: &Objects) -> Vec<Failure> {
    let names = &pool.names;
    let hold = |target: &Target| {
        let object = objects.present(target)?;
        let (state, fix) = if object.has_paused_annotation() {
            (
                "paused",
                "remove its cluster.x-k8s.io/paused annotation when that work is done",
            )
        } else if *target == names.cluster && *object.at("/spec/paused") == true {
            ("paused", "set spec.paused to false when that work is done")
        } else if *target == names.control_plane && object.is_terminating() {
            ("being deleted", "remove the pool, or recreate the control plane")
        } else {
            return None;
        };
        Some(Reason::Paused.because(format!("{target} is {state}"), fix))
    };
    // A change that could not be recorded on the deployment would never be rolled out.
    let deployment = (pool.file.rollout == Rollout::OnChange).then_some(&names.machine_deployment);
    [&names.cluster, &names.control_plane, &names.template]
        .into_iter()
        .chain(deployment)
        .filter_map(hold)
        .collect()
}
