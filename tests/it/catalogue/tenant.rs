//! Why a booted worker has no Node, asked of a second real apiserver.

use stand::Server;

use super::{assert_check_leads_with, discoverable_site, put_stuck_machine};
use crate::harness::*;

const ADMIN_KUBECONFIG: &str = "kubernetes-demo-admin-kubeconfig";
const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";
const APPROVED: &str = "system:certificates.k8s.io:certificatesigningrequests:nodeclient";

fn bind(tenant: &Server, role: &str, subresource: &str) {
    let group = "system:bootstrappers:kubeadm:default-node-token";
    tenant.admin.apply(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": role},
        "roleRef": {"kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "Group", "name": group}],
    }));
    let attributes = json!({
        "verb": "create",
        "group": "certificates.k8s.io",
        "resource": "certificatesigningrequests",
        "subresource": subresource,
    });
    await_access(
        &tenant.admin,
        json!({"groups": [group], "resourceAttributes": attributes}),
    );
}

fn request_certificate(site: &Site, tenant: &Server) {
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
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    });
    let request = json!({"metadata": {"name": "node-csr-a"}, "spec": spec});
    tenant
        .admin
        .post("/apis/certificates.k8s.io/v1/certificatesigningrequests", &request);
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn each_obstacle_in_the_tenant_leads_in_its_turn() {
    let site = discoverable_site();
    let tenant = Server::start(&[]);
    put_stuck_machine(&site, "Provisioned", "NodeHealthy", "waiting");
    let stuck = assert_check_leads_with(&site, "fault machines: has had no Node");
    assert!(stuck["fix"].text().contains("bootstrap token"), "{stuck}");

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

    site.apply("bootstrap: {tenant: true}\nsources: {adminKubeconfigKey: super-admin.conf}")
        .exits(0);
    let config = site.config();
    let (id, secret) = config["cluster"]["token"].text().split_once('.').unwrap();
    let set = |key: &str, value: &str| {
        tenant.admin.patch(
            &format!("{SECRETS}/bootstrap-token-{id}"),
            &json!({"data": {key: encode(value)}}),
        );
    };
    set("token-secret", "0000000000000000");
    assert_check_leads_with(&site, "fault tenant: differs from the template's");
    set("token-secret", secret);
    set("expiration", super::LONG_AGO);
    assert_check_leads_with(&site, "fault tenant: has expired");
    set("expiration", "2999-01-01T00:00:00Z");

    assert_check_leads_with(&site, "fault tenant: may not ask for a certificate");
    bind(&tenant, "system:node-bootstrapper", "");
    assert_check_leads_with(&site, "fault tenant: may not have its certificate approved");
    bind(&tenant, APPROVED, "nodeclient");
    assert_check_leads_with(&site, "fault machines: has had no Node");

    request_certificate(&site, &tenant);
    assert_check_leads_with(
        &site,
        "fault tenant: wait for their certificates in the tenant: node-csr-a",
    );
}
