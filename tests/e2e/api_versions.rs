//! Cluster API 1.14 serves two versions, and the agent goes straight to the stored one.

use std::collections::BTreeSet;

use crate::harness::*;
use crate::pool::*;

/// Read as v1beta1, an object costs a call to the conversion webhook, and its annotations change with its status.
#[test]
#[ignore = "runs with --all: needs Cluster API 1.14"]
fn on_1_14_apply_asks_for_v1beta2_without_discovery() {
    let site = running_pool(ClusterApi::V1_14, "rollout: onChange", 1);
    let old_path = site.path("MachineDeployment", TEMPLATE).replace("v1beta2", "v1beta1");
    let converted = site.admin.get(&old_path).expect("v1beta1 is served too");
    assert!(converted["metadata"]["annotations"]["cluster.x-k8s.io/conversion-data"].is_string());

    site.apply(&format!("rollout: onChange\n{CHANGED}")).did("replaced");

    let mut versions = BTreeSet::new();
    for request in site.requests() {
        let object = &request["objectRef"];
        assert!(object["resource"].is_string(), "discovery: {}", request["requestURI"]);
        if object["apiGroup"] == "cluster.x-k8s.io" {
            versions.insert(object["apiVersion"].text().to_owned());
        }
    }
    assert_eq!(Vec::from_iter(versions), ["v1beta2"]);
}
