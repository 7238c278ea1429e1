//! A Machine that is a real Talos worker. The test plays its infrastructure provider.

use super::talos_node::TalosNode;
use super::tenant::Tenant;
use crate::harness::*;

/// Each worker's `MemTotal`.
pub const MEMORY_MIB: u64 = 8192;

pub struct Worker {
    pub talos: TalosNode,
    provider_id: String,
}

impl Worker {
    /// Waits for a new Machine, and boots Talos from its bootstrap Secret as it stands.
    pub fn boot_next(site: &Site) -> Self {
        let (machine, machineconfig) = until("a new Machine with its bootstrap data", || {
            let machines = site.list("Machine");
            let is_new = |machine: &Value| machine["spec"]["providerID"].is_null();
            let machine = machines.into_iter().find(is_new)?;
            let machineconfig = site.bootstrap_data(&machine)?;
            Some((machine, machineconfig))
        });
        let talos = TalosNode::boot(machine["metadata"]["name"].text(), &machineconfig, MEMORY_MIB);
        let addresses = json!({"addresses": [{"type": "InternalIP", "address": talos.address}]});
        site.set_status(
            "StandMachine",
            machine["spec"]["infrastructureRef"]["name"].text(),
            addresses,
        );
        Self {
            talos,
            provider_id: site.provision_machine(&machine),
        }
    }

    /// Waits until the Node is Ready, the worker has its certificate from `signer`, and its Machine is Running.
    pub fn await_running(&mut self, site: &Site, tenant: &Tenant, signer: &mut Running) {
        self.talos.await_ready(tenant);
        signer.await_log(&format!("signed for {}", self.talos.name));
        self.talos.await_end_of_boot();

        // The provider also tells Cluster API which Node is the Machine's.
        let provider_id = json!({"spec": {"providerID": self.provider_id}});
        tenant.server.admin.patch(&self.talos.path(), &provider_id);
        eventually("the Machine to be Running", || {
            site.object("Machine", &self.talos.name)["status"]["phase"] == "Running"
        });
    }
}
