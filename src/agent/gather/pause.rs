//! The states in which nothing may be written.

use super::{Objects, cluster, ownership};
use crate::pool::file::Rollout;
use crate::pool::{Names, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// Each reason for which the agent must not write just now.
pub fn pauses(pool: &Pool, objects: &Objects) -> Vec<Failure> {
    let names = &pool.names;
    let cluster = cluster::target(&names.cluster, objects);
    let mut targets = vec![&cluster, &names.control_plane, &names.template];
    // A change that could not be recorded on the deployment would never be rolled out.
    if pool.file.rollout == Rollout::OnChange {
        targets.push(&names.machine_deployment);
    }
    let mut pauses = Vec::new();

    pauses.extend(confirm_pool_file(pool, objects).err());
    for target in targets {
        if let Some(object) = objects.present(target) {
            pauses.extend(pause_of(names, target, object));
        }
    }
    if let Some(cluster) = objects.present(&cluster) {
        for target in names.pki() {
            if objects
                .present(target)
                .is_some_and(|secret| ownership::is_left_over(secret, cluster))
            {
                pauses.push(Reason::Paused.because(
                    format!("{target} belongs to an earlier Cluster of this name"),
                    "let the garbage collector delete it, or if it was restored on purpose, remove its ownerReferences",
                ));
            }
        }
    }
    pauses
}

/// Whether nothing at all may be written, not even an Event.
pub fn is_paused(pool: &Pool, objects: &Objects) -> bool {
    !pauses(pool, objects).is_empty()
}

/// Fails unless the pool's Secret or ConfigMap, if it has one, is known to hold the pool's file still.
fn confirm_pool_file(pool: &Pool, objects: &Objects) -> Result<(), Failure> {
    let Some(target) = pool.holder() else {
        return Ok(());
    };
    let holder = objects.optional(target)?;
    if holder.is_none_or(Fields::is_terminating) {
        let fix = "install the pool's release again, or stop this agent";
        return Err(Reason::Paused.because(format!("{target}, which held the pool file, is gone"), fix));
    }
    if pool.newer_file(holder).is_some() {
        return Err(Reason::Paused.because(format!("the pool file in {target} has changed"), "run again"));
    }
    Ok(())
}

fn pause_of(names: &Names, target: &Target, object: &Object) -> Option<Failure> {
    let paused = |state: &str, fix: &str| Some(Reason::Paused.because(format!("{target} is {state}"), fix));
    if object.has_paused_annotation() {
        paused(
            "paused",
            "remove its cluster.x-k8s.io/paused annotation when that work is done",
        )
    } else if *target.kind == kinds::CLUSTER && *object.at("/spec/paused") == true {
        paused("paused", "set spec.paused to false when that work is done")
    } else if *target == names.control_plane && object.is_terminating() {
        paused("being deleted", "remove the pool, or recreate the control plane")
    } else {
        None
    }
}
