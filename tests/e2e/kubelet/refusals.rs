//! For each rule about the kubelet: what the agent says of a value, and what a real Talos worker does with it.

use super::talos_node::{CONTAINER_PATCH, TalosNode};
use super::trial::Outcome::{Joins, NeverJoins};
use super::trial::{MEMORY_MIB, Trial};
use crate::harness::*;
use crate::pool::{ClusterApi, cluster};

/// What Talos logs before it starts the kubelet again.
const KUBELET_EXITED: &str = "task \"kubelet\" failed: exit code 1";

fn kubelet(settings: Value) -> Value {
    json!({"machine": {"kubelet": settings}})
}

fn flag(name: &str, value: &str) -> Value {
    kubelet(json!({"extraArgs": {name: value}}))
}

fn field(name: &str, value: Value) -> Value {
    kubelet(json!({"extraConfig": {name: value}}))
}

#[test]
fn the_kubelet_exits_on_what_is_refused() {
    let trial = Trial::start();
    // The patch, our words and the kubelet's.
    let rows = [
        (flag("max-pod", "1"), "is not a flag", "unknown flag: --max-pod"),
        (flag("cloud-config", "a"), "was removed", "unknown flag: --cloud-config"),
        (flag("max-pods", "many"), "wrong type", "strconv.ParseInt"),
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

    each_row(rows, |(patch, our_words, its_words)| {
        trial.render_with(&patch).exits(2).says(our_words);

        let mut worker = trial.assert_boot(&trial.config_with(&patch), NeverJoins(its_words));
        worker.await_log(KUBELET_EXITED);
    });
}

#[test]
fn the_kubelet_exits_on_an_empty_switch_unless_talos_drops_it() {
    let trial = Trial::start();
    let patch = flag("rotate-server-certificates", "");

    // Up to 1.12, Talos passes it on.
    let values = json!({"talos": {"version": "v1.12.6", "patches": [patch]}});
    trial.site.render("", &values.to_string()).exits(2).says("is empty");

    // From 1.13, it does that only for an item of a list.
    trial.render_with(&patch).exits(0).says("Talos leaves the flag out");
    let config = trial.config_with(&patch);
    trial.assert_boot(&config, Joins);
    let as_list = config.replace(r#"certificates: """#, r#"certificates: [""]"#);
    let mut worker = trial.assert_boot(&as_list, NeverJoins("strconv.ParseBool"));
    worker.await_log(KUBELET_EXITED);
}

#[test]
fn talos_starts_no_kubelet_with_a_field_of_the_wrong_type() {
    let trial = Trial::start();
    let patch = field("maxPods", json!("many"));

    trial.render_with(&patch).exits(2).says("wrong type");

    let sign = "error unmarshalling extra kubelet configuration";
    trial.assert_boot(&trial.config_with(&patch), NeverJoins(sign));
}

#[test]
fn the_kubelet_exits_on_reservations_that_fit_only_the_nominal_size() {
    let trial = Trial::start();
    let patch = field("kubeReserved", json!({"memory": "3500Mi"}));

    trial
        .render_with(&patch)
        .exits(0)
        .says("the kubelet will probably exit");

    let mut worker = trial.assert_boot(&trial.config_with(&patch), NeverJoins("invalid Node Allocatable"));
    worker.await_log(KUBELET_EXITED);
}

#[test]
fn a_worker_that_is_smaller_than_its_reservations_says_so_and_exits() {
    let site = cluster(ClusterApi::V1_10);
    let values = format!("resources: {{cpu: 2, memory: 8Gi}}\ntalos: {{patches: [{CONTAINER_PATCH}]}}");
    let rendered = site.render("-o merged", &values).exits(0);

    let mut worker = TalosNode::boot("small", &rendered.stdout, 800);

    worker.await_log("invalid Node Allocatable configuration");
    worker.await_log(KUBELET_EXITED);
}

#[test]
fn a_node_with_two_taints_of_one_key_and_effect_never_registers() {
    let trial = Trial::start();
    let cloud_taint = "node.cloudprovider.kubernetes.io/uninitialized:NoSchedule";
    let taint = json!({"key": "a", "effect": "NoSchedule"});
    let rows = [
        (field("registerWithTaints", json!([taint, taint])), "is listed twice"),
        (
            kubelet(json!({"extraArgs": {"cloud-provider": "external", "register-with-taints": cloud_taint}})),
            "the kubelet adds",
        ),
    ];

    each_row(rows, |(patch, our_words)| {
        trial.render_with(&patch).exits(2).says(our_words);

        let sign = "taints must be unique by key and effect pair";
        trial.assert_boot(&trial.config_with(&patch), NeverJoins(sign));
    });
}

#[test]
fn a_worker_joins_with_what_is_only_warned_of_but_loses_its_settings() {
    let trial = Trial::start();
    let patch = kubelet(json!({
        "extraArgs": {
            "system-reserved": "cpu=100m",
            "eviction-hard": "nodefs.available<1%",
            "register-with-taints": "kept:NoSchedule",
        },
        "extraConfig": {
            "kubeReserved": {"memory": "500m"},
            "registerWithTaints": [{"key": "lost", "effect": "NoSchedule"}],
        },
    }));

    trial
        .render_with(&patch)
        .exits(0)
        .says("the whole of systemReserved")
        .says("the whole of evictionHard")
        .says("the whole of registerWithTaints")
        .says("write 500Mi");

    let worker = trial.assert_boot(&trial.config_with(&patch), Joins);
    let node = trial.node_of(&worker).unwrap();
    let taints = node["spec"]["taints"].to_string();
    assert!(taints.contains("kept") && !taints.contains("lost"), "{taints}");
    let all_but_half_a_byte = MEMORY_MIB * 1024 * 1024 * 1000 - 500;
    assert_eq!(
        node["status"]["allocatable"]["memory"],
        format!("{all_but_half_a_byte}m")
    );
}
