//! `bootstrap.pki`.

mod ca_keys;
mod certificate;
mod deletion;
mod ownership;
mod restart;
mod rotation;

use std::sync::Arc;

use rustls::{ClientConnection, Connection, ServerConnection};
use x509_parser::oid_registry::OID_SIG_ED25519;
use x509_parser::pem::parse_x509_pem;

use crate::harness::*;

const PKI: &str = "bootstrap: {pki: true}\n";

const RESTART: &str = "restart trustd";

fn site_without_pki() -> Site<'static> {
    let site = STAND.site();
    site.delete_talos_pki();
    site
}

/// The `data` of a TLS Secret.
fn tls_data(identity: &Identity) -> Value {
    json!({"tls.crt": encode(&identity.certificate), "tls.key": encode(&identity.key)})
}

/// The certificate and key in a TLS Secret.
fn stored_identity(site: &Site, secret: &str) -> Identity {
    Identity {
        certificate: site.secret(secret, "tls.crt"),
        key: site.secret(secret, "tls.key"),
    }
}

/// Stores the Talos CA's certificates, in this order, and one private key.
fn put_talos_ca(site: &Site, bundle: &[&Identity], key: &str) {
    let certificates: String = bundle.iter().map(|ca| ca.certificate.as_str()).collect();
    let data = json!({"tls.crt": encode(&certificates), "tls.key": encode(key)});
    site.patch("Secret", TALOS_CA, json!({"data": data}));
}

/// A CA as Talos makes them.
fn talosctl_ca(organization: &str) -> Identity {
    let folder = tempfile::tempdir().unwrap();
    let mut talosctl = programs::command("talosctl");
    talosctl.args(["gen", "ca", "--hours", "87600", "--organization", organization]);
    run(talosctl.current_dir(&folder)).exits(0);
    Identity {
        certificate: read(folder.path().join(format!("{organization}.crt"))),
        key: read(folder.path().join(format!("{organization}.key"))),
    }
}

/// A TLS handshake between the stored certificate of trustd and a worker from the stored template.
fn handshake(site: &Site, name: &str) -> Result<(), rustls::Error> {
    handshake_between(&site.config(), &stored_identity(site, TRUSTD), name)
}

/// A TLS handshake with `trustd`, by a client that trusts only the `machine.ca.crt` of this config.
fn handshake_between(config: &Value, trustd: &Identity, name: &str) -> Result<(), rustls::Error> {
    let workers_ca = decode(&config["machine"]["ca"]["crt"]);
    let client_config = Arc::new(stand::pki::trusting(&workers_ca));
    let server_config = Arc::new(trustd.server_config());
    let server_name = name.to_owned().try_into().unwrap();

    let mut sender = Connection::from(ClientConnection::new(client_config, server_name)?);
    let mut receiver = Connection::from(ServerConnection::new(server_config)?);
    while sender.is_handshaking() || receiver.is_handshaking() {
        let mut flight = Vec::new();
        while sender.wants_write() {
            sender.write_tls(&mut flight).unwrap();
        }
        receiver.read_tls(&mut flight.as_slice()).unwrap();
        receiver.process_new_packets()?;
        std::mem::swap(&mut sender, &mut receiver);
    }
    Ok(())
}

#[test]
fn it_creates_tokens_a_ca_and_a_certificate_that_a_worker_trusts() {
    let site = site_without_pki();
    site.least_account("least", PKI);

    let mut finished = site.apply_as("least", PKI).did("created").omits("PRIVATE");

    for key in ["token", "bootstrapTokenSecret", "clusterId", "clusterSecret"] {
        finished = finished.omits(&site.secret(TALOS_SECRETS, key));
    }
    let token_id = site.secret(TALOS_SECRETS, "bootstrapTokenId");
    let token_secret = site.secret(TALOS_SECRETS, "bootstrapTokenSecret");
    assert_eq!(token_id.len(), 6);
    assert_eq!(token_secret.len(), 16);
    assert_eq!(site.config()["cluster"]["token"], format!("{token_id}.{token_secret}"));

    each_row(
        [(TALOS_CA, 3652, true), (TRUSTD, 3652, false)],
        |(name, days, is_ca)| {
            let (_, pem) = parse_x509_pem(site.secret(name, "tls.crt").as_bytes()).unwrap();
            let certificate = pem.parse_x509().unwrap();
            let validity = certificate.validity();
            let lifetime = (validity.not_after - validity.not_before).unwrap();

            assert_eq!(site.object("Secret", name)["type"], "kubernetes.io/tls");
            assert!((days - 1..=days).contains(&lifetime.whole_days()));
            assert_eq!(certificate.is_ca(), is_ca);
            assert_eq!(certificate.public_key().algorithm.algorithm, OID_SIG_ED25519);
        },
    );

    handshake(&site, &site.host()).unwrap();
    handshake(&site, &site.full_host()).unwrap();
    handshake(&site, &site.address()).unwrap();
    handshake(&site, "192.0.2.99").unwrap_err();
    handshake(&site, "other.example.com").unwrap_err();
    site.assert_no_writes(|| site.apply(PKI).did("unchanged"));
}

#[test]
fn it_does_not_wait_for_a_control_plane_that_needs_the_secrets() {
    let site = STAND.empty_site(json!({}));
    site.put("Cluster", RELEASE, json!({"spec": {"paused": false}}));
    let mut agent = site.agent("apply", PKI).start();

    agent.await_log("waiting: Service");

    assert_eq!(site.list("Secret").len(), 3);
}

#[test]
fn it_is_off_by_default_and_writes_nothing_in_a_dry_run_or_a_pause() {
    let site = site_without_pki();
    site.dry_run("").run().exits(4);

    let preview = site.dry_run(PKI).run().exits(0);
    preview
        .says("would create Secret")
        .says("would create TalosConfigTemplate");

    site.reader_account("reader", PKI);
    site.dry_run(PKI).by_account("reader").json().run().did("created");

    site.set_cluster_paused(true);
    let mut agent = site.start_apply(PKI);
    agent.await_log("is paused");
    site.assert_untouched();

    site.set_cluster_paused(false);
    agent.finish().did("created");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn racing_pools_end_up_with_one_ca_and_one_token() {
    let site = site_without_pki();

    each_row_at_once(0..8, |pool| {
        site.apply(&format!("{PKI}pool: md{pool}")).did("created");
    });

    let ca = site.secret(TALOS_CA, "tls.crt");
    let token = site.secret(TALOS_SECRETS, "token");
    for template in site.list(KIND) {
        let name = &template["metadata"]["name"];
        let machine = &parse(data_of(&template))["machine"];
        assert_eq!(decode(&machine["ca"]["crt"]), ca, "{name}");
        assert_eq!(machine["token"], token, "{name}");
    }
    let writes = site.writes();
    let of_secrets = writes.iter().filter(|write| write.contains("secrets/"));
    assert_eq!(of_secrets.count(), 3, "{writes:?}");
}

#[test]
fn a_ca_that_appears_just_before_our_write_wins() {
    let site = site_without_pki();
    let rival = site.clone();
    let rivals_ca = json!({"type": "kubernetes.io/tls", "data": tls_data(&site.talos_ca)});
    let rule = just_before(
        |call| call.writes("PATCH", TALOS_CA),
        move || {
            rival.put("Secret", TALOS_CA, rivals_ca.clone());
        },
    );

    apply_intercepted(&site, PKI, rule).did("created");

    let workers_ca = decode(&site.config()["machine"]["ca"]["crt"]);
    assert_eq!(workers_ca, site.talos_ca.certificate);
    handshake(&site, &site.host()).unwrap();
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_lost_ca_or_token_is_not_made_anew() {
    // The template and trustd's certificate each prove that there was one, so either may go too.
    let rows = [
        (TALOS_CA, KIND, TEMPLATE),
        (TALOS_CA, "Secret", TRUSTD),
        (TALOS_SECRETS, KIND, TEMPLATE),
        (TALOS_SECRETS, "Secret", TRUSTD),
    ];
    each_row(rows, |(lost_secret, other_kind, other_name)| {
        let site = site_without_pki();
        site.apply(PKI).did("created");
        site.delete("Secret", lost_secret);
        site.delete(other_kind, other_name);

        let refused = site.assert_no_writes(|| site.apply(PKI));

        refused.failed(5, "UnusableInput").says("would split the cluster");
    });
}

#[test]
fn it_signs_with_a_ca_under_other_keys() {
    let site = STAND.site();
    let ca = &site.talos_ca;
    site.put_secret(TALOS_CA, &[("crt", &ca.certificate), ("key", &ca.key)]);
    let values = format!("{PKI}sources: {{keys: {{talosCa: crt, talosCaPrivateKey: key}}}}");

    site.apply(&values).did("created");

    handshake(&site, &site.host()).unwrap();
    assert_eq!(site.secret(TRUSTD, "ca.crt"), ca.certificate);
    site.check(&values).says("chains to the Talos CA");
}

#[test]
fn it_creates_no_secret_that_the_pool_could_not_read() {
    let site = site_without_pki();
    let rows = [
        "keys: {token: other}",
        "keys: {clusterId: other}",
        "keys: {talosCa: other}",
        "talosSecrets: kubernetes-demo-talos-ca",
        "talosTokenSecret: other",
    ];
    each_row(rows, |sources| {
        let refused = site.assert_no_writes(|| site.apply(&format!("{PKI}sources: {{{sources}}}")));
        refused.failed(5, "UnusableInput").says("create it yourself");
    });
}

#[test]
fn secrets_that_something_else_manages_are_left_alone() {
    let never_ours = json!({});
    let taken_over = json!({
        "labels": {"app.kubernetes.io/managed-by": "talos-reconcile"},
        "annotations": {"cert-manager.io/certificate-name": "x"},
    });
    each_row([never_ours, taken_over], |metadata| {
        let site = STAND.site();
        let expired = site.talos_ca.issue_for(&["wrong"], -9..-1);
        let trustd = json!({"metadata": metadata, "type": "kubernetes.io/tls", "data": tls_data(&expired)});
        site.put("Secret", TRUSTD, trustd);
        let before = site.list("Secret");

        site.apply(PKI).did("created");

        assert_eq!(site.list("Secret"), before);
    });
}

#[test]
fn a_ca_without_its_key_fails_the_run_but_not_the_template() {
    let site = STAND.site();
    site.put_secret(TALOS_CA, &[("tls.crt", &site.talos_ca.certificate)]);

    site.apply(PKI).failed(5, "UnusableInput").says("has no key in tls.key");

    assert!(site.get(KIND, TEMPLATE).is_some());
    assert_eq!(site.get("Secret", TRUSTD), None);
}

#[test]
fn it_waits_for_the_cluster() {
    let site = site_without_pki();
    site.delete("Cluster", RELEASE);
    let mut agent = site.start_apply(PKI);

    agent.await_log("waiting: Cluster");
    site.assert_untouched();

    site.put("Cluster", RELEASE, json!({"spec": {"paused": false}}));
    agent.finish().did("created").says("create Secret");
}
