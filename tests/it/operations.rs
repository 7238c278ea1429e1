//! Scaling, upgrades and a new address.

use crate::harness::*;

#[test]
fn scaling_from_zero_finds_the_template_in_place() {
    let site = STAND.site();
    let scale_to = |replicas: u32| site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": replicas}}));
    site.put_deployment(TEMPLATE);

    scale_to(0);
    site.check("").exits(1).says("the pool cannot create Machines");

    site.apply("minReplicas: 0").did("created");
    site.check("")
        .says("refers to kubernetes-demo-md0")
        .says("the pool has no Machines");

    scale_to(3);
    site.apply("minReplicas: 3").did("unchanged");
}

#[test]
fn a_control_plane_whose_release_lands_a_moment_later_is_awaited() {
    let site = STAND.site();
    site.apply("").did("created");

    let mut agent = site.start_apply("version: v1.36.0");
    agent.await_log("waiting: kubelet v1.36.0 is ahead");
    site.set_status(CONTROL_PLANE, RELEASE, json!({"version": "v1.35.6"}));
    site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"version": "v1.36.0"}}));
    agent.await_log("is still upgrading");
    site.set_status(CONTROL_PLANE, RELEASE, json!({"version": "v1.36.0"}));

    agent.finish().did("replaced");
}

#[test]
fn a_kubernetes_upgrade_goes_control_plane_first() {
    let site = STAND.site();
    let set_control_plane = |version: &str| site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"version": version}}));
    set_control_plane("1.34.9");
    site.apply("version: v1.31").did("created");

    let too_early = site.assert_no_writes(|| site.short_apply("version: v1.35").json().run());
    too_early
        .failed(5, "VersionSkew")
        .says("timed out waiting")
        .says("ahead of");
    let far_ahead = site.apply("version: v1.36.0").failed(5, "VersionSkew");
    far_ahead.omits("waiting");

    set_control_plane("v1.35.0");
    let left_behind = site.apply("version: v1.31").failed(5, "VersionSkew");
    left_behind.says("more than three minors behind");

    site.apply("version: v1.35").did("replaced").says("To roll the pool");
    let kubelet = &site.config()["machine"]["kubelet"];
    assert_eq!(kubelet["image"], "ghcr.io/siderolabs/kubelet:v1.35.6");
}

#[test]
fn a_talos_upgrade_stays_inside_the_window() {
    let site = STAND.site();
    site.apply("version: v1.34\ntalos: {version: v1.11.5}").did("created");

    let outside_the_window = site.apply("version: v1.35\ntalos: {version: v1.11.5}");
    outside_the_window.failed(2, "InvalidPool");

    site.apply("version: v1.34\ntalos: {version: v1.12.6}").did("replaced");
    let installer = &site.config()["machine"]["install"]["image"];
    assert_eq!(site.template()["spec"]["template"]["spec"]["talosVersion"], "v1.12.6");
    assert!(installer.text().ends_with(":v1.12.6"), "{installer}");
}

#[test]
fn an_address_change_reaches_the_template() {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    site.apply("").did("created");

    site.apply("network: {apiserverAddress: 192.0.2.10}").did("replaced");

    assert_eq!(site.address_in_config(), "192.0.2.10");
}
