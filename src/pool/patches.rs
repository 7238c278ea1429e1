//! Refuses the patches that are known to break CABPT, which would only say so on each new Machine.

use serde_json::Value;

use super::file::PoolFile;
use super::problems::Problems;
use super::restrictions::RESTRICTIONS;
use super::version::TABLES;
use crate::{secrets, yaml};

/// The table of document kinds files everything older under this Talos minor.
const OLDEST_LISTED_MINOR: u32 = 10;

/// Checks `talos.patches`, and gives the text of each that says anything.
pub fn read(file: &PoolFile, problems: &mut Problems) -> Vec<String> {
    let mut texts = Vec::new();
    for (index, patch) in file.talos.patches.iter().enumerate() {
        let key = format!("talos.patches[{index}]");
        if let Some(text) = read_patch(patch, &key, file, problems) {
            texts.push(text);
        }
    }
    texts
}

fn read_patch(patch: &Value, key: &str, file: &PoolFile, problems: &mut Problems) -> Option<String> {
    let mut documents = match documents_of(patch) {
        Ok(documents) => documents,
        Err(why) => {
            problems.error(key, format!("is not valid YAML: {why}"));
            return None;
        }
    };
    let had_empty_document = documents.iter().any(is_empty);
    documents.retain(|document| !is_empty(document));
    if documents.is_empty() {
        return None;
    }

    for (position, document) in documents.iter().enumerate() {
        secrets::register_config(document);
        let earlier = &documents[..position];
        if let Err(why) = check_document(document, earlier, file) {
            problems.error(key, why);
        }
    }

    // A string stays as it was written, unless a document has to be left out of it.
    if let Value::String(text) = patch
        && !had_empty_document
    {
        return Some(text.clone());
    }
    let texts: Vec<String> = documents.iter().map(yaml::to_config).collect();
    Some(texts.join("---\n"))
}

/// A patch is one document, or a string that holds any number of them.
fn documents_of(patch: &Value) -> Result<Vec<Value>, String> {
    match patch {
        Value::String(text) => yaml::parse_documents(text),
        document => Ok(vec![document.clone()]),
    }
}

fn is_empty(document: &Value) -> bool {
    match document {
        Value::Null => true,
        Value::Object(fields) => fields.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// `earlier` are the documents before this one in the same patch.
fn check_document(document: &Value, earlier: &[Value], file: &PoolFile) -> Result<(), String> {
    if document.is_array() || document.get("op").is_some() {
        let why = "is a JSON6902 patch, which Talos cannot apply to several documents; write a strategic merge patch";
        return Err(why.to_owned());
    }
    let Some(fields) = document.as_object() else {
        return Err("is not a patch; write a map such as `machine: {...}`, not a file name".to_owned());
    };

    if let Some(kind) = document["kind"].as_str() {
        check_kind_is_known(kind, file)?;
        check_kind_is_usable(kind, document, file)?;
    } else {
        for key in fields.keys() {
            check_legacy_key(key)?;
        }
        check_kubelet_config(&document["machine"]["kubelet"]["extraConfig"])?;
    }

    if earlier.iter().any(|other| same_kind_and_name(other, document)) {
        return Err("has two documents of the same kind and name; make them separate patches".to_owned());
    }
    Ok(())
}

fn same_kind_and_name(one: &Value, other: &Value) -> bool {
    one["kind"] == other["kind"] && one["name"] == other["name"]
}

fn check_legacy_key(key: &str) -> Result<(), String> {
    if RESTRICTIONS.legacy_document_keys.contains(key) {
        return Ok(());
    }
    Err(format!(
        "has the top-level key {key:?}; nest it under machine or cluster, or give apiVersion and kind"
    ))
}

fn check_kubelet_config(extra_config: &Value) -> Result<(), String> {
    let Some(fields) = extra_config.as_object() else {
        return Ok(());
    };
    for (field, value) in fields {
        if contains_null(value) {
            return Err(format!(
                "has null in kubelet.extraConfig.{field}, which crashes Talos's merge; give a value or `$patch: delete`"
            ));
        }
        if RESTRICTIONS.protected_kubelet_fields.contains(field) {
            return Err(format!(
                "sets kubelet.extraConfig.{field}, which Talos protects; remove it"
            ));
        }
    }
    Ok(())
}

fn contains_null(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Object(fields) => fields.values().any(contains_null),
        _ => false,
    }
}

/// Both CABPT and the pool's Talos release have to decode the document.
fn check_kind_is_known(kind: &str, file: &PoolFile) -> Result<(), String> {
    let Some(since) = TABLES.talos_minor_that_introduced(kind) else {
        let cabpt = TABLES.cabpt_talos_minor;
        return Err(format!(
            "{kind:?} is not a document kind of Talos 1.{cabpt}, whose decoder CABPT embeds; use the machine.* form"
        ));
    };
    let talos = file.talos_version();
    if since > talos.minor.max(OLDEST_LISTED_MINOR) {
        return Err(format!(
            "{kind} needs Talos 1.{since}, and the pool runs {talos}; use the machine.* form or upgrade"
        ));
    }
    Ok(())
}

fn check_kind_is_usable(kind: &str, document: &Value, file: &PoolFile) -> Result<(), String> {
    if document["apiVersion"] != "v1alpha1" {
        return Err(format!("{kind} needs `apiVersion: v1alpha1`"));
    }
    if kind == "ResolverConfig" {
        let why =
            "ResolverConfig conflicts with the rendered nameservers; use network.nameservers and network.searchDomains";
        return Err(why.to_owned());
    }
    if kind == "TimeSyncConfig" && sets_machine_time(file) {
        return Err("TimeSyncConfig conflicts with machine.time; keep it or the time settings, not both".to_owned());
    }
    Ok(())
}

/// Whether the pool's `time` or any of its patches does.
fn sets_machine_time(file: &PoolFile) -> bool {
    if !file.time.servers.is_empty() || file.time.boot_timeout.is_some() {
        return true;
    }
    for patch in &file.talos.patches {
        let documents = documents_of(patch).unwrap_or_default();
        if documents.iter().any(|document| !document["machine"]["time"].is_null()) {
            return true;
        }
    }
    false
}
