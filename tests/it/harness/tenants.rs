//! Sets up an apiserver as a tenant's, as Kamaji and the parent chart would.

use stand::Server;

use super::*;

/// The group that a bootstrap token is given.
pub const BOOTSTRAPPERS: &str = "system:bootstrappers:kubeadm:default-node-token";
/// The roles that a token needs, each with the subresource of a signing request that it allows.
pub const JOINING_ROLES: [(&str, &str); 2] = [
    ("system:node-bootstrapper", ""),
    (
        "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
        "nodeclient",
    ),
];
/// The Secret of the stand's bootstrap token, in a tenant.
pub const TOKEN_PATH: &str = "/api/v1/namespaces/kube-system/secrets/bootstrap-token-b00tst";

/// Gives the tenant all that lets a worker with the stand's bootstrap token join.
pub fn admit_workers(tenant: &Server) {
    put_bootstrap_token(tenant);
    for role in JOINING_ROLES {
        bind_to_bootstrappers(tenant, role);
    }
}

/// Stores the stand's bootstrap token.
pub fn put_bootstrap_token(tenant: &Server) {
    let (id, secret) = TOKENS[1].1.split_once('.').unwrap();
    tenant.admin.apply(&json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": format!("bootstrap-token-{id}"), "namespace": "kube-system"},
        "type": "bootstrap.kubernetes.io/token",
        "data": {
            "token-id": encode(id),
            "token-secret": encode(secret),
            "usage-bootstrap-authentication": encode("true"),
            "auth-extra-groups": encode(BOOTSTRAPPERS),
        },
    }));
}

/// Binds one of [`JOINING_ROLES`], and returns once that is in force.
pub fn bind_to_bootstrappers(tenant: &Server, (role, subresource): (&str, &str)) {
    tenant.admin.apply(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": role},
        "roleRef": {"kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "Group", "name": BOOTSTRAPPERS}],
    }));
    let attributes = json!({
        "verb": "create",
        "group": "certificates.k8s.io",
        "resource": "certificatesigningrequests",
        "subresource": subresource,
    });
    let review = json!({"groups": [BOOTSTRAPPERS], "resourceAttributes": attributes});
    await_access(&tenant.admin, review);
}
