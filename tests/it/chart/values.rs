//! What the release's name and values render to, and which values are refused.

use super::{helm, install, manifests, minimal_values, of_kind, the_only};
use crate::harness::*;

#[test]
fn long_release_names_give_distinct_job_names_within_63_characters() {
    let site = STAND.empty_site(json!({}));
    let job_name_of = |release: &str| {
        let manifests = manifests(&site, release, &minimal_values());
        of_kind(&manifests, "Job")["metadata"]["name"].text().to_owned()
    };
    let long_prefix = "r".repeat(52);

    let one = job_name_of(&format!("{long_prefix}a"));
    let other = job_name_of(&format!("{long_prefix}b"));

    assert_ne!(one, other);
    assert!(one.len() <= 63, "{one}");
}

#[test]
fn the_network_policy_is_optional_and_opens_the_tenant_only_for_bootstrap() {
    let site = STAND.empty_site(json!({}));
    let render = |has_policy: bool, bootstraps_tenant: bool| {
        let mut values = minimal_values();
        values["networkPolicy"] = json!({"enabled": has_policy});
        values["config"]["bootstrap"] = json!({"tenant": bootstraps_tenant});
        manifests(&site, "pool", &values)
    };

    for manifest in render(false, true) {
        assert_ne!(manifest["kind"], "CiliumNetworkPolicy");
    }

    let rows = [(false, Value::Null), (true, json!({"kamaji.clastix.io/name": RELEASE}))];
    each_row(rows, |(bootstraps_tenant, tenant_labels)| {
        let manifests = render(true, bootstraps_tenant);

        let policy = &of_kind(&manifests, "CiliumNetworkPolicy")["spec"];
        let pod_labels = &of_kind(&manifests, "Job")["spec"]["template"]["metadata"]["labels"];
        assert_eq!(&policy["endpointSelector"]["matchLabels"], pod_labels);
        assert_eq!(policy["egress"][0]["toEntities"][0], "kube-apiserver");
        assert_eq!(policy["egress"][1]["toPorts"][0]["ports"][0]["port"], "53");
        assert_eq!(policy["egress"][2]["toEndpoints"][0]["matchLabels"], tenant_labels);
    });
}

#[test]
fn the_network_policy_lets_the_probe_out_to_the_apiserver_and_trustd() {
    let site = STAND.empty_site(json!({}));
    let mut values = minimal_values();
    values["networkPolicy"] = json!({"enabled": true});
    values["config"]["probe"] = true.into();
    values["config"]["network"] = json!({"apiserverAddress": "2001:db8::7"});

    let manifests = manifests(&site, "pool", &values);

    let egress = &of_kind(&manifests, "CiliumNetworkPolicy")["spec"]["egress"];
    let ports = json!([{"ports": [{"port": "6443", "protocol": "TCP"}, {"port": "50001", "protocol": "TCP"}]}]);
    assert_eq!(egress[2]["toPorts"], ports);
    assert_eq!(egress[3], json!({"toCIDR": ["2001:db8::7/128"], "toPorts": ports}));
}

#[test]
#[ignore = "slow: runs helm"]
fn check_finds_the_charts_job() {
    let site = STAND.site();
    install(&site, &minimal_values());
    let name = the_only(&site, "Job")["metadata"]["name"].take();

    site.set_status("Job", name.text(), json!({"failed": 2}));

    site.check("")
        .says(&format!("{} is still trying, after 2 failed Pods", name.text()));
}

#[test]
#[ignore = "slow: runs helm many times"]
fn the_network_policy_opens_the_port_of_the_pool_and_of_the_cluster() {
    let site = STAND.site();
    STAND.install(&[stand::crds::schemaless("cilium.io", "CiliumNetworkPolicy", &["v2"])]);
    let ports_of = |policy: &Value| -> Vec<Value> {
        let entries = policy["spec"]["egress"][2]["toPorts"][0]["ports"].items();
        entries.iter().map(|entry| entry["port"].clone()).collect()
    };
    let mut values = minimal_values();
    values["networkPolicy"] = json!({"enabled": true});
    values["config"]["bootstrap"] = json!({"tenant": true});
    let without_a_cluster =
        |values: &Value| ports_of(of_kind(&manifests(&site, "pool", values), "CiliumNetworkPolicy"));
    let installed = |values: &Value| {
        install(&site, values);
        let path = format!("/apis/cilium.io/v2/namespaces/{}/ciliumnetworkpolicies", site.namespace);
        ports_of(&site.admin.get(&path).unwrap()["items"][0])
    };

    assert_eq!(without_a_cluster(&values), ["6443"]);
    assert_eq!(installed(&values), ["6443"]);

    site.patch(
        "Cluster",
        RELEASE,
        json!({"spec": {"clusterNetwork": {"apiServerPort": 7443}}}),
    );
    assert_eq!(installed(&values), ["7443"]);

    values["config"]["network"] = json!({"apiserverPort": 443});
    assert_eq!(without_a_cluster(&values), ["443"]);
    assert_eq!(installed(&values), ["443", "7443"]);
}

#[test]
fn bad_values_are_refused_by_helm() {
    let site = STAND.empty_site(json!({}));
    let rows = [
        (json!({"config": {"cluster": "demo"}}), "set pool"),
        (json!({"pool": "md0"}), "set config.cluster"),
        (
            json!({"pool": "md0", "config": {"cluster": "demo", "namespace": "other"}}),
            "install the chart in the pool's namespace",
        ),
        (
            json!({"pool": "md0", "config": {"cluster": "demo"}, "mode": "cron"}),
            "mode",
        ),
    ];

    each_row(rows, |(values, words)| {
        let refused = helm(&site, "template pool", &project("deploy/chart"), &values);
        refused.exits(1).says(words);
    });
}
