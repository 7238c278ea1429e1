//! The CAs and the tokens.

use stand::TOKENS;
use stand::pki::{Identity, encode};

use super::*;

const TALOS_CA: &str = "kubernetes-demo-talos-ca";
const KUBERNETES_CA: &str = "kubernetes-demo-ca";
const TALOS_SECRETS: &str = "kubernetes-demo-talos-secrets";

fn secret(name: &str, entries: &[(&str, &str)]) -> Value {
    let data: Value = entries.iter().map(|(key, value)| (*key, encode(value))).collect();
    object("v1", "Secret", name, json!({"data": data}))
}

#[test]
fn an_unusable_ca_is_refused() {
    let good = Identity::authority("good");
    let cut_short = format!("{}-----BEGIN CERTIFICATE-----\nAAAA", good.certificate);
    let with_key = format!("{}{}", good.certificate, good.key);
    let leaf = good.issue(&["leaf"]).certificate;
    let expired = Identity::authority_for("old", -9..-1).certificate;
    let not_yet_valid = Identity::authority_for("early", 1..9).certificate;
    let rows = [
        ("plain text", "is not a PEM certificate", "not pem"),
        ("cut short", "is not a PEM certificate", &cut_short),
        ("with its key", "holds a private key", &with_key),
        ("a leaf", "which is not a CA", &leaf),
        ("expired", "is not in date", &expired),
        ("not yet valid", "is not in date", &not_yet_valid),
    ];

    each_row([(TALOS_CA, "tls.crt"), (KUBERNETES_CA, "ca.crt")], |(name, key)| {
        each_row(rows, |(_, words, pem)| {
            assert_unusable(&[secret(name, &[(key, pem)])], "", words);
        });
    });
}

#[test]
fn empty_or_malformed_tokens_are_refused() {
    let (_, bootstrap_token) = TOKENS[1];
    let with_line_break = format!("{bootstrap_token}\n");
    let rows = [
        ("token", "", "token is missing or empty"),
        ("token", "UPPER1.0123456789abcdef", "token is malformed"),
        ("bootstrapToken", &with_line_break, "line break"),
        ("clusterId", "", "clusterId"),
        ("clusterSecret", "a b", "clusterSecret"),
    ];

    each_row(rows, |(bad_key, bad_value, words)| {
        let tokens = TOKENS.map(|(key, value)| (key, if key == bad_key { bad_value } else { value }));

        assert_unusable(&[secret(TALOS_SECRETS, &tokens)], "", words);
    });
}
