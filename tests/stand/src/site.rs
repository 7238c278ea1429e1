//! One tenant namespace on the management cluster.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::client::{self, Client};
use crate::pki::Identity;
use crate::webhook::{Review, Verdict};
use crate::{Stand, audit, eventually};

/// The service account that the agent runs as, unless a test makes another.
const AGENT: &str = "agent";

/// A namespace and a folder that one test has to itself.
#[derive(Clone)]
pub struct Site<'a> {
    /// The cluster that it is on.
    pub stand: &'a Stand,
    /// A client that may do anything, and whose requests stay out of [`Site::requests`].
    pub admin: &'a Client,
    /// The namespace's name.
    pub namespace: String,
    /// Holds `kubeconfig`, and any file that a test writes.
    pub folder: PathBuf,
    /// The parent cluster's Talos CA.
    pub talos_ca: Identity,
    /// The parent cluster's Kubernetes CA.
    pub kubernetes_ca: Identity,
    /// The token of the account `agent`, as in `kubeconfig`.
    pub token: String,
}

impl<'a> Site<'a> {
    pub(crate) fn create(stand: &'a Stand, namespace: String, labels: Value) -> Self {
        let admin = &stand.server.admin;
        admin.apply(&json!({
            "apiVersion": "v1",
            "kind": "Namespace",
            "metadata": {"name": namespace, "labels": labels},
        }));
        let folder = stand.server.folder.join(&namespace);
        std::fs::create_dir(&folder).unwrap();
        let mut site = Self {
            stand,
            admin,
            namespace,
            folder,
            talos_ca: Identity::authority("talos"),
            kubernetes_ca: Identity::authority("kubernetes"),
            token: String::new(),
        };
        site.put("ServiceAccount", AGENT, json!({}));
        site.make_cluster_admin(AGENT);
        site.token = site.token_for(AGENT);
        site.write("kubeconfig", &site.kubeconfig(&admin.url, &site.token));
        site
    }

    /// Returns once the apiserver's authorizer has seen the binding.
    fn make_cluster_admin(&self, account: &str) {
        self.admin.apply(&json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": self.namespace},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.namespace}],
        }));
        let review = json!({
            "spec": {
                "user": self.user(account),
                "nonResourceAttributes": {"verb": "get", "path": "/anything"},
            },
        });
        eventually("the binding", || {
            let answer = self
                .admin
                .post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
            answer["status"]["allowed"] == true
        });
    }

    /// Creates or updates an object here, filling in its type, name and namespace. Returns it as stored.
    pub fn put(&self, kind: &str, name: &str, mut object: Value) -> Value {
        object["apiVersion"] = self.stand.crds.api_version(kind).into();
        object["kind"] = kind.into();
        object["metadata"]["name"] = name.into();
        object["metadata"]["namespace"] = self.namespace.as_str().into();
        self.admin.apply(&object)
    }

    /// The API path of an object here, or of the collection if `name` is empty.
    pub fn path(&self, kind: &str, name: &str) -> String {
        let api_version = self.stand.crds.api_version(kind);
        client::path(&api_version, kind, &self.namespace, name)
    }

    /// An object here, if it exists.
    pub fn get(&self, kind: &str, name: &str) -> Option<Value> {
        self.admin.get(&self.path(kind, name))
    }

    /// Every object of this kind here.
    pub fn list(&self, kind: &str) -> Vec<Value> {
        let list = self.get(kind, "").unwrap();
        list["items"].as_array().unwrap().clone()
    }

    /// Merges `patch` into an object, as somebody else's edit. Returns it as stored.
    pub fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        self.admin.patch(&self.path(kind, name), &patch)
    }

    /// Deletes an object here. Panics if there is none.
    pub fn delete(&self, kind: &str, name: &str) {
        self.admin.delete(&self.path(kind, name));
    }

    /// Has `script` decide each review in this namespace, in place of any earlier script.
    pub fn script_webhooks(&self, script: impl Fn(&Review) -> Verdict + Send + Sync + 'static) {
        self.stand.webhooks.set_script(&self.namespace, Arc::new(script));
    }

    /// The name by which RBAC and the audit log know a service account here.
    pub fn user(&self, account: &str) -> String {
        format!("system:serviceaccount:{}:{account}", self.namespace)
    }

    /// A new token for a service account here, good for a day.
    pub fn token_for(&self, account: &str) -> String {
        let path = format!("{}/token", self.path("ServiceAccount", account));
        let request = json!({"spec": {"expirationSeconds": 86_400}});
        let answer = self.admin.post(&path, &request);
        answer["status"]["token"].as_str().unwrap().to_owned()
    }

    /// The text of a kubeconfig for this namespace. `url` is the apiserver's, or a proxy's.
    pub fn kubeconfig(&self, url: &str, token: &str) -> String {
        self.stand.server.kubeconfig(url, token, &self.namespace).to_string()
    }

    /// Writes a file into the site's folder, and returns its path.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let file = self.folder.join(name);
        std::fs::write(&file, text).unwrap();
        file
    }

    /// The audit entries of every account in this namespace, oldest first.
    pub fn requests(&self) -> Vec<Value> {
        let any_account = self.user("");
        self.stand.server.audit(&any_account)
    }

    /// Each of those requests that stored something, as `verb resource/name` or `event`.
    pub fn writes(&self) -> Vec<String> {
        self.requests().iter().filter_map(audit::stored_write).collect()
    }
}
