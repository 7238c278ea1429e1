//! The management cluster: an apiserver with the providers' CRDs and webhooks.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::crds::collection_path;
use crate::webhook::Webhooks;
use crate::{Crds, RELEASE, Server, Site, eventually};

/// A management cluster. Many tests share one, each in a [`Site`] of its own.
pub struct Stand {
    /// Its etcd and apiserver.
    pub server: Server,
    /// The CRDs that it was started with.
    pub crds: Crds,
    pub(crate) webhooks: Webhooks,
    next_site: AtomicUsize,
}

impl Stand {
    /// Starts a cluster with `crds`, the webhooks, a DNS Service and the instance type `u1.medium`.
    pub fn start(crds: Crds) -> Self {
        let definitions = crds.definitions();
        let stand = Self::on(Server::start(&[]), crds, &definitions);
        let server = &stand.server;
        server.admin.apply(&stand.webhooks.mutating_configuration(&server.ca));
        server.admin.apply(&stand.webhooks.configuration(&server.ca));
        stand
    }

    /// Gives a running server these CRDs, the DNS Service and the instance type, but registers no webhook.
    pub(crate) fn on(server: Server, crds: Crds, definitions: &[Value]) -> Self {
        let stand = Self {
            webhooks: Webhooks::start(&server.ca),
            server,
            crds,
            next_site: AtomicUsize::new(0),
        };
        stand.install(definitions);
        stand.put_dns_service();
        stand.put_instance_type();
        stand
    }

    /// Installs or updates CRDs, and returns once each is served.
    pub fn install(&self, definitions: &[Value]) {
        let admin = &self.server.admin;
        let mut collections = Vec::new();
        for definition in definitions {
            let stored = admin.apply(definition);
            collections.push(collection_path(&stored));
        }
        for collection in collections {
            eventually("a CRD to be served", || admin.can_get(&collection));
        }
    }

    /// A new namespace with a whole parent cluster `demo` in it.
    pub fn site(&self) -> Site<'_> {
        let site = self.empty_site(json!({}));
        site.install_parent(RELEASE);
        site
    }

    /// A new namespace with these labels, and an account `agent` that may do anything.
    pub fn empty_site(&self, labels: Value) -> Site<'_> {
        let number = self.next_site.fetch_add(1, Ordering::Relaxed);
        Site::create(self, format!("tenant-{number}"), labels)
    }

    /// As [`Stand::empty_site`], under a name that no other test uses.
    pub fn named_site(&self, namespace: &str) -> Site<'_> {
        Site::create(self, namespace.to_owned(), json!({}))
    }

    fn put_dns_service(&self) {
        self.server.admin.apply(&json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "kube-dns", "namespace": "kube-system"},
            "spec": {"clusterIP": "10.96.0.10", "ports": [{"port": 53}]},
        }));
    }

    fn put_instance_type(&self) {
        let kind = "VirtualMachineClusterInstancetype";
        self.server.admin.apply(&json!({
            "apiVersion": self.crds.api_version(kind),
            "kind": kind,
            "metadata": {"name": "u1.medium"},
            "spec": {"cpu": {"guest": 1}, "memory": {"guest": "4Gi"}},
        }));
    }
}
