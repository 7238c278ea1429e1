//! Reads a pool's objects. Some are known to be needed only once others have been read.

use super::trustd;
use super::{Objects, cluster, deployment};
use crate::client::Api;
use crate::config::pool::Pool;
use crate::support::kinds::Target;

/// All that a reconcile needs, as far as `objects` tell: the Cluster's name, what the substrate adds, and
/// the control plane's Deployment once trustd has been restarted.
pub fn targets(pool: &Pool, objects: &Objects) -> Vec<Target> {
    let substrate = deployment::substrate(pool, objects).ok();
    let mut targets: Vec<Target> = pool.targets_on(substrate).into_iter().cloned().collect();
    targets.extend(cluster::other_owner(&pool.names.cluster, objects));
    if trustd::asked_for(&pool.names, objects).is_some() {
        targets.push(pool.names.control_plane_pods.clone());
    }
    targets
}

/// Reads all that a reconcile needs, and the `further` targets with it.
pub async fn read(api: &Api, pool: &Pool, further: &[Target]) -> Objects {
    let known = targets(pool, &Objects::default());
    let mut first: Vec<&Target> = known.iter().collect();
    first.extend(further.iter().filter(|target| !known.contains(target)));
    let mut objects = cluster::read_with_owner(api, &pool.names.cluster, &first).await;

    let all = targets(pool, &objects);
    let unread: Vec<&Target> = all.iter().filter(|target| !objects.was_asked_for(target)).collect();
    objects.extend(Objects::read(api, &unread).await);
    objects
}
