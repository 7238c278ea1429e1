//! What differs between substrates.

use std::fmt;

use super::file::{PoolFile, Substrate};
use crate::pool::scalars::Address;

/// What the built-in config gets only on some substrates.
#[derive(Clone, Copy, Default)]
pub struct SubstrateDefaults {
    /// The management cluster's search domains.
    pub search_domains: bool,
    /// The smallest reservations on a node of unknown size, in place of Talos's own.
    pub reservations: bool,
    /// The kubelet's `--cloud-provider=external`.
    pub cloud_provider: bool,
}

impl Substrate {
    /// By the kind in a deployment's `infrastructureRef`.
    pub fn of_infrastructure(kind: &str) -> Self {
        if kind.starts_with("Kubevirt") {
            Self::Kubevirt
        } else if kind.starts_with("Proxmox") {
            Self::Proxmox
        } else {
            Self::Other
        }
    }

    /// Whether its workers can dial the management cluster's Services, the one for DNS among them.
    pub fn reaches_cluster_ips(self) -> bool {
        self == Self::Kubevirt
    }

    /// Those of Cozystack's charts, on the two substrates that they serve.
    pub fn defaults(self) -> SubstrateDefaults {
        SubstrateDefaults {
            search_domains: self != Self::Other,
            reservations: self != Self::Other,
            cloud_provider: self == Self::Proxmox,
        }
    }
}

impl fmt::Display for Substrate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kubevirt => "KubeVirt",
            Self::Proxmox => "Proxmox",
            Self::Other => "machines outside the management cluster",
        })
    }
}

impl PoolFile {
    /// `network.nameservers`, else those under the substrate's own key. Empty if neither lists any.
    pub fn listed_nameservers(&self, substrate: Substrate) -> &[Address] {
        if substrate == Substrate::Proxmox && self.network.nameservers.is_empty() {
            return &self.proxmox.dns_servers;
        }
        &self.network.nameservers
    }

    /// Whether the management cluster's DNS Service gives the nameserver there.
    pub fn reads_dns_service(&self, substrate: Substrate) -> bool {
        substrate.reaches_cluster_ips() && self.network.nameservers.is_empty() && self.needs("COREDNS_IP")
    }

    /// Whether an instance type gives the node's size there.
    pub fn reads_instance_type(&self, substrate: Substrate) -> bool {
        let has_one = match self.instance_type.as_deref() {
            Some(name) => !name.is_empty() && substrate != Substrate::Proxmox,
            None => self.machine_config.is_none() && substrate == Substrate::Kubevirt,
        };
        has_one && !self.has_resources()
    }

    /// Whether the config would come out otherwise on another substrate.
    pub fn depends_on_substrate(&self) -> bool {
        let lacks_address = self.needs("SVC_IP") && self.network.apiserver_address.is_none();
        let lacks_nameserver = self.needs("COREDNS_IP") && self.network.nameservers.is_empty();
        self.machine_config.is_none() || lacks_address || lacks_nameserver
    }
}
