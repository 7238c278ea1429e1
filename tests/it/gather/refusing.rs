//! Inputs and permissions that no wait would fix.

use crate::harness::*;

#[track_caller]
fn assert_refused(site: &Site, values: &str, words: &str) {
    site.assert_no_writes(|| site.apply(values).failed(5, "UnusableInput").says(words));
}

#[test]
fn a_missing_rule_is_named_rather_than_awaited() {
    let rows = [
        (
            ("get", "secrets", TALOS_CA),
            "get secrets named kubernetes-demo-talos-ca in namespace tenant-",
        ),
        (
            ("get", "services", "kube-dns"),
            "get services named kube-dns in namespace kube-system",
        ),
        (
            ("create", "talosconfigtemplates", TEMPLATE),
            "create talosconfigtemplates.bootstrap.cluster.x-k8s.io named",
        ),
        (
            ("update", "kamajicontrolplanes/finalizers", RELEASE),
            "update kamajicontrolplanes/finalizers",
        ),
        (
            ("watch", "secrets", TALOS_SECRETS),
            "watch secrets named kubernetes-demo-talos-secrets",
        ),
    ];
    each_row_at_once(rows, |((verb, resource, name), words)| {
        let site = STAND.site();
        site.account("short", "", "", without(verb, resource, name));
        // Only what is missing gets watched.
        if verb == "watch" {
            site.delete("Secret", name);
        }

        let refused = site.apply_as("short", "").failed(5, "Forbidden");

        refused.says(&format!("not permitted to {words}"));
    });
}

#[test]
fn an_unusable_ca_is_refused() {
    let site = STAND.site();
    let good = Identity::authority("good");
    let cut_short = format!("{}-----BEGIN CERTIFICATE-----\nAAAA", good.certificate);
    let with_key = format!("{}{}", site.talos_ca.certificate, site.talos_ca.key);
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

    each_row([(TALOS_CA, "tls.crt"), (KUBERNETES_CA, "ca.crt")], |(secret, key)| {
        each_row(rows, |(_, words, pem)| {
            site.put_secret(secret, &[(key, pem)]);
            assert_refused(&site, "", words);
        });
        site.put_secret(secret, &[(key, &good.certificate)]);
    });
}

#[test]
fn empty_or_malformed_tokens_are_refused() {
    let site = STAND.site();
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
        site.put_secret(TALOS_SECRETS, &tokens);

        assert_refused(&site, "", words);
    });
}

#[test]
fn a_headless_service_is_refused() {
    let site = STAND.site();
    site.put_service("headless", json!({"clusterIP": "None"}));
    let as_apiserver = "sources: {apiserverService: headless}";
    let as_dns = format!("sources: {{dnsService: headless, dnsNamespace: {}}}", site.namespace);

    assert_refused(&site, as_apiserver, "is headless");
    assert_refused(&site, &as_dns, "is headless");
}
