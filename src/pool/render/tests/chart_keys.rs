//! What the chart's keys render to.

use serde_json::{Value, json};

use crate::fixtures::*;

#[test]
fn the_order_of_keys_does_not_change_the_bytes() {
    let a_first = "talos: {registryMirrors: {a.io: {endpoints: [https://a]}, b.io: {endpoints: [https://b]}}}";
    let b_first = "talos: {registryMirrors: {b.io: {endpoints: [https://b]}, a.io: {endpoints: [https://a]}}}";

    let one = outcome(a_first).accepted();
    let other = outcome(b_first).accepted();

    assert_eq!(one.template.to_string(), other.template.to_string());
}

#[test]
#[allow(clippy::too_many_lines)] // one table
fn each_chart_key_has_its_effect() {
    let nvidia = json!([
        {"name": "nvidia", "parameters": ["NVreg_NvLinkDisable=1"]},
        {"name": "nvidia_uvm"},
        {"name": "nvidia_drm"},
        {"name": "nvidia_modeset"},
    ]);
    let platform = "_cluster: {kubernetes-registries: {mirrors: {a.io: {endpoints: [https://p]}}}}\n";
    let own_mirrors = "{b.io: {endpoints: [https://q], overridePath: false, skipFallback: yes}}";
    let reserved = "/kubelet/extraConfig/kubeReserved";
    // The values, a place under `machine`, and what must stand there.
    let rows = [
        (
            "version: v1.32",
            "/kubelet/image",
            json!("ghcr.io/siderolabs/kubelet:v1.32.13"),
        ),
        (
            "version: 1.34.1",
            "/kubelet/image",
            json!("ghcr.io/siderolabs/kubelet:v1.34.1"),
        ),
        (
            "talos: {version: v1.12.1, schematicID: abc, installerRepository: 'r.io:5000/t/'}",
            "/install/image",
            json!("r.io:5000/t/abc:v1.12.1"),
        ),
        (
            "talos: {schematicID: abc}\nosImage: {builtin: {version: v1.14.0}}",
            "/install/image",
            json!("factory.talos.dev/installer/abc:v1.14.0"),
        ),
        (
            "osImage: {factory: {schematicID: 0123, imageFactoryURL: x}}",
            "/install/image",
            json!("factory.talos.dev/installer/0123:v1.13.6"),
        ),
        (
            "_cluster: {cluster-domain: cluster.local}",
            "/network/searchDomains",
            json!(["svc.cluster.local", "cluster.local"]),
        ),
        (
            "network: {searchDomains: [a.test]}",
            "/network/searchDomains",
            json!(["a.test"]),
        ),
        ("network: {searchDomains: []}", "/network/searchDomains", Value::Null),
        (
            "network: {nameservers: [192.0.2.1, 'fd00::53']}",
            "/network/nameservers",
            json!(["192.0.2.1", "fd00::53"]),
        ),
        (
            &format!("{platform}talos: {{registryMirrors: {{}}}}"),
            "/registries/mirrors",
            json!({"a.io": {"endpoints": ["https://p"]}}),
        ),
        (
            &format!("{platform}talos: {{registryMirrors: {own_mirrors}}}"),
            "/registries/mirrors",
            json!({"b.io": {"endpoints": ["https://q"], "overridePath": false, "skipFallback": true}}),
        ),
        (
            "resources: {cpu: 2999m, memory: 10G}",
            reserved,
            json!({"cpu": "149m", "memory": "476Mi"}),
        ),
        (
            "resources: {cpu: 64, memory: 1Ti}\ninstanceType: absent",
            reserved,
            json!({"cpu": "500m", "memory": "1024Mi"}),
        ),
        (
            "instanceType: u1.xlarge",
            reserved,
            json!({"cpu": "200m", "memory": "819Mi"}),
        ),
        ("instanceType: ''", reserved, json!({"cpu": "50m", "memory": "256Mi"})),
        (
            "kubelet: {kubeReservedCpu: 0.10, kubeReservedMemory: 1Gi}",
            reserved,
            json!({"cpu": "0.10", "memory": "1Gi"}),
        ),
        ("gpus: [{name: nvidia.com/A}]", "/kernel/modules", nvidia),
        (
            "gpus: [{name: nvidia.com/A}]\nkernelModules: []",
            "/kernel",
            Value::Null,
        ),
        ("gpus: [{name: amd.com/A}]", "/kernel", Value::Null),
        ("gpus: [{name: amd.com/A}]", "/nodeLabels", json!({"gpu": "on"})),
        (
            "kernelModules: [{name: z, parameters: [a=1]}, {name: a}]",
            "/kernel/modules",
            json!([{"name": "z", "parameters": ["a=1"]}, {"name": "a"}]),
        ),
    ];

    each_row(rows, |(values, pointer, expected)| {
        let machine = machine(values);
        let found = machine.pointer(pointer).unwrap_or(&Value::Null);
        assert_eq!(*found, expected);
    });
}

#[test]
fn every_example_renders() {
    let entries = std::fs::read_dir(project("examples")).unwrap();
    let mut examples: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    examples.retain(|path| path.extension().unwrap() == "yaml");
    assert!(examples.len() >= 5);

    each_row(examples, |example| {
        let on_the_fixtures = format!("{}\n---\ncluster: demo\nclusterReleaseName: null", read(example));

        let documents = talos_reads(&rendered(&on_the_fixtures));

        assert_eq!(documents[0]["machine"]["type"], "worker");
    });
}
