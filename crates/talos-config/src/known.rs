//! What the judge is told of a config's surroundings.

use std::net::IpAddr;

use ipnet::IpNet;
use secrecy::SecretString;

use crate::certificate::Certificate;
use crate::problems::Problem;
use crate::reservations::NodeSize;
use crate::version::Version;

/// The releases whose code will read a config.
#[derive(Clone, Debug)]
pub struct Releases {
    /// What the workers run.
    pub talos: Version,
    /// If not, `talos` is only a default, and no rule blames the config for a mismatch with it.
    pub is_talos_known: bool,
    /// The Talos minor that CABPT embeds.
    pub cabpt_minor: u32,
    /// What a kubelet image runs whose tag does not say, and what CABPT gives a config that it generates.
    pub kubelet: Option<Version>,
}

/// What is known of a config's cluster. A rule that needs what is missing here says nothing.
#[derive(Default)]
pub struct Known<'a> {
    /// Each address at which workers may be meant to reach the apiserver.
    pub addresses: Vec<IpAddr>,
    pub port: Option<u16>,
    /// The Cluster's own endpoint as a URL, which CABPT writes into a config that it generates.
    pub endpoint: Option<String>,
    /// Whether those are the addresses of Kamaji's own Service, which its certificate covers by itself.
    pub are_addresses_kamajis: bool,
    /// The names and addresses that the apiserver's certificate covers.
    pub cert_sans: Option<Vec<String>>,
    pub network: Option<&'a Network>,
    /// The certificate that signs, of each CA.
    pub talos_ca: Option<&'a Certificate>,
    pub kubernetes_ca: Option<&'a Certificate>,
    pub tokens: Option<&'a Tokens>,
    pub size: Option<&'a NodeSize>,
}

/// What a worker needs to join the cluster.
#[derive(Clone)]
pub struct Tokens {
    /// Shown to trustd, for a Talos certificate.
    pub machine: SecretString,
    /// Shown to the apiserver, for a kubelet certificate.
    pub bootstrap: SecretString,
    pub cluster_id: SecretString,
    pub cluster_secret: SecretString,
}

/// The tenant cluster's own network.
#[derive(Clone)]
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
    pub fn nameserver_warnings(&self, nameservers: &[IpAddr]) -> impl Iterator<Item = Problem> {
        nameservers.iter().filter_map(|server| self.warning_if_inside(*server))
    }

    /// A warning if the apiserver's address lies inside one of the tenant's subnets.
    pub fn apiserver_warning(&self, address: IpAddr) -> Option<Problem> {
        let subnet = self.subnet_of(address)?;
        let problem = format!(
            "the apiserver's address {address} lies inside the tenant's subnet {subnet}, \
             so workers can lose it once the CNI is up"
        );
        let fix = "set network.apiserverAddress to an address outside, or give the tenant other subnets";
        Some(Problem::new(problem, fix))
    }

    fn subnet_of(&self, address: IpAddr) -> Option<&IpNet> {
        self.subnets().find(|subnet| subnet.contains(&address))
    }

    fn warning_if_inside(&self, server: IpAddr) -> Option<Problem> {
        let subnet = self.subnet_of(server)?;
        let problem = format!(
            "the nameserver {server} lies inside the tenant's subnet {subnet}, so workers lose it once the CNI is up"
        );
        let fix = "set network.nameservers to a server outside, or give the tenant other subnets";
        Some(Problem::new(problem, fix))
    }
}
