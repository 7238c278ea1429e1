//! A tenant's control plane that workers can really join, set up as Kamaji would.

use std::path::Path;

use stand::Server;

use super::sandbox;
use crate::harness::*;

/// The roles with which a token's holder gets a node's certificate, and a node renews it.
const BOOTSTRAP_ROLES: [(&str, &str); 3] = [
    (BOOTSTRAPPERS, "system:node-bootstrapper"),
    (
        BOOTSTRAPPERS,
        "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
    ),
    (
        "system:nodes",
        "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient",
    ),
];

/// An apiserver with NodeRestriction, and the controllers that admit a node. It has no bootstrap token.
// Fields are dropped in order, so the apiserver ends last.
pub struct Tenant {
    service: Running,
    _controller_manager: Running,
    /// The apiserver.
    pub server: Server,
}

impl Tenant {
    /// Starts the control plane behind the site's Service, with the site's Kubernetes CA, and stores its kubeconfig.
    pub fn start(site: &Site) -> Self {
        let address = site.address();
        let ca_file = site.write("tenant-ca.crt", &site.kubernetes_ca.certificate);
        // The first two add to the stand's own lists.
        let flags = [
            "--authorization-mode=Node".to_owned(),
            "--enable-admission-plugins=NodeRestriction".to_owned(),
            format!("--client-ca-file={}", ca_file.display()),
        ];
        let server = Server::start_with(&[&site.host(), &address], site.kubernetes_ca.clone(), &flags);
        bind_bootstrap_roles(&server);

        Self {
            service: publish(site, &server),
            _controller_manager: start_controller_manager(site, &server, &ca_file),
            server,
        }
    }

    /// Answers at the Service's new address, and no longer at the old one.
    pub fn follow_service(&mut self, site: &Site) {
        self.service = publish(site, &self.server);
    }
}

/// Leads the Service's present address to `server`, and stores a kubeconfig for that.
fn publish(site: &Site, server: &Server) -> Running {
    let address = site.address();
    // Kamaji names the Service here, but Pods have no DNS in the sandbox.
    let mut kubeconfig = server.kubeconfig(&format!("https://{address}:6443"), &server.admin_token, "default");
    kubeconfig["clusters"][0]["cluster"]["tls-server-name"] = site.host().into();
    site.put_secret(ADMIN_KUBECONFIG, &[("super-admin.svc", &kubeconfig.to_string())]);
    sandbox::expose(server, &address, 6443)
}

fn bind_bootstrap_roles(server: &Server) {
    for (group, role) in BOOTSTRAP_ROLES {
        server.admin.apply(&json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": format!("kamaji:{role}")},
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "Group", "name": group}],
        }));
    }
}

fn start_controller_manager(site: &Site, server: &Server, ca_file: &Path) -> Running {
    let kubeconfig = server.kubeconfig(&server.admin.url, &server.admin_token, "default");
    let kubeconfig_file = site.write("tenant-kubeconfig", &kubeconfig.to_string());
    let key_file = site.write("tenant-ca.key", &server.ca.key);

    let mut manager = programs::command("kube-controller-manager");
    manager.arg("--kubeconfig").arg(kubeconfig_file);
    manager.arg("--cluster-signing-cert-file").arg(ca_file);
    manager.arg("--cluster-signing-key-file").arg(key_file);
    manager.arg("--controllers=csrapproving,csrsigning,nodelifecycle");
    manager.args(["--leader-elect=false", "--secure-port=0"]);
    Running::start(&mut manager)
}
