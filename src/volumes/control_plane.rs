//! Tells whether a cluster has, or ever had, an apiserver that could know of volumes.

use crate::kube::{ApiError, Objects};
use crate::pool::ClusterNames;
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Where the provider's versions say that the apiserver has come up.
const SIGNS_OF_LIFE: [&str; 3] = [
    "/status/initialized",
    "/status/initialization/controlPlaneInitialized",
    "/status/ready",
];

/// Why there is no tenant to ask. `None` if there is one, and where that cannot be told.
pub fn why_no_tenant(names: &ClusterNames, cluster: Option<&Object>, objects: &Objects) -> Option<String> {
    let target = &names.control_plane;
    // A control plane under another name may well be running, and nobody would know of its disks.
    if cluster.is_some_and(|cluster| refers_to_other_than(target, cluster)) {
        return None;
    }
    match objects.optional(target) {
        Ok(None) | Err(ApiError::NotServed(_)) => Some(format!("{target} does not exist")),
        Ok(Some(control_plane)) => {
            let has_come_up = SIGNS_OF_LIFE.iter().any(|pointer| *control_plane.at(pointer) == true);
            let lacks_kubeconfig = matches!(objects.optional(&names.admin_kubeconfig.secret), Ok(None));
            (!has_come_up && lacks_kubeconfig).then(|| format!("{target} never came up"))
        }
        Err(_) => None,
    }
}

fn refers_to_other_than(control_plane: &Target, cluster: &Object) -> bool {
    let reference = cluster.at("/spec/controlPlaneRef");
    let is_it = reference["kind"] == control_plane.kind.name && reference["name"] == control_plane.name;
    reference.is_object() && !is_it
}
