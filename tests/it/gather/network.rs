//! The tenant's network: the apiserver's port and the subnets, as a cluster changes them.

use crate::harness::*;

fn set_cluster_network(site: &Site, network: Value) {
    site.patch("Cluster", RELEASE, json!({"spec": {"clusterNetwork": network}}));
}

/// Gives the Service the ports that Kamaji and the signer's guide would.
fn set_service_port(site: &Site, port: u16) {
    let ports = json!([{"name": "kube-apiserver", "port": port}, {"name": "trustd", "port": 50001}]);
    site.patch("Service", RELEASE, json!({"spec": {"ports": ports}}));
}

#[track_caller]
fn assert_workers_dial(site: &Site, port: u16) {
    let endpoint = &site.config()["cluster"]["controlPlane"]["endpoint"];
    assert_eq!(endpoint.text(), format!("https://{}:{port}", site.host()));
}

#[test]
fn the_port_comes_from_the_pool_then_the_cluster() {
    let site = STAND.site();
    set_cluster_network(&site, json!({"apiServerPort": 7443}));
    set_service_port(&site, 7443);

    site.apply("").did("created");
    assert_workers_dial(&site, 7443);
    site.check("").says("the apiserver's port is 7443");

    site.apply("network: {apiserverPort: 443}").did("replaced");
    assert_workers_dial(&site, 443);
}

#[test]
fn a_port_that_the_service_lacks_is_not_stored() {
    let site = STAND.site();
    site.apply("").did("created");
    set_cluster_network(&site, json!({"apiServerPort": 7443}));

    site.apply("network: {apiserverPort: 6443}").did("unchanged");
    let mut agent = site.start_apply("");
    agent.await_log("has no port 7443");
    assert_workers_dial(&site, 6443);

    set_service_port(&site, 7443);
    agent.finish().did("replaced");
    assert_workers_dial(&site, 7443);
}

#[test]
fn a_cluster_that_declares_no_subnets_has_kamajis() {
    let site = STAND.site();
    set_cluster_network(&site, json!({"services": null}));

    site.apply("").did("created");
    let network = &site.config()["cluster"]["network"];
    assert_eq!(network["podSubnets"], json!(["10.243.0.0/16"]));
    assert_eq!(network["serviceSubnets"], json!(["10.96.0.0/16"]));

    set_cluster_network(&site, Value::Null);
    site.apply("").did("replaced");
    let network = &site.config()["cluster"]["network"];
    assert_eq!(network["podSubnets"], json!(["10.244.0.0/16"]));

    site.check("network: {podSubnets: [10.244.0.0/16], serviceSubnets: [10.95.0.0/16]}")
        .says("the subnets for pods are those of")
        .says("network.serviceSubnets differs from the 10.96.0.0/16");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_cluster_that_cannot_be_read_is_not_guessed_at() {
    let site = STAND.site();
    site.account("short", "", "", without("get", "clusters", RELEASE));

    site.apply_as("short", "").failed(5, "Forbidden");

    assert_eq!(site.get(KIND, TEMPLATE), None);
}
