//! A worker that runs Talos's own `machined`, in container mode, and knows only its machineconfig.

use std::process::Command;

use tempfile::TempDir;

use super::node::{has_condition, meminfo, next_number};
use super::registry::UPSTREAM;
use super::sandbox;
use super::tenant::Tenant;
use crate::harness::*;

/// The version of the worker's kubelet, whatever the name of its image says.
pub const KUBELET_VERSION: &str = "v1.34.3";
/// The one patch without which Talos refuses a config in container mode.
pub const CONTAINER_PATCH: &str = "{machine: {features: {hostDNS: {enabled: true, forwardKubeDNSToHost: true}}}}";

/// A running worker. Dropping this ends it with all its containers.
pub struct TalosNode {
    /// Its hostname, and so the name of its Node.
    pub name: String,
    /// Where its Talos API listens.
    pub address: String,
    machined: Running,
    folder: TempDir,
}

impl TalosNode {
    /// Starts a machine whose `MemTotal` is `memory_mib`, and returns at once. The config needs [`CONTAINER_PATCH`].
    pub fn boot(name: &str, machineconfig: &str, memory_mib: u64) -> Self {
        sandbox::require();
        let folder = TempDir::new().unwrap();
        let write = |file: &str, text: &str| std::fs::write(folder.path().join(file), text).unwrap();
        write("machineconfig", machineconfig);
        write("hostname", name);
        write("meminfo", &meminfo(memory_mib));
        std::fs::create_dir(folder.path().join("log")).unwrap();

        let mut script = Command::new(project("scripts/e2e-talos.sh"));
        script.current_dir(&folder);
        script.arg(project("target/e2e"));
        let number = next_number();
        script.arg(number.to_string());
        let image = kubelet_image(machineconfig);
        if !image.starts_with(UPSTREAM) {
            script.arg(image);
        }
        Self {
            name: name.to_owned(),
            address: format!("10.200.{number}.2"),
            machined: Running::start(&mut script),
            folder,
        }
    }

    /// The API path of its Node object.
    pub fn path(&self) -> String {
        format!("/api/v1/nodes/{}", self.name)
    }

    /// Waits until `tenant` has this Node as Ready.
    #[track_caller]
    pub fn await_ready(&mut self, tenant: &Tenant) {
        eventually("the Node to be Ready", || {
            assert!(self.machined.is_alive(), "the machine has ended");
            let node = tenant.server.admin.get(&self.path());
            node.is_some_and(|node| has_condition(&node, "Ready"))
        });
    }

    /// Waits until Talos's own API serves, which takes a certificate from the signer, and the boot is over.
    #[track_caller]
    pub fn await_end_of_boot(&mut self) {
        self.await_log("service[apid](Running): Health check successful");
        self.await_log("boot sequence: done");
    }

    /// Waits until [`TalosNode::log`] holds `text`. Panics if the machine ends without saying it.
    #[track_caller]
    pub fn await_log(&mut self, text: &str) {
        eventually(&format!("the node's log to say {text:?}"), || {
            if !self.machined.is_alive() {
                self.machined.finish();
                assert!(self.log().contains(text), "the machine ended without saying {text:?}");
            }
            self.log().contains(text)
        });
    }

    /// What machined, the container runtime and the kubelet have logged so far.
    pub fn log(&self) -> String {
        let mut log = self.machined.stdout() + &self.machined.log();
        for service in ["cri", "kubelet"] {
            let file = self.folder.path().join(format!("log/{service}.log"));
            // A service that has yet to start has no file.
            log += &std::fs::read_to_string(file).unwrap_or_default();
        }
        log
    }
}

impl Drop for TalosNode {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the log of the node {}:\n{}", self.name, self.log());
        }
    }
}

fn kubelet_image(machineconfig: &str) -> String {
    let documents: Vec<Value> = serde_saphyr::from_multiple(machineconfig).unwrap();
    let mut images = documents
        .iter()
        .map(|document| &document["machine"]["kubelet"]["image"]);
    let image = images.find_map(Value::as_str);
    image.expect("the config names its kubelet's image").to_owned()
}
