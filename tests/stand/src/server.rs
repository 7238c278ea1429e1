//! One etcd and one kube-apiserver, with RBAC and an audit log.

use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rcgen::KeyPair;
use serde_json::{Value, json};

use crate::audit::{self, AuditLog};
use crate::client::Client;
use crate::download::sha256;
use crate::pki::{self, Identity};
use crate::process::Guard;
use crate::{eventually, programs};

const LOOPBACK: &str = "127.0.0.1";
const AUDIT_LOG: &str = "audit.log";

/// Tests trade the servers' durability and memory for speed. The benchmarks must not.
static IS_TUNED: AtomicBool = AtomicBool::new(true);
/// Collecting garbage less often saves much of a Go program's processor time.
const LESS_GARBAGE_COLLECTION: (&str, &str) = ("GOGC", "400");

/// A running apiserver. Dropping this ends it and removes its folder.
// Fields are dropped in order, so the apiserver ends before etcd, and the folder goes last.
pub struct Server {
    /// A client that may do anything.
    pub admin: Client,
    /// That client's token.
    pub admin_token: String,
    /// Signed the serving certificate.
    pub ca: Identity,
    /// Holds the servers' data and logs.
    pub folder: PathBuf,
    audit_log: AuditLog,
    apiserver_arguments: Vec<String>,
    apiserver: Mutex<Option<Guard>>,
    _etcd: Guard,
    _folder: Guard,
}

impl Server {
    /// Has every server from now on run at its default settings, and not tuned for tests.
    pub fn use_default_settings() {
        IS_TUNED.store(false, Ordering::Relaxed);
    }

    /// Starts both servers, and waits until they are ready. `names` are further names for the serving certificate.
    pub fn start(names: &[&str]) -> Self {
        Self::start_with(names, Identity::authority("stand"), &[])
    }

    /// As [`Server::start`], with a certificate that `ca` signs, and further flags for the apiserver.
    pub fn start_with(names: &[&str], ca: Identity, flags: &[String]) -> Self {
        let (folder, folder_guard) = Guard::folder();
        let serving = ca.issue(&[&[LOOPBACK], names].concat());
        let admin_token = random_token();

        let etcd_url = format!("http://{LOOPBACK}:{}", free_port());
        let etcd = start_etcd(&folder, &etcd_url);

        let port = free_port();
        let mut apiserver_arguments = network_arguments(&etcd_url, port);
        apiserver_arguments.extend(security_arguments(&folder, &serving, &admin_token));
        apiserver_arguments.extend(audit_arguments(&folder));
        // Queueing each request fairly costs time, and a test has nobody to be fair to.
        apiserver_arguments.push(format!("--enable-priority-and-fairness={}", !is_tuned()));
        apiserver_arguments.extend_from_slice(flags);

        let url = format!("https://{LOOPBACK}:{port}");
        let server = Self {
            admin: Client::new(&url, LOOPBACK, &ca.certificate, &admin_token),
            admin_token,
            ca,
            audit_log: AuditLog::new(folder.join(AUDIT_LOG)),
            folder,
            apiserver_arguments,
            apiserver: Mutex::default(),
            _etcd: etcd,
            _folder: folder_guard,
        };
        server.resume();
        server
    }

    /// Kills the apiserver, and leaves etcd running.
    pub fn halt(&self) {
        self.apiserver.lock().unwrap().take();
    }

    /// Starts the apiserver on its old port, and waits until it is ready. Panics with its log if it fails.
    pub fn resume(&self) {
        let program = programs::path("kube-apiserver");
        let environment: &[_] = if is_tuned() { &[LESS_GARBAGE_COLLECTION] } else { &[] };
        let log_file = self.folder.join("apiserver.log");
        let apiserver = Guard::run(&program, &self.apiserver_arguments, environment, &log_file);
        *self.apiserver.lock().unwrap() = Some(apiserver);

        eventually("the apiserver to be ready", || {
            let log = std::fs::read_to_string(&log_file).unwrap_or_default();
            let has_failed = log.contains("command failed") || log.contains("\nError: ");
            assert!(!has_failed, "the apiserver did not start:\n{log}");
            self.admin.can_get("/readyz") && self.admin.can_get("/api/v1/namespaces/default")
        });
    }

    /// A client with this token, and connections of its own.
    pub fn client(&self, token: &str) -> Client {
        Client::new(&self.admin.url, LOOPBACK, &self.ca.certificate, token)
    }

    /// A kubeconfig that trusts this server's CA. `url` is the apiserver's, or a proxy's.
    pub fn kubeconfig(&self, url: &str, token: &str, namespace: &str) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "stand",
            "clusters": [{
                "name": "stand",
                "cluster": {"server": url, "certificate-authority-data": pki::encode(&self.ca.certificate)},
            }],
            "users": [{
                "name": "stand",
                "user": {"token": token},
            }],
            "contexts": [{
                "name": "stand",
                "context": {"cluster": "stand", "user": "stand", "namespace": namespace},
            }],
        })
    }

    /// Every audit entry so far of the users whose name starts with `user`.
    pub fn audit(&self, user: &str) -> Vec<Value> {
        self.audit_log.entries_of(user, &self.admin)
    }
}

fn is_tuned() -> bool {
    IS_TUNED.load(Ordering::Relaxed)
}

fn start_etcd(folder: &Path, client_url: &str) -> Guard {
    let program = programs::path("etcd");
    let peer_url = format!("http://{LOOPBACK}:{}", free_port());
    let arguments = [
        format!("--data-dir={}", folder.join("etcd").display()),
        format!("--listen-client-urls={client_url}"),
        format!("--advertise-client-urls={client_url}"),
        format!("--listen-peer-urls={peer_url}"),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster=default={peer_url}"),
        format!("--unsafe-no-fsync={}", is_tuned()),
    ];
    // Without this, etcd 3.4 refuses to start on Arm.
    let mut environment = vec![("ETCD_UNSUPPORTED_ARCH", "arm64")];
    if is_tuned() {
        environment.push(LESS_GARBAGE_COLLECTION);
        // Its requests are so small that handing them between threads costs more than serving them.
        environment.push(("GOMAXPROCS", "1"));
    }
    Guard::run(&program, &arguments, &environment, &folder.join("etcd.log"))
}

fn network_arguments(etcd_url: &str, port: u16) -> Vec<String> {
    vec![
        format!("--etcd-servers={etcd_url}"),
        format!("--secure-port={port}"),
        format!("--bind-address={LOOPBACK}"),
        format!("--advertise-address={LOOPBACK}"),
        "--endpoint-reconciler-type=none".into(),
        "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112".into(),
    ]
}

/// Writes the keys and the token into `folder`, and returns the flags that name them.
fn security_arguments(folder: &Path, serving: &Identity, admin_token: &str) -> Vec<String> {
    let certificate_file = write_file(folder, "serving.crt", &serving.certificate);
    let key_file = write_file(folder, "serving.key", &serving.key);
    let admin_entry = format!("{admin_token},admin,admin,system:masters\n");
    let token_file = write_file(folder, "tokens.csv", &admin_entry);
    let signer = KeyPair::generate().unwrap();
    let signer_public_file = write_file(folder, "signer.pub", &signer.public_key_pem());
    let signer_private_file = write_file(folder, "signer.key", &signer.serialize_pem());
    vec![
        "--authorization-mode=RBAC".into(),
        "--enable-bootstrap-token-auth".into(),
        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement".into(),
        format!("--tls-cert-file={certificate_file}"),
        format!("--tls-private-key-file={key_file}"),
        format!("--token-auth-file={token_file}"),
        "--service-account-issuer=stand".into(),
        format!("--service-account-key-file={signer_public_file}"),
        format!("--service-account-signing-key-file={signer_private_file}"),
    ]
}

/// Writes the audit policy into `folder`, and returns the flags that turn the log on.
fn audit_arguments(folder: &Path) -> Vec<String> {
    let policy_file = write_file(folder, "audit.json", &audit::policy().to_string());
    vec![
        format!("--audit-policy-file={policy_file}"),
        format!("--audit-log-path={}", folder.join(AUDIT_LOG).display()),
        // In megabytes: so large that the log is never rotated.
        "--audit-log-maxsize=4096".into(),
    ]
}

/// Returns the file's path.
fn write_file(folder: &Path, name: &str, text: &str) -> String {
    let file = folder.join(name);
    std::fs::write(&file, text).unwrap();
    file.display().to_string()
}

fn random_token() -> String {
    let random_key = KeyPair::generate().unwrap();
    sha256(&random_key.serialize_der())
}

/// Below the ephemeral range, so that no outgoing connection takes the port during a restart.
fn free_port() -> u16 {
    loop {
        let random = RandomState::new().hash_one(0);
        let port = 10_000 + (random % 22_000) as u16;
        if TcpListener::bind((LOOPBACK, port)).is_ok() {
            return port;
        }
    }
}
