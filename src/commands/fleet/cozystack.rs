//! Reads a Cozystack release's values as the chart's helper, `talos-reconcile.cozystack`, would pass them on.

use serde_json::Value;

use super::helm;
use crate::support::object::{Fields, Object};

/// A tenant can set these in Cozystack's values, but the helper passes none of them on.
const PLATFORMS_KEYS: [&str; 9] = [
    "bootstrap",
    "certSANs",
    "namespace",
    "network",
    "pool",
    "rollout",
    "sources",
    "template",
    "wakeDeployment",
];

/// Whether these are the values of a pool's own chart, for the Cluster of this name.
pub fn are_for_cluster(values: &Value, cluster: &str) -> bool {
    let default_name = values["cluster"].as_str().map(|name| format!("kubernetes-{name}"));
    values["clusterReleaseName"] == cluster || default_name.as_deref() == Some(cluster)
}

/// The pool file that the agent of `deployment` would get after the swap.
pub fn pool_file(mut values: Value, deployment: &Object) -> Value {
    drop_platforms_keys(&mut values);
    for group in values_under(&mut values, "/nodeGroups") {
        drop_platforms_keys(group);
    }
    for registry in values_under(&mut values, "/talos/registryConfig") {
        if let Some(registry) = registry.as_object_mut() {
            registry.shift_remove("authSecretName");
        }
    }

    if let Some(version) = deployment.text("/spec/template/spec/version") {
        values["version"] = version.into();
    }
    let has_fixed_name = deployment.talos_template() == deployment.metadata.name.as_deref();
    if has_fixed_name {
        values["rollout"] = "onChange".into();
    }

    let platforms = values["_talosReconcile"]["config"].clone();
    if platforms.is_object() {
        helm::overlay(&mut values, platforms);
    }
    values
}

fn drop_platforms_keys(values: &mut Value) {
    if let Some(values) = values.as_object_mut() {
        values.retain(|key, _| !PLATFORMS_KEYS.contains(&key.as_str()));
    }
}

/// The values of the map at `pointer`. Anything else has none.
fn values_under<'a>(tree: &'a mut Value, pointer: &str) -> Vec<&'a mut Value> {
    match tree.pointer_mut(pointer) {
        Some(Value::Object(map)) => map.values_mut().collect(),
        _ => Vec::new(),
    }
}
