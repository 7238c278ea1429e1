//! Tells a new cluster from a deleted one. Both lack the Secrets, and only the first should get them.

use crate::agent::gather::{self, IfMissing, Objects, cluster};
use crate::client::{Api, Stop};
use crate::config::pool::{Names, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::object::Fields;

/// Stops unless the pool is paused, or its Cluster and control plane exist and are not on their way out.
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
    let may_be_ahead = is_apply && is_first_read && objects.present(&names.control_plane).is_none();

    if lacks_a_secret(names, objects) {
        // They were read together with the Secrets, and so perhaps a moment before everything was deleted.
        for target in [&cluster::target(&names.cluster, objects), &names.control_plane] {
            if objects.present(target).is_some() {
                objects.set(target, api.get(target).await?);
            }
        }
    }

    match require_lasting_cluster(names, objects, may_be_ahead) {
        Err(failure) if !gather::is_paused(pool, objects) => {
            let find_errors = |objects: &Objects| Vec::from_iter(require_lasting_cluster(names, objects, false).err());
            let until_passed = gather::until_pool_is_usable(api, pool, objects, find_errors);
            Err(gather::wait_out(failure, if_missing, until_passed).await)
        }
        _ => Ok(()),
    }
}

fn lacks_a_secret(names: &Names, objects: &Objects) -> bool {
    names
        .pki()
        .iter()
        .any(|secret| matches!(objects.optional(secret), Ok(None)))
}

fn require_lasting_cluster(names: &Names, objects: &Objects, may_be_ahead: bool) -> Result<(), Failure> {
    let target = cluster::target(&names.cluster, objects);
    let control_plane = objects.optional(&names.control_plane)?;
    let state = match cluster::optional(&names.cluster, objects)? {
        Some(cluster) if cluster.is_terminating() && lacks_a_secret(names, objects) => {
            format!("{target} is being deleted")
        }
        None => format!("{target} does not exist"),
        Some(_) if control_plane.is_none() && !may_be_ahead => format!("{} does not exist", names.control_plane),
        Some(_) => return Ok(()),
    };
    let problem = format!("{state}, so bootstrap.pki creates no Secret");
    Err(Reason::Waiting.because(problem, "create the cluster, or remove the pool"))
}
