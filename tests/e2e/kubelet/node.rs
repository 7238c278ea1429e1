//! A machine with containerd and a real kubelet, which `scripts/e2e-node.sh` gives namespaces of its own.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering};

use stand::client::Client;
use tempfile::TempDir;

use super::sandbox;
use crate::harness::*;

/// Where a node has [`Setup::files`].
pub const FILES: &str = "/run/node";

static NEXT_NUMBER: AtomicU8 = AtomicU8::new(1);

/// All that a node's kubelet is told.
pub struct Setup {
    /// Its flags, without their dashes.
    pub flags: BTreeMap<String, String>,
    /// The fields of its `KubeletConfiguration`.
    pub config: Value,
    /// The name and the text of each file that those refer to.
    pub files: Vec<(&'static str, String)>,
    /// The lines of `/etc/hosts` beyond localhost. There is no DNS.
    pub hosts: Vec<String>,
}

/// A running machine. Dropping this ends it with all its containers.
pub struct Node {
    /// The name of its Node object.
    pub name: String,
    kubelet: Running,
    _folder: TempDir,
}

impl Node {
    /// Starts a machine whose `MemTotal` is `memory_mib`, and returns at once.
    pub fn boot(name: &str, memory_mib: u64, setup: Setup) -> Self {
        sandbox::require();
        let number = next_number();
        let folder = write_files(&setup, memory_mib);

        let mut script = Command::new(project("scripts/e2e-node.sh"));
        script.current_dir(&folder);
        script.arg(project("target/e2e"));
        script.arg(number.to_string());
        script.arg(programs::path("kubelet"));
        script.arg(format!("--config={FILES}/kubelet.json"));
        script.arg(format!("--hostname-override={name}"));
        script.arg(format!("--node-ip=10.200.{number}.2"));
        for (flag, value) in setup.flags {
            script.arg(format!("--{flag}={value}"));
        }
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

    /// Waits for the kubelet to give up, and returns its exit code and its log.
    #[track_caller]
    pub fn await_exit(&mut self) -> Finished {
        eventually("the kubelet to end", || !self.kubelet.is_alive());
        self.kubelet.finish()
    }

    /// What the kubelet and containerd have logged so far.
    pub fn log(&self) -> String {
        self.kubelet.log()
    }

    /// A command that runs `program` with this machine's files and network.
    pub fn command(&self, program: &'static str) -> Command {
        // The script's only child is `unshare`, which made the namespaces.
        let script = self.kubelet.pid();
        let unshare = read(format!("/proc/{script}/task/{script}/children"));
        let mut nsenter = Command::new("nsenter");
        nsenter.args(["--mount", "--net", "--target", unshare.trim()]);
        nsenter.arg(programs::path(program));
        nsenter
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

fn write_files(setup: &Setup, memory_mib: u64) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    for (name, text) in &setup.files {
        write(name, text);
    }
    write("kubelet.json", &fitted_to_sandbox(&setup.config).to_string());
    write("hosts", &format!("127.0.0.1 localhost\n{}\n", setup.hosts.join("\n")));
    write("meminfo", &meminfo(memory_mib));
    folder
}

/// The only settings that the sandbox forces on a kubelet. None of them shows on its Node.
fn fitted_to_sandbox(config: &Value) -> Value {
    let mut config = config.clone();
    config["apiVersion"] = "kubelet.config.k8s.io/v1beta1".into();
    config["kind"] = "KubeletConfiguration".into();
    config["containerRuntimeEndpoint"] = "unix:///run/containerd/containerd.sock".into();
    // The host's swap is none of the node's business.
    config["failSwapOn"] = false.into();
    // There is no iptables.
    config["makeIPTablesUtilChains"] = false.into();
    // A lower score takes a capability that root may lack in a container.
    config["oomScoreAdj"] = 0.into();
    // The default is under /usr, which is read-only.
    config["volumePluginDir"] = "/var/lib/kubelet/volume-plugins".into();
    // The default may be a link to nowhere.
    config["resolvConf"] = "/dev/null".into();
    config
}
