//! A config that keeps its settings in documents, as Talos 1.14 generates it.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::failure::Reason;

const MAIN: &str = "machine: {type: worker, token: '${TALOS_TOKEN}', ca: {crt: '${TALOS_CA_B64}'}}\ncluster: {token: '${BOOTSTRAP_TOKEN}'}";
const DOCUMENTS: [&str; 5] = [
    "KubeClusterConfig, clusterName: demo, endpoint: 'https://${SVC_IP}:6443'",
    "KubeAPIServerCAConfig, acceptedCAs: ['${K8S_CA_PEM}']",
    "KubeNetworkConfig, podSubnets: [10.243.0.0/16], serviceSubnets: [10.95.0.0/16]",
    "KubeletConfig, image: 'ghcr.io/siderolabs/kubelet:v1.35.6'",
    "ResolverConfig, nameservers: [{address: 198.51.100.53}]",
];

/// The pool's outcome with `keys`, once `from` has become `to` in its config.
fn outcome_with(keys: &str, from: &str, to: &str) -> Outcome {
    let documents = DOCUMENTS.map(|fields| format!("\n---\n{{apiVersion: v1alpha1, kind: {fields}}}"));
    let config = format!("{MAIN}{}", documents.concat()).replace(from, to);
    let values = json!({"machineConfig": config, "talos": {"version": "v1.14.0", "cabptVersion": "v1.14"}});
    outcome(&format!("{values}\n---\n{keys}"))
}

#[test]
fn a_key_writes_to_the_document_that_has_its_setting() {
    let keys =
        "version: v1.35.2\nkubelet: {kubeReservedCpu: 1}\nnetwork: {nameservers: [192.0.2.53], dnsDomain: own.test}";

    let outcome = outcome_with(keys, "", "").has_errors(0).has_warnings(0);

    let documents: Vec<Value> = serde_saphyr::from_multiple(data_of(&outcome.template)).unwrap();
    assert_eq!(documents[0]["machine"].as_object().unwrap().len(), 3);
    assert_eq!(documents[3]["dnsDomain"], "own.test");
    assert_eq!(documents[4]["image"], "ghcr.io/siderolabs/kubelet:v1.35.2");
    assert_eq!(documents[4]["config"], json!({"kubeReserved": {"cpu": "1"}}));
    assert_eq!(documents[5]["nameservers"], json!([{"address": "192.0.2.53"}]));
}

#[test]
fn each_rule_reads_the_document() {
    let rows = [
        (
            "v1.35.6'",
            "v1.35.6', extraArgs: {max-pod: '1'}",
            "KubeletConfig.extraArgs.max-pod: is not a flag",
        ),
        (
            "v1.35.6'",
            "v1.35.6', config: {maxPods: many}",
            "KubeletConfig.config.maxPods: has a value of the wrong type",
        ),
        (
            ":6443",
            ":443",
            "KubeClusterConfig.endpoint: does not give the cluster's apiserver port",
        ),
        ("['${K8S_CA_PEM}']", "[]", "does not give the cluster's Kubernetes CA"),
        (
            "type: worker,",
            "type: worker, kubelet: {},",
            "KubeletConfig: conflicts with machine.kubelet",
        ),
        (
            DOCUMENTS[2],
            "ZswapConfig",
            "Talos starts no kubelet without the cluster's network",
        ),
        (DOCUMENTS[4], "KubeProxyConfig", "is only allowed on a control plane"),
    ];
    each_row(rows, |(from, to, words)| {
        outcome_with("", from, to).refused().says(words).has_errors(1);
    });
    outcome_with("", "v1.35.6", "v1.37.0").failed(Reason::VersionSkew);
}

#[test]
fn two_keys_that_become_equal_are_a_duplicate() {
    let labels = "type: worker, nodeLabels: {'${NS}': a, tenant-demo: b},";

    outcome_with("", "type: worker,", labels)
        .refused()
        .says("has a duplicate key once its placeholders are filled in");
}

#[test]
fn a_machineconfig_in_place_of_a_pool_file_is_told_where_it_belongs() {
    each_row([MAIN, "{apiVersion: v1alpha1, kind: HostnameConfig}"], |text| {
        outcome(text)
            .refused()
            .says("put its text under `machineConfig`")
            .has_errors(1);
    });
}
