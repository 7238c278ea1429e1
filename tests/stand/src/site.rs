//! The management cluster, and one tenant namespace on it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::client::{self, Client};
use crate::pki::{self, Identity};
use crate::webhook::{Review, Verdict, Webhooks};
use crate::{Crds, Server, eventually, until};

pub const RELEASE: &str = "kubernetes-demo";
pub const TEMPLATE: &str = "kubernetes-demo-md0";
/// Made up, and each distinct enough to search any output for.
pub const TOKENS: [(&str, &str); 4] = [
    ("token", "mach1n.e0token0forstand"),
    ("bootstrapToken", "b00tst.rap0token0stand0"),
    ("clusterId", "StandClusterIdentifier0123456789"),
    ("clusterSecret", "StandClusterSharedSecret01234567"),
];

pub struct Stand {
    pub server: Server,
    pub crds: Crds,
    webhooks: Webhooks,
    sites: AtomicUsize,
}

impl Stand {
    pub fn start(crds: Crds) -> Self {
        let server = Server::start(&[]);
        let stand = Self {
            webhooks: Webhooks::start(&server.ca),
            server,
            crds,
            sites: AtomicUsize::new(0),
        };
        let admin = &stand.server.admin;
        admin.apply(&stand.webhooks.configuration(&stand.server.ca));
        stand.install(&stand.crds.definitions());
        admin.apply(&json!({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": "kube-dns", "namespace": "kube-system"},
            "spec": {"clusterIP": "10.96.0.10", "ports": [{"port": 53}]},
        }));
        let kind = "VirtualMachineClusterInstancetype";
        admin.apply(&json!({
            "apiVersion": stand.crds.api_version(kind), "kind": kind, "metadata": {"name": "u1.medium"},
            "spec": {"cpu": {"guest": 1}, "memory": {"guest": "4Gi"}},
        }));
        stand
    }

    /// Returns once each CRD is served.
    pub fn install(&self, definitions: &[Value]) {
        let stored: Vec<Value> = definitions
            .iter()
            .map(|definition| self.server.admin.apply(definition))
            .collect();
        for spec in stored.iter().map(|definition| &definition["spec"]) {
            let version = spec["versions"]
                .as_array()
                .unwrap()
                .iter()
                .find(|version| version["storage"] == true)
                .unwrap();
            let [group, version, plural] =
                [&spec["group"], &version["name"], &spec["names"]["plural"]].map(|text| text.as_str().unwrap());
            eventually("a CRD to be served", || {
                self.server
                    .admin
                    .try_get(&format!("/apis/{group}/{version}/{plural}"))
                    .0
                    == 200
            });
        }
    }

    /// A namespace with a whole parent cluster `demo` in it.
    pub fn site(&self) -> Site<'_> {
        let site = self.empty_site(json!({}));
        site.install_parent(RELEASE);
        site
    }

    /// A namespace with these labels, and an account `agent` that may do anything.
    pub fn empty_site(&self, labels: Value) -> Site<'_> {
        let (namespace, admin) = (
            format!("tenant-{}", self.sites.fetch_add(1, Ordering::Relaxed)),
            &self.server.admin,
        );
        admin.apply(
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}),
        );
        let folder = self.server.folder.join(&namespace);
        std::fs::create_dir(&folder).unwrap();
        let [talos_ca, kubernetes_ca] = ["talos", "kubernetes"].map(Identity::authority);
        let mut site = Site {
            stand: self,
            admin,
            namespace,
            folder,
            talos_ca,
            kubernetes_ca,
            token: String::new(),
        };
        site.put("ServiceAccount", "agent", json!({}));
        admin.apply(&json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": site.namespace},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": "agent", "namespace": site.namespace}],
        }));
        site.token = site.token_for("agent");
        let probe = json!({"spec": {"user": site.user("agent"), "nonResourceAttributes": {"verb": "get", "path": "/anything"}}});
        eventually("the binding", || {
            admin.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &probe)["status"]["allowed"] == true
        });
        site.write("kubeconfig", &site.kubeconfig(&admin.url, &site.token));
        site
    }
}

#[derive(Clone)]
pub struct Site<'a> {
    pub stand: &'a Stand,
    pub admin: &'a Client,
    pub namespace: String,
    /// Holds `kubeconfig`, and any file that a test writes.
    pub folder: PathBuf,
    pub talos_ca: Identity,
    pub kubernetes_ca: Identity,
    pub token: String,
}

impl Site<'_> {
    pub fn install_parent(&self, release: &str) {
        self.put_service(release, json!({}));
        self.put_secret(&format!("{release}-talos-secrets"), &TOKENS);
        self.put_secret(
            &format!("{release}-talos-ca"),
            &[("tls.crt", &self.talos_ca.certificate), ("tls.key", &self.talos_ca.key)],
        );
        self.put_secret(
            &format!("{release}-ca"),
            &[
                ("ca.crt", &self.kubernetes_ca.certificate),
                ("ca.key", &self.kubernetes_ca.key),
            ],
        );
        self.put("Cluster", release, json!({"spec": {"paused": false}}));
        self.put_control_plane(release);
    }

    pub fn put_control_plane(&self, name: &str) -> Value {
        self.put(
            "KamajiControlPlane",
            name,
            json!({"spec": {"version": "v1.35.6", "network": {"serviceType": "ClusterIP"}}}),
        )
    }

    pub fn put_service(&self, name: &str, mut spec: Value) -> Value {
        spec["ports"] = json!([{"port": 6443}]);
        self.put("Service", name, json!({"spec": spec}))
    }

    pub fn put_secret(&self, name: &str, entries: &[(&str, &str)]) -> Value {
        self.put(
            "Secret",
            name,
            json!({"data": entries.iter().map(|(key, value)| (*key, pki::encode(value))).collect::<Value>()}),
        )
    }

    /// A `MachineDeployment` or a `MachineSet` that refers to `template`.
    pub fn put_machine_group(&self, kind: &str, name: &str, template: &str) -> Value {
        let machine = self.machine_spec("TalosConfigTemplate", template);
        self.put(
            kind,
            name,
            json!({"spec": {"clusterName": RELEASE, "selector": {}, "template": {"spec": machine}}}),
        )
    }

    pub fn machine_spec(&self, config_kind: &str, config: &str) -> Value {
        let reference = |kind: &str, api_version: String| match self.stand.crds.next {
            true => json!({"apiGroup": api_version.split('/').next(), "kind": kind, "name": config}),
            false => json!({"apiVersion": api_version, "kind": kind, "name": config}),
        };
        json!({
            "clusterName": RELEASE,
            "bootstrap": {"configRef": reference(config_kind, self.stand.crds.api_version(config_kind))},
            "infrastructureRef": reference("KubevirtMachineTemplate", "infrastructure.cluster.x-k8s.io/v1alpha1".into()),
        })
    }

    pub fn put(&self, kind: &str, name: &str, mut object: Value) -> Value {
        object["apiVersion"] = self.stand.crds.api_version(kind).into();
        object["kind"] = kind.into();
        object["metadata"]["name"] = name.into();
        object["metadata"]["namespace"] = self.namespace.as_str().into();
        self.admin.apply(&object)
    }

    pub fn path(&self, kind: &str, name: &str) -> String {
        client::path(&self.stand.crds.api_version(kind), kind, &self.namespace, name)
    }

    pub fn get(&self, kind: &str, name: &str) -> Option<Value> {
        self.admin.get(&self.path(kind, name))
    }

    pub fn list(&self, kind: &str) -> Vec<Value> {
        self.get(kind, "").unwrap()["items"].as_array().unwrap().clone()
    }

    pub fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        self.admin.patch(&self.path(kind, name), &patch)
    }

    pub fn delete(&self, kind: &str, name: &str) {
        self.admin.delete(&self.path(kind, name));
    }

    pub fn address(&self) -> String {
        self.get("Service", RELEASE).unwrap()["spec"]["clusterIP"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Recreates the apiserver's Service under another ClusterIP.
    pub fn move_address(&self) -> String {
        let old = self.address();
        until("another address", || {
            self.delete("Service", RELEASE);
            self.put_service(RELEASE, json!({}));
            Some(self.address()).filter(|new| *new != old)
        })
    }

    /// Decides each review in this namespace before the webhook's usual answer.
    pub fn script_webhooks(&self, script: impl Fn(&Review) -> Verdict + Send + Sync + 'static) {
        self.stand.webhooks.script(&self.namespace, Arc::new(script));
    }

    pub fn user(&self, account: &str) -> String {
        format!("system:serviceaccount:{}:{account}", self.namespace)
    }

    pub fn token_for(&self, account: &str) -> String {
        let request = json!({"spec": {"expirationSeconds": 86_400}});
        self.admin
            .post(&format!("{}/token", self.path("ServiceAccount", account)), &request)["status"]["token"]
            .as_str()
            .unwrap()
            .into()
    }

    pub fn kubeconfig(&self, url: &str, token: &str) -> String {
        self.stand.server.kubeconfig(url, token, &self.namespace).to_string()
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.folder.join(name), text).unwrap();
        self.folder.join(name)
    }

    /// The requests of every account in this namespace, oldest first.
    pub fn requests(&self) -> Vec<Value> {
        self.stand.server.audit(&self.user(""))
    }

    /// Each write that was stored, as `verb resource/name`.
    pub fn writes(&self) -> Vec<String> {
        let describe = |entry: &Value| {
            let [verb, uri, resource, name] = [
                &entry["verb"],
                &entry["requestURI"],
                &entry["objectRef"]["resource"],
                &entry["objectRef"]["name"],
            ]
            .map(|text| text.as_str().unwrap_or_default());
            let is_write =
                !["get", "list", "watch"].contains(&verb) && !uri.contains("dryRun") && !resource.ends_with("reviews");
            let succeeded = entry["responseStatus"]["code"].as_u64().is_some_and(|code| code < 300);
            (is_write && succeeded).then(|| {
                if resource == "events" {
                    "event".to_owned()
                } else {
                    format!("{verb} {resource}/{name}")
                }
            })
        };
        self.requests().iter().filter_map(describe).collect()
    }
}
