//! `bootstrap.pki`.

use std::sync::Arc;

use x509_parser::prelude::*;

use crate::harness::*;

const PKI: &str = "bootstrap: {pki: true}\n";

fn without_pki() -> Site<'static> {
    let site = STAND.site();
    site.delete("Secret", TALOS_CA);
    site.delete("Secret", TALOS_SECRETS);
    site
}

fn secret(site: &Site, name: &str, key: &str) -> String {
    decode(&site.get("Secret", name).unwrap()["data"][key])
}

/// A TLS handshake with trustd's certificate, by a client that trusts only the worker's `machine.ca.crt`.
fn handshake(site: &Site, name: &str) -> Result<(), rustls::Error> {
    let trustd = Identity {
        certificate: secret(site, TRUSTD, "tls.crt"),
        key: secret(site, TRUSTD, "tls.key"),
    };
    let trust = stand::pki::trusting(&decode(&site.config()["machine"]["ca"]["crt"]));
    let mut sender: rustls::Connection =
        rustls::ClientConnection::new(Arc::new(trust), name.to_owned().try_into().unwrap())?.into();
    let mut receiver: rustls::Connection = rustls::ServerConnection::new(Arc::new(trustd.server_config()))?.into();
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
    let site = without_pki();
    site.account("least", "", PKI, |_| {});
    let mut finished = site
        .agent("apply", PKI)
        .by_account("least")
        .json()
        .run()
        .did("created")
        .omits("PRIVATE");
    for key in ["token", "bootstrapTokenSecret", "clusterId", "clusterSecret"] {
        finished = finished.omits(&secret(&site, TALOS_SECRETS, key));
    }
    let [id, rest] = ["bootstrapTokenId", "bootstrapTokenSecret"].map(|key| secret(&site, TALOS_SECRETS, key));
    assert_eq!(
        (id.len(), rest.len(), &site.config()["cluster"]["token"]),
        (6, 16, &json!(format!("{id}.{rest}")))
    );
    for (name, days, is_ca) in [(TALOS_CA, 3652, true), (TRUSTD, 365, false)] {
        assert_eq!(site.get("Secret", name).unwrap()["type"], "kubernetes.io/tls");
        let pem = parse_x509_pem(secret(&site, name, "tls.crt").as_bytes()).unwrap().1;
        let certificate = pem.parse_x509().unwrap();
        let lifetime = (certificate.validity().not_after - certificate.validity().not_before)
            .unwrap()
            .whole_days();
        assert_eq!((lifetime, certificate.is_ca()), (days, is_ca));
        assert_eq!(
            certificate.public_key().algorithm.algorithm,
            x509_parser::oid_registry::OID_SIG_ED25519
        );
    }
    handshake(&site, &site.host()).unwrap();
    handshake(&site, &format!("{}.cluster.local", site.host())).unwrap();
    handshake(&site, "other.example.com").unwrap_err();
    assert_eq!(site.writes_of(|| drop(site.apply(PKI).did("unchanged"))), [""; 0]);
}

#[test]
fn it_does_not_wait_for_a_control_plane_that_needs_the_secrets() {
    let site = STAND.empty_site(json!({}));
    site.agent("apply", PKI).start().await_log("waiting: Service");
    assert_eq!(site.list("Secret").len(), 3);
}

#[test]
fn it_is_off_by_default_and_writes_nothing_in_a_dry_run_or_a_pause() {
    let site = without_pki();
    site.agent("apply --dry-run", "").run().exits(4);
    site.agent("apply --dry-run", PKI)
        .run()
        .exits(0)
        .says("would create Secret")
        .says("would create TalosConfigTemplate");
    site.account("reader", "--check", PKI, |_| {});
    site.agent("apply --dry-run", PKI)
        .by_account("reader")
        .json()
        .run()
        .did("created");
    site.patch("Cluster", RELEASE, json!({"spec": {"paused": true}}));
    let mut agent = site.agent("apply", PKI).json().start();
    agent.await_log("is paused");
    assert_eq!(site.writes(), [""; 0]);
    site.patch("Cluster", RELEASE, json!({"spec": {"paused": false}}));
    agent.finish().did("created");
}

#[test]
fn racing_pools_end_up_with_one_ca_and_one_token() {
    let site = without_pki();
    let pools: Vec<usize> = (0..8).collect();
    stand::in_parallel(&pools, 8, |pool| {
        site.apply(&format!("{PKI}pool: md{pool}")).did("created")
    });
    for template in site.list(KIND) {
        let machine = &parse(data_of(&template))["machine"];
        assert_eq!(
            (decode(&machine["ca"]["crt"]), &machine["token"]),
            (
                secret(&site, TALOS_CA, "tls.crt"),
                &json!(secret(&site, TALOS_SECRETS, "token"))
            )
        );
    }
    assert_eq!(
        site.writes().iter().filter(|write| write.contains("secrets/")).count(),
        3
    );
}

#[test]
fn a_ca_that_appears_just_before_our_write_wins() {
    let site = without_pki();
    let (other, first) = (site.clone(), once());
    let (finished, _) = run_intercepted(&site, site.agent("apply", PKI).json(), move |call, _| {
        if call.writes("PATCH", TALOS_CA) && first() {
            let data = json!({"tls.crt": encode(&other.talos_ca.certificate), "tls.key": encode(&other.talos_ca.key)});
            other.put("Secret", TALOS_CA, json!({"type": "kubernetes.io/tls", "data": data}));
        }
        Fault::None
    });
    finished.did("created");
    assert_eq!(
        decode(&site.config()["machine"]["ca"]["crt"]),
        site.talos_ca.certificate
    );
    handshake(&site, &site.host()).unwrap();
}

#[test]
fn a_lost_ca_or_token_is_not_made_anew() {
    for (lost, (kind, other_sign)) in [TALOS_CA, TALOS_SECRETS]
        .into_iter()
        .flat_map(|lost| [(lost, (KIND, TEMPLATE)), (lost, ("Secret", TRUSTD))])
    {
        let site = without_pki();
        site.apply(PKI).did("created");
        site.delete("Secret", lost);
        site.delete(kind, other_sign);
        assert_eq!(
            site.writes_of(|| drop(
                site.apply(PKI)
                    .failed(5, "UnusableInput")
                    .says("would split the cluster")
            )),
            [""; 0]
        );
    }
}

#[test]
fn our_certificate_is_renewed_near_its_end_or_for_new_names() {
    let site = STAND.site();
    site.apply(PKI).did("created");
    let names = [site.host(), format!("{}.cluster.local", site.host())];
    for (days, action) in [(40, "unchanged"), (20, "configured")] {
        let ending = site.talos_ca.issue_for(&[&names[0], &names[1]], -300..days);
        site.patch(
            "Secret",
            TRUSTD,
            json!({"data": {"tls.crt": encode(&ending.certificate), "tls.key": encode(&ending.key)}}),
        );
        site.apply(PKI).did(action);
        assert_eq!(
            secret(&site, TRUSTD, "tls.crt") == ending.certificate,
            action == "unchanged"
        );
    }
    site.apply(&format!("{PKI}network: {{dnsDomain: k8s.test}}"))
        .did("replaced")
        .says("renew Secret");
    handshake(&site, &format!("{}.k8s.test", site.host())).unwrap();
}

#[test]
fn secrets_that_something_else_manages_are_left_alone() {
    let taken_over = json!({"labels": {"app.kubernetes.io/managed-by": "talos-reconcile"}, "annotations": {"cert-manager.io/certificate-name": "x"}});
    for metadata in [json!({}), taken_over] {
        let site = STAND.site();
        let expired = site.talos_ca.issue_for(&["wrong"], -9..-1);
        let data = json!({"tls.crt": encode(&expired.certificate), "tls.key": encode(&expired.key)});
        site.put(
            "Secret",
            TRUSTD,
            json!({"metadata": metadata, "type": "kubernetes.io/tls", "data": data}),
        );
        let before = site.list("Secret");
        site.apply(PKI).did("created");
        assert_eq!(site.list("Secret"), before);
    }
}

#[test]
fn a_ca_without_its_key_fails_the_run_but_not_the_template() {
    let site = STAND.site();
    site.put_secret(
        TALOS_CA,
        &[
            ("tls.crt", &site.talos_ca.certificate),
            ("tls.key", &site.kubernetes_ca.key),
        ],
    );
    site.apply(PKI).failed(5, "UnusableInput").says("matching PKCS #8 key");
    assert_eq!(
        (site.get(KIND, TEMPLATE).is_some(), site.get("Secret", TRUSTD)),
        (true, None)
    );
}

#[test]
fn watch_reissues_a_deleted_certificate() {
    let site = without_pki();
    let mut watcher = site.agent("watch", PKI).start();
    watcher.await_log("is up to date");
    site.delete("Secret", TRUSTD);
    until("a new certificate", || site.get("Secret", TRUSTD));
    handshake(&site, &site.host()).unwrap();
}

#[test]
fn a_missing_namespace_is_named() {
    STAND
        .site()
        .agent("apply -n absent", PKI)
        .json()
        .run()
        .failed(5, "UnusableInput")
        .says("the namespace absent does not exist");
}
