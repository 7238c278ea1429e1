//! When trustd's certificate is issued anew.

use super::*;

#[test]
fn our_certificate_is_reissued_once_if_it_ends_before_its_ca_and_for_new_names() {
    let site = site_without_pki();
    site.apply(PKI).did("created");
    let end_of = |secret: &str| {
        let (_, pem) = parse_x509_pem(site.secret(secret, "tls.crt").as_bytes()).unwrap();
        pem.parse_x509().unwrap().validity().not_after
    };
    let names = [site.host(), site.full_host(), site.address()];
    let for_a_year = stored_identity(&site, TALOS_CA).issue_for(&names.each_ref().map(String::as_str), -1..364);
    site.patch("Secret", TRUSTD, json!({"data": tls_data(&for_a_year)}));

    site.apply(PKI).did("configured").says("renew Secret").says(RESTART);

    assert_eq!(end_of(TRUSTD), end_of(TALOS_CA));
    site.assert_no_writes(|| site.apply(PKI).did("unchanged"));

    let new_domain = format!("{PKI}network: {{dnsDomain: k8s.test}}");
    site.apply(&new_domain).did("replaced").says("renew Secret");
    handshake(&site, &format!("{}.k8s.test", site.host())).unwrap();
}

#[test]
fn a_ca_near_its_end_does_not_restart_trustd_on_every_run() {
    let site = STAND.site();
    let ending = Identity::authority_for("ending", -9..9);
    put_talos_ca(&site, &[&ending], &ending.key);
    site.apply(PKI).did("created");

    site.assert_no_writes(|| site.apply(PKI).did("unchanged"));
}

#[test]
fn an_expired_certificate_is_a_no() {
    let site = crate::check::healthy_site();
    let expired = site.talos_ca.issue_for(&[&site.host()], -400..-35);
    site.put_secret(TRUSTD, &[("tls.crt", &expired.certificate)]);

    let row = run_without_file(&site, "status -o json").says("is not in date").json()["pools"][0].take();

    assert_eq!(row["canScale"], false);
}

#[test]
fn a_certificate_without_the_address_is_renewed_and_nothing_else_changes() {
    let old_talos = format!("{PKI}version: v1.34\ntalos: {{version: v1.11.5}}");
    let site = STAND.site();
    site.apply(&old_talos).did("created");
    let by_name_only = site.talos_ca.issue(&[&site.host(), &site.full_host()]);
    site.patch("Secret", TRUSTD, json!({"data": tls_data(&by_name_only)}));
    handshake(&site, &site.address()).unwrap_err();
    let the_rest = || {
        [
            site.template(),
            site.object("Secret", TALOS_CA),
            site.object("Secret", TALOS_SECRETS),
        ]
    };
    let before = the_rest();

    let renewed = site.apply(&old_talos).did("configured");

    renewed.says("renew Secret").says(RESTART);

    handshake(&site, &site.address()).unwrap();
    handshake(&site, &site.host()).unwrap();
    assert_eq!(the_rest(), before);
    site.assert_no_writes(|| site.apply(&old_talos).did("unchanged"));
}

#[test]
fn the_address_is_added_once_the_service_has_one() {
    let site = site_without_pki();
    site.delete("Service", RELEASE);
    let mut agent = site.start_apply(PKI);
    agent.await_log("waiting: Service");

    site.put_service(RELEASE, json!({}));

    agent.finish().did("created");
    handshake(&site, &site.address()).unwrap();
}

#[test]
fn pools_with_different_addresses_share_one_certificate() {
    let site = STAND.site();
    let outside = format!("{PKI}pool: md1\nsubstrate: other\nnetwork: {{apiserverAddress: '2001:db8::7'}}");
    let rival = site.clone();
    let rivals_trustd = json!({
        "metadata": {"labels": {"app.kubernetes.io/managed-by": "talos-reconcile"}},
        "type": "kubernetes.io/tls",
        "data": tls_data(&site.talos_ca.issue(&[&site.host(), &site.full_host(), "192.0.2.7"])),
    });
    let rule = just_before(
        |call| call.writes("PATCH", TRUSTD),
        move || {
            rival.put("Secret", TRUSTD, rivals_trustd.clone());
        },
    );

    apply_intercepted(&site, PKI, rule).did("created");
    site.apply(&outside).did("created");

    for address in [&site.address(), "192.0.2.7", "2001:db8::7"] {
        handshake(&site, address).unwrap();
    }
    site.assert_no_writes(|| site.apply(PKI).did("unchanged"));
    site.assert_no_writes(|| site.apply(&outside).did("unchanged"));
}

#[test]
fn watch_reissues_a_deleted_certificate() {
    let site = site_without_pki();
    let mut watcher = site.agent("watch", PKI).start();
    watcher.await_log("is up to date");

    site.delete("Secret", TRUSTD);

    until("a new certificate", || site.get("Secret", TRUSTD));
    handshake(&site, &site.host()).unwrap();
}
