//! The Talos CA's first certificate must match its key, in every form that keys come in.

use std::process::Command;

use super::*;

/// A CA whose key these arguments of openssl print.
fn openssl_ca(make_key: &str) -> Identity {
    let key = run(Command::new("openssl").args(make_key.split(' '))).exits(0).stdout;
    let key_file = scratch(&key);
    let mut request = Command::new("openssl");
    request.args([
        "req",
        "-x509",
        "-config",
        "/dev/null",
        "-subj",
        "/CN=talos",
        "-days",
        "365",
    ]);
    request.args(["-addext", "basicConstraints=critical,CA:TRUE"]);
    request.arg("-key").arg(key_file.path());
    let certificate = run(&mut request).exits(0).stdout;
    Identity { certificate, key }
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_key_of_each_form_signs_for_its_own_certificate_and_is_refused_behind_another() {
    let rows = [
        ("ED25519 PRIVATE KEY", None),
        ("PRIVATE KEY", Some("genpkey -algorithm ed25519")),
        ("PRIVATE KEY", Some("genpkey -algorithm rsa")),
        (
            "PRIVATE KEY",
            Some("genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256"),
        ),
        ("RSA PRIVATE KEY", Some("genrsa -traditional 2048")),
        ("EC PRIVATE KEY", Some("ecparam -genkey -noout -name prime256v1")),
        ("EC PRIVATE KEY", Some("ecparam -genkey -noout -name secp384r1")),
    ];
    let site = STAND.site();
    each_row(rows, |(label, make_key)| {
        let ca = make_key.map_or_else(|| talosctl_ca("talos"), openssl_ca);
        let line_of_key = ca.key.lines().nth(1).unwrap();
        assert!(ca.key.starts_with(&format!("-----BEGIN {label}-----")));

        put_talos_ca(&site, &[&ca], &ca.key);
        site.apply(PKI).exits(0).omits(line_of_key).omits(&encode(&ca.key));
        handshake(&site, &site.host()).unwrap();
        site.render("", PKI).exits(0).omits(line_of_key).omits(&encode(&ca.key));

        put_talos_ca(&site, &[&site.talos_ca, &ca], &ca.key);
        let refused = site.assert_no_writes(|| site.apply("")).failed(5, "UnusableInput");
        refused.says("belongs to certificate 2").omits(line_of_key);
    });
}

#[test]
fn another_cas_key_is_a_fault_with_or_without_the_switch() {
    let site = STAND.site();
    put_talos_ca(&site, &[&site.talos_ca], &site.kubernetes_ca.key);

    each_row(["", PKI], |values| {
        let refused = site.assert_no_writes(|| site.apply(values));
        refused.failed(5, "UnusableInput").says("none of the certificates");

        let report = site.check(values).exits(1);
        let finding = report
            .stdout
            .lines()
            .find(|line| line.contains("does not match tls.key"));
        assert!(finding.unwrap().starts_with("fault   inputs"));
    });
}

#[test]
fn a_key_that_cannot_be_judged_is_no_reason_to_refuse() {
    let p521 = openssl_ca("ecparam -genkey -noout -name secp521r1");
    let short_rsa = openssl_ca("genrsa 1024");
    let encrypted = "genpkey -algorithm ed25519 -aes256 -pass pass:made-up";
    let encrypted = run(Command::new("openssl").args(encrypted.split(' '))).exits(0).stdout;
    let ca = Identity::authority("talos");
    let rows = [
        ("P-521", &p521, p521.key.as_str()),
        ("RSA of 1024 bits", &short_rsa, &short_rsa.key),
        ("encrypted", &ca, &encrypted),
        ("kept elsewhere", &ca, "in the vault"),
        ("empty", &ca, ""),
    ];
    let site = STAND.site();
    for (name, ca, key) in rows {
        put_talos_ca(&site, &[ca], key);

        site.apply("").exits(0);

        assert_eq!(decode(&site.config()["machine"]["ca"]["crt"]), ca.certificate, "{name}");
    }
}

#[test]
fn a_first_certificate_that_has_expired_signs_nothing() {
    let site = STAND.site();
    site.apply(PKI).did("created");
    let expired = Identity::authority_for("expired", -9..-1);
    put_talos_ca(&site, &[&expired, &site.talos_ca], &expired.key);

    site.apply(PKI).failed(5, "UnusableInput").says("is not in date");
    handshake(&site, &site.host()).unwrap();

    site.patch(
        "Secret",
        TRUSTD,
        json!({"data": tls_data(&expired.issue(&[&site.host()]))}),
    );
    site.check(PKI).says("is not signed by the Talos CA that workers trust");
}
