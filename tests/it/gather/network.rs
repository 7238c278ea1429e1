//! The tenant's network: the apiserver's port, the subnets and the Pods' DNS.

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
fn the_port_comes_from_the_pool_then_the_cluster_then_the_service() {
    let site = STAND.site();
    set_cluster_network(&site, json!({"apiServerPort": 7443}));
    set_service_port(&site, 7443);

    site.apply("").did("created");
    assert_workers_dial(&site, 7443);
    site.check("").says("the apiserver's port is 7443");

    site.apply("network: {apiserverPort: 443}").did("replaced");
    assert_workers_dial(&site, 443);

    site.delete("Cluster", RELEASE);
    site.apply("").did("replaced");
    assert_workers_dial(&site, 7443);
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
fn a_port_out_of_range_is_refused() {
    each_row([0, 65536], |port| {
        let refused = offline(&format!("network: {{apiserverPort: {port}}}"), &[]);
        refused.exits(2).says("use a number from 1 to 65535");
    });

    let site = STAND.site();
    set_cluster_network(&site, json!({"apiServerPort": 70000}));
    site.apply("").failed(5, "UnusableInput").says("is not a port");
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
fn a_cluster_that_cannot_be_read_is_not_guessed_at() {
    let site = STAND.site();
    site.account("short", "", "", without("get", "clusters", RELEASE));

    site.apply_as("short", "").failed(5, "Forbidden");

    assert_eq!(site.get(KIND, TEMPLATE), None);
}

#[test]
fn the_kubelet_is_told_of_dns_only_where_talos_would_derive_another_address() {
    let at = |address: &str| json!({"dnsServiceIPs": [address]});
    let dual_stack = "network: {serviceSubnets: [10.95.0.0/16, 'fd00:95::/112']}";
    let own_dns = "talos: {patches: [{machine: {kubelet: {clusterDNS: [169.254.20.10]}}}]}";
    let own_subnet = "talos: {patches: [{cluster: {network: {serviceSubnets: [10.7.0.0/16]}}}]}";
    // The control plane's network, its CoreDNS addon, the pool file, and what is rendered.
    let rows = [
        (json!({}), Value::Null, "", Value::Null),
        (at("10.95.0.10"), Value::Null, "", Value::Null),
        (at("10.95.0.3"), Value::Null, "", json!(["10.95.0.3"])),
        (at("10.95.0.3"), at("10.95.0.4"), "", json!(["10.95.0.4"])),
        (at("10.95.0.3"), json!({}), "", Value::Null),
        (at("10.95.0.10"), Value::Null, dual_stack, Value::Null),
        (at("fd00:95::a"), Value::Null, dual_stack, Value::Null),
        (at("fd00:95::10"), Value::Null, dual_stack, json!(["fd00:95::10"])),
        (at("10.95.0.3"), Value::Null, own_dns, Value::Null),
        (at("10.7.0.10"), Value::Null, own_subnet, Value::Null),
    ];
    each_row(rows, |(network, addon, values, expected)| {
        let site = STAND.site();
        let spec = json!({"network": network, "addons": {"coreDNS": addon}});
        site.patch(CONTROL_PLANE, RELEASE, json!({"spec": spec}));

        site.apply(values).did("created");

        assert_eq!(site.config()["machine"]["kubelet"]["clusterDNS"], expected);
    });
}

#[test]
fn a_malformed_dns_address_is_refused() {
    let site = STAND.site();
    let network = json!({"dnsServiceIPs": ["coredns"]});
    site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"network": network}}));

    let refused = site.assert_no_writes(|| site.apply(""));

    refused.failed(5, "UnusableInput").says("dnsServiceIPs");
}

#[test]
fn an_apiserver_inside_the_tenants_subnets_draws_a_warning() {
    let rows = [("10.243.7.7", "10.243.0.0/16"), ("10.95.0.7", "10.95.0.0/16")];
    each_row(rows, |(address, subnet)| {
        let finished = offline(&format!("network: {{apiserverAddress: {address}}}"), &[]);
        let warning = format!("the apiserver's address {address} lies inside the tenant's subnet {subnet}");
        finished.exits(0).says(&warning);
    });

    STAND.site().apply("").did("created").omits("lies inside");
}
