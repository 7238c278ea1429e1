//! What a pool and its inputs render to, without a server.

mod chart_keys;
mod documents;
mod own_config;
mod own_keys;
mod quoting;
mod settings;

use serde_json::{Value, json};

use super::{Desired, render};
use crate::fixtures::{self, assert_rows};
use crate::support::failure::Failure;

const PROXMOX: &str = "{substrate: proxmox, resources: {cpu: 2, memory: 4Gi}, proxmox: {dnsServers: [192.0.2.53]}}";

fn rendered(values: &str) -> Result<Desired, Failure> {
    let pool = fixtures::pool(values);
    let inputs = fixtures::inputs(&pool, &fixtures::objects(&pool));
    render(&pool, &inputs)
}

fn config_at(values: &str, pointer: &str) -> Value {
    let desired = rendered(values).unwrap();
    let config = &desired.parsed_spec.as_json()["data"];
    config.pointer(pointer).cloned().unwrap_or_default()
}

#[test]
fn each_input_lands_where_talos_reads_it() {
    let endpoint = "https://kubernetes-demo.tenant-demo.svc:6443";
    let rows = [
        ("/machine/token", json!("mach1n.e0token0forstand")),
        ("/cluster/token", json!("b00tst.rap0token0stand0")),
        ("/cluster/id", json!("StandClusterIdentifier0123456789")),
        ("/cluster/secret", json!("StandClusterSharedSecret01234567")),
        ("/cluster/controlPlane/endpoint", json!(endpoint)),
        ("/machine/network/extraHostEntries/0/ip", json!("10.96.0.34")),
        ("/machine/network/nameservers", json!(["10.96.0.10"])),
        ("/machine/kubelet/extraConfig/kubeReserved/memory", json!("256Mi")),
        ("/machine/kubelet/extraArgs", Value::Null),
    ];
    assert_rows(rows.map(|(pointer, expected)| (pointer, config_at("", pointer), expected)));
}

#[test]
fn proxmox_workers_dial_the_load_balancer_and_have_an_external_cloud_provider() {
    let rows = [
        ("/machine/network/extraHostEntries/0/ip", json!("192.0.2.7")),
        ("/machine/network/nameservers", json!(["192.0.2.53"])),
        ("/machine/kubelet/extraArgs", json!({"cloud-provider": "external"})),
    ];
    assert_rows(rows.map(|(pointer, expected)| (pointer, config_at(PROXMOX, pointer), expected)));
}

#[test]
fn each_pool_key_has_its_effect() {
    let rows = [
        ("installDisk: /dev/sdb", "/machine/install/disk", json!("/dev/sdb")),
        ("nodeLabels: {a: 007}", "/machine/nodeLabels", json!({"a": "007"})),
        ("sysctls: {a.b: 1}", "/machine/sysctls", json!({"a.b": "1"})),
        ("time: {bootTimeout: 2m}", "/machine/time", json!({"bootTimeout": "2m"})),
        (
            "network: {searchDomains: []}",
            "/machine/network/searchDomains",
            Value::Null,
        ),
        (
            "network: {dnsDomain: k8s.test}",
            "/cluster/network/dnsDomain",
            json!("k8s.test"),
        ),
        (
            "nodeTaints: [{key: a, effect: NoSchedule}]",
            "/machine/kubelet/extraConfig/registerWithTaints",
            json!([{"key": "a", "effect": "NoSchedule"}]),
        ),
    ];
    assert_rows(rows.map(|(values, pointer, expected)| (values, config_at(values, pointer), expected)));
}
