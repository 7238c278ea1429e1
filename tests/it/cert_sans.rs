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

/// Applies the control plane's list as Helm 4, Flux and Argo CD do, and returns the answer's status.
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
fn a_list_that_is_held_by_server_side_apply_is_left_alone() {
    let site = STAND.site();
    apply_as_gitops(&site, RELEASE, "");
    let before = site.object(CONTROL_PLANE, RELEASE);

    let report = site.apply("").did("created").json();

    assert_eq!(report["warnings"], json!([]));
    assert_eq!(site.object(CONTROL_PLANE, RELEASE), before);
    assert_eq!(apply_as_gitops(&site, RELEASE, ""), 200);
    site.put_good_trustd();
    site.check("")
        .exits(0)
        .says("gitops holds the list by server-side apply");
}

#[test]
fn always_takes_the_list_and_one_forced_apply_frees_it() {
    let site = STAND.site();
    apply_as_gitops(&site, RELEASE, "");

    site.apply("certSANs: always").did("created");
    assert_eq!(site.cert_sans().len(), 4);
    assert_eq!(apply_as_gitops(&site, RELEASE, ""), 409);

    assert_eq!(apply_as_gitops(&site, RELEASE, "&force=true"), 200);
    site.apply("").did("unchanged");
    assert_eq!(apply_as_gitops(&site, RELEASE, ""), 200);
}

#[test]
fn a_list_that_keeps_being_reset_is_given_up_unless_always() {
    let site = STAND.site();
    site.apply("").did("created");

    for action in ["configured", "configured", "unchanged"] {
        site.set_cert_sans(&[]);
        site.apply("").did(action);
    }

    site.apply("certSANs: always").did("configured");
}

#[test]
fn a_changed_dns_domain_is_no_reset() {
    let site = STAND.site();
    site.apply("").did("created");

    for domain in ["a.test", "b.test", "c.test"] {
        site.apply(&format!("network: {{dnsDomain: {domain}}}")).did("replaced");
        assert!(site.cert_sans().contains(&format!("{}.{domain}", site.host())));
    }
}

#[test]
fn never_needs_no_permission() {
    let site = STAND.site();
    let never = "certSANs: never";
    site.least_account("least", never);

    site.apply_as("least", never).did("created");

    assert_eq!(site.cert_sans().len(), 0);
    site.agent("permissions", never)
        .run()
        .omits("patch kamajicontrolplanes");
}

#[test]
fn an_entry_is_a_fault_only_where_kamaji_does_not_add_it_by_itself() {
    let site = STAND.site();
    site.put_control_plane("other");
    let values = "certSANs: never\nsources: {controlPlane: other}";
    let words = format!("lack {}, which workers dial", site.host());

    site.apply(values).did("created").says(&words);
    site.put_good_trustd();
    site.check(values).exits(1).says(&words);

    // Kamaji covers this name by itself.
    let endpoint = format!("https://other.{}.svc:6443", site.namespace);
    let patch = json!({"cluster": {"controlPlane": {"endpoint": endpoint}}});
    let dials_other = format!("{values}\ntalos: {{patches: [{patch}]}}");
    site.dry_run(&dials_other).run().exits(0).omits("certSANs");

    let listed = json!({"spec": {"network": {"certSANs": [site.host()]}}});
    site.patch(CONTROL_PLANE, "other", listed);
    site.check(values).exits(0);
}
