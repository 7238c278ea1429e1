//! The Secrets that the agent made belong to one Cluster.

use super::*;

const SECRETS: [&str; 3] = [TALOS_CA, TALOS_SECRETS, TRUSTD];

fn owner_uids(site: &Site, secret: &str) -> Vec<Value> {
    let owners = site.object("Secret", secret)["metadata"]["ownerReferences"].take();
    owners
        .as_array()
        .into_iter()
        .flatten()
        .map(|owner| owner["uid"].clone())
        .collect()
}

/// Leaves the Secrets as an earlier release made them, or as a restore brings them back.
fn drop_owners(site: &Site) {
    for secret in SECRETS {
        site.patch("Secret", secret, json!({"metadata": {"ownerReferences": null}}));
    }
}

fn put_cluster(site: &Site) {
    site.put("Cluster", RELEASE, json!({"spec": {"paused": false}}));
}

#[test]
#[ignore = "slow: runs the garbage collector"]
fn they_outlive_the_control_plane_and_go_with_the_cluster() {
    let site = COLLECTED_STAND.stand.site();
    site.delete_talos_pki();
    site.least_account("least", PKI);
    site.apply_as("least", PKI).did("created");
    drop_owners(&site);
    site.apply_as("least", PKI)
        .did("configured")
        .says("make the Cluster an owner")
        .omits(RESTART);
    let first = site.config();

    site.delete(CONTROL_PLANE, RELEASE);
    eventually("the template to go", || site.get(KIND, TEMPLATE).is_none());
    site.put_control_plane(RELEASE);
    site.apply(PKI).did("created");
    assert_eq!(site.config(), first);

    site.delete(CONTROL_PLANE, RELEASE);
    site.delete("Cluster", RELEASE);
    eventually("the Secrets and the template to go", || {
        site.get(KIND, TEMPLATE).is_none() && SECRETS.iter().all(|secret| site.get("Secret", secret).is_none())
    });
    assert!(site.get("Secret", KUBERNETES_CA).is_some());
    put_cluster(&site);
    site.put_control_plane(RELEASE);
    site.apply(PKI).did("created");
    for pointer in ["/machine/token", "/machine/ca/crt", "/cluster/token"] {
        assert_ne!(site.config().pointer(pointer), first.pointer(pointer));
    }
}

#[test]
#[ignore = "slow: runs the garbage collector"]
fn they_survive_a_move() {
    let source = COLLECTED_STAND.stand.site();
    source.delete_talos_pki();
    source.apply(PKI).did("created");
    let target = COLLECTED_STAND.stand.site();
    target.delete_talos_pki();

    // As clusterctl does, with each owner under its new UID.
    for name in SECRETS {
        let mut secret = source.object("Secret", name);
        let metadata = secret["metadata"].take();
        secret["metadata"] = json!({"labels": metadata["labels"], "ownerReferences": metadata["ownerReferences"]});
        secret["metadata"]["ownerReferences"][0]["uid"] = target.uid_of("Cluster", RELEASE);
        target.put("Secret", name, secret);
    }
    let before = source.config();
    source.delete("Cluster", RELEASE);
    eventually("the source's Secrets to go", || {
        source.get("Secret", TALOS_CA).is_none()
    });

    target.apply(PKI).did("created").omits("an owner");
    assert_eq!(target.config()["machine"]["ca"], before["machine"]["ca"]);
    assert_eq!(target.config()["cluster"]["token"], before["cluster"]["token"]);
}

#[test]
fn a_new_cluster_does_not_get_what_the_garbage_collector_has_yet_to_delete() {
    let site = site_without_pki();
    site.apply(PKI).did("created");
    site.delete(KIND, TEMPLATE);
    site.delete("Cluster", RELEASE);
    put_cluster(&site);

    each_row([PKI, ""], |values| {
        site.assert_no_writes_or_events(|| site.start_apply(values).await_log("belongs to an earlier Cluster"));
    });

    drop_owners(&site);
    site.apply(PKI).did("created");
    assert_eq!(owner_uids(&site, TALOS_CA), [site.uid_of("Cluster", RELEASE)]);
}

#[test]
fn the_parent_charts_secrets_get_no_owner() {
    let site = STAND.site();

    site.apply(PKI).did("created");

    assert_eq!(owner_uids(&site, TRUSTD), [site.uid_of("Cluster", RELEASE)]);
    assert!(owner_uids(&site, TALOS_CA).is_empty());
    assert!(owner_uids(&site, TALOS_SECRETS).is_empty());
}

#[test]
fn secrets_that_a_delete_has_orphaned_stay_so() {
    let site = site_without_pki();
    site.apply(PKI).did("created");
    site.add_finalizer("Cluster", RELEASE);
    site.delete("Cluster", RELEASE);
    drop_owners(&site);

    site.assert_no_writes(|| site.apply(PKI).did("unchanged"));
}

#[test]
fn a_talos_machine_shows_that_lost_credentials_were_in_use() {
    let site = site_without_pki();
    site.put(
        "Machine",
        "kubeadm",
        json!({"spec": site.machine_spec("KubeadmConfig", "kubeadm")}),
    );
    let mut spec = site.machine_spec("TalosConfig", "worker");
    site.put("Machine", "worker", json!({"spec": spec}));

    let refused = site.assert_no_writes(|| site.apply(PKI));
    refused
        .failed(5, "UnusableInput")
        .says("/worker shows that it was in use");

    spec["clusterName"] = "another".into();
    site.put("Machine", "worker", json!({"spec": spec}));
    site.apply(PKI).did("created");
}
