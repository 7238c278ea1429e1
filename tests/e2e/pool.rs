//! The management clusters that the tests share, and a pool on them whose Nodes are played.

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use stand::Server;
pub use stand::controllers::ClusterApi;
use stand::controllers::Management;

use crate::harness::*;

/// The version of the control plane.
pub const VERSION: &str = "v1.35.6";
/// Longer than any pause between two steps of a controller that has work to do.
const REST: Duration = Duration::from_secs(3);

/// Its certificate also covers the address at which Pods reach it.
pub static MANAGEMENT_1_10: LazyLock<Management> =
    LazyLock::new(|| Management::start(Server::start(&["10.96.0.1"]), ClusterApi::V1_10));
static MANAGEMENT_1_14: LazyLock<Management> =
    LazyLock::new(|| Management::start(Server::start(&[]), ClusterApi::V1_14));
/// Holds the played Nodes of every pool, and the bootstrap token that `check` looks for.
pub static TENANT: LazyLock<Server> = LazyLock::new(|| {
    let tenant = Server::start(&[]);
    admit_workers(&tenant);
    tenant
});

/// Makes two tests of each function that takes a [`ClusterApi`]: `on_1_10::NAME` and `on_1_14::NAME`.
macro_rules! test_on_both_releases {
    ($($name:ident),+ $(,)?) => {
        mod on_1_10 {
            $(#[test]
            fn $name() {
                super::$name(super::ClusterApi::V1_10);
            })+
        }
        mod on_1_14 {
            $(#[test]
            #[ignore = "runs with --all: needs Cluster API 1.14"]
            fn $name() {
                super::$name(super::ClusterApi::V1_14);
            })+
        }
    };
}
pub(crate) use test_on_both_releases;

/// The management cluster that runs this release.
pub fn management(cluster_api: ClusterApi) -> &'static Management {
    match cluster_api {
        ClusterApi::V1_10 => &MANAGEMENT_1_10,
        ClusterApi::V1_14 => &MANAGEMENT_1_14,
    }
}

/// A provisioned cluster, with no pool yet.
pub fn cluster(cluster_api: ClusterApi) -> Site<'static> {
    management(cluster_api).site(&TENANT, VERSION)
}

/// A pool that the agent has served with `values`, whose Machines are all Running.
pub fn running_pool(cluster_api: ClusterApi, values: &str, replicas: u32) -> Site<'static> {
    let site = cluster(cluster_api);
    site.put_pool(TEMPLATE, VERSION, replicas);
    site.apply(values).did("created");
    site.await_running(replicas, "");
    site.let_rest();
    site
}

/// Puts the agent's clock off by `seconds`, through the library that the `faketime` program preloads.
pub fn shift_clock(agent: &mut Invocation, seconds: &str) {
    let library = run(Command::new("faketime").args(["now", "printenv", "LD_PRELOAD"])).exits(0);
    agent.command.env("LD_PRELOAD", library.stdout.trim());
    agent.command.env("FAKETIME", seconds);
    agent.command.env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
}

/// Looks at a pool as Cluster API keeps it.
pub trait Pool {
    /// The pool's MachineDeployment.
    fn deployment(&self) -> Value;
    /// How many MachineSets Cluster API has ever made for the pool: one, and another for each rollout.
    fn revision(&self) -> usize;
    /// What CABPT made for each Machine that has its bootstrap data.
    fn machine_configs(&self) -> Vec<String>;
    /// Boots new Machines until there are just `replicas`, all Running, up to date, and with `text` in their config.
    fn await_running(&self, replicas: u32, text: &str);
    /// Returns once the pool's objects have stopped changing. A stray event would wake a controller and hide a stall.
    fn let_rest(&self);
    /// Sets the number of Machines, as the autoscaler does.
    fn scale(&self, replicas: u32);
}

impl Pool for Site<'_> {
    fn deployment(&self) -> Value {
        self.object("MachineDeployment", TEMPLATE)
    }

    fn revision(&self) -> usize {
        let deployment = self.deployment();
        let revision = &deployment["metadata"]["annotations"]["machinedeployment.clusters.x-k8s.io/revision"];
        revision.text().parse().unwrap()
    }

    fn machine_configs(&self) -> Vec<String> {
        let machines = self.list("Machine");
        machines
            .iter()
            .filter_map(|machine| self.bootstrap_data(machine))
            .collect()
    }

    #[track_caller]
    fn await_running(&self, replicas: u32, text: &str) {
        let is_done = |machine: &Value| {
            let has_text = self.bootstrap_data(machine).is_some_and(|config| config.contains(text));
            has_text && machine["status"]["phase"] == "Running"
        };
        eventually(&format!("{replicas} Machines to run with {text:?}"), || {
            std::thread::sleep(Duration::from_millis(400));
            self.boot_machines(&TENANT);
            let machines = self.list("Machine");
            let deployment = self.deployment();
            let status = &deployment["status"];
            let is_observed = status["observedGeneration"] == deployment["metadata"]["generation"];
            // v1beta1 keeps the newer fields apart.
            let is_up_to_date = status.get("v1beta2").unwrap_or(status)["upToDateReplicas"] == replicas;
            is_observed && is_up_to_date && machines.len() == replicas as usize && machines.iter().all(is_done)
        });
    }

    fn let_rest(&self) {
        let state = || ["MachineDeployment", "MachineSet", "Machine"].map(|kind| self.list(kind));
        eventually("the pool to rest", || {
            let before = state();
            std::thread::sleep(REST);
            state() == before
        });
    }

    fn scale(&self, replicas: u32) {
        self.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": replicas}}));
    }
}
