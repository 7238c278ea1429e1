//! Sharing the control plane's certSANs with Helm and with other pools.

use crate::harness::*;

#[test]
fn missing_entries_are_appended_and_the_others_keep_their_order() {
    let site = STAND.site();
    let theirs = ["z.example.com", &site.host(), "192.0.2.1", "a.example.com"];
    site.set_cert_sans(&theirs);

    site.apply("").did("created");

    let cert_sans = site.cert_sans();
    assert_eq!(cert_sans[..4], theirs);
    assert_eq!(cert_sans[4..], [site.full_host(), site.address()]);
}

#[test]
fn an_address_that_no_agent_added_is_never_removed() {
    let site = STAND.site();
    let theirs: [&str; 3] = [&site.address(), &site.full_host(), &site.host()];
    site.set_cert_sans(&theirs);
    let generation = || site.object(CONTROL_PLANE, RELEASE)["metadata"]["generation"].take();
    let before = generation();

    site.apply("").did("created");
    assert_eq!(generation(), before, "a complete list is not written");

    let new_address = site.move_address();
    site.apply("").did("replaced");
    let cert_sans = site.cert_sans();
    assert_eq!(cert_sans[..3], theirs);
    assert_eq!(cert_sans[3], new_address);
}

#[test]
fn an_old_address_goes_when_its_last_pool_has_moved() {
    let site = STAND.site();
    let old_address = site.address();
    site.apply("").did("created");
    site.apply("pool: md1").did("created");
    let new_address = site.move_address();

    site.apply("").did("replaced");
    assert_eq!(site.cert_sans()[2..], [old_address, new_address.clone()]);

    site.apply("pool: md1").did("replaced");
    assert_eq!(site.cert_sans()[2..], [new_address]);
}

#[test]
fn an_entry_added_between_read_and_write_survives() {
    let site = STAND.site();
    let helm = site.clone();
    let rule = just_before(
        |call| call.writes("PATCH", "kamajicontrolplanes"),
        move || helm.set_cert_sans(&["helm.example.com"]),
    );

    apply_intercepted(&site, "", rule).did("created");

    let cert_sans = site.cert_sans();
    assert_eq!(cert_sans.len(), 4);
    assert_eq!(cert_sans[0], "helm.example.com");
}

#[test]
fn a_list_that_helm_reset_is_fixed_without_touching_the_template() {
    let site = STAND.site();
    site.apply("").did("created");
    site.set_cert_sans(&[]);

    let writes = site.writes_of(|| {
        site.apply("").did("configured");
    });

    assert_eq!(writes, [format!("patch kamajicontrolplanes/{RELEASE}")]);
    assert_eq!(site.cert_sans().len(), 3);
}

#[test]
fn a_pool_that_found_its_address_listed_still_needs_it_after_another_has_added_it_again() {
    let site = STAND.site();
    site.set_cert_sans(&[&site.address()]);
    site.apply("").did("created");
    site.set_cert_sans(&[]);
    site.apply("pool: md1").did("created");

    let md1_elsewhere = "pool: md1\nnetwork: {apiserverAddress: 192.0.2.1}";
    site.apply(md1_elsewhere).did("replaced");

    assert_eq!(site.cert_sans()[2..], [&site.address(), "192.0.2.1"]);
}
