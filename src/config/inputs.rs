//! What a render needs from the cluster. `agent/gather` reads and checks it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use jiff::Timestamp;
use secrecy::SecretString;

use crate::config::pool::file::{RegistryForm, Substrate};
use crate::config::pool::reservations::NodeSize;
use crate::config::pool::{Kubelet, Names, SubstrateDefaults};
use crate::support::certificate::Certificate;
use crate::support::failure::Advice;
use crate::support::object::Object;

/// All that a render needs from the cluster, checked.
pub struct Inputs {
    pub substrate: Substrate,
    pub kubelet: Kubelet,
    /// Where workers reach the apiserver and trustd.
    pub address: IpAddr,
    /// The apiserver's port at that address.
    pub port: u16,
    /// Empty if the config has no use for any, or the workers keep their own network's.
    pub nameservers: Vec<IpAddr>,
    /// Where the control plane says that Pods find DNS. Empty if it does not say.
    pub cluster_dns: Vec<IpAddr>,
    pub network: Network,
    pub talos_ca: Authority,
    pub kubernetes_ca: Authority,
    pub tokens: Tokens,
    /// `None` if the pool gives neither resources nor an instance type.
    pub size: Option<NodeSize>,
    /// By registry host.
    pub logins: BTreeMap<String, Login>,
    /// The name of the Cluster API Cluster.
    pub cluster_name: String,
    pub control_plane: Object,
    pub inherited: Inherited,
}

/// What is known of a config's cluster. A rule that needs what is missing here says nothing.
#[derive(Default)]
pub struct Known<'a> {
    /// Each address at which workers may be meant to reach the apiserver.
    pub addresses: &'a [IpAddr],
    pub port: Option<u16>,
    /// Whether those are the addresses of Kamaji's own Service, which its certificate covers by itself.
    pub are_addresses_kamajis: bool,
    pub control_plane: Option<&'a Object>,
    pub network: Option<&'a Network>,
    pub talos_ca: Option<&'a Authority>,
    pub kubernetes_ca: Option<&'a Authority>,
    pub tokens: Option<&'a Tokens>,
    pub size: Option<&'a NodeSize>,
}

impl Inputs {
    /// The Talos CA for the machineconfig, in base64.
    pub fn workers_talos_ca(&self) -> &str {
        self.inherited
            .reordered_talos_ca
            .as_ref()
            .unwrap_or(&self.talos_ca.base64)
    }

    /// All of it, for the judge.
    pub fn known(&self, names: &Names) -> Known<'_> {
        Known {
            addresses: std::slice::from_ref(&self.address),
            port: Some(self.port),
            are_addresses_kamajis: names.apiserver.is_some() && names.is_service_kamajis(),
            control_plane: Some(&self.control_plane),
            network: Some(&self.network),
            talos_ca: Some(&self.talos_ca),
            kubernetes_ca: Some(&self.kubernetes_ca),
            tokens: Some(&self.tokens),
            size: self.size.as_ref(),
        }
    }
}

/// A bundle of CA certificates, at least one of which is in date.
pub struct Authority {
    /// The PEM text as the Secret holds it.
    pub pem: String,
    /// The same, encoded for the machineconfig.
    pub base64: String,
    pub certificates: Vec<Certificate>,
    /// When the first certificate that is still good runs out.
    pub expires: Timestamp,
    /// Of a certificate that has ended or soon will, and of a bundle where none belongs.
    pub warnings: Vec<Advice>,
}

/// What a worker needs to join the cluster.
pub struct Tokens {
    /// Shown to trustd, for a Talos certificate.
    pub machine: SecretString,
    /// Shown to the apiserver, for a kubelet certificate.
    pub bootstrap: SecretString,
    pub cluster_id: SecretString,
    pub cluster_secret: SecretString,
}

/// The credentials for one registry.
pub struct Login {
    pub username: String,
    pub password: SecretString,
}

/// What a render takes over from the live template, so that a change of chart or agent replaces nothing.
#[derive(Clone, Default)]
pub struct Inherited {
    /// The template's Talos CA, if that has the Secret's certificates in another order. To a worker they are the same.
    pub reordered_talos_ca: Option<String>,
    pub registries: RegistryForm,
    /// Those of the substrate, unless a working template was made with others.
    pub defaults: SubstrateDefaults,
    /// The template is a GPU pool's, from a chart that loaded no modules. Its image may not even have them.
    pub skips_default_modules: bool,
}

/// The tenant cluster's own network.
pub struct Network {
    pub pod_subnets: Vec<IpNet>,
    pub service_subnets: Vec<IpNet>,
    pub dns_domain: String,
}

impl Network {
    /// The Pods' subnets, then the Services'.
    pub fn subnets(&self) -> impl Iterator<Item = &IpNet> {
        self.pod_subnets.iter().chain(&self.service_subnets)
    }

    /// A warning for each nameserver that lies inside one of the tenant's subnets.
    pub fn nameserver_warnings(&self, nameservers: &[IpAddr]) -> impl Iterator<Item = Advice> {
        nameservers.iter().filter_map(|server| self.warning_if_inside(*server))
    }

    /// A warning if the apiserver's address lies inside one of the tenant's subnets.
    pub fn apiserver_warning(&self, address: IpAddr) -> Option<Advice> {
        let subnet = self.subnet_of(address)?;
        let problem = format!(
            "the apiserver's address {address} lies inside the tenant's subnet {subnet}, \
             so workers can lose it once the CNI is up"
        );
        let fix = "set network.apiserverAddress to an address outside, or give the tenant other subnets";
        Some(Advice::new(problem, fix))
    }

    fn subnet_of(&self, address: IpAddr) -> Option<&IpNet> {
        self.subnets().find(|subnet| subnet.contains(&address))
    }

    fn warning_if_inside(&self, server: IpAddr) -> Option<Advice> {
        let subnet = self.subnet_of(server)?;
        let problem = format!(
            "the nameserver {server} lies inside the tenant's subnet {subnet}, so workers lose it once the CNI is up"
        );
        let fix = "set network.nameservers to a server outside, or give the tenant other subnets";
        Some(Advice::new(problem, fix))
    }
}
