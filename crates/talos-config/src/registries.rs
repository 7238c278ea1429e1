//! Converts between the two forms of a config's registries: `machine.registries`, and documents of their own.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use crate::yaml;

/// The kind of a mirror's document.
pub const MIRROR: &str = "RegistryMirrorConfig";
/// The kind of the document with a host's TLS settings.
pub const TLS: &str = "RegistryTLSConfig";
const AUTH: &str = "RegistryAuthConfig";

/// Whether this document is one of the three kinds.
pub fn is_document(document: &Value) -> bool {
    matches!(document["kind"].as_str(), Some(MIRROR | TLS | AUTH))
}

/// The documents that say the same as this `machine.registries`.
pub fn to_documents(registries: &Value) -> Vec<Value> {
    let mut documents = Vec::new();
    for (host, mirror) in entries(&registries["mirrors"]) {
        let mut endpoints = Vec::new();
        for url in mirror["endpoints"].as_array().into_iter().flatten() {
            endpoints.push(without_unset(
                json!({"url": url, "overridePath": mirror["overridePath"]}),
            ));
        }
        let fields = json!({"endpoints": endpoints, "skipFallback": mirror["skipFallback"]});
        documents.push(document(MIRROR, host, fields));
    }
    for (host, registry) in entries(&registries["config"]) {
        if let Some(tls) = registry.get("tls") {
            let pem = tls["ca"].as_str().and_then(decode);
            let fields = json!({"insecureSkipVerify": tls["insecureSkipVerify"], "ca": pem});
            documents.push(document(TLS, host, fields));
        }
        if let Some(auth) = registry.get("auth") {
            documents.push(document(AUTH, host, auth.clone()));
        }
    }
    documents
}

/// A config's documents as one value: the main one alone if it can hold all the others, and otherwise a list.
pub fn fold(mut documents: Vec<Value>) -> Value {
    if documents.len() == 1 {
        return documents.remove(0);
    }
    match inline_form(&documents) {
        Some(registries) => {
            let mut main = documents.swap_remove(0);
            main["machine"]["registries"] = registries;
            main
        }
        None => documents.into(),
    }
}

/// `None` unless the documents after the first say only what `machine.registries` can, and that is free.
fn inline_form(documents: &[Value]) -> Option<Value> {
    let (main, others) = documents.split_first()?;
    if main["machine"].as_object()?.contains_key("registries") {
        return None;
    }
    let mut registries = json!({});
    for document in others {
        let host = document["name"].as_str()?;
        let mut fields = without_unset(document.clone());
        let header = ["apiVersion", "kind", "name"];
        fields.as_object_mut()?.retain(|key, _| !header.contains(&key.as_str()));
        let (place, inline) = match document["kind"].as_str()? {
            MIRROR => (&mut registries["mirrors"][host], inline_mirror(fields)?),
            TLS => (&mut registries["config"][host]["tls"], inline_tls(fields)),
            AUTH => (&mut registries["config"][host]["auth"], fields),
            _ => return None,
        };
        if !place.is_null() {
            return None;
        }
        *place = inline;
    }
    Some(registries)
}

/// The inline form has one `overridePath` for all of a mirror's endpoints.
fn inline_mirror(mut mirror: Value) -> Option<Value> {
    let Some(endpoints) = mirror.get("endpoints") else {
        return Some(mirror);
    };
    let endpoints = endpoints.as_array()?;
    let overrides_path = endpoints.first()?["overridePath"] == true;
    let mut urls = Vec::new();
    for endpoint in endpoints {
        let url = &endpoint["url"];
        if without_unset(endpoint.clone()) != without_unset(json!({"url": url, "overridePath": overrides_path})) {
            return None;
        }
        urls.push(url.clone());
    }
    mirror["endpoints"] = urls.into();
    mirror["overridePath"] = overrides_path.into();
    Some(without_unset(mirror))
}

fn inline_tls(mut tls: Value) -> Value {
    if let Some(pem) = tls["ca"].as_str() {
        tls["ca"] = BASE64_STANDARD.encode(format!("{}\n", pem.trim())).into();
    }
    tls
}

fn document(kind: &str, host: &str, fields: Value) -> Value {
    let mut document = json!({"apiVersion": "v1alpha1", "kind": kind, "name": host});
    for (key, value) in entries(&without_unset(fields)) {
        document[key] = value.clone();
    }
    document
}

/// A map without the fields that Talos takes for absent.
fn without_unset(mut fields: Value) -> Value {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| *value != false && !yaml::is_blank(value));
    }
    fields
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flat_map(Map::iter)
}

fn decode(base64: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok()
}
