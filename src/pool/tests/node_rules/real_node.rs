//! What only a real node, or its source, has shown to fail.

use super::*;
use crate::support::failure::Reason;

const CRI_FILE: &str = "/etc/cri/conf.d/20-customization.part";

fn files(entries: &[(&str, &str, &str)]) -> String {
    let entry = |(op, path, content): &(&str, &str, &str)| format!("{{op: {op}, path: {path}, content: {content:?}}}");
    let entries: Vec<String> = entries.iter().map(entry).collect();
    patch(&format!("{{files: [{}]}}", entries.join(", ")))
}

/// A mirror of quay.io, with TLS settings under `host`.
fn mirror(form: &str, url: &str, host: &str) -> String {
    let mirrors = format!("registryMirrors: {{quay.io: {{endpoints: ['{url}']}}}}");
    let settings = format!("registryConfig: {{'{host}': {{tls: {{insecureSkipVerify: true}}}}}}");
    format!("talos: {{registryForm: {form}, {mirrors}, {settings}}}")
}

fn document(fields: &str) -> String {
    format!("talos: {{patches: [{{apiVersion: v1alpha1, {fields}}}]}}\n")
}

#[test]
fn the_shutdown_is_judged_with_taloss_defaults() {
    let by_priority = "shutdownGracePeriodByPodPriority: [{priority: 0, shutdownGracePeriodSeconds: 9}]";
    let none = "shutdownGracePeriod: 0s, shutdownGracePeriodCriticalPods: 0s";

    assert_refused(&[
        (extra_config("shutdownGracePeriod: 5s"), "CriticalPods 10s"),
        (extra_config("shutdownGracePeriod: 0s"), "CriticalPods 10s"),
        (
            extra_config("shutdownGracePeriodCriticalPods: 1m"),
            "shutdownGracePeriod 30s",
        ),
        (extra_config(by_priority), "set both to 0s"),
        (
            extra_args("feature-gates: GracefulNodeShutdown=false"),
            "set both to 0s",
        ),
    ]);
    assert_accepted(&[
        extra_config("shutdownGracePeriod: 10s"),
        extra_config("shutdownGracePeriod: 5s, shutdownGracePeriodCriticalPods: 2s"),
        extra_config(&format!("{none}, {by_priority}")),
    ]);
}

#[test]
fn a_feature_gate_must_be_one_of_this_kubelets() {
    let gate =
        |version: &str, pair: &str| format!("version: {version}\n{}", extra_args(&format!("feature-gates: {pair}")));

    assert_refused(&[
        (
            gate("v1.35", "CSIMigration=true"),
            "CSIMigration is unknown, so kubelet v1.35",
        ),
        (gate("v1.35", "NodeSwop=true"), "did you mean NodeSwap?"),
        (gate("v1.35", "AppArmor=true"), "was removed in v1.33"),
        (gate("v1.32", "KubeletPSI=true"), "comes only with v1.33"),
        (gate("v1.34", "NodeSwap=false"), "is locked to true"),
        (
            extra_config("featureGates: {A: true}"),
            "extraConfig.featureGates.A: the feature gate A",
        ),
    ]);
    assert_accepted(&[
        gate("v1.32", "AppArmor=true"),
        gate("v1.33", "NodeSwap=false"),
        gate(
            "v1.32",
            "'AllAlpha=false,CustomCPUCFSQuotaPeriod=true,WatchListClient=true,ContextualLogging=true'",
        ),
    ]);
    // The fixtures' control plane is too new for it.
    outcome(&gate("v1.31", "Old=true"))
        .failed(Reason::VersionSkew)
        .says("Old is no gate of kubelets v1.32 to");
}

#[test]
fn registry_settings_are_looked_up_by_the_endpoints_host_and_port() {
    each_row(["inline", "documents"], |form| {
        let unused = "is not used for the mirror at cache.example.com:5443";
        let https = "https://cache.example.com:5443";
        let by_http = mirror(form, "http://cache.example.com:80/a", "cache.example.com:80");
        let refusal = "talos.registryConfig.cache.example.com:80: has TLS settings, but";
        assert_refused(&[
            (by_http.replace("quay.io", "ghcr.io"), refusal),
            (by_http.replace("quay.io", "'*'"), refusal),
        ]);
        assert_warned(&[(by_http, "Talos pulls none of its own images there")]);
        assert_warned(&[
            (mirror(form, https, "quay.io"), unused),
            (mirror(form, https, "cache.example.com"), unused),
        ]);
        assert_accepted(&[
            mirror(form, https, "cache.example.com:5443"),
            mirror(form, "http://cache.example.com:5000", "other.example.com"),
        ]);
    });
    let for_all = patch("{registries: {config: {'*': {tls: {insecureSkipVerify: true}}}}}");
    assert_warned(&[(for_all, "applies to no mirror")]);
}

#[test]
fn a_file_must_be_writable_on_a_new_node_and_parse() {
    let toml = "[plugins.\"a\"]\nb = false\n";

    assert_refused(&[
        (files(&[("overwrite", "/var/a", "a")]), "use `op: create`"),
        (files(&[("append", "/var/a", "a")]), "use `op: create`"),
        (
            files(&[("create", CRI_FILE, "a = 1\nb = \n")]),
            "not valid TOML at line 2",
        ),
        (
            files(&[("create", CRI_FILE, "a = 1\na = 2\n")]),
            "not valid TOML at line 2",
        ),
        (
            files(&[("create", CRI_FILE, toml), ("create", CRI_FILE, "")]),
            "files[1]: writes",
        ),
    ]);
    assert_accepted(&[
        files(&[("create", "/var/a", "a"), ("append", "/var/a", "b")]),
        files(&[("overwrite", CRI_FILE, toml)]),
    ]);
}

#[test]
fn what_identifies_the_cluster_must_be_the_clusters() {
    let cluster = |fields: &str| format!("talos: {{patches: [{{cluster: {{{fields}}}}}]}}");
    let endpoint = |url: &str| cluster(&format!("controlPlane: {{endpoint: '{url}'}}"));
    let host_entry = |ip: &str, name: &str| {
        patch(&format!(
            "{{network: {{extraHostEntries: [{{ip: '{ip}', aliases: ['{name}']}}]}}}}"
        ))
    };
    let config = outcome("").config();
    let talos_ca = &config["machine"]["ca"];
    let kubernetes_ca = &config["cluster"]["ca"];

    assert_refused(&[
        (
            cluster(&format!("ca: {talos_ca}")),
            "patches[0].cluster.ca.crt: does not give the cluster's Kubernetes CA",
        ),
        (
            cluster("token: {$patch: delete}"),
            "bootstrap token, so no worker could join",
        ),
        (cluster("token: abc.def"), "is not a bootstrap token"),
        (
            patch("{token: aaaaaa.bbbbbbbbbbbbbbbb}"),
            "the cluster's Talos token, so no worker",
        ),
        (
            patch(&format!("{{ca: {kubernetes_ca}}}")),
            "the cluster's Talos CA, so no worker",
        ),
        (
            cluster(&format!(
                "ca: {talos_ca}, controlPlane: {{endpoint: 'https://api.example.com:6443'}}"
            )),
            "the cluster's Kubernetes CA, so no worker",
        ),
        (endpoint("https://fd00::7:6443"), "with an IPv6 address in brackets"),
        (endpoint("https://$RELEASE.svc:6443"), "is not an https URL"),
        (
            endpoint("https://10.96.0.34"),
            "the cluster's apiserver port, so no worker",
        ),
        (
            host_entry("10.96.0.34:6443", "a.test"),
            "extraHostEntries[0].ip: is not an IP address",
        ),
        (
            host_entry("[fd00::7]", "a.test"),
            "extraHostEntries[0].ip: is not an IP address",
        ),
        (
            host_entry("10.96.0.34", "a.test:6443"),
            "extraHostEntries[0].aliases: holds what is not",
        ),
        (
            cluster("token: $BOOTSTRAP_TOKEN"),
            "bootstrap token, so no worker could join",
        ),
        (endpoint("http://10.96.0.34:6443"), "logs in only over TLS"),
        (
            patch("{kubelet: {skipNodeRegistration: true}}"),
            "would not make a worker",
        ),
    ]);
    assert_warned(&[
        (
            cluster("token: aaaaaa.bbbbbbbbbbbbbbbb"),
            "the cluster's bootstrap token",
        ),
        (endpoint("https://192.0.2.7:6443"), "the cluster's apiserver address"),
        (endpoint("https://[fd00::7]:6443"), "the cluster's apiserver address"),
        (
            endpoint("https://api.example.com:6443"),
            "has the host api.example.com, which the apiserver's certificate is not known to cover",
        ),
        (
            cluster("network: {serviceSubnets: [10.20.0.0/16]}"),
            "it has [10.20.0.0/16], and the cluster [10.95.0.0/16]",
        ),
        (
            "proxy: {https: 'http://proxy:3128'}\n".to_owned() + &patch("{env: {no_proxy: localhost}}"),
            "env.no_proxy: has the kubelet dial its apiserver through the proxy",
        ),
    ]);
    assert_accepted(&[
        host_entry("fe80::1%eth0", "My_Host"),
        endpoint("https://10.96.0.34:6443"),
        endpoint("https://kubernetes-demo.tenant-demo.svc.cluster.local:6443"),
        patch("{env: {https_proxy: 'http://proxy:3128', no_proxy: .svc}}"),
    ]);
}

#[test]
fn what_identifies_a_node_is_not_shared() {
    assert_warned(&[
        (patch("{network: {hostname: a}}"), "the same name"),
        (
            document("kind: HostnameConfig, hostname: a"),
            "HostnameConfig.hostname: gives every",
        ),
        (
            patch("{network: {interfaces: [{interface: eth0, addresses: [192.0.2.5/24]}]}}"),
            "the same address",
        ),
        (
            document("kind: LinkConfig, name: eth0, addresses: [{address: 192.0.2.5/24}]"),
            "the same address",
        ),
        (extra_args("provider-id: a"), "the same provider ID"),
        (extra_config("providerID: a"), "the same provider ID"),
        (extra_args("hostname-override: a"), "the same name"),
    ]);
    assert_accepted(&[
        document("kind: HostnameConfig, auto: stable"),
        extra_config("providerID: PROVIDER_ID"),
        extra_args("provider-id: 'cloud://{{ id }}'"),
        patch("{network: {interfaces: [{interface: lo, addresses: [169.254.0.1/32]}]}}"),
    ]);
}

#[test]
fn a_string_patch_is_read_as_talos_reads_it() {
    let as_string = |text: &str| format!("talos: {{patches: [{text:?}]}}");
    let mounts = "machine: {kubelet: {extraMounts: [&a {destination: /var/a, options: [bind]}, {<<: *a, type: bind}]}}";
    let negative = document("kind: VolumeConfig, name: EPHEMERAL, provisioning: {maxSize: -10GB}");

    assert_refused(&[
        (as_string(mounts), "extraMounts[1].<<: is a merge key"),
        (
            format!("{negative}---\ntalos: {{version: v1.12.6}}"),
            "maxSize: is negative",
        ),
    ]);
    assert_accepted(&[negative]);
    let labels = outcome(&as_string(
        "machine: {nodeLabels: &a {a: b}, nodeAnnotations: {<<: *a}}",
    ));
    assert_eq!(talos_reads(&labels.template)[0]["machine"]["nodeAnnotations"]["a"], "b");
    talos_reads(&rendered(&format!("talos: {{patches: [{{{mounts}}}]}}")));
}
