//! The procedures of docs/operations.md.

use crate::harness::*;

#[test]
fn scaling_from_zero_finds_the_template_in_place() {
    let site = STAND.site();
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": 0}}));
    site.agent("check", "")
        .run()
        .exits(1)
        .says("the pool cannot create Machines");
    site.apply("minReplicas: 0").did("created");
    site.agent("check", "")
        .run()
        .says("refers to kubernetes-demo-md0")
        .says("the pool has no Machines");
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": 3}}));
    site.apply("minReplicas: 3").did("unchanged");
}

#[test]
fn a_kubernetes_upgrade_goes_control_plane_first() {
    let site = STAND.site();
    let control_plane = |version: &str| site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"version": version}}));
    control_plane("1.34.9");
    site.apply("version: v1.31").did("created");
    assert_eq!(
        site.writes_of(|| drop(site.apply("version: v1.35").failed(5, "VersionSkew").says("ahead of"))),
        [""; 0]
    );
    control_plane("v1.35.0");
    site.apply("version: v1.31")
        .failed(5, "VersionSkew")
        .says("more than three minors behind");
    site.apply("version: v1.35").did("replaced").says("To roll the pool");
    assert_eq!(
        site.config()["machine"]["kubelet"]["image"],
        "ghcr.io/siderolabs/kubelet:v1.35.6"
    );
}

#[test]
fn a_talos_upgrade_stays_inside_the_window() {
    let site = STAND.site();
    site.apply("version: v1.34\ntalos: {version: v1.11.5}").did("created");
    site.apply("version: v1.35\ntalos: {version: v1.11.5}")
        .failed(2, "InvalidPool");
    site.apply("version: v1.34\ntalos: {version: v1.12.6}").did("replaced");
    assert_eq!(site.template()["spec"]["template"]["spec"]["talosVersion"], "v1.12.6");
    assert!(
        site.config()["machine"]["install"]["image"]
            .as_str()
            .unwrap()
            .ends_with(":v1.12.6")
    );
}

#[test]
fn a_ca_rotates_through_a_bundle() {
    let site = STAND.site();
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    site.apply("rollout: onChange").did("created");
    let new = Identity::authority("new").certificate;
    for pem in [format!("{}{new}", site.kubernetes_ca.certificate), new] {
        site.put_secret(KUBERNETES_CA, &[("ca.crt", &pem)]);
        assert_eq!(site.apply("rollout: onChange").did("replaced").json()["rollout"], true);
        assert_eq!(decode(&site.config()["cluster"]["ca"]["crt"]), pem);
    }
}

#[test]
fn an_address_change_reaches_the_template_and_the_cert_sans() {
    let site = STAND.site();
    site.apply("").did("created");
    site.apply("network: {apiserverAddress: 192.0.2.10}").did("replaced");
    assert_eq!(
        site.config()["machine"]["network"]["extraHostEntries"][0]["ip"],
        "192.0.2.10"
    );
    assert_eq!(site.cert_sans()[2..], ["192.0.2.10"]);
}
