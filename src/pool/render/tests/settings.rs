//! The pool keys of our own, as Talos reads them.

use serde_json::{Value, json};
use stand::pki::{Identity, encode};

use crate::fixtures::*;

#[test]
fn node_settings_reach_talos() {
    let values = "
nodeLabels: {example.com/tier: 007, flag: '', gpu: off}
nodeTaints: [{key: a, effect: NoSchedule}, {key: example.com/b, value: 1_0.5, effect: NoExecute}]
sysctls: {vm.max_map_count: 1048576, net.ipv4.ip_local_port_range: 1024 65000}
time: {servers: [ntp.example.com, 192.0.2.123], bootTimeout: 1m30s}
installDisk: /dev/nvme0n1
gpus: [{name: a}]
kubelet: {imageRepository: r.example.com/kubelet, extraArgs: {max-pods: 250}}";

    let machine = &talos_reads(&rendered(values))[0]["machine"];

    let labels = json!({"example.com/tier": "007", "flag": "", "gpu": "off"});
    let taints = json!([
        {"key": "a", "effect": "NoSchedule"},
        {"key": "example.com/b", "value": "1_0.5", "effect": "NoExecute"},
    ]);
    let sysctls = json!({"vm.max_map_count": "1048576", "net.ipv4.ip_local_port_range": "1024 65000"});
    let time = json!({"servers": ["ntp.example.com", "192.0.2.123"], "bootTimeout": "1m30s"});
    assert_eq!(machine["nodeLabels"], labels);
    assert_eq!(machine["kubelet"]["extraConfig"]["registerWithTaints"], taints);
    assert_eq!(machine["nodeTaints"], Value::Null);
    assert_eq!(machine["sysctls"], sysctls);
    assert_eq!(machine["time"], time);
    assert_eq!(machine["install"]["disk"], "/dev/nvme0n1");
    assert_eq!(machine["kubelet"]["image"], "r.example.com/kubelet:v1.35.6");
    assert_eq!(machine["kubelet"]["extraArgs"], json!({"max-pods": "250"}));
}

#[test]
fn no_proxy_always_covers_the_apiserver_and_the_subnets() {
    let always = [
        "localhost",
        "127.0.0.1",
        "kubernetes-demo.tenant-demo.svc",
        "kubernetes-demo.tenant-demo.svc.cluster.local",
        "10.96.0.34",
        "10.243.0.0/16",
        "10.95.0.0/16",
    ];
    let always = always.join(",");

    let env = &machine("proxy: {https: 'http://p:3128'}")["env"];
    assert_eq!(*env, json!({"https_proxy": "http://p:3128", "no_proxy": always}));

    each_row(["[.a.test, b.test]", "'.a.test, b.test'"], |own_entries| {
        let env = &machine(&format!("proxy: {{http: 'http://p', noProxy: {own_entries}}}"))["env"];
        assert_eq!(env["no_proxy"], format!(".a.test,b.test,{always}"));
    });
}

#[test]
fn registry_cas_come_as_pem_or_base64_and_the_pools_win() {
    let pem = Identity::authority("registry").certificate;
    let in_pem = json!({"tls": {"ca": pem}});
    let in_base64 = json!({"tls": {"ca": encode(&pem)}});
    let insecure = json!({"tls": {"insecureSkipVerify": true}});
    let values = json!({
        "_cluster": {"kubernetes-registries": {"config": {"a.io": in_pem, "b.io": insecure, "c.io": insecure}}},
        "talos": {"registryConfig": {"b.io": in_base64}},
    });

    let registries = &machine(&values.to_string())["registries"];

    let expected = json!({"a.io": in_base64, "b.io": in_base64, "c.io": insecure});
    assert_eq!(registries["config"], expected);
}

#[test]
fn patches_are_stored_for_cabpt_and_talos_can_merge_them() {
    let values = r#"
talos:
  patches:
    - machine:
        network: {nameservers: [192.0.2.53]}
        files: [{path: /var/a, op: create, permissions: 0644, content: "a\n\tb"}]
        kubelet: {extraConfig: {maxPods: 200, evictionSoft: {imagefs.available: {$patch: delete}}}}
    - {}
    - ""
    - "  # nothing here"
    - null
    - |
      # kept as typed
      apiVersion: v1alpha1
      kind: TimeSyncConfig
      ntp: {servers: [ntp.example.com]}
      ---
      machine: {sysctls: {a.b: 1.30}}"#;

    let template = rendered(values);

    let patches = template["spec"]["template"]["spec"]["strategicPatches"]
        .as_array()
        .unwrap();
    assert_eq!(patches.len(), 2);
    assert!(
        patches[1].as_str().unwrap().starts_with("# kept as typed"),
        "{}",
        patches[1]
    );
    assert_eq!(data_of(&template), data_of(&DEFAULT_TEMPLATE), "merging is CABPT's");

    let documents = talos_reads(&template);
    let machine = &documents[0]["machine"];
    assert_eq!(machine["network"]["nameservers"], json!(["10.96.0.10", "192.0.2.53"]));
    assert_eq!(machine["files"][0]["permissions"], 0o644);
    assert_eq!(machine["files"][0]["content"], "a\n\tb");
    assert_eq!(machine["kubelet"]["extraConfig"]["maxPods"], 200);
    assert_eq!(machine["sysctls"]["a.b"], "1.30");
    assert_eq!(documents[1]["kind"], "TimeSyncConfig");
}

#[test]
fn empty_patches_change_nothing() {
    assert_eq!(rendered("talos: {patches: [{}, '']}"), *DEFAULT_TEMPLATE);
}
