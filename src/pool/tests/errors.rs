//! What a bad pool file is told.

use crate::fixtures::*;

/// Asserts that each pool file is refused with exactly one error, which holds these words.
#[track_caller]
fn assert_one_error_each(rows: &[(&str, &str)]) {
    each_row(rows, |(values, words)| {
        outcome(values).says(words).refused().has_errors(1);
    });
}

#[test]
fn each_mistake_in_names_and_versions_is_one_error() {
    assert_one_error_each(&[
        ("cluster: null", "cluster: is required"),
        ("cluster: Demo", "cluster: \"Demo\" is not a DNS label"),
        ("pool: ''", "pool: is required; pass --pool"),
        ("template: {name: a/b}", "template.name: \"a/b\" is not an object name"),
        ("instanceType: ../x", "instanceType: \"../x\" is not an object name"),
        ("version: 1.30", "version: \"1.30\" has no known patch release"),
        ("version: latest", "version: \"latest\" is not a version"),
        (
            "version: v1.30.4",
            "Talos v1.13.6 runs Kubernetes v1.31 to v1.36, not v1.30.4",
        ),
        (
            "osImage: {factory: {version: v1.11.0}}",
            "runs Kubernetes v1.29 to v1.34, not v1.35.6",
        ),
        (
            "talos: {version: v1.13}",
            "talos.version: \"v1.13\" is not a full Talos version",
        ),
        (
            "talos: {installerRepository: 'https://r.io/a'}",
            "is not an image repository",
        ),
        ("osImage: {builtin: {}, factory: {}}", "osImage: has both"),
    ]);
}

#[test]
fn each_mistake_in_the_substrate_and_the_network_is_one_error() {
    let proxmox = "substrate: proxmox\nresources: {cpu: 2, memory: 4Gi}\n";

    assert_one_error_each(&[
        ("substrate: vmware", "is not one of kubevirt, proxmox"),
        (proxmox, "proxmox.dnsServers: is required"),
        (
            &format!("{proxmox}proxmox: {{dnsServers: [dns.example.com]}}"),
            "proxmox.dnsServers[0]: \"dns.example.com\" is not a host's IP",
        ),
        (
            &format!("{proxmox}proxmox: {{dnsServers: [192.0.2.1]}}\nosImage: {{builtin: {{}}}}"),
            "osImage: has no effect on Proxmox",
        ),
        (
            "substrate: proxmox\nproxmox: {dnsServers: [192.0.2.1]}",
            "resources: is required on Proxmox",
        ),
        (
            "_cluster: {cluster-domain: 'a b'}",
            "_cluster.cluster-domain: \"a b\" is not a domain",
        ),
        ("network: {searchDomains: [10.0.0.1]}", "is not a domain"),
        ("network: {podSubnets: [10.0.0.0]}", "is not a subnet"),
        (
            "network: {nameservers: 192.0.2.1}",
            "network.nameservers: must be a list",
        ),
    ]);
}

#[test]
fn each_mistake_in_resources_and_the_kubelet_is_one_error() {
    assert_one_error_each(&[
        ("resources: {cpu: 2}", "resources: needs both"),
        (
            "resources: {cpu: 2, memory: 4GB}",
            "resources.memory: \"4GB\" is not a positive quantity",
        ),
        (
            "resources: {cpu: 100m, memory: 4Gi}",
            "reserved CPU 50m + 50m leaves nothing of the node's 100m",
        ),
        (
            "resources: {cpu: 1, memory: 550Mi}",
            "reserved memory 256Mi + 256Mi and hard eviction 7% leave nothing",
        ),
        (
            "kubelet: {kubeReservedCpu: 950m}",
            "reserved CPU 50m + 950m leaves nothing of the node's 1",
        ),
        ("kubelet: {kubeReservedCpu: 0}", "is not a positive quantity"),
        (
            "kubelet: {kubeReservedCpu: 1}\ninstanceType: ''",
            "need a known node size",
        ),
        ("kubelet: {evictionHardMemory: 10%}", "hard 10% is not below soft 10%"),
        (
            "kubelet: {evictionHardMemory: 1Gi}",
            "make both percentages or both quantities",
        ),
        ("kubelet: {evictionSoftMemory: 101%}", "is not a percentage"),
        ("kubelet: {extraArgs: {--v: 2}}", "without leading dashes"),
        ("kubelet: {extraArgs: {kubeconfig: x}}", "is set by Talos"),
    ]);
}

#[test]
fn each_mistake_in_keys_and_node_settings_is_one_error() {
    assert_one_error_each(&[
        ("gpus: [{}]", "gpus[0].name: is required"),
        (
            "instancetype: x",
            "instancetype: unknown key; did you mean instanceType?",
        ),
        ("talos: {registryMirror: {}}", "did you mean registryMirrors?"),
        (
            "talos: {registryMirrors: {a.io: {urls: []}}}",
            "talos.registryMirrors.a.io.urls: unknown key; the keys here are endpoints",
        ),
        (
            "talos: {registryConfig: {a.io: {tls: {ca: x}}}}",
            "is not a PEM certificate",
        ),
        (
            "talos: {registryConfig: {'https://a.io': {}}}",
            "is not a registry host",
        ),
        ("template: {prune: maybe}", "must be true or false"),
        ("nodeLabels: {a b: c}", "is not a label key"),
        ("nodeLabels: {a: b c}", "is not a label value"),
        ("nodeTaints: [{key: a, effect: Never}]", "is not one of NoSchedule"),
        (
            "nodeTaints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]",
            "is listed twice",
        ),
        ("sysctls: {../a: 1}", "is not a sysctl name"),
        ("time: {bootTimeout: 2 minutes}", "is not a duration"),
        ("time: {servers: ['ntp://a']}", "is not a host name"),
        ("proxy: {http: 'proxy:3128'}", "is not a proxy URL"),
    ]);
}

#[test]
fn each_mistake_in_patches_is_one_error() {
    let patch = |text: &str| format!("talos: {{patches: [{text}]}}");
    let kind = |kind: &str| patch(&format!("{{apiVersion: v1alpha1, kind: {kind}}}"));

    assert_one_error_each(&[
        (&patch("'a: ['"), "talos.patches[0]: is not valid YAML"),
        (
            &patch("null, [{op: add, path: /a}]"),
            "talos.patches[1]: is a JSON6902 patch",
        ),
        (&patch("'[{\"op\": \"remove\"}]'"), "is a JSON6902 patch"),
        (&patch("'@file.yaml'"), "talos.patches[0]: is not"),
        (&patch("{kubelet: {}}"), "nest it under machine or cluster"),
        (
            &patch("\"machine: {}\\n---\\ncluster: {}\""),
            "two documents of the same kind",
        ),
        (
            &patch("{machine: {kubelet: {extraConfig: {evictionHard: {memory.available: null}}}}}"),
            "evictionHard.memory.available: is null where the config has a value",
        ),
        (
            &patch("{machine: {kubelet: {extraConfig: {port: 1}}}}"),
            "which Talos protects",
        ),
        (
            &patch("{machine: {nodeLabels: {v: 1.30}}}"),
            "YAML would respell this number",
        ),
        (
            &patch("{machine: {network: {nameservers: 192.0.2.1}}}"),
            "machine.network.nameservers: has another shape",
        ),
        (
            &kind("ResolverConfig"),
            "conflicts with machine.network.nameservers and",
        ),
        (
            &format!("time: {{bootTimeout: 1m}}\n{}", kind("TimeSyncConfig")),
            "conflicts with machine.time",
        ),
        (&kind("KubeletConfig"), "KubeletConfig needs Talos 1.14"),
        (
            &format!("osImage: {{builtin: {{version: v1.12.0}}}}\n{}", kind("VRFConfig")),
            "VRFConfig needs Talos 1.13",
        ),
    ]);
}

#[test]
fn each_mistake_in_the_file_as_a_whole_is_one_error() {
    assert_one_error_each(&[
        ("kind: Secret", "is a Secret; give chart values"),
        ("- a", "is not a map"),
        ("a:\u{a0}b\nc: d", "line 1 has a non-breaking space"),
        (
            "time:\n\u{a0}\u{a0}servers: [a]",
            "is indented with non-breaking spaces",
        ),
        ("```yaml\na: b\n```", "line 1 has a Markdown fence"),
        ("version: !secret x", "cannot be read as YAML"),
    ]);
}

#[test]
fn doubtful_values_are_warnings() {
    let rows = [
        ("brandNewChartKey: 1", "brandNewChartKey: unknown key, ignored"),
        (
            "talos: {version: v1.15.0}",
            "the Kubernetes versions that Talos v1.15.0 runs are unknown",
        ),
        ("nodeLabels: {node-role.kubernetes.io/gpu: ''}", "under NodeRestriction"),
        (
            "talos: {registryMirrors: {a.io: {endpoints: [mirror.example.com]}}}",
            "not an http or https URL",
        ),
    ];
    each_row(rows, |(values, words)| {
        outcome(values).accepted().says(words);
    });
}

#[test]
fn allowed_labels_and_the_charts_other_keys_draw_no_warning() {
    let values = "
nodeLabels: {a.node.kubernetes.io/b: c, topology.kubernetes.io/zone: d}
proxmox: {storage: x}
_cluster: {a: b}
_namespace: {}
images: {}";

    outcome(values).accepted().has_warnings(0);
}

#[test]
fn a_boot_timeout_is_a_duration_as_go_reads_it() {
    let with_timeout = |text: &str| outcome(&format!("time: {{bootTimeout: '{text}'}}"));

    each_row(["1.5h", "30m1h", "500ms"], |text| {
        with_timeout(text).accepted();
    });
    each_row(["5", "1d", "1h0", "PT2M", "-2m", "3000000h"], |text| {
        with_timeout(text).refused().says("is not a duration");
    });
}
