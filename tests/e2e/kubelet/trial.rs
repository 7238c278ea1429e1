//! Lets a real Talos worker judge a machineconfig.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::signer;
use super::talos_node::{CONTAINER_PATCH, KUBELET_VERSION, TalosNode};
use super::tenant::Tenant;
use crate::harness::*;
use crate::pool::{ClusterApi, cluster};

/// What the pool's VM of 4Gi has as `MemTotal`.
pub const MEMORY_MIB: u64 = 3900;

/// What becomes of a worker.
#[derive(Clone, Copy, Debug)]
pub enum Outcome<'a> {
    /// Its Node is Ready, it has its certificate, and its boot is over.
    Joins,
    /// It logs this sign, and has no Node.
    NeverJoins(&'a str),
}

/// A cluster that admits workers, with a pool that the agent has served.
// Fields are dropped in order.
pub struct Trial {
    /// Logs each request for a certificate.
    pub signer: Running,
    /// Where the workers' Nodes appear.
    pub tenant: Tenant,
    /// The pool's namespace on the management cluster.
    pub site: Site<'static>,
    unpatched: String,
    boots: AtomicUsize,
}

impl Trial {
    /// Starts the tenant and its signer.
    pub fn start() -> Self {
        let site = cluster(ClusterApi::V1_10);
        site.delete_talos_pki();
        let tenant = Tenant::start(&site);
        site.apply(&pool_file(&[])).did("created");
        Self {
            signer: signer::start(&site),
            tenant,
            unpatched: site.render("-o machineconfig", &pool_file(&[])).exits(0).stdout,
            site,
            boots: AtomicUsize::new(0),
        }
    }

    /// The pool's config with a patch, which talosctl merges behind the agent's back.
    pub fn config_with(&self, patch: &Value) -> String {
        let config = scratch(&self.unpatched);
        let mut talosctl = programs::command("talosctl");
        talosctl.args(["machineconfig", "patch"]).arg(config.path());
        talosctl.args(["--patch", CONTAINER_PATCH]);
        talosctl.args(["--patch", &patch.to_string()]);
        run(&mut talosctl).exits(0).stdout
    }

    /// What the agent says of that patch.
    pub fn render_with(&self, patch: &Value) -> Finished {
        self.site.render("", &pool_file(&[patch]))
    }

    /// Boots a worker from this config, and asserts the outcome. The worker runs until the result is dropped.
    #[track_caller]
    pub fn assert_boot(&self, config: &str, outcome: Outcome) -> TalosNode {
        let name = format!("worker-{}", self.boots.fetch_add(1, Ordering::Relaxed));
        let mut worker = TalosNode::boot(&name, config, MEMORY_MIB);
        match outcome {
            Outcome::Joins => {
                worker.await_ready(&self.tenant);
                worker.await_end_of_boot();
            }
            Outcome::NeverJoins(sign) => {
                worker.await_log(sign);
                assert_eq!(self.node_of(&worker), None);
            }
        }
        worker
    }

    /// The worker's Node, if it has registered.
    pub fn node_of(&self, worker: &TalosNode) -> Option<Value> {
        self.tenant.server.admin.get(&worker.path())
    }
}

fn pool_file(patches: &[&Value]) -> String {
    let values = json!({
        "version": KUBELET_VERSION,
        "resources": {"cpu": 2, "memory": "4Gi"},
        "bootstrap": {"pki": true, "tenant": true},
        "talos": {"patches": patches},
    });
    values.to_string()
}
