//! The config that CABPT generates for a worker, before any patch. `tables/stock-workers.yaml` has Talos's own output.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::known::{Known, Releases};
use crate::problems::Problems;
use crate::settings::{self, KUBELET_IMAGE, keys};
use crate::version::TABLES;
use crate::yaml;

/// By Talos minor.
static STOCK_WORKERS: LazyLock<BTreeMap<u32, String>> =
    LazyLock::new(|| yaml::embedded(include_str!("../tables/stock-workers.yaml")));

/// CABPT fills in the cluster's own values. These have only their form.
const STAND_INS: [(&str, &str); 8] = [
    ("${TALOS_TOKEN}", "talos0.0000000000000000"),
    ("${BOOTSTRAP_TOKEN}", "bootst.0000000000000000"),
    ("${TALOS_CA_B64}", "Y2E="),
    ("${K8S_CA_B64}", "Y2E="),
    ("${CLUSTER_ID}", "id"),
    ("${CLUSTER_SECRET}", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="),
    ("${SVC_IP}", "apiserver.invalid"),
    ("${RELEASE}", "cluster"),
];

/// Talos parses this one. Nobody has its key.
const STAND_IN_CA: &str = include_str!("../tables/stand-in-ca.crt");

/// The rules take a word in capitals for something that differs from Machine to Machine.
const STAND_IN_HOSTNAME: &str = "MACHINE";

/// What CABPT takes from the cluster so that the worker joins.
const JOINING: [&str; 5] = [
    "machine.ca.crt",
    "machine.token",
    "cluster.ca.crt",
    "cluster.token",
    ENDPOINT,
];
const ENDPOINT: &str = "cluster.controlPlane.endpoint";

/// From this `talosVersion` on, CABPT gives the host name as a document.
const HOSTNAME_DOCUMENT_SINCE_MINOR: u32 = 12;

/// The documents for a template's `spec`, the main one first. `None` if CABPT makes none, which goes to `problems`.
pub fn worker(spec: &Value, releases: &Releases, known: &Known<'_>, problems: &mut Problems) -> Option<Vec<Value>> {
    match spec["generateType"].as_str().unwrap_or_default() {
        "" | "worker" | "join" => {}
        "init" | "controlplane" => {
            problems.error(
                "generateType",
                "makes a control plane's node, and no worker; write `worker`",
            );
            return None;
        }
        _ => {
            problems.error(
                "generateType",
                "is unknown to CABPT, which then makes no bootstrap data; write `worker` or `none`",
            );
            return None;
        }
    }
    let stated = spec["talosVersion"].as_str().unwrap_or_default();
    let minor = format_minor(stated);
    if minor.is_none() && !stated.is_empty() {
        problems.error(
            "talosVersion",
            "is no version, so CABPT makes no bootstrap data; write it like v1.13",
        );
        return None;
    }

    let mut documents = stock(minor.unwrap_or(u32::MAX).min(releases.cabpt_minor));
    let mut set = |setting: &str, value: Value| settings::set(&mut documents, &keys(setting), value);
    if let Some(endpoint) = &known.endpoint {
        set(ENDPOINT, json!(endpoint));
    }
    if let Some(network) = known.network {
        set("cluster.network.dnsDomain", json!(network.dns_domain));
        set(
            "cluster.network.podSubnets",
            network.pod_subnets.iter().map(ToString::to_string).collect(),
        );
        set(
            "cluster.network.serviceSubnets",
            network.service_subnets.iter().map(ToString::to_string).collect(),
        );
    }
    if let Some(kubelet) = &releases.kubelet {
        let image = format!("{}:{kubelet}", TABLES.defaults.kubelet_repository);
        settings::set(&mut documents, &KUBELET_IMAGE, image.into());
    }
    if !yaml::is_blank(&spec["hostname"]["source"]) {
        name_host(&mut documents, minor);
    }
    Some(documents)
}

/// The settings for joining that a patch has changed, between the `generated` documents and the `merged` ones.
pub fn overridden(generated: &[Value], merged: &[Value]) -> Vec<&'static str> {
    let is_changed = |setting: &&str| settings::get(generated, &keys(setting)) != settings::get(merged, &keys(setting));
    JOINING.into_iter().filter(is_changed).collect()
}

/// Talos reads only the first two numbers. Every format from before 1.0 counts as that one.
fn format_minor(talos_version: &str) -> Option<u32> {
    let mut numbers = talos_version
        .trim_start_matches('v')
        .split('.')
        .map(|number| number.parse::<u32>().ok());
    let major = numbers.next()??;
    let minor = numbers.next()??;
    Some(if major == 0 { 0 } else { minor })
}

/// That of this minor, else of the nearest in the table.
fn stock(minor: u32) -> Vec<Value> {
    let nearest = STOCK_WORKERS.iter().min_by_key(|(own, _)| own.abs_diff(minor));
    let (_, text) = nearest.expect("the table is not empty");
    let mut text = text.replace("${K8S_CA_PEM}", &json!(STAND_IN_CA).to_string());
    for (placeholder, stand_in) in STAND_INS {
        text = text.replace(placeholder, stand_in);
    }
    yaml::parse_documents(&text).expect("Talos wrote this")
}

/// Without a `talosVersion` CABPT sets the old field, even beside the document that it conflicts with.
fn name_host(documents: &mut [Value], minor: Option<u32>) {
    let has_document = minor.is_some_and(|minor| minor >= HOSTNAME_DOCUMENT_SINCE_MINOR);
    match documents
        .iter_mut()
        .find(|document| document["kind"] == "HostnameConfig")
    {
        Some(document) if has_document => {
            document["auto"] = "off".into();
            document["hostname"] = STAND_IN_HOSTNAME.into();
        }
        _ => documents[0]["machine"]["network"]["hostname"] = STAND_IN_HOSTNAME.into(),
    }
}
