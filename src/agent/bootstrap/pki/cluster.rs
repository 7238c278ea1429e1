//! Tells a new cluster from a deleted one. Both lack the Secrets, and only the first should get them.

use crate::agent::gather::{self, cluster};
use crate::kube::{Api, Objects};
use crate::pool::{Names, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::object::Fields;

/// Fails unless the pool is paused, or its Cluster and control plane exist and are not on their way out.
pub async fn require_cluster(
    api: &Api,
    pool: &Pool,
    objects: &mut Objects,
    may_precede_control_plane: bool,
) -> Result<(), Failure> {
    let names = &pool.names;
    let may_be_ahead = may_precede_control_plane && objects.present(&names.control_plane).is_none();
    if lacks_a_secret(names, objects) {
        // They were read together with the Secrets, and so perhaps a moment before everything was deleted.
        for target in [&cluster::target(&names.cluster, objects), &names.control_plane] {
            if objects.present(target).is_some() {
                objects.set(target, api.get(target).await?);
            }
        }
    }
    if gather::is_paused(pool, objects) {
        return Ok(());
    }
    require_lasting_cluster(names, objects, may_be_ahead)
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
