//! The complete example in docs/kamaji.md gets its Machines' config.

use crate::harness::*;
use crate::pool::*;

#[test]
#[ignore = "runs with --all: needs Cluster API 1.14"]
fn the_examples_machines_get_their_config() {
    let site = management(ClusterApi::V1_14).stand.empty_site(json!({}));
    let endpoint = json!({"host": "192.0.2.10", "port": 6443});
    site.put(
        "StandCluster",
        "prod",
        json!({"spec": {"controlPlaneEndpoint": endpoint}}),
    );
    site.set_status("StandCluster", "prod", json!({"ready": true}));
    site.put(
        "StandMachineTemplate",
        "prod-workers",
        json!({"spec": {"template": {"spec": {"size": "small"}}}}),
    );
    for object in example_objects(&site.namespace) {
        // As its reader puts in a provider of their own.
        let own_provider = object.to_string().replace("\"Example", "\"Stand");
        site.admin.apply(&parse(&own_provider));
    }
    play_kamaji_for_example(&site, &TENANT);
    site.report_control_plane("prod", VERSION);

    run_on_example(&site, "apply").did("created");

    eventually("the bootstrap data", || site.machine_configs().len() == 2);
    for config in site.machine_configs() {
        validate(&config);
        assert!(config.contains(&site.secret("prod-talos-secrets", "token")));
        assert!(config.contains("192.0.2.10"));
    }
}
