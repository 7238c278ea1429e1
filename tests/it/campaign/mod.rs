//! Tries to lose a template, or what others put on it: every fault at every request, and the races.

mod faults;
mod flow;
mod labelled;
mod races;
mod world;

use crate::harness::*;

const FOREIGN_SAN: &str = "foreign.example.com";
/// The key and the value of somebody else's label, and of their annotation.
const FOREIGN_KEY: &str = "example.com/team";
const FOREIGN_VALUE: &str = "platform";
const ALL_FOREIGN_METADATA: [&str; 3] = ["label", "annotation", "owner"];

/// An owner that is not a controller. No garbage collector runs, so it need not exist.
fn foreign_owner() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "name": "inventory",
        "uid": "11111111-2222-3333-4444-555555555555",
    })
}

fn owners_of(object: &Value) -> Vec<Value> {
    let owners = object["metadata"]["ownerReferences"].as_array();
    owners.cloned().unwrap_or_default()
}

fn add_foreign_metadata(site: &Site, kind: &str, name: &str) {
    let mut owners = owners_of(&site.get(kind, name).unwrap());
    owners.push(foreign_owner());
    let metadata = json!({
        "labels": {FOREIGN_KEY: FOREIGN_VALUE},
        "annotations": {FOREIGN_KEY: FOREIGN_VALUE},
        "ownerReferences": owners,
    });
    site.patch(kind, name, json!({"metadata": metadata}));
}

/// Which of [`ALL_FOREIGN_METADATA`] the object has, unaltered.
fn foreign_metadata_on(object: &Value) -> Vec<&'static str> {
    let mut found = Vec::new();
    if object["metadata"]["labels"][FOREIGN_KEY] == FOREIGN_VALUE {
        found.push("label");
    }
    if object["metadata"]["annotations"][FOREIGN_KEY] == FOREIGN_VALUE {
        found.push("annotation");
    }
    if owners_of(object).contains(&foreign_owner()) {
        found.push("owner");
    }
    found
}

#[track_caller]
fn assert_keeps_foreign_metadata(site: &Site, kind: &str, name: &str) {
    let found = foreign_metadata_on(&site.get(kind, name).unwrap());
    assert_eq!(found, ALL_FOREIGN_METADATA, "on the {kind} in {}", site.namespace);
}

/// One more run converges, the control plane has lost nothing, and no delete came unprovoked.
fn assert_recovers(site: &Site, values: &str) {
    site.apply(values).exits(0);
    site.apply(values).did("unchanged");

    let address = site.address();
    assert_eq!(
        site.config()["machine"]["network"]["extraHostEntries"][0]["ip"],
        address
    );
    let cert_sans = site.cert_sans();
    assert_eq!(cert_sans[0], FOREIGN_SAN);
    assert_eq!(cert_sans.contains(&address), values.contains("always"));
    assert_keeps_foreign_metadata(site, CONTROL_PLANE, RELEASE);
    assert_each_delete_follows_a_refusal(site);
}

fn assert_each_delete_follows_a_refusal(site: &Site) {
    let mut refusals = 0;
    let mut deletes = 0;
    for entry in site.requests() {
        if entry["objectRef"]["resource"] != "talosconfigtemplates" || entry["objectRef"]["name"] != TEMPLATE {
            continue;
        }
        let status = &entry["responseStatus"];
        let message = status["message"].as_str().unwrap_or_default();
        if message.contains(CABPT) && message.contains("immutable") {
            refusals += 1;
        }
        if entry["verb"] == "delete" && status["code"] == 200 {
            deletes += 1;
        }
        assert!(deletes <= refusals, "a delete without a refusal in {}", site.namespace);
    }
}
