//! Sharing the control plane's certSANs with Helm and with other pools.

use crate::harness::*;

fn set(site: &Site, sans: Value) {
    site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"network": {"certSANs": sans}}}));
}

#[test]
fn missing_entries_are_appended_and_the_others_keep_their_order() {
    let site = STAND.site();
    set(
        &site,
        json!(["z.example.com", site.host(), "192.0.2.1", "a.example.com"]),
    );
    site.apply("").did("created");
    let long_name = format!("{}.cluster.local", site.host());
    assert_eq!(
        site.cert_sans(),
        [
            "z.example.com",
            &site.host(),
            "192.0.2.1",
            "a.example.com",
            &long_name,
            &site.address()
        ]
    );
}

#[test]
fn an_address_that_no_agent_added_is_never_removed() {
    let site = STAND.site();
    let theirs = json!([site.address(), format!("{}.cluster.local", site.host()), site.host()]);
    set(&site, theirs.clone());
    let generation = || site.get(CONTROL_PLANE, RELEASE).unwrap()["metadata"]["generation"].take();
    let before = generation();
    site.apply("").did("created");
    assert_eq!(generation(), before, "a complete list is not written");
    let new = site.move_address();
    site.apply("").did("replaced");
    assert_eq!((json!(site.cert_sans()[..3]), &site.cert_sans()[3]), (theirs, &new));
}

#[test]
fn an_old_address_goes_when_its_last_pool_has_moved() {
    let site = STAND.site();
    let old = site.address();
    site.apply("").did("created");
    site.apply("pool: md1").did("created");
    let new = site.move_address();
    site.apply("").did("replaced");
    assert_eq!(site.cert_sans()[2..], [old, new.clone()]);
    site.apply("pool: md1").did("replaced");
    assert_eq!(site.cert_sans()[2..], [new]);
}

#[test]
fn an_entry_added_between_read_and_write_survives() {
    let site = STAND.site();
    let (helm, first) = (site.clone(), once());
    let (finished, _) = run_intercepted(&site, site.agent("apply", "").json(), move |call, _| {
        if call.writes("PATCH", "kamajicontrolplanes") && first() {
            set(&helm, json!(["helm.example.com"]));
        }
        Fault::None
    });
    finished.did("created");
    assert_eq!(
        (site.cert_sans().len(), site.cert_sans()[0].as_str()),
        (4, "helm.example.com")
    );
}

#[test]
fn a_list_that_helm_reset_is_mended_without_touching_the_template() {
    let site = STAND.site();
    site.apply("").did("created");
    set(&site, json!([]));
    assert_eq!(
        site.writes_of(|| drop(site.apply("").did("configured"))),
        [format!("patch kamajicontrolplanes/{RELEASE}")]
    );
    assert_eq!(site.cert_sans().len(), 3);
}

#[test]
fn a_pool_that_found_its_address_listed_still_needs_it_after_another_has_added_it_again() {
    let site = STAND.site();
    set(&site, json!([site.address()]));
    site.apply("").did("created");
    set(&site, json!([]));
    site.apply("pool: md1").did("created");
    site.apply("pool: md1\nnetwork: {apiserverAddress: 192.0.2.1}")
        .did("replaced");
    assert_eq!(site.cert_sans()[2..], [site.address(), "192.0.2.1".into()]);
}
