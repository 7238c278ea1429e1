//! One etcd and one kube-apiserver, with RBAC and an audit log.

use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::client::Client;
use crate::pki::{self, Identity};
use crate::process::Guard;
use crate::{eventually, programs};

/// Fields are dropped in order, so the apiserver ends before etcd, and the folder goes last.
pub struct Server {
    pub admin: Client,
    pub admin_token: String,
    pub ca: Identity,
    pub folder: PathBuf,
    arguments: Vec<String>,
    apiserver: Mutex<Option<Guard>>,
    _etcd: Guard,
    _folder: Guard,
}

impl Server {
    /// `names` are further names for the serving certificate.
    pub fn start(names: &[&str]) -> Self {
        let (folder, folder_guard) = Guard::folder();
        let write = |name: &str, text: &str| {
            std::fs::write(folder.join(name), text).unwrap();
            folder.join(name).display().to_string()
        };
        let (ca, signer) = (Identity::authority("stand"), rcgen::KeyPair::generate().unwrap());
        let serving = ca.issue(&[&["127.0.0.1"], names].concat());
        let admin_token = crate::download::sha256(&rcgen::KeyPair::generate().unwrap().serialize_der());
        let [port, etcd, peer] = [free_port(), free_port(), free_port()];
        let (etcd, peer) = (format!("http://127.0.0.1:{etcd}"), format!("http://127.0.0.1:{peer}"));
        let etcd_arguments = [
            format!("--data-dir={}/etcd", folder.display()),
            format!("--listen-client-urls={etcd}"),
            format!("--advertise-client-urls={etcd}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
        ];
        let audit_policy = json!({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}, {"level": "Metadata", "nonResourceURLs": ["/mark/*"]}],
        });
        let arguments = vec![
            format!("--etcd-servers={etcd}"),
            format!("--secure-port={port}"),
            "--bind-address=127.0.0.1".into(),
            "--advertise-address=127.0.0.1".into(),
            "--endpoint-reconciler-type=none".into(),
            "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112".into(),
            "--authorization-mode=RBAC".into(),
            "--enable-bootstrap-token-auth".into(),
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement".into(),
            format!("--tls-cert-file={}", write("serving.crt", &serving.certificate)),
            format!("--tls-private-key-file={}", write("serving.key", &serving.key)),
            format!(
                "--token-auth-file={}",
                write("tokens.csv", &format!("{admin_token},admin,admin,system:masters\n"))
            ),
            "--service-account-issuer=stand".into(),
            format!(
                "--service-account-key-file={}",
                write("signer.pub", &signer.public_key_pem())
            ),
            format!(
                "--service-account-signing-key-file={}",
                write("signer.key", &signer.serialize_pem())
            ),
            format!("--audit-policy-file={}", write("audit.json", &audit_policy.to_string())),
            format!("--audit-log-path={}/audit.log", folder.display()),
            "--audit-log-maxsize=4096".into(),
        ];
        let etcd_program = programs::path("etcd");
        let server = Self {
            admin: Client::new(
                &format!("https://127.0.0.1:{port}"),
                "127.0.0.1",
                &ca.certificate,
                &admin_token,
            ),
            _etcd: Guard::run(&etcd_program, &etcd_arguments, &folder.join("etcd.log")),
            apiserver: Mutex::default(),
            admin_token,
            ca,
            folder,
            arguments,
            _folder: folder_guard,
        };
        server.resume();
        server
    }

    /// Kills the apiserver, and leaves etcd running.
    pub fn halt(&self) {
        self.apiserver.lock().unwrap().take();
    }

    pub fn resume(&self) {
        let log = self.folder.join("apiserver.log");
        *self.apiserver.lock().unwrap() = Some(Guard::run(&programs::path("kube-apiserver"), &self.arguments, &log));
        eventually("the apiserver to be ready", || {
            let log = std::fs::read_to_string(&log).unwrap_or_default();
            assert!(
                !log.contains("command failed") && !log.contains("\nError: "),
                "the apiserver did not start:\n{log}"
            );
            self.admin.try_get("/readyz").0 == 200 && self.admin.try_get("/api/v1/namespaces/default").0 == 200
        });
    }

    pub fn client(&self, token: &str) -> Client {
        Client::new(&self.admin.url, "127.0.0.1", &self.ca.certificate, token)
    }

    pub fn kubeconfig(&self, url: &str, token: &str, namespace: &str) -> Value {
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "stand",
            "clusters": [{"name": "stand", "cluster": {"server": url, "certificate-authority-data": pki::encode(&self.ca.certificate)}}],
            "users": [{"name": "stand", "user": {"token": token}}],
            "contexts": [{"name": "stand", "context": {"cluster": "stand", "user": "stand", "namespace": namespace}}],
        })
    }

    /// Every audit entry so far of the users whose name starts with `user`.
    pub fn audit(&self, user: &str) -> Vec<Value> {
        // An entry is written just after its answer, so a later request of ours marks the end.
        let mark = format!("/mark/{}", random());
        self.admin.try_get(&mark);
        let read = || Some(String::from_utf8_lossy(&std::fs::read(self.folder.join("audit.log")).ok()?).into_owned());
        let (log, user) = (
            crate::until("the audit log", || read().filter(|log| log.contains(&mark))),
            format!("\"username\":\"{user}"),
        );
        log.lines()
            .filter(|line| line.contains(&user))
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// Below the ephemeral range, so that no outgoing connection takes the port during a restart.
fn free_port() -> u64 {
    let is_free = |port: &u64| TcpListener::bind(format!("127.0.0.1:{port}")).is_ok();
    std::iter::repeat_with(|| 10_000 + random() % 22_000)
        .find(is_free)
        .unwrap()
}
