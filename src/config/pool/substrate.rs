//! All that differs between substrates. Other code asks for these facts, and never compares a [`Substrate`].

use super::file::{PoolFile, Substrate};
use crate::config::scalars::Address;

/// What a pool's substrate offers its workers, and asks of its pool file.
pub struct SubstrateFacts<'a> {
    /// Its name in messages.
    pub name: &'static str,
    /// Whether workers can dial a Service's cluster IP. If not, the apiserver needs a load balancer.
    pub reaches_cluster_ips: bool,
    /// Whether `instanceType` can size a node. If not, `resources` is required.
    pub has_instance_types: bool,
    /// Whether `osImage` chooses what the workers boot.
    pub uses_os_image: bool,
    /// The kubelet's `--cloud-provider`, unless the pool sets that flag.
    pub cloud_provider: Option<&'static str>,
    /// The key that must list nameservers, or `None` if workers can use the management cluster's DNS.
    pub nameservers: Option<NameserverKey<'a>>,
}

/// A substrate's own key for nameservers, and what the pool lists there.
pub struct NameserverKey<'a> {
    pub key: &'static str,
    pub addresses: &'a [Address],
}

impl PoolFile {
    /// The facts of this pool's substrate.
    pub fn substrate_facts(&self) -> SubstrateFacts<'_> {
        match self.substrate {
            Substrate::Kubevirt => SubstrateFacts {
                name: "KubeVirt",
                reaches_cluster_ips: true,
                has_instance_types: true,
                uses_os_image: true,
                cloud_provider: None,
                nameservers: None,
            },
            Substrate::Proxmox => SubstrateFacts {
                name: "Proxmox",
                reaches_cluster_ips: false,
                has_instance_types: false,
                uses_os_image: false,
                cloud_provider: Some("external"),
                nameservers: Some(NameserverKey {
                    key: "proxmox.dnsServers",
                    addresses: &self.proxmox.dns_servers,
                }),
            },
        }
    }
}
