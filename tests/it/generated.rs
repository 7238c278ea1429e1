//! `status` and `check` on a pool under a Talos control plane, whose config CABPT generates.

use stand::Server;

use crate::check::put_machine_with;
use crate::harness::*;

const VERSION: &str = "v1.33.4";
const SYSCTL: &str = "- {op: add, path: /machine/sysctls, value: {vm.swappiness: '1'}}";

fn site_with(mut spec: Value) -> Site<'static> {
    let site = STAND.empty_site(json!({}));
    site.put("Cluster", RELEASE, json!({}));
    site.put_talos_control_plane(VERSION);
    if spec["generateType"].is_null() {
        spec["generateType"] = "worker".into();
    }
    site.put(KIND, TEMPLATE, json!({"spec": {"template": {"spec": spec}}}));
    site.put_deployment(TEMPLATE);
    site.set_deployment_version(VERSION);
    site
}

fn patched(talos: &str, patch: &str) -> Value {
    json!({"talosVersion": talos, "strategicPatches": [patch]})
}

#[track_caller]
fn assert_answer(site: &Site, can_scale: Option<bool>, words: &str) {
    let row = run_without_file(site, "status -o json").json()["pools"][0].take();
    let cause = row["cause"].as_str().unwrap_or_default();
    assert_eq!(row["canScale"].as_bool(), can_scale, "{row}");
    assert!(cause.contains(words) && cause.is_empty() == words.is_empty(), "{row}");
}

#[test]
fn a_stock_worker_of_any_minor_has_no_finding() {
    each_row(
        ["", "v0.14", "v1.7", "1.10", "v1.11.6", "v1.12.6", "v1.13", "v1.14"],
        |talos| {
            assert_answer(&site_with(json!({"talosVersion": talos})), Some(true), "");
        },
    );
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn the_template_is_judged_on_the_config_that_talos_generates() {
    let vip = "machine: {network: {interfaces: [{interface: ens3, dhcp: true, vip: {ip: 192.0.2.40}}]}}";
    let file =
        json!({"op": "add", "path": "/machine/files", "value": [{"op": "create", "path": "/etc/a", "content": "a"}]});
    let hostname = "machine: {network: {hostname: node-a}}";
    let by_machine = json!({"source": "MachineName"});
    let rows = [
        (patched("v1.11", hostname), Some(true), "the same name"),
        (patched("v1.12.6", hostname), Some(false), "HostnameConfig"),
        (patched("v1.12.6", vip), Some(false), "vip"),
        (json!({"talosVersion": "v1.12", "hostname": by_machine}), Some(true), ""),
        (json!({"hostname": by_machine}), Some(false), "HostnameConfig"),
        (
            json!({"generateType": "workers"}),
            Some(false),
            "generateType: is unknown to CABPT",
        ),
        (
            json!({"talosVersion": "latest"}),
            Some(false),
            "talosVersion: is no version",
        ),
        (patched("v1.11", SYSCTL), Some(true), "stops working at Talos 1.12"),
        (
            patched("v1.12", SYSCTL),
            Some(false),
            "cannot apply to several documents",
        ),
        (
            patched("v1.11", "- {op: remove, path: /machine/sysctls/a}"),
            Some(false),
            "does not apply at /machine/sysctls/a",
        ),
        (
            json!({"talosVersion": "v1.11", "configPatches": [file]}),
            Some(false),
            "configPatches.machine.files[0]",
        ),
        (
            patched("v1.13", "cluster: {token: aaaaaa.bbbbbbbbbbbbbbbb}"),
            None,
            "changes cluster.token",
        ),
        (
            patched("v1.14", "machine: {kubelet: {extraArgs: {v: '2'}}}"),
            None,
            "if CABPT embeds Talos 1.14",
        ),
        (json!({"restrictJoin": true}), None, "has restrictJoin"),
    ];
    each_row(rows, |(spec, can_scale, words)| {
        assert_answer(&site_with(spec), can_scale, words)
    });
}

#[test]
fn the_control_plane_is_read_through_the_contract() {
    let site = site_with(json!({}));
    let report = |status: Value| site.set_status("TalosControlPlane", "talos", status);

    site.set_deployment_version("v1.35.0");
    assert_answer(
        &site,
        Some(false),
        "says v1.35.0, and Cluster API makes no such Machine for a control plane at v1.33.4",
    );
    site.set_deployment_version(VERSION);

    let old = site_with(json!({"talosVersion": "v1.10.3"}));
    old.put_talos_control_plane("v1.35.0");
    old.set_deployment_version("v1.35.0");
    assert_answer(&old, None, "which does not run Kubernetes v1.35");

    report(json!({"version": null}));
    assert_answer(&site, None, "has no status.version");
    report(json!({"version": VERSION, "readyReplicas": null}));
    assert_answer(&site, Some(false), "TalosControlPlane");
    report(json!({"readyReplicas": 1}));

    site.patch("Cluster", RELEASE, json!({"spec": {"controlPlaneEndpoint": null}}));
    assert_answer(&site, None, "has no controlPlaneEndpoint");
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn the_tenant_is_asked_through_the_clusters_own_kubeconfig() {
    let site = site_with(json!({}));
    let tenant = Server::start(&[]);
    site.publish_kubeconfig(&tenant);
    let check = || run_without_file(&site, &format!("check {TEMPLATE} -o json"));
    assert_eq!(check().exits(0).json()["canScale"], true);

    put_machine_with(
        &site,
        "w1",
        TEMPLATE,
        json!({"phase": "Provisioned", "lastUpdated": "2020-01-01T00:00:00Z"}),
    );
    site.patch("Machine", "w1", json!({"spec": {"providerID": "example:///w1"}}));
    tenant.admin.post("/api/v1/nodes", &json!({"metadata": {"name": "w1"}}));
    check().exits(1).says("has joined, but has no provider ID");

    tenant.admin.patch(
        "/api/v1/nodes/w1",
        &json!({"spec": {"providerID": "talos://nocloud/192.0.2.7"}}),
    );
    check()
        .exits(1)
        .says("talos://nocloud/192.0.2.7, and Machine w1 has example:///w1");
}
