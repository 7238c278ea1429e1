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

/// trustd's one-year certificate is reissued, and the Secrets get their owner. No template or deployment changes.
#[track_caller]
fn assert_only_pki_is_migrated(run: Finished) {
    let migrations = ["renew Secret", "restart trustd", "make the Cluster an owner"];
    let mut changes = run.exits(0).json()["changes"].items().to_vec();
    changes.retain(|change| !migrations.iter().any(|words| change.text().starts_with(words)));
    assert_eq!(json!(changes), json!([]));
}

#[test]
fn what_f2826b8_stored_is_left_as_it_is() {
    let site = site_in("tenant-demo");
    restore(&site, "objects.yaml");
    restore(&site, "cluster.yaml");
    restore(&site, "released-objects.yaml");
    let values = fixture("released-pool.yaml");

    site.apply(&values).did("unchanged");

    site.move_address();
    site.apply(&values).did("replaced");
}

#[test]
fn what_eec7701_stored_is_left_as_it_is() {
    let site = site_in("tenant-eec7701");
    restore(&site, "released-eec7701/objects.yaml");
    let apply = |pool: &str| {
        let values = fixture(&format!("released-eec7701/{pool}.yaml"));
        site.apply(&format!("namespace: {}\n{values}", site.namespace))
    };

    each_row(["documents", "gpu", "group", "mutated"], |pool| {
        assert_only_pki_is_migrated(apply(pool));
    });

    site.finish_restart();
    site.move_address();
    assert_eq!(apply("gpu").did("replaced").json()["rollout"], true);
    assert!(!data_of(&site.object(KIND, "kubernetes-demo-gpu")).contains("kernel:"));
}

#[test]
fn what_adab4d9_stored_is_left_as_it_is() {
    let site = site_in("tenant-adab4d9");
    restore(&site, "released-adab4d9/objects.yaml");
    let apply = |pool: &str| {
        let values = fixture(&format!("released-adab4d9/{pool}.yaml"));
        site.apply(&format!("namespace: {}\n{values}", site.namespace))
    };

    each_row(["own", "metal", "proxmox"], |pool| {
        assert_only_pki_is_migrated(apply(pool));
    });

    let owner = site.object("Secret", TALOS_CA)["metadata"]["ownerReferences"][0].take();
    assert_eq!(owner["uid"], site.uid_of("Cluster", RELEASE));
    site.finish_restart();

    let name_of = |pool: &str| format!("{RELEASE}-{pool}");
    let plain_uid = site.uid_of(KIND, &name_of("plain"));
    assert_eq!(apply("plain").did("configured").json()["rollout"], false);
    assert_eq!(site.uid_of(KIND, &name_of("plain")), plain_uid);

    // This template was wrong. It is corrected, but upgrading the agent starts no rollout.
    assert_eq!(apply("behind").did("replaced").json()["rollout"], false);
    assert!(data_of(&site.object(KIND, &name_of("behind"))).contains("kubelet:v1.34.9"));
    apply("behind").did("unchanged");

    each_row(["plain", "behind"], |pool| {
        let upgrade = json!({"spec": {"template": {"spec": {"version": "v1.35.9"}}}});
        site.patch("MachineDeployment", &name_of(pool), upgrade);
        assert_eq!(apply(pool).did("replaced").json()["rollout"], true);
    });
}
