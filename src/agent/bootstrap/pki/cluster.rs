//! Tells a new cluster from a deleted one. Both lack the Secrets, and only the first should get them.

use kube::ResourceExt;

use crate::agent::gather::{self, IfMissing, Objects};
use crate::client::Api;
use crate::config::pool::{Names, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Returns once no Secret is missing, the pool is paused, or a control plane exists and is not on its way out.
///
/// `is_first_read` says that this run has seen nothing before `objects`.
/// Fails at the deadline, or at once if the run does not wait.
pub async fn await_cluster(
    api: &Api,
    pool: &Pool,
    objects: &mut Objects,
    if_missing: IfMissing,
    is_first_read: bool,
) -> Result<(), Failure> {
    let names = &pool.names;
    // Whoever runs `apply` ahead of the control plane means to create one. `watch` may just have outlived it.
    let is_apply = if_missing == IfMissing::Wait || api.dry_run;
    let is_ahead = objects.present(&names.control_plane).is_none() && !is_cluster_terminating(names, objects);
    if is_apply && is_first_read && is_ahead {
        return Ok(());
    }

    let parents = [&names.cluster, &names.control_plane];
    while lacks_a_secret(names, objects) {
        // They were read together with the Secrets, and so perhaps a moment before everything was deleted.
        for target in parents {
            if objects.present(target).is_some() {
                objects.set(target, api.get(target).await?);
            }
        }
        if gather::is_paused(pool, objects) {
            return Ok(());
        }
        let Err(error) = require_lasting_cluster(names, objects) else {
            return Ok(());
        };
        if if_missing == IfMissing::Fail || !error.reason.is_worth_waiting() {
            return Err(error);
        }
        let find_errors = |objects: &Objects| Vec::from_iter(require_lasting_cluster(names, objects).err());
        gather::until_usable(api, &parents, objects, find_errors).await?;
        *objects = Objects::read(api, &pool.targets()).await;
    }
    Ok(())
}

fn lacks_a_secret(names: &Names, objects: &Objects) -> bool {
    let secrets = [&names.talos_secrets, &names.talos_ca, &names.trustd];
    secrets
        .iter()
        .any(|secret| matches!(objects.optional(secret), Ok(None)))
}

fn require_lasting_cluster(names: &Names, objects: &Objects) -> Result<(), Failure> {
    let state = match objects.optional(&names.control_plane)? {
        _ if is_cluster_terminating(names, objects) => format!("{} is being deleted", names.cluster),
        None => format!("{} does not exist", names.control_plane),
        Some(control_plane) if has_lost_its_cluster(names, objects, control_plane) => {
            format!("{} has been deleted", names.cluster)
        }
        Some(_) => return Ok(()),
    };
    let problem = format!("{state}, so bootstrap.pki creates no Secret");
    Err(Reason::Waiting.because(problem, "create the cluster, or remove the pool"))
}

fn is_cluster_terminating(names: &Names, objects: &Objects) -> bool {
    objects.present(&names.cluster).is_some_and(Fields::is_terminating)
}

/// Whether the Cluster that owns the control plane is gone, so that the garbage collector will take that next.
fn has_lost_its_cluster(names: &Names, objects: &Objects, control_plane: &Object) -> bool {
    let Ok(cluster) = objects.optional(&names.cluster) else {
        return false;
    };
    let mut owners = control_plane.owner_references().iter();
    let is_owned = owners.any(|owner| owner.kind == kinds::CLUSTER.name && owner.name == names.cluster.name);
    is_owned && cluster.is_none()
}
