//! Tells a new cluster from a deleted one. Both lack the Secrets, and only the first should get them.

use kube::ResourceExt;

use crate::agent::gather::{self, IfMissing, Objects, cluster};
use crate::client::{Api, Stop};
use crate::config::pool::{Names, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// Stops if a Secret is missing, unless the pool is paused or its control plane exists and is not on its way out.
///
/// `is_first_read` says that this run has seen nothing before `objects`.
pub async fn require_cluster(
    api: &Api,
    pool: &Pool,
    objects: &mut Objects,
    if_missing: IfMissing,
    is_first_read: bool,
) -> Result<(), Stop> {
    let names = &pool.names;
    // Whoever runs `apply` ahead of the control plane means to create one. `watch` may just have outlived it.
    let is_apply = if_missing == IfMissing::Wait || api.dry_run;
    let is_ahead = objects.present(&names.control_plane).is_none() && !is_cluster_terminating(names, objects);
    if (is_apply && is_first_read && is_ahead) || !lacks_a_secret(names, objects) {
        return Ok(());
    }

    // They were read together with the Secrets, and so perhaps a moment before everything was deleted.
    let cluster = cluster::target(&names.cluster, objects);
    let parents = [&cluster, &names.control_plane];
    for target in parents {
        if objects.present(target).is_some() {
            objects.set(target, api.get(target).await?);
        }
    }
    match require_lasting_cluster(names, objects) {
        Err(failure) if !gather::is_paused(pool, objects) => {
            let find_errors = |objects: &Objects| Vec::from_iter(require_lasting_cluster(names, objects).err());
            let until_passed = gather::until_usable(api, &parents, objects, find_errors);
            Err(gather::wait_out(failure, if_missing, until_passed).await)
        }
        _ => Ok(()),
    }
}

fn lacks_a_secret(names: &Names, objects: &Objects) -> bool {
    let secrets = [&names.talos_secrets, &names.talos_ca, &names.trustd];
    secrets
        .iter()
        .any(|secret| matches!(objects.optional(secret), Ok(None)))
}

fn require_lasting_cluster(names: &Names, objects: &Objects) -> Result<(), Failure> {
    let cluster = cluster::target(&names.cluster, objects);
    let state = match objects.optional(&names.control_plane)? {
        _ if is_cluster_terminating(names, objects) => format!("{cluster} is being deleted"),
        None => format!("{} does not exist", names.control_plane),
        Some(control_plane) if has_lost_its_cluster(&cluster, objects, control_plane) => {
            format!("{cluster} has been deleted")
        }
        Some(_) => return Ok(()),
    };
    let problem = format!("{state}, so bootstrap.pki creates no Secret");
    Err(Reason::Waiting.because(problem, "create the cluster, or remove the pool"))
}

fn is_cluster_terminating(names: &Names, objects: &Objects) -> bool {
    let cluster = cluster::target(&names.cluster, objects);
    objects.present(&cluster).is_some_and(Fields::is_terminating)
}

/// Whether the Cluster that owns the control plane is gone, so that the garbage collector will take that next.
fn has_lost_its_cluster(target: &Target, objects: &Objects, control_plane: &Object) -> bool {
    let Ok(cluster) = objects.optional(target) else {
        return false;
    };
    let mut owners = control_plane.owner_references().iter();
    let is_owned = owners.any(|owner| owner.kind == kinds::CLUSTER.name && owner.name == target.name);
    is_owned && cluster.is_none()
}
