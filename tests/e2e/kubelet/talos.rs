//! What Talos 1.12 tells a worker's kubelet, given a machineconfig.
//!
//! Talos's own refusals are left out, and so are the kubelet's image, its mounts and static Pods.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;

use super::node::{FILES, Setup};
use crate::harness::*;

/// The kubeconfig that the kubelet writes, once its own certificate is signed.
pub const KUBECONFIG: &str = "/run/node/kubeconfig";

/// The v1alpha1 document of a machineconfig, which may have others.
pub fn main_document(machineconfig: &str) -> Value {
    let documents: Vec<Value> = serde_saphyr::from_multiple(machineconfig).unwrap();
    let is_main = |document: &Value| document["version"] == "v1alpha1";
    documents.into_iter().find(is_main).expect("a v1alpha1 document")
}

/// The kubelet's flags, configuration, credentials and hosts, from that document alone.
pub fn kubelet_setup(document: &Value) -> Setup {
    let cluster = &document["cluster"];
    Setup {
        flags: flags(document),
        config: kubelet_configuration(document),
        files: vec![
            ("ca.crt", decode(&cluster["ca"]["crt"])),
            ("bootstrap-kubeconfig", bootstrap_kubeconfig(cluster).to_string()),
        ],
        hosts: hosts(&document["machine"]["network"]),
    }
}

/// `machine.nodeLabels`, which Talos does not pass to the kubelet, but sets on the Node afterwards.
pub fn node_labels(document: &Value) -> BTreeMap<String, String> {
    text_map(&document["machine"]["nodeLabels"])
}

fn flags(document: &Value) -> BTreeMap<String, String> {
    let mut flags = text_map(&json!({
        "bootstrap-kubeconfig": format!("{FILES}/bootstrap-kubeconfig"),
        "kubeconfig": KUBECONFIG,
    }));
    if document["cluster"]["externalCloudProvider"]["enabled"] == true {
        flags.insert("cloud-provider".to_owned(), "external".to_owned());
    }
    flags.extend(text_map(&document["machine"]["kubelet"]["extraArgs"]));
    flags
}

fn kubelet_configuration(document: &Value) -> Value {
    let kubelet = &document["machine"]["kubelet"];
    let network = &document["cluster"]["network"];
    let mut config = json!({
        "clusterDomain": network["dnsDomain"].as_str().unwrap_or("cluster.local"),
        "clusterDNS": cluster_dns(kubelet, network),
        "systemReserved": {"cpu": "50m", "memory": "384Mi", "pid": "100", "ephemeral-storage": "256Mi"},
        "serializeImagePulls": false,
        "logging": {"format": "json"},
        "tlsMinVersion": "VersionTLS13",
    });
    // A field of `extraConfig` replaces the whole default: nothing is merged.
    for (field, value) in kubelet["extraConfig"].as_object().into_iter().flatten() {
        config[field] = value.clone();
    }
    config["authentication"] = json!({
        "x509": {"clientCAFile": format!("{FILES}/ca.crt")},
        "webhook": {"enabled": true},
        "anonymous": {"enabled": false},
    });
    config["authorization"] = json!({"mode": "Webhook"});
    config["rotateCertificates"] = true.into();
    config["protectKernelDefaults"] = true.into();
    config
}

/// The tenth address of each Service subnet, unless the config names others.
fn cluster_dns(kubelet: &Value, network: &Value) -> Value {
    if kubelet["clusterDNS"].is_array() {
        return kubelet["clusterDNS"].clone();
    }
    let mut addresses: Vec<IpAddr> = Vec::new();
    for subnet in network["serviceSubnets"].items() {
        let subnet: IpNet = subnet.text().parse().unwrap();
        let mut later_hosts = subnet.hosts().filter(|host| *host != subnet.network());
        addresses.extend(later_hosts.nth(9));
    }
    json!(addresses)
}

fn bootstrap_kubeconfig(cluster: &Value) -> Value {
    let apiserver = json!({
        "server": cluster["controlPlane"]["endpoint"],
        "certificate-authority-data": cluster["ca"]["crt"],
    });
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "tenant", "cluster": apiserver}],
        "users": [{"name": "worker", "user": {"token": cluster["token"]}}],
        "contexts": [{"name": "join", "context": {"cluster": "tenant", "user": "worker"}}],
        "current-context": "join",
    })
}

fn hosts(network: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in network["extraHostEntries"].as_array().into_iter().flatten() {
        for alias in entry["aliases"].items() {
            lines.push(format!("{} {}", entry["ip"].text(), alias.text()));
        }
    }
    lines
}

/// A map that the config may leave out.
fn text_map(map: &Value) -> BTreeMap<String, String> {
    let map: Option<_> = serde_json::from_value(map.clone()).unwrap();
    map.unwrap_or_default()
}
