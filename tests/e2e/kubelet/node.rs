//! A machine with containerd and a bare kubelet, which `scripts/e2e-node.sh` gives namespaces of its own.

use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering};

use stand::client::Client;
use tempfile::TempDir;

use super::sandbox;
use crate::harness::*;

/// Where a node has its files.
const FILES: &str = "/run/node";
const MEMORY_MIB: u64 = 4096;

static NEXT_NUMBER: AtomicU8 = AtomicU8::new(1);

/// A running machine. Dropping this ends it with all its containers.
pub struct Node {
    /// The name of its Node object.
    pub name: String,
    kubelet: Running,
    _folder: TempDir,
}

impl Node {
    /// Starts a machine whose kubelet has this kubeconfig, and returns at once.
    pub fn boot(name: &str, kubeconfig: &Value) -> Self {
        sandbox::require();
        let number = next_number();
        let folder = write_files(kubeconfig);

        let mut script = Command::new(project("scripts/e2e-node.sh"));
        script.current_dir(&folder);
        script.arg(project("target/e2e"));
        script.arg(number.to_string());
        script.arg(programs::path("kubelet"));
        script.arg(format!("--config={FILES}/kubelet.json"));
        script.arg(format!("--hostname-override={name}"));
        script.arg(format!("--node-ip=10.200.{number}.2"));
        script.arg(format!("--kubeconfig={FILES}/kubeconfig"));
        Self {
            name: name.to_owned(),
            kubelet: Running::start(&mut script),
            _folder: folder,
        }
    }

    /// The API path of its Node object.
    pub fn path(&self) -> String {
        format!("/api/v1/nodes/{}", self.name)
    }

    /// Waits until `cluster` has this Node as Ready. Panics if the kubelet ends first.
    #[track_caller]
    pub fn await_ready(&mut self, cluster: &Client) {
        eventually("the Node to be Ready", || {
            assert!(self.kubelet.is_alive(), "the kubelet has ended");
            let node = cluster.get(&self.path());
            node.is_some_and(|node| has_condition(&node, "Ready"))
        });
    }

    /// What the kubelet and containerd have logged so far.
    pub fn log(&self) -> String {
        self.kubelet.log()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the log of the node {}:\n{}", self.name, self.log());
        }
    }
}

/// Whether a Node, a Pod or a Job has this condition, with the status True.
pub fn has_condition(object: &Value, condition_type: &str) -> bool {
    let Some(conditions) = object["status"]["conditions"].as_array() else {
        return false;
    };
    let is_met = |condition: &Value| condition["type"] == condition_type && condition["status"] == "True";
    conditions.iter().any(is_met)
}

/// A number that no other machine has, which picks its addresses.
pub fn next_number() -> u8 {
    NEXT_NUMBER.fetch_add(1, Ordering::Relaxed)
}

/// The `/proc/meminfo` of a machine with this much memory.
pub fn meminfo(memory_mib: u64) -> String {
    format!("MemTotal: {} kB\nSwapTotal: 0 kB\n", memory_mib * 1024)
}

fn write_files(kubeconfig: &Value) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("kubeconfig", &kubeconfig.to_string());
    write("kubelet.json", &kubelet_configuration().to_string());
    write("meminfo", &meminfo(MEMORY_MIB));
    folder
}

/// Only the settings that the sandbox forces on a kubelet.
fn kubelet_configuration() -> Value {
    json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        // The host's swap is none of the node's business.
        "failSwapOn": false,
        // There is no iptables.
        "makeIPTablesUtilChains": false,
        // A lower score takes a capability that root may lack in a container.
        "oomScoreAdj": 0,
        // The default is under /usr, which is read-only.
        "volumePluginDir": "/var/lib/kubelet/volume-plugins",
        // The default may be a link to nowhere.
        "resolvConf": "/dev/null",
    })
}
