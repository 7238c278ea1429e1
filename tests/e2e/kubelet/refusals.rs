//! For each rule about the kubelet: what the agent says of a value, and what a real kubelet does with it.

use super::talos;
use super::tenant::Tenant;
use super::worker::Worker;
use crate::harness::*;
use crate::pool::{ClusterApi, cluster};

/// The lane's kubelet, on a VM of 4Gi.
const POOL: &str = "version: v1.34.3\nresources: {cpu: 2, memory: 4Gi}\nbootstrap: {pki: true, tenant: true}\n";
/// What such a VM has as `MemTotal`.
const MEMORY_MIB: u64 = 3900;

/// What the agent says of a patch with these settings under `machine.kubelet`.
fn render_with(site: &Site, settings: &Value) -> Finished {
    let patch = json!({"machine": {"kubelet": settings}});
    site.render("", &format!("{POOL}talos: {{patches: [{patch}]}}"))
}

/// Boots a worker from the rendered config, with those settings edited in behind the agent's back.
fn boot_with(site: &Site, name: &str, settings: &Value) -> Worker {
    let rendered = site.render("-o machineconfig", POOL).exits(0);
    let mut config = talos::main_document(&rendered.stdout);
    overlay(&mut config["machine"]["kubelet"], settings);
    Worker::boot(name, &config.to_string(), MEMORY_MIB)
}

fn overlay(base: &mut Value, edit: &Value) {
    let Some(entries) = edit.as_object() else {
        *base = edit.clone();
        return;
    };
    for (key, value) in entries {
        overlay(&mut base[key], value);
    }
}

fn flag(name: &str, value: &str) -> Value {
    json!({"extraArgs": {name: value}})
}

fn field(name: &str, value: Value) -> Value {
    json!({"extraConfig": {name: value}})
}

#[test]
fn the_kubelet_exits_on_what_is_refused() {
    let site = cluster(ClusterApi::V1_10);
    // The settings, our words and the kubelet's.
    let rows = [
        (flag("max-pod", "1"), "is not a flag", "unknown flag: --max-pod"),
        (flag("cloud-config", "a"), "was removed", "unknown flag: --cloud-config"),
        (flag("max-pods", "many"), "wrong type", "strconv.ParseInt"),
        (flag("rotate-server-certificates", ""), "is empty", "strconv.ParseBool"),
        (
            flag("node-labels", "node-role.kubernetes.io/a="),
            "may not set the label",
            "unknown 'kubernetes.io'",
        ),
        (
            flag("node-labels", "a=b c"),
            "is not a label value",
            "invalid node labels",
        ),
        (
            flag("register-with-taints", "a:Never"),
            "needs a key and an effect",
            "invalid taint effect",
        ),
        (
            flag("eviction-soft", "pid.available<5%"),
            "without a grace period",
            "grace period must be specified",
        ),
        (field("maxPods", json!("many")), "wrong type", "cannot unmarshal string"),
        (
            field("kubeReserved", json!({"memory": "1GB"})),
            "is not a quantity",
            "quantities must match",
        ),
        (
            field("kubeReserved", json!({"memory": "4Gi"})),
            "leave nothing",
            "invalid Node Allocatable",
        ),
        (
            field("kubeReserved", json!({"cpu": "9000"})),
            "leaves nothing",
            "invalid Node Allocatable",
        ),
    ];

    each_row(rows, |(settings, our_words, its_words)| {
        render_with(&site, &settings).exits(2).says(our_words);

        let mut worker = boot_with(&site, "refused", &settings);
        worker.node.await_exit().exits(1).says(its_words);
    });
}

#[test]
fn the_kubelet_exits_on_reservations_that_fit_only_the_nominal_size() {
    let site = cluster(ClusterApi::V1_10);
    let settings = field("kubeReserved", json!({"memory": "3500Mi"}));

    render_with(&site, &settings)
        .exits(0)
        .says("the kubelet will probably exit");

    let mut worker = boot_with(&site, "tight", &settings);
    worker.node.await_exit().exits(1).says("invalid Node Allocatable");
}

/// A site whose tenant admits workers.
fn site_with_tenant() -> (Site<'static>, Tenant) {
    let site = cluster(ClusterApi::V1_10);
    site.delete_talos_pki();
    let tenant = Tenant::start(&site);
    site.apply(POOL).did("created");
    (site, tenant)
}

#[test]
fn a_node_with_two_taints_of_one_key_and_effect_never_registers() {
    let (site, tenant) = site_with_tenant();
    let cloud_taint = "node.cloudprovider.kubernetes.io/uninitialized:NoSchedule";
    let taint = json!({"key": "a", "effect": "NoSchedule"});
    let rows = [
        (field("registerWithTaints", json!([taint, taint])), "is listed twice"),
        (
            json!({"extraArgs": {"cloud-provider": "external", "register-with-taints": cloud_taint}}),
            "the kubelet adds",
        ),
    ];

    each_row(rows, |(settings, our_words)| {
        render_with(&site, &settings).exits(2).says(our_words);

        let worker = boot_with(&site, "tainted", &settings);
        eventually("the apiserver to refuse the Node", || {
            worker
                .node
                .log()
                .contains("taints must be unique by key and effect pair")
        });
        assert_eq!(tenant.server.admin.get(&worker.node.path()), None);
    });
}

#[test]
fn a_worker_joins_with_what_is_only_warned_of_but_loses_its_settings() {
    let (site, tenant) = site_with_tenant();
    let settings = json!({
        "extraArgs": {
            "system-reserved": "cpu=100m",
            "eviction-hard": "nodefs.available<1%",
            "register-with-taints": "kept:NoSchedule",
        },
        "extraConfig": {
            "kubeReserved": {"memory": "500m"},
            "registerWithTaints": [{"key": "lost", "effect": "NoSchedule"}],
        },
    });

    render_with(&site, &settings)
        .exits(0)
        .says("the whole of systemReserved")
        .says("the whole of evictionHard")
        .says("the whole of registerWithTaints")
        .says("write 500Mi");

    let mut worker = boot_with(&site, "warned", &settings);
    worker.join(&tenant);
    let node = tenant.server.admin.get(&worker.node.path()).unwrap();
    let taints = node["spec"]["taints"].to_string();
    assert!(taints.contains("kept") && !taints.contains("lost"), "{taints}");
    let all_but_half_a_byte = MEMORY_MIB * 1024 * 1024 * 1000 - 500;
    assert_eq!(
        node["status"]["allocatable"]["memory"],
        format!("{all_but_half_a_byte}m")
    );
}
