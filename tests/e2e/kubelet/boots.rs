//! Configs that Talos's validator passes and that make no Node, each beside the corrected twin that does.

use super::registry::{Registry, UPSTREAM};
use super::talos_node::{KUBELET_VERSION, TalosNode};
use super::trial::Outcome::{Joins, NeverJoins};
use super::trial::{MEMORY_MIB, Trial};
use crate::harness::*;

const CRI_CUSTOMIZATION: &str = "/etc/cri/conf.d/20-customization.part";

/// Each row is a patch that fails, the sign in its worker's log, and the corrected patch. The agent must agree.
fn assert_only_the_twins_join(trial: &Trial, rows: impl IntoIterator<Item = (Value, &'static str, Value)>) {
    each_row(rows, |(faulty, sign, corrected)| {
        trial.render_with(&corrected).exits(0);
        // Only the cluster knows whether it has a second token.
        let is_token = faulty["cluster"]["token"]
            .as_str()
            .is_some_and(|token| token.contains('.'));
        trial.render_with(&faulty).exits(if is_token { 0 } else { 2 });

        let failed = trial.assert_boot(&trial.config_with(&faulty), NeverJoins(sign));
        trial.assert_boot(&trial.config_with(&corrected), Joins);
        // It has now had more time than a whole join takes.
        assert_eq!(trial.node_of(&failed), None);
    });
}

/// The worker can get its kubelet only from `registry`, as the mirror of `upstream`.
fn pull_kubelet_from(registry: &Registry, upstream: &str) -> Value {
    let mirror = json!({"endpoints": [format!("http://{}", registry.host)], "skipFallback": true});
    json!({
        "machine": {
            "kubelet": {"image": format!("{UPSTREAM}/kubelet:{KUBELET_VERSION}")},
            "registries": {"mirrors": {upstream: mirror}},
        },
    })
}

fn with_tls_settings(mut patch: Value, host: &str) -> Value {
    patch["machine"]["registries"]["config"] = json!({host: {"tls": {"insecureSkipVerify": true}}});
    patch
}

#[test]
fn the_kubelets_mirror_takes_no_tls_settings_over_http() {
    let trial = Trial::start();
    let mut registry = Registry::start(&trial.site);
    let rows = [UPSTREAM, "*"].map(|upstream| {
        let corrected = pull_kubelet_from(&registry, upstream);
        let faulty = with_tls_settings(corrected.clone(), &registry.host);
        (faulty, "TLS config specified for non-HTTPS registry", corrected)
    });

    assert_only_the_twins_join(&trial, rows);

    registry.server.await_log("GET /v2/kubelet/blobs/");
}

#[test]
fn tls_settings_on_the_http_mirror_of_another_registry_do_not_stop_the_join() {
    let trial = Trial::start();
    let registry = Registry::start(&trial.site);
    let mut patch = with_tls_settings(pull_kubelet_from(&registry, UPSTREAM), "cache.example.com");
    patch["machine"]["registries"]["mirrors"]["other.example.com"] = json!({"endpoints": ["http://cache.example.com"]});

    trial.render_with(&patch).exits(0).says("has TLS settings, but");
    trial.assert_boot(&trial.config_with(&patch), Joins);
}

fn kubelet_config(fields: Value) -> Value {
    json!({"machine": {"kubelet": {"extraConfig": fields}}})
}

fn feature_gates(gates: &str) -> Value {
    json!({"machine": {"kubelet": {"extraArgs": {"feature-gates": gates}}}})
}

#[test]
fn the_kubelet_judges_its_config_after_the_defaults_of_talos() {
    let by_priority = json!([{"priority": 0, "shutdownGracePeriodSeconds": 9}]);
    let gate_off = json!({"GracefulNodeShutdown": false, "GracefulNodeShutdownBasedOnPodPriority": false, "WindowsGracefulNodeShutdown": false});
    let without_periods = |field: &str, value: &Value| {
        kubelet_config(json!({field: value, "shutdownGracePeriod": "0s", "shutdownGracePeriodCriticalPods": "0s"}))
    };
    let rows = [
        // Talos gives all Pods 30s, and the critical ones 10s of that.
        (
            kubelet_config(json!({"shutdownGracePeriodCriticalPods": "31s"})),
            "shutdownGracePeriodCriticalPods {31s} must be <= shutdownGracePeriod {30s}",
            kubelet_config(json!({"shutdownGracePeriodCriticalPods": "30s"})),
        ),
        (
            kubelet_config(json!({"shutdownGracePeriod": "5s"})),
            "shutdownGracePeriodCriticalPods {10s} must be <= shutdownGracePeriod {5s}",
            kubelet_config(json!({"shutdownGracePeriod": "5s", "shutdownGracePeriodCriticalPods": "2s"})),
        ),
        (
            kubelet_config(json!({"shutdownGracePeriodByPodPriority": by_priority})),
            "Cannot specify both shutdownGracePeriodByPodPriority and shutdownGracePeriod",
            without_periods("shutdownGracePeriodByPodPriority", &by_priority),
        ),
        (
            kubelet_config(json!({"featureGates": gate_off})),
            "requires feature gate GracefulNodeShutdown",
            without_periods("featureGates", &gate_off),
        ),
    ];
    assert_only_the_twins_join(&Trial::start(), rows);
}

#[test]
fn a_feature_gate_must_be_one_that_the_kubelet_has() {
    let rows = [
        // It was one until Kubernetes 1.27.
        (
            feature_gates("CSIMigration=true"),
            "unrecognized feature gate: CSIMigration",
            feature_gates("GracefulNodeShutdown=true"),
        ),
        (
            feature_gates("NodeSwap=false"),
            "feature is locked to true",
            feature_gates("NodeSwap=true"),
        ),
        (
            kubelet_config(json!({"featureGates": {"GracefulShutdown": true}})),
            "unrecognized feature gate: GracefulShutdown",
            kubelet_config(json!({"featureGates": {"GracefulNodeShutdown": true}})),
        ),
    ];
    assert_only_the_twins_join(&Trial::start(), rows);
}

fn file(op: &str, path: &str, content: &str) -> Value {
    json!({"machine": {"files": [{"op": op, "path": path, "permissions": 0o644, "content": content}]}})
}

#[test]
fn a_file_must_be_writable_on_a_new_node_and_parse() {
    let table = "[plugins.\"io.containerd.cri.v1.images\"";
    let setting = "discard_unpacked_layers = false";
    let once = file("create", CRI_CUSTOMIZATION, &format!("{table}]\n{setting}\n"));
    let mut twice = once.clone();
    twice["machine"]["files"] = json!([once["machine"]["files"][0], once["machine"]["files"][0]]);
    let rows = [
        (twice, "already exists", once),
        (
            file("overwrite", "/etc/kubernetes/manifests/.notes", "a"),
            "file must exist",
            file("create", "/etc/kubernetes/manifests/.notes", "a"),
        ),
        (
            file("append", "/var/app/settings.conf", "a=1"),
            "file must exist",
            file("create", "/var/app/settings.conf", "a=1"),
        ),
        (
            file("create", CRI_CUSTOMIZATION, &format!("{table}\n{setting}\n")),
            "toml: expected character ]",
            file("create", CRI_CUSTOMIZATION, &format!("{table}]\n{setting}\n")),
        ),
        (
            file("overwrite", "/var/app/settings.conf", "a=1"),
            "file must exist",
            file("create", "/var/app/settings.conf", "a=1"),
        ),
    ];
    assert_only_the_twins_join(&Trial::start(), rows);
}

#[test]
fn the_bootstrap_token_and_the_ca_must_be_the_clusters() {
    let other_ca = Identity::authority("other");
    let unchanged = json!({"machine": {"type": "worker"}});
    let rows = [
        (
            json!({"cluster": {"token": "aaaaaa.bbbbbbbbbbbbbbbb"}}),
            "Unauthorized",
            unchanged.clone(),
        ),
        (
            json!({"cluster": {"token": "aaaaaabbbbbbbbbbbbbbbb"}}),
            "Unauthorized",
            unchanged.clone(),
        ),
        (
            json!({"cluster": {"token": {"$patch": "delete"}}}),
            "Unauthorized",
            unchanged.clone(),
        ),
        (
            json!({"cluster": {"ca": {"crt": encode(&other_ca.certificate)}}}),
            "certificate signed by unknown authority",
            unchanged,
        ),
    ];
    assert_only_the_twins_join(&Trial::start(), rows);
}

#[test]
fn the_kubelet_must_have_an_apiserver_and_reach_it_over_tls() {
    let trial = Trial::start();
    let skips = |is_on: bool| json!({"machine": {"kubelet": {"skipNodeRegistration": is_on}}});
    let endpoint = |scheme: &str| {
        let url = format!("{scheme}://{}:6443", trial.site.host());
        json!({"cluster": {"controlPlane": {"endpoint": url}}})
    };
    let rows = [
        (skips(true), "Standalone mode, no API client", skips(false)),
        (endpoint("http"), "the server rejected our request", endpoint("https")),
    ];
    assert_only_the_twins_join(&trial, rows);
}

#[test]
fn with_a_wrong_machine_token_the_node_is_ready_but_its_boot_does_not_end() {
    let mut trial = Trial::start();
    let config = trial.config_with(&json!({"machine": {"token": "aaaaaa.bbbbbbbbbbbbbbbb"}}));

    let mut worker = TalosNode::boot("unsigned", &config, MEMORY_MIB);

    worker.await_ready(&trial.tenant);
    trial.signer.await_log("refused a wrong token");
    // Talos lists what the boot still waits for, and here that is all.
    worker.await_log("service \"apid\" to be \"up\"\n");
    assert!(!worker.log().contains("boot sequence: done"));
}

#[test]
fn the_kubelet_needs_mounts_that_bind_and_an_address() {
    let mount = |kind: &str, options: &[&str]| {
        let mount = json!({"source": "/var/scratch", "destination": "/var/scratch", "type": kind, "options": options});
        json!({"machine": {"kubelet": {"extraMounts": [mount]}}})
    };
    let node_ip = |filters: &[&str]| json!({"machine": {"kubelet": {"nodeIP": {"validSubnets": filters}}}});
    let no_address = "no suitable node IP found";
    let rows = [
        (
            mount("bind", &["rw"]),
            "no such device",
            mount("bind", &["rbind", "rw"]),
        ),
        (mount("", &["rw"]), "no such device", mount("", &["bind", "rw"])),
        (
            node_ip(&["!203.0.113.0/24"]),
            no_address,
            node_ip(&["0.0.0.0/0", "!203.0.113.0/24"]),
        ),
    ];

    assert_only_the_twins_join(&Trial::start(), rows);
}

#[test]
fn the_kubelet_reserves_and_evicts_only_what_it_knows() {
    let reserved = |name: &str, amount: &str| kubelet_config(json!({"kubeReserved": {name: amount}}));
    let threshold = |name: &str, amount: &str| kubelet_config(json!({"evictionHard": {name: amount}}));
    let rows = [
        (
            reserved("memory", "10%"),
            "quantities must match",
            reserved("memory", "100Mi"),
        ),
        (reserved("pids", "100"), "cannot reserve", reserved("pid", "100")),
        (
            threshold("pid.available", "abc%"),
            "strconv.ParseFloat",
            threshold("pid.available", "1%"),
        ),
        (
            threshold("pid.available", "0"),
            "must be positive",
            threshold("pid.available", "0%"),
        ),
        (
            threshold("pid.free", "1%"),
            "unsupported eviction signal",
            threshold("pid.available", "10"),
        ),
    ];

    assert_only_the_twins_join(&Trial::start(), rows);
}
