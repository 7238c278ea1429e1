//! The worker config that each minor of Talos generates, as a pool's `machineConfig`.

use super::talos::{self, CLUSTER_SECRET, minor_of};
use crate::harness::*;

/// Every pool key that sets anything in a config, and something that it puts there.
const EVERY_KEY: [(&str, &str); 17] = [
    ("version: v1.33.4", "kubelet:v1.33.4"),
    ("installDisk: /dev/sdq", "/dev/sdq"),
    ("gpus: [{name: nvidia.com/a}]", "gpu: "),
    ("kernelModules: [{name: zfs, parameters: [a=1]}]", "zfs"),
    (
        "kubelet: {imageRepository: mirror.test/kubelet, extraArgs: {max-pods: '77'}}",
        "mirror.test/kubelet",
    ),
    (
        "kubelet: {kubeReservedCpu: 123m, kubeReservedMemory: 1Gi, systemReservedCpu: 50m, systemReservedMemory: 1Gi}",
        "123m",
    ),
    ("kubelet: {evictionHardMemory: 3%}", "3%"),
    (
        "network: {nameservers: [192.0.2.53], searchDomains: [search.test]}",
        "192.0.2.53",
    ),
    (
        "network: {podSubnets: [10.244.0.0/16], serviceSubnets: [10.112.0.0/12], dnsDomain: own.test}",
        "own.test",
    ),
    ("network: {apiserverPort: 6443}", ":6443"),
    ("nodeLabels: {example.com/tier: batch}", "example.com/tier"),
    ("nodeTaints: [{key: dedicated, effect: NoSchedule}]", "dedicated"),
    (
        "proxy: {http: 'http://proxy.test', https: 'http://proxy.test'}",
        "proxy.test",
    ),
    ("sysctls: {vm.swappiness: '1'}", "vm.swappiness"),
    (
        "talos: {schematicID: abc123, installerRepository: factory.test/installer}",
        "factory.test/installer/abc123",
    ),
    (
        "talos: {registryMirrors: {a.io: {endpoints: ['https://m.test']}}, registryConfig: {m.test: {tls: {insecureSkipVerify: true}}}}",
        "m.test",
    ),
    ("time: {servers: [ntp.test], bootTimeout: 1m}", "ntp.test"),
];

/// Documents that a stock config lacks, and that each take the place of a field which some key sets.
const FURTHER_DOCUMENTS: [(&str, &str); 5] = [
    ("1.12", "kind: TimeSyncConfig, ntp: {servers: [old.test]}"),
    (
        "1.13",
        "kind: EnvironmentConfig, variables: {HTTPS_PROXY: 'http://old.test', no_proxy: '*'}",
    ),
    ("1.14", "kind: SysctlConfig, params: {vm.swappiness: '60'}"),
    ("1.14", "kind: KernelModuleConfig, name: old.test"),
    (
        "1.14",
        "kind: UnattendedInstallConfig, provisioning: {diskSelector: {match: system_disk}}",
    ),
];

#[test]
fn the_newest_two_apply_as_they_are_and_take_every_key() {
    each_row(talos::versions().iter().rev().take(2), |version| {
        assert_applies(version)
    });
}

#[test]
#[ignore = "runs with --all: needs the older minors of Talos"]
fn the_older_ones_do_too() {
    each_row(talos::versions().iter().rev().skip(2), |version| {
        assert_applies(version)
    });
}

fn assert_applies(version: &str) {
    // The stand's own Services are in the subnet that Talos assumes.
    let stock = talos::stock_worker(version).replace("10.96.0.0/12", "10.112.0.0/12");
    let site = site_for(&stock);
    let minor = minor_of(version);
    let apply = |config: &str, keys: &str| {
        let talos = json!({"version": version, "cabptVersion": format!("v{}", minor.max("1.13"))});
        let values = format!("{}\n---\n{keys}", json!({"machineConfig": config, "talos": talos}));
        // The talosctl that judges an ordinary run is older than some of these.
        let finished = site.agent("apply", &values).json().start().finish().exits(0);
        assert_eq!(finished.json()["warnings"], json!([]));
        let stored = data_of(&site.template()).to_owned();
        assert_eq!(talos::refusal_of(version, &stored), None, "{stored}");
        stored
    };
    apply(&stock, "");

    let mut fuller = stock.clone();
    for (_, fields) in FURTHER_DOCUMENTS.iter().filter(|(since, _)| *since <= minor) {
        fuller += &format!("---\n{{apiVersion: v1alpha1, {fields}}}\n");
    }
    site.ask_control_plane_for("v1.33.4");
    for config in [stock, fuller] {
        let stored = apply(&config, &EVERY_KEY.map(|(keys, _)| keys).join("\n---\n"));

        for (keys, sign) in EVERY_KEY {
            assert!(stored.contains(sign), "{keys} is not in\n{stored}");
        }
        assert!(!stored.contains("old.test"), "{stored}");
    }
}

/// A cluster with the subnets and the Kubernetes that Talos assumes.
fn site_for(stock: &str) -> Site<'static> {
    let site = STAND.site();
    let (_, from_tag) = stock.split_once("kubelet:v").unwrap();
    site.ask_control_plane_for(&format!("v{}", from_tag.lines().next().unwrap()));
    let network = json!({"pods": {"cidrBlocks": ["10.244.0.0/16"]}, "services": {"cidrBlocks": ["10.112.0.0/12"]}});
    site.patch("Cluster", RELEASE, json!({"spec": {"clusterNetwork": network}}));
    site.patch(
        "Secret",
        TALOS_SECRETS,
        json!({"stringData": {"clusterSecret": CLUSTER_SECRET}}),
    );
    site
}
