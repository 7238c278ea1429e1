//! Secrets that are laid out otherwise than Cozystack's.

use crate::harness::*;

#[test]
fn the_talos_token_can_be_in_the_cas_secret_as_the_signers_guide_has_it() {
    let site = STAND.site();
    let [token, others @ ..] = TOKENS;
    let ca = &site.talos_ca;
    site.put_secret(TALOS_CA, &[("tls.crt", &ca.certificate), ("tls.key", &ca.key), token]);
    site.put_secret(TALOS_SECRETS, &others);

    site.apply("")
        .failed(5, "UnusableInput")
        .says("token is missing")
        .says("sources.talosTokenSecret");

    let values = format!("sources: {{talosTokenSecret: {TALOS_CA}}}");
    site.apply(&values).did("created");
    assert_eq!(site.config()["machine"]["token"], token.1);
}

#[test]
fn bootstrap_adds_the_other_tokens_to_the_signers_secret_layout() {
    let site = STAND.site();
    let token = TOKENS[0];
    let ca = &site.talos_ca;
    site.put_secret(TALOS_CA, &[("tls.crt", &ca.certificate), ("tls.key", &ca.key), token]);
    site.delete("Secret", TALOS_SECRETS);
    let values = format!("bootstrap: {{pki: true}}\nsources: {{talosTokenSecret: {TALOS_CA}}}");

    site.apply(&values).did("created");

    let config = site.config();
    assert_eq!(config["machine"]["token"], token.1);
    assert_eq!(config["cluster"]["token"], site.secret(TALOS_SECRETS, "bootstrapToken"));
}

#[test]
fn every_key_can_be_renamed_and_the_config_stays_the_same() {
    let site = STAND.site();
    site.apply("").did("created");
    let [(_, token), (_, bootstrap), (_, id), (_, secret)] = TOKENS;
    site.put_secret(
        TALOS_SECRETS,
        &[("a", token), ("b", bootstrap), ("c", id), ("d", secret)],
    );
    site.put_secret(TALOS_CA, &[("e", &site.talos_ca.certificate)]);
    site.put_secret(KUBERNETES_CA, &[("f", &site.kubernetes_ca.certificate)]);
    let values = "
sources:
  keys: {token: a, bootstrapToken: b, clusterId: c, clusterSecret: d, talosCa: e, kubernetesCa: f}";

    site.apply(values).did("unchanged");
}

#[test]
fn a_missing_key_says_how_to_name_another() {
    let site = STAND.site();
    let settings = [
        "talosCa",
        "kubernetesCa",
        "token",
        "bootstrapToken",
        "clusterId",
        "clusterSecret",
    ];

    each_row(settings, |setting| {
        let report = site.check(&format!("sources: {{keys: {{{setting}: absent}}}}"));
        let fix = format!("name another key in sources.keys.{setting}");
        report.exits(1).says("absent").says(&fix);
    });
}

#[test]
fn naming_a_private_key_neither_stores_nor_prints_it() {
    let site = STAND.site();
    let in_ca_secret = format!("talosTokenSecret: {TALOS_CA}, keys: {{token: tls.key}}");
    let rows = [
        "keys: {talosCa: tls.key}",
        "keys: {kubernetesCa: ca.key}",
        &in_ca_secret,
    ];

    each_row(rows, |sources| {
        let refused = site.assert_no_writes(|| site.apply(&format!("sources: {{{sources}}}")));
        refused.failed(5, "UnusableInput").omits("BEGIN");
    });
}
