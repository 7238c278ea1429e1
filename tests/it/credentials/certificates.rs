//! Client certificates, from a kubeconfig and from a plugin.

use stand::Server;

use super::*;

fn inline(certificate: &str, key: &str) -> Value {
    json!({"client-certificate-data": encode(certificate), "client-key-data": encode(key)})
}

fn answer_with(identity: &Identity) -> String {
    answer(&json!({"clientCertificateData": identity.certificate, "clientKeyData": identity.key}))
}

#[test]
fn a_certificate_or_key_that_cannot_be_used_is_named() {
    let site = STAND.site();
    let Identity { certificate, key } = site.talos_ca.issue(&[]);
    let other_key = site.talos_ca.issue(&[]).key;
    let encrypted_key = key.replace("PRIVATE KEY", "ENCRYPTED PRIVATE KEY");
    let not_a_key = certificate.replace("CERTIFICATE", "PRIVATE KEY");
    let certificate_file = site.write("client.crt", &certificate);
    let rows = [
        (
            json!({"client-certificate": certificate_file}),
            "/client.crt comes without a key",
        ),
        (
            json!({"client-key-data": encode(&key)}),
            "client-key-data comes without a certificate",
        ),
        (
            json!({"client-certificate": certificate_file, "client-key": "missing"}),
            "/missing cannot be read",
        ),
        (
            json!({"client-certificate-data": "!", "client-key-data": encode(&key)}),
            "certificate-data is not base64",
        ),
        (
            inline("text", &key),
            "client-certificate-data holds no readable PEM certificate",
        ),
        (
            inline(&certificate, &encrypted_key),
            "client-key-data holds no unencrypted PEM private key",
        ),
        (
            inline(&certificate, &not_a_key),
            "client-key-data is not a supported key",
        ),
        (
            inline(&certificate, &other_key),
            "client-key-data is not the key of client-certificate-data",
        ),
    ];
    each_row(rows, |(user, message)| {
        let file = store(&site, &kubeconfig_for(&site, user));
        run(&mut kubectl_with(&site, &file)).exits(1);
        let refused = preview_with(&site, &file).failed(2, "BadUsage");
        refused.says(message).omits(key.lines().nth(2).unwrap());
    });
}

#[test]
fn a_certificate_that_the_server_never_asks_for_is_named() {
    let site = STAND.site();
    let client = STAND.server.ca.issue(&[]);
    let file = store(&site, &kubeconfig_for(&site, inline(&client.certificate, &client.key)));

    let refused = preview_with(&site, file).failed(5, "Unauthorized");

    refused.says("did not accept the client certificate of CN=server");
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn a_certificate_logs_in_from_a_kubeconfig_or_a_plugin_unless_it_has_expired() {
    let site = STAND.site();
    let ca = Identity::authority("clients");
    let flag = format!(
        "--client-ca-file={}",
        site.write("clients.crt", &ca.certificate).display()
    );
    let server = Server::start_with(&[], Identity::authority("stand"), &[flag]);
    let as_user = |user: Value| {
        let mut kubeconfig = server.kubeconfig(&server.admin.url, "", "default");
        kubeconfig["users"][0]["user"] = user;
        store(&site, &kubeconfig)
    };
    // The user has no role there, which only a user who has logged in is told.
    let assert_logs_in = |file: &PathBuf| preview_with(&site, file).failed(5, "Forbidden");
    let good = ca.issue(&[]);
    let expired = ca.issue_for(&[], -9..-2);

    let file = as_user(inline(&good.certificate, &good.key));
    assert_logs_in(&file);
    run(&mut kubectl_with(&site, &file)).exits(0);

    let file = as_user(inline(&expired.certificate, &expired.key));
    let refused = preview_with(&site, &file).failed(5, "Unauthorized");
    refused.says("the client certificate of CN=server, which expired at");
    run(&mut kubectl_with(&site, &file)).exits(1);

    let plugin = Plugin::new(&site, &answer_with(&good));
    let file = as_user(plugin.user());
    assert_logs_in(&file);
    assert_eq!(plugin.runs().len(), 2, "once for a token, and once for a certificate");
    run(&mut kubectl_with(&site, &file)).exits(0);

    // The second certificate needs a second connection.
    let (first, second) = (answer_with(&expired), answer_with(&good));
    let plugin = Plugin::new(&site, &format!("if [ $RUN -le 2 ]; then {first} else {second} fi"));
    assert_logs_in(&as_user(plugin.user()));
    assert_eq!(plugin.runs().len(), 4);
}
