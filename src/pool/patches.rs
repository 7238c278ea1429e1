//! Refuses the patches that are known to break CABPT, which would only say so on each new Machine.

use serde_json::Value;

use super::file::PoolFile;
use super::problems::Problems;
use super::version::TABLES;
use crate::{secrets, yaml};

const LEGACY_DOCUMENT_KEYS: [&str; 5] = ["version", "debug", "persist", "machine", "cluster"];
/// Talos refuses these in `kubelet.extraConfig`.
const PROTECTED_KUBELET_FIELDS: [&str; 13] = [
    "apiVersion",
    "kind",
    "port",
    "authentication",
    "authorization",
    "rotateCertificates",
    "resolvConf",
    "staticPodPath",
    "cgroupRoot",
    "kubeletCgroups",
    "systemCgroups",
    "protectKernelDefaults",
    "seccompDefault",
];

/// The text of each patch that says anything. A string stays as it was typed.
pub fn texts(file: &PoolFile, problems: &mut Problems) -> Vec<String> {
    let mut texts = Vec::new();
    for (index, patch) in file.talos.patches.iter().enumerate() {
        let key = format!("talos.patches[{index}]");
        let parsed = patch
            .as_str()
            .map_or_else(|| Ok(vec![patch.clone()]), yaml::parse_documents);
        let mut documents = parsed
            .map_err(|why| problems.error(&key, format!("is not valid YAML: {why}")))
            .unwrap_or_default();
        let count = documents.len();
        documents.retain(|document| !is_empty(document));
        for (position, document) in documents.iter().enumerate() {
            secrets::register_config(document);
            let is_twin = |other: &Value| other["kind"] == document["kind"] && other["name"] == document["name"];
            if let Err(why) = check(document, file) {
                problems.error(&key, why);
            } else if documents[..position].iter().any(is_twin) {
                problems.error(
                    &key,
                    "has two documents of the same kind and name; make them separate patches",
                );
            }
        }
        match patch {
            _ if documents.is_empty() => {}
            Value::String(text) if documents.len() == count => texts.push(text.clone()),
            _ => texts.push(documents.iter().map(yaml::to_config).collect::<Vec<_>>().join("---\n")),
        }
    }
    texts
}

fn is_empty(document: &Value) -> bool {
    document.is_null()
        || document.as_object().is_some_and(serde_json::Map::is_empty)
        || document.as_array().is_some_and(Vec::is_empty)
}

fn check(document: &Value, file: &PoolFile) -> Result<(), String> {
    if document.is_array() || document.get("op").is_some() {
        return Err(
            "is a JSON6902 patch, which Talos cannot apply to several documents; write a strategic merge patch"
                .to_owned(),
        );
    }
    let keys = document
        .as_object()
        .ok_or("is not a patch; write a map such as `machine: {...}`, not a file name")?;
    if let Some(kind) = document["kind"].as_str() {
        return check_kind(kind, document, file);
    }
    if let Some(key) = keys.keys().find(|key| !LEGACY_DOCUMENT_KEYS.contains(&key.as_str())) {
        return Err(format!(
            "has the top-level key {key:?}; nest it under machine or cluster, or give apiVersion and kind"
        ));
    }
    for (field, value) in document["machine"]["kubelet"]["extraConfig"]
        .as_object()
        .into_iter()
        .flatten()
    {
        if holds_null(value) {
            return Err(format!(
                "has null in kubelet.extraConfig.{field}, which crashes Talos's merge; give a value or `$patch: delete`"
            ));
        }
        if PROTECTED_KUBELET_FIELDS.contains(&field.as_str()) {
            return Err(format!(
                "sets kubelet.extraConfig.{field}, which Talos protects; remove it"
            ));
        }
    }
    Ok(())
}

fn check_kind(kind: &str, document: &Value, file: &PoolFile) -> Result<(), String> {
    let (talos, cabpt) = (file.talos_version(), TABLES.cabpt_talos_minor);
    let since = TABLES
        .document_kinds
        .iter()
        .find(|(_, kinds)| kinds.iter().any(|known| known == kind))
        .map(|(minor, _)| *minor);
    match (kind, since) {
        (_, None) => Err(format!(
            "{kind:?} is not a document kind of Talos 1.{cabpt}, whose decoder CABPT embeds; use the machine.* form"
        )),
        (_, Some(since)) if since > talos.minor.max(10) => Err(format!(
            "{kind} needs Talos 1.{since}, and the pool runs {talos}; use the machine.* form or upgrade"
        )),
        _ if document["apiVersion"] != "v1alpha1" => Err(format!("{kind} needs `apiVersion: v1alpha1`")),
        ("ResolverConfig", _) => Err(
            "ResolverConfig conflicts with the rendered nameservers; use network.nameservers and network.searchDomains"
                .to_owned(),
        ),
        ("TimeSyncConfig", _) if sets_machine_time(file) => {
            Err("TimeSyncConfig conflicts with machine.time; keep it or the time settings, not both".to_owned())
        }
        _ => Ok(()),
    }
}

fn sets_machine_time(file: &PoolFile) -> bool {
    let sets_time = |document: &Value| !document["machine"]["time"].is_null();
    let patch_sets_time = |patch: &Value| match patch.as_str() {
        Some(text) => yaml::parse_documents(text).unwrap_or_default().iter().any(sets_time),
        None => sets_time(patch),
    };
    !file.time.servers.is_empty() || file.time.boot_timeout.is_some() || file.talos.patches.iter().any(patch_sets_time)
}

fn holds_null(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|map| map.values().any(holds_null))
}
