//! Inputs and permissions that no wait would fix.

use crate::harness::*;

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
    ];
    each_row_at_once(rows, |((verb, resource, name), words)| {
        let site = STAND.site();
        site.account("short", "", "", without(verb, resource, name));
        let refused = site.apply_as("short", "").failed(5, "Forbidden");

        refused.says(&format!("not permitted to {words}"));
    });
}

/// `src/agent/gather` tests each way in which an input can be unusable.
#[test]
fn an_unusable_input_is_refused_and_writes_nothing() {
    let site = STAND.site();
    site.put_service("headless", json!({"clusterIP": "None"}));
    let with_key = format!("{}{}", site.talos_ca.certificate, site.talos_ca.key);
    site.put_secret("bad", &[("tls.crt", &with_key), ("token", "")]);
    let rows = [
        ("apiserverService: headless", "is headless"),
        ("talosCaSecret: bad", "holds a private key"),
        ("talosSecrets: bad", "token is missing or empty"),
    ];

    each_row(rows, |(source, words)| {
        let refused = site.assert_no_writes(|| site.apply(&format!("sources: {{{source}}}")));
        refused.failed(5, "UnusableInput").says(words);
    });
}
