//! The apiserver's address and port, and the Pods' DNS.

use super::*;

fn control_plane(spec: &Value) -> Value {
    let api_version = "controlplane.cluster.x-k8s.io/v1alpha1";
    object(
        api_version,
        "KamajiControlPlane",
        "kubernetes-demo",
        json!({"spec": spec}),
    )
}

#[test]
fn a_port_out_of_range_is_refused() {
    each_row([0, 65536], |port| {
        let refused = outcome(&format!("network: {{apiserverPort: {port}}}"));
        refused.refused().says("use a number from 1 to 65535");
    });

    let spec = json!({"spec": {"clusterNetwork": {"apiServerPort": 70000}}});
    let cluster = object("cluster.x-k8s.io/v1beta1", "Cluster", "kubernetes-demo", spec);
    assert_unusable(&[cluster], "", "is not a port");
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
        let spec = json!({"version": "v1.35.6", "network": network, "addons": {"coreDNS": addon}});

        let config = outcome_with(&[control_plane(&spec)], values).accepted().config();

        assert_eq!(config["machine"]["kubelet"]["clusterDNS"], expected);
    });
}

#[test]
fn a_malformed_dns_address_is_refused() {
    let spec = json!({"version": "v1.35.6", "network": {"dnsServiceIPs": ["coredns"]}});

    assert_unusable(&[control_plane(&spec)], "", "dnsServiceIPs");
}

#[test]
fn a_headless_service_is_refused() {
    let headless = [object(
        "v1",
        "Service",
        "headless",
        json!({"spec": {"clusterIP": "None"}}),
    )];
    let rows = [
        "sources: {apiserverService: headless}",
        "sources: {dnsService: headless, dnsNamespace: tenant-demo}",
    ];

    each_row(rows, |values| assert_unusable(&headless, values, "is headless"));
}

#[test]
fn an_apiserver_inside_the_tenants_subnets_draws_a_warning() {
    let rows = [("10.243.7.7", "10.243.0.0/16"), ("10.95.0.7", "10.95.0.0/16")];
    each_row(rows, |(address, subnet)| {
        let outcome = outcome(&format!(
            "substrate: kubevirt\nnetwork: {{apiserverAddress: {address}}}"
        ));
        let warning = format!("the apiserver's address {address} lies inside the tenant's subnet {subnet}");
        outcome.accepted().says(&warning);
    });

    outcome("").accepted().omits("lies inside");
}
