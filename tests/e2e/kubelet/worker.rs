//! A tenant's worker: a real kubelet that knows only a machineconfig, with Talos played around it.

use std::collections::BTreeMap;

use super::node::Node;
use super::talos;
use super::tenant::Tenant;
use crate::harness::*;

/// A booted worker. Dropping this ends it.
pub struct Worker {
    /// Its machine, which has the kubelet's log and, if it gives up, its exit.
    pub node: Node,
    labels: BTreeMap<String, String>,
}

impl Worker {
    /// Starts the kubelet as Talos would, on a machine whose `MemTotal` is `memory_mib`. Returns at once.
    pub fn boot(name: &str, machineconfig: &str, memory_mib: u64) -> Self {
        let document = talos::main_document(machineconfig);
        Self {
            node: Node::boot(name, memory_mib, talos::kubelet_setup(&document)),
            labels: talos::node_labels(&document),
        }
    }

    /// Waits until its Node is Ready, and labels it as Talos would. Panics with the kubelet's log if either fails.
    #[track_caller]
    pub fn join(&mut self, tenant: &Tenant) {
        self.node.await_ready(&tenant.server.admin);
        if !self.labels.is_empty() {
            self.set_labels().exits(0);
        }
    }

    /// Talos does this in one write, with the kubelet's own credentials, so NodeRestriction judges it.
    fn set_labels(&self) -> Finished {
        let patch = json!({"metadata": {"labels": self.labels}});
        let mut kubectl = self.node.command("kubectl");
        kubectl.args(["--kubeconfig", talos::KUBECONFIG, "--cache-dir", "/run/kubectl"]);
        kubectl.args(["patch", "node", &self.node.name, "--patch", &patch.to_string()]);
        run(&mut kubectl)
    }
}
