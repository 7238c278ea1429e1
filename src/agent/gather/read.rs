//! Reads a pool's objects. Some are known to be needed only once others have been read.

use super::{cluster, deployment, trustd};
use crate::kube::{Api, Objects};
use crate::pool::Pool;
use crate::support::kinds::Target;

/// All that a pass needs, as far as `objects` tell.
///
/// The Cluster's name, the substrate and a restart of trustd each add to that.
pub fn targets(pool: &Pool, objects: &Objects) -> Vec<Target> {
    let substrate = deployment::substrate(pool, objects).ok();
    let mut targets: Vec<Target> = pool.targets_on(substrate).into_iter().cloned().collect();
    targets.extend(cluster::other_owner(&pool.names.cluster, objects));
    if trustd::asked_for(&pool.names, objects).is_some() {
        targets.push(pool.names.control_plane_pods.clone());
    }
    targets
}

/// Reads whatever `objects` lacks of all that a pass needs.
pub async fn read(api: &Api, pool: &Pool, objects: &mut Objects) {
    objects.read(api, targets(pool, &Objects::default())).await;
    cluster::read_owner(api, &pool.names.cluster, objects).await;
    objects.read(api, targets(pool, objects)).await;
}
