//! A cluster that has no apiserver must still be deletable.

use super::CONFIRM;
use crate::harness::*;

fn release(site: &Site) -> Finished {
    let file = site.write("cluster.yaml", "cluster: demo");
    let timeout = SHORT_TIMEOUT.as_secs();
    let words = format!("release-volumes -f {} {CONFIRM} --timeout {timeout}s", file.display());
    run_without_file(site, &words)
}

#[test]
fn a_control_plane_that_never_came_up_or_is_gone_has_no_tenant() {
    let site = STAND.site();
    release(&site).exits(0).says("no tenant to ask").says("never came up");

    site.delete(CONTROL_PLANE, RELEASE);
    release(&site).exits(0).says("no tenant to ask").says("does not exist");

    site.set_cluster_paused(true);
    release(&site).exits(4).says("is paused");
}

#[test]
fn one_that_did_come_up_is_awaited() {
    let initialized = [
        json!({"initialized": true}),
        json!({"initialization": {"controlPlaneInitialized": true}}),
    ];
    each_row(initialized, |status| {
        let site = STAND.site();
        site.set_status(CONTROL_PLANE, RELEASE, status);

        release(&site).exits(4).says("admin-kubeconfig does not exist");
    });
}

#[test]
fn a_cluster_whose_control_plane_has_another_name_is_not_taken_for_one_without() {
    let site = STAND.site();
    site.delete(CONTROL_PLANE, RELEASE);
    let reference = json!({"kind": CONTROL_PLANE, "name": "other"});
    site.patch("Cluster", RELEASE, json!({"spec": {"controlPlaneRef": reference}}));

    release(&site).exits(4).omits("no tenant");
}
