//! A key on top of a pool's own machineconfig does what it says, and no more.

use serde_json::{Value, json};
use talos_config::yaml;

use super::own_config::{documents, machine, own, with};
use crate::fixtures::each_row;
use crate::support::failure::Reason;

const SCHEMATIC: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

#[test]
fn the_pools_own_keys_go_on_top() {
    let config = own(&format!(
        "nodeLabels: {{a: own, b: own}}\n  \
         install: {{disk: /dev/sda, image: 'own.example.com/installer/{}:v1.13.6'}}\n  \
         kernel: {{modules: [{{name: own}}]}}",
        "f".repeat(64)
    ))
    .replace(
        "  network:\n",
        "    extraConfig: {registerWithTaints: [{key: a, effect: NoSchedule}, {key: b, effect: NoSchedule}]}\n  network:\n",
    );
    let taint = |key: &str| json!({"key": key, "effect": "NoSchedule"});
    let rows = [
        ("nodeLabels: {b: pool}", "/nodeLabels", json!({"a": "own", "b": "pool"})),
        ("gpus: [{name: nvidia.com/A}]", "/nodeLabels/gpu", json!("on")),
        (
            "gpus: [{name: nvidia.com/A}]",
            "/kernel/modules",
            json!([{"name": "own"}]),
        ),
        ("kernelModules: []", "/kernel/modules", json!([])),
        ("installDisk: /dev/vdb", "/install/disk", json!("/dev/vdb")),
        (
            "network: {nameservers: [192.0.2.53]}",
            "/network/nameservers",
            json!(["192.0.2.53"]),
        ),
        (
            "kubelet: {imageRepository: a.io/k}",
            "/kubelet/image",
            json!("a.io/k:v1.34.2"),
        ),
        (
            "kubelet: {kubeReservedCpu: 1}",
            "/kubelet/extraConfig/kubeReserved",
            json!({"cpu": "1"}),
        ),
        (
            "resources: {cpu: 8, memory: 32Gi}",
            "/kubelet/extraConfig/kubeReserved",
            Value::Null,
        ),
        (
            "nodeTaints: [{key: a, effect: NoSchedule}, {key: c, effect: NoSchedule}]",
            "/kubelet/extraConfig/registerWithTaints",
            json!([taint("b"), taint("a"), taint("c")]),
        ),
        (
            &format!("talos: {{schematicID: {SCHEMATIC}}}"),
            "/install/image",
            json!(format!("own.example.com/installer/{SCHEMATIC}:v1.13.6")),
        ),
    ];
    each_row(rows, |(keys, pointer, expected)| {
        let machine = with(&config, keys).config()["machine"].take();
        assert_eq!(*machine.pointer(pointer).unwrap_or(&Value::Null), expected);
    });
}

#[test]
fn the_pools_registries_take_the_form_of_the_configs_own() {
    let keys = "talos: {registryMirrors: {a.io: {endpoints: ['https://pool']}}}";
    let document = |name: &str, url: &str| json!({"apiVersion": "v1alpha1", "kind": "RegistryMirrorConfig", "name": name, "endpoints": [{"url": url}]});
    let before_main = [document("a.io", "https://own"), document("b.io", "https://own")];
    let as_documents = format!("{}---\n{}", yaml::to_documents(&before_main), own(""));
    let inline = own("registries: {mirrors: {b.io: {endpoints: ['https://own']}}}");

    let stored = documents(&with(&as_documents, keys).accepted());

    assert_eq!(
        stored[1..],
        [document("a.io", "https://pool"), document("b.io", "https://own")]
    );
    assert_eq!(
        machine(&inline, keys)["registries"]["mirrors"],
        json!({"a.io": {"endpoints": ["https://pool"]}, "b.io": {"endpoints": ["https://own"]}})
    );
}

#[test]
fn a_pool_key_also_removes_what_would_win_over_it() {
    let config = own("install: {diskSelector: {size: 4GB}}\n  env: {HTTPS_PROXY: 'http://old', no_proxy: a.example}");

    let machine = machine(&config, "{installDisk: /dev/vdb, proxy: {https: 'http://new'}}");

    assert_eq!(machine["install"], json!({"disk": "/dev/vdb"}));
    assert_eq!(machine["env"]["HTTPS_PROXY"], Value::Null);
    assert_eq!(machine["env"]["https_proxy"], "http://new");
    assert!(
        machine["env"]["no_proxy"]
            .as_str()
            .unwrap()
            .starts_with("a.example,localhost,")
    );
}

/// The fixture's config, with `reference` after the name of its kubelet's image.
fn with_kubelet(reference: &str) -> String {
    own("").replace(":v1.34.2", reference)
}

#[test]
fn a_key_changes_only_its_own_part_of_the_kubelets_image() {
    let digest = format!("@sha256:{}", "a".repeat(64));
    let pinned = format!(":v1.34.2{digest}");
    let repository = "kubelet: {imageRepository: 'a.io:5000/k'}";
    let own_image = |tag: &str| format!("registry.example.com/kubelet:{tag}");
    let rows = [
        (":v1.34.2-slim", repository, "a.io:5000/k:v1.34.2-slim".to_owned()),
        (&pinned, repository, format!("a.io:5000/k{pinned}")),
        (":v1.34.2", "version: v1.34.9", own_image("v1.34.9")),
        (":v1.34.2-slim", "version: v1.35", own_image("v1.35.6-slim")),
        (":v1.34.2", "version: v1.34", own_image("v1.34.2")),
        (&pinned, "version: v1.34.2", own_image(&format!("v1.34.2{digest}"))),
    ];
    each_row(rows, |(reference, keys, expected)| {
        let outcome = with(&with_kubelet(reference), keys).accepted().has_warnings(0);
        assert_eq!(outcome.config()["machine"]["kubelet"]["image"], *expected);
    });

    each_row([&pinned, ":v1.34.2-ours.3"], |reference| {
        let refused = with(&with_kubelet(reference), "version: v1.34.9").refused();
        refused.says("version: is v1.34.9, but machineConfig pins a build of kubelet v1.34.2");
    });
}

#[test]
fn the_skew_is_that_of_the_kubelet_that_will_run() {
    let without_image = own("").replace("image: registry.example.com/kubelet:v1.34.2", "");

    with(&with_kubelet(":v1.36.0"), "")
        .failed(Reason::VersionSkew)
        .says("lower the kubelet's image in machineConfig");
    with(&without_image, "")
        .failed(Reason::VersionSkew)
        .says("kubelet v1.36 is ahead")
        .says("Talos runs its own default");
    assert_eq!(
        machine(&without_image, "talos: {version: v1.12.6}")["kubelet"],
        Value::Null
    );
    let image = machine(&without_image, "version: v1.34.1")["kubelet"]["image"].take();
    assert_eq!(image, "ghcr.io/siderolabs/kubelet:v1.34.1");
}

#[test]
fn a_key_changes_only_its_own_part_of_the_installers_image() {
    let own_schematic = "f".repeat(64);
    let reference = format!("v1.13.2@sha256:{}", "a".repeat(64));
    let config = own(&format!(
        "install: {{disk: /dev/sda, image: 'own.io/i/{own_schematic}:{reference}'}}"
    ));
    let rows = [
        (
            "installerRepository: a.io/i".to_owned(),
            format!("a.io/i/{own_schematic}:{reference}"),
        ),
        (
            format!("schematicID: {SCHEMATIC}"),
            format!("own.io/i/{SCHEMATIC}:v1.13.2"),
        ),
    ];
    each_row(rows, |(key, expected)| {
        assert_eq!(
            machine(&config, &format!("talos: {{{key}}}"))["install"]["image"],
            *expected
        );
    });
}

#[test]
fn the_platforms_registries_only_fill_in_what_the_config_lacks() {
    let config = own(
        "registries: {mirrors: {a.io: {endpoints: ['https://own']}}, config: {own: {tls: {insecureSkipVerify: false}}}}",
    );
    let mirror = json!({"endpoints": ["https://platform"]});
    let tls = json!({"tls": {"insecureSkipVerify": true}});
    let platform = json!({"mirrors": {"a.io": mirror, "b.io": mirror}, "config": {"own": tls, "platform": tls}});

    let registries = machine(
        &config,
        &json!({"_cluster": {"kubernetes-registries": platform}}).to_string(),
    )["registries"]
        .take();

    assert_eq!(
        registries["mirrors"],
        json!({"a.io": {"endpoints": ["https://own"]}, "b.io": mirror})
    );
    assert_eq!(
        registries["config"],
        json!({"own": {"tls": {"insecureSkipVerify": false}}, "platform": tls})
    );
}

#[test]
fn a_placeholder_in_a_comment_is_no_input() {
    let no_dns = "sources: {dnsService: absent}";

    with(&own("# nameservers: [${COREDNS_IP}]"), no_dns).accepted();
    with(&own("env: {A: '$${COREDNS_IP}'}"), no_dns).accepted();
    with(&own("env: {A: '# ${COREDNS_IP}'}"), no_dns).failed(Reason::Waiting);
}
