//! What a released agent stored is left as it is.

use stand::webhook::MUTATOR;

use crate::harness::*;

/// Stored names and digests hold their namespace, so each release has one to itself.
fn site_in(namespace: &str) -> Site<'static> {
    let mut site = STAND.empty_site(json!({}));
    site.namespace = namespace.into();
    let metadata = json!({"name": namespace, "labels": {MUTATOR: "on"}});
    site.admin
        .apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    site
}

/// Stores those objects of a fixture that belong in the site's namespace, under the UIDs that they get there.
fn restore(site: &Site, fixture_name: &str) {
    let list = parse(&fixture(fixture_name));
    for mut object in list["items"].items().to_vec() {
        if object["metadata"]["namespace"] != site.namespace {
            continue;
        }
        object["metadata"].as_object_mut().unwrap().remove("uid");
        if let Some(owner_uid) = object.pointer_mut("/metadata/ownerReferences/0/uid") {
            *owner_uid = site.uid_of(CONTROL_PLANE, RELEASE);
        }
        site.admin.apply(&object);
    }
}

/// A release held the list, and not by server-side apply as it was restored here.
fn take_cert_sans_from_apply(site: &Site) {
    let entries = site.cert_sans();
    site.set_cert_sans(&[]);
    site.set_cert_sans(&entries.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn what_f2826b8_stored_is_left_as_it_is() {
    let site = site_in("tenant-demo");
    restore(&site, "objects.yaml");
    restore(&site, "released-objects.yaml");
    take_cert_sans_from_apply(&site);
    let values = fixture("released-pool.yaml");

    site.apply(&values).did("unchanged");

    site.move_address();
    site.apply(&values).did("replaced").says("remove 10.96.0.34");
}

#[test]
fn what_eec7701_stored_is_left_as_it_is() {
    let site = site_in("tenant-eec7701");
    restore(&site, "released-eec7701/objects.yaml");
    take_cert_sans_from_apply(&site);
    let apply = |pool: &str| {
        let values = fixture(&format!("released-eec7701/{pool}.yaml"));
        site.apply(&format!("namespace: {}\n{values}", site.namespace))
    };

    each_row(["documents", "gpu", "group", "mutated"], |pool| {
        let mut changes = apply(pool).exits(0).json()["changes"].items().to_vec();
        // The stored certificate for trustd lasts one year.
        changes.retain(|change| !change.text().starts_with("renew Secret"));
        assert_eq!(json!(changes), json!([]));
    });

    site.move_address();
    assert_eq!(apply("gpu").did("replaced").json()["rollout"], true);
    assert!(!data_of(&site.object(KIND, "kubernetes-demo-gpu")).contains("kernel:"));
}

#[test]
fn what_adab4d9_stored_is_left_as_it_is() {
    let site = site_in("tenant-adab4d9");
    restore(&site, "released-adab4d9/objects.yaml");
    take_cert_sans_from_apply(&site);
    let apply = |pool: &str| {
        let values = fixture(&format!("released-adab4d9/{pool}.yaml"));
        site.apply(&format!("namespace: {}\n{values}", site.namespace))
    };

    each_row(["own", "plain", "behind", "metal", "proxmox"], |pool| {
        let mut changes = apply(pool).exits(0).json()["changes"].items().to_vec();
        // The stored certificate for trustd lasts one year.
        changes.retain(|change| !change.text().starts_with("renew Secret"));
        assert_eq!(json!(changes), json!([]));
    });
}
