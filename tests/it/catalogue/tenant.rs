//! Why a booted worker has no Node, asked of a second real apiserver.

use stand::Server;

use super::{assert_check_leads_with, discoverable_site, put_stuck_machine};
use crate::harness::*;

fn request_certificate(site: &Site, tenant: &Server, name: &str, signer: &str) {
    let mut openssl = std::process::Command::new("openssl");
    openssl.args([
        "req",
        "-new",
        "-newkey",
        "ed25519",
        "-nodes",
        "-subj",
        "/O=system:nodes/CN=system:node:a",
    ]);
    openssl.arg("-keyout").arg(site.folder.join("node.key"));
    let spec = json!({
        "request": encode(&run(&mut openssl).exits(0).stdout),
        "signerName": signer,
        "usages": ["digital signature", "client auth"],
    });
    let request = json!({"metadata": {"name": name}, "spec": spec});
    tenant
        .admin
        .post("/apis/certificates.k8s.io/v1/certificatesigningrequests", &request);
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn each_obstacle_in_the_tenant_leads_in_its_turn() {
    let site = discoverable_site();
    let tenant = Server::start(&[]);
    site.delete("Secret", ADMIN_KUBECONFIG);
    assert_check_leads_with(&site, "warning tenant: not checked: the tenant's bootstrap token");

    // From an operator's machine, only the outside address answers.
    let inside = Proxy::start(&STAND.server, |_| Fault::DropBefore);
    let inside = STAND.server.kubeconfig(inside.url(), PASSWORD, "default").to_string();
    let outside = tenant
        .kubeconfig(&tenant.admin.url, &tenant.admin_token, "default")
        .to_string();
    site.put_secret(
        ADMIN_KUBECONFIG,
        &[("super-admin.svc", &inside), ("super-admin.conf", &outside)],
    );
    assert_check_leads_with(&site, "fault tenant: in the tenant cluster, is missing");

    // A Secret's type cannot change, so this one is made afresh.
    put_bootstrap_token(&tenant);
    let data = tenant.admin.get(TOKEN_PATH).unwrap()["data"].take();
    let (secrets, name) = TOKEN_PATH.rsplit_once('/').unwrap();
    tenant.admin.delete(TOKEN_PATH);
    tenant.admin.post(
        secrets,
        &json!({"metadata": {"name": name}, "type": "Opaque", "data": data}),
    );
    assert_check_leads_with(&site, "fault tenant: is not for authentication");
    tenant.admin.delete(TOKEN_PATH);

    site.apply("bootstrap: {tenant: true}\nsources: {adminKubeconfigKey: super-admin.conf}")
        .exits(0);
    let config = site.config();
    let (_, secret) = config["cluster"]["token"].text().split_once('.').unwrap();
    let set = |key: &str, value: &str| {
        tenant.admin.patch(TOKEN_PATH, &json!({"data": {key: encode(value)}}));
    };
    set("token-secret", "0000000000000000");
    assert_check_leads_with(&site, "fault tenant: differs from the template's");
    set("token-secret", secret);
    let id = TOKEN_PATH.rsplit('-').next().unwrap();
    set("token-id", "zzzzzz");
    assert_check_leads_with(&site, "fault tenant: differs from the template's");
    set("token-id", id);
    for end in [super::LONG_AGO, "tomorrow"] {
        set("expiration", end);
        assert_check_leads_with(&site, "fault tenant: has expired");
    }
    set("expiration", "2999-01-01T00:00:00Z");

    assert_check_leads_with(&site, "fault tenant: may not ask for a certificate");
    bind_to_bootstrappers(&tenant, JOINING_ROLES[0]);
    assert_check_leads_with(&site, "fault tenant: may not have its certificate approved");
    bind_to_bootstrappers(&tenant, JOINING_ROLES[1]);

    request_certificate(&site, &tenant, "serving-a", "kubernetes.io/kubelet-serving");
    assert_check_leads_with(&site, "warning tenant: so logs and exec fail: serving-a");

    put_stuck_machine(&site, "Provisioned", "NodeHealthy", "waiting");
    assert_check_leads_with(&site, "fault machines: has had no Node");

    tenant
        .admin
        .post("/api/v1/nodes", &json!({"metadata": {"name": "stuck"}}));
    let unclaimed = assert_check_leads_with(&site, "fault tenant: has joined, but has no provider ID");
    assert!(unclaimed["fix"].text().contains("cloud controller"), "{unclaimed}");

    request_certificate(
        &site,
        &tenant,
        "node-csr-a",
        "kubernetes.io/kube-apiserver-client-kubelet",
    );
    assert_check_leads_with(&site, "fault tenant: for their certificates in the tenant: node-csr-a");
}
