//! Sharing the control plane's certSANs with Helm and with other pools.

use crate::harness::*;

/// A pool whose workers dial a name that Kamaji does not cover.
const OTHER_NAME: &str = "sources: {controlPlane: other}";

fn site_with_other_control_plane() -> Site<'static> {
    let site = STAND.site();
    site.put_control_plane("other");
    site
}

fn cert_sans_of_other(site: &Site) -> Value {
    site.object(CONTROL_PLANE, "other")["spec"]["network"]["certSANs"].take()
}

#[test]
fn by_default_the_control_plane_is_not_written() {
    let site = STAND.site();
    let before = site.object(CONTROL_PLANE, RELEASE);

    site.apply("").did("created");
    site.move_address();
    site.apply("").did("replaced");

    assert_eq!(site.object(CONTROL_PLANE, RELEASE), before);
}

#[test]
fn a_name_that_workers_dial_and_kamaji_does_not_cover_is_added_as_often_as_it_is_removed() {
    let site = site_with_other_control_plane();
    site.put_good_trustd();
    site.apply(OTHER_NAME).did("created");

    for _ in 0..3 {
        assert_eq!(cert_sans_of_other(&site), json!([site.host()]));
        site.patch(CONTROL_PLANE, "other", json!({"spec": {"network": {"certSANs": []}}}));
        site.check(OTHER_NAME).exits(1).says("which workers dial");

        let writes = site.writes_of(|| drop(site.apply(OTHER_NAME).did("configured")));

        assert_eq!(writes, ["patch kamajicontrolplanes/other"]);
    }
    site.check(OTHER_NAME).exits(0);
}

#[test]
fn always_appends_what_is_missing_and_removes_nothing() {
    let site = STAND.site();
    let theirs = ["z.example.com", &site.host(), "192.0.2.1", "a.example.com"];
    site.set_cert_sans(&theirs);
    let old_address = site.address();

    site.apply(ALL_SANS).did("created");
    let new_address = site.move_address();
    site.apply(ALL_SANS).did("replaced");

    let cert_sans = site.cert_sans();
    assert_eq!(cert_sans[..4], theirs);
    assert_eq!(cert_sans[4..], [site.full_host(), old_address, new_address]);
    site.assert_no_writes(|| site.apply(ALL_SANS).did("unchanged"));
}

#[test]
fn an_entry_added_between_read_and_write_survives() {
    let site = STAND.site();
    let helm = site.clone();
    let rule = just_before(
        |call| call.writes("PATCH", "kamajicontrolplanes"),
        move || helm.set_cert_sans(&["helm.example.com"]),
    );

    apply_intercepted(&site, ALL_SANS, rule).did("created");

    let cert_sans = site.cert_sans();
    assert_eq!(cert_sans.len(), 4);
    assert_eq!(cert_sans[0], "helm.example.com");
}

/// Applies a control plane's list as Helm 4, Flux and Argo CD do, and returns the answer's status.
fn apply_as_gitops(site: &Site, name: &str, query: &str) -> u16 {
    let body = json!({
        "apiVersion": site.stand.crds.api_version(CONTROL_PLANE),
        "kind": CONTROL_PLANE,
        "metadata": {"name": name},
        "spec": {"network": {"certSANs": ["api.example.com"]}},
    });
    let path = format!("{}?fieldManager=gitops{query}", site.path(CONTROL_PLANE, name));
    site.admin
        .request("PATCH", &path, "application/apply-patch+yaml", &body)
        .0
}

#[test]
fn no_template_is_stored_while_a_list_that_is_left_alone_lacks_what_workers_dial() {
    let site = site_with_other_control_plane();
    let words = format!("lack {}, which workers dial", site.host());

    let never = site.apply(&format!("{OTHER_NAME}\ncertSANs: never"));
    apply_as_gitops(&site, "other", "");
    let held = site.apply(OTHER_NAME);

    never.failed(5, "UnusableInput").says(&words).says("certSANs is never");
    held.failed(5, "UnusableInput")
        .says(&words)
        .says("gitops holds the list");
    assert_eq!(site.get(KIND, TEMPLATE), None);
    assert_eq!(apply_as_gitops(&site, "other", ""), 200);
}

#[test]
fn always_takes_the_list_and_one_forced_apply_frees_it() {
    let site = STAND.site();
    apply_as_gitops(&site, RELEASE, "");

    site.apply(ALL_SANS).did("created");
    assert_eq!(site.cert_sans().len(), 4);
    assert_eq!(apply_as_gitops(&site, RELEASE, ""), 409);

    assert_eq!(apply_as_gitops(&site, RELEASE, "&force=true"), 200);
    site.apply("").did("unchanged");
    assert_eq!(apply_as_gitops(&site, RELEASE, ""), 200);
}
