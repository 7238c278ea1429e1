//! Upgrades and rollbacks, those that fail, and those from the released chart.

use super::{
    as_administrator, helm, install, manifests, minimal_values, of_kind, restricted_site, run_job, start_pod_of,
    the_only,
};
use crate::harness::*;

const CHART: &str = "deploy/chart";
fn with_disk(disk: &str) -> Value {
    let mut values = minimal_values();
    values["config"]["installDisk"] = disk.into();
    values
}

/// No controller runs the Job here, so waiting for it fails. Returns that Job, which Helm then forgets.
#[track_caller]
fn fail_upgrade(site: &Site, chart: &str, values: &Value) -> Value {
    let words = "upgrade pool --wait --wait-for-jobs --timeout 3s";
    helm(site, words, &project(chart), values).exits(1);
    the_only(site, "Job")
}

#[track_caller]
fn roll_back_to(site: &Site, revision: &str) {
    run(as_administrator(site, "helm").args(["rollback", "pool", revision])).exits(0);
}

#[track_caller]
fn job_other_than(site: &Site, leftover: &Value) -> Value {
    let mut jobs = site.list("Job");
    assert_eq!(jobs.len(), 2, "the leftover Job and the current one");
    jobs.retain(|job| job["metadata"]["uid"] != leftover["metadata"]["uid"]);
    jobs.remove(0)
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn every_upgrade_and_rollback_makes_a_new_job() {
    let site = restricted_site();
    let job_uid = || the_only(&site, "Job")["metadata"]["uid"].clone();
    install(&site, &with_disk("/dev/sdb"));
    let installed = job_uid();

    install(&site, &with_disk("/dev/sdb"));
    let upgraded = job_uid();
    assert_ne!(upgraded, installed);

    install(&site, &with_disk("/dev/sdc"));
    run_job(&site);
    roll_back_to(&site, "2");
    assert_ne!(job_uid(), upgraded);
    run_job(&site).says(" replaced\n");
    assert_eq!(site.install_disk(), "/dev/sdb");
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn an_upgrade_that_fails_halfway_keeps_the_last_job_through_a_rollback_but_not_through_an_upgrade() {
    let site = restricted_site();
    let job_uid = || the_only(&site, "Job")["metadata"]["uid"].clone();
    install(&site, &minimal_values());
    let installed = job_uid();
    let mut refused_by_the_apiserver = minimal_values();
    refused_by_the_apiserver["tolerations"] = json!([{"operator": "Unknown"}]);
    helm(&site, "upgrade pool", &project(CHART), &refused_by_the_apiserver).exits(1);

    roll_back_to(&site, "1");
    assert_eq!(job_uid(), installed, "the limit that docs/chart.md states");

    install(&site, &minimal_values());
    assert_ne!(job_uid(), installed);
}

#[test]
fn without_revisions_equal_values_render_alike_and_others_name_another_job() {
    let site = STAND.empty_site(json!({}));
    let render = |pool: &str, text: &str| manifests(&site, "pool", &json!({"pool": pool, "poolFile": text}));
    let first = render("md0", "cluster: demo");

    assert_eq!(render("md0", "cluster: demo"), first);
    for other in [render("md1", "cluster: demo"), render("md0", "cluster: other")] {
        let name = |manifests: &[Value], kind: &str| of_kind(manifests, kind)["metadata"]["name"].clone();
        assert_ne!(name(&other, "Job"), name(&first, "Job"));
        assert_eq!(name(&other, "Secret"), name(&first, "Secret"));
    }
}

#[test]
#[ignore = "slow: runs helm"]
fn the_secret_has_the_labels_of_its_pools_template() {
    let site = restricted_site();
    install(&site, &minimal_values());
    run_job(&site);

    let labels = &super::pool_file_secret(&site)["metadata"]["labels"];
    assert_eq!(labels["app.kubernetes.io/name"], "talos-reconcile");
    for key in ["cluster.x-k8s.io/cluster-name", "talos-reconcile/pool"] {
        assert_eq!(labels[key].text(), site.template()["metadata"]["labels"][key].text());
    }
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn a_failed_upgrades_job_brings_back_neither_its_values_nor_its_pool() {
    let site = restricted_site();
    install(&site, &minimal_values());
    let old = json!({"pool": "old", "poolFile": "cluster: demo\ninstallDisk: /dev/old"});
    let leftover = fail_upgrade(&site, CHART, &old);

    install(&site, &with_disk("/dev/new"));
    let current = job_other_than(&site, &leftover);
    start_pod_of(&site, &current).finish().exits(0);

    let retry = site.assert_no_writes_or_events(|| start_pod_of(&site, &leftover).finish());
    retry.exits(0).says(&format!("{TEMPLATE} unchanged"));
    assert_eq!(site.install_disk(), "/dev/new");
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn a_failed_upgrades_pod_that_still_waits_goes_on_with_the_next_upgrades_values() {
    let site = restricted_site();
    install(&site, &minimal_values());
    site.delete("Secret", TALOS_SECRETS);
    let leftover = fail_upgrade(&site, CHART, &with_disk("/dev/old"));
    let mut pod = start_pod_of(&site, &leftover);
    pod.await_log("waiting: Secret");

    install(&site, &with_disk("/dev/new"));
    pod.await_log("the pool file changed");
    site.put_secret(TALOS_SECRETS, &TOKENS);

    pod.finish().exits(0).says(" created\n");
    assert_eq!(site.install_disk(), "/dev/new");
}

#[test]
#[ignore = "slow: has helm install several revisions"]
fn an_upgrade_from_0_2_moves_the_pool_file_and_its_password_to_a_secret() {
    let site = restricted_site();
    let mut values = minimal_values();
    values["config"]["proxy"]["https"] = format!("http://user:{PASSWORD}@proxy.example.com").into();
    helm(
        &site,
        "install pool",
        &project("tests/fixtures/released-adab4d9/chart.tgz"),
        &values,
    )
    .exits(0);
    run_job(&site);
    let uid = site.uid();

    install(&site, &values);

    run_job(&site).says(" unchanged\n");
    assert_eq!(site.uid(), uid);
    assert!(super::stored_pool_file(&site).contains(PASSWORD));
    for kind in ["ConfigMap", "Job"] {
        assert!(!json!(site.list(kind)).to_string().contains(PASSWORD), "in a {kind}");
    }
}
