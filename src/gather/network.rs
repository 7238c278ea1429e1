//! The addresses and subnets that a worker is given.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{FROM_KAMAJI, Objects, unusable};
use crate::api::{ApiError, Fields, Object, Target};
use crate::failure::{Advice, Failure, Reason};
use crate::pool::Pool;
use crate::pool::file::Substrate;
use crate::pool::scalars::{self, Subnet};

pub struct Network {
    pub pod_subnets: Vec<IpNet>,
    pub service_subnets: Vec<IpNet>,
    pub dns_domain: String,
}

impl Network {
    /// The pool's own values, else the Cluster's, else Cozystack's.
    pub fn of(pool: &Pool, objects: &Objects) -> Result<Self, Failure> {
        let (own, target) = (&pool.file.network, &pool.names.cluster);
        let cluster = match objects.optional(target) {
            Err(ApiError::NotServed(_)) => None,
            read => read?,
        };
        let subnets = |own: &[Subnet], part: &str, default: &'static str| -> Result<Vec<IpNet>, Failure> {
            if !own.is_empty() {
                return Ok(own.iter().map(|subnet| subnet.0).collect());
            }
            let declared = cluster
                .map(|cluster| Self::declared(cluster, part))
                .filter(|blocks| !blocks.is_empty());
            let parse = |block: &str| scalars::subnet(block).map_err(|why| unusable(target, block, &why));
            declared
                .unwrap_or_else(|| vec![default])
                .into_iter()
                .map(parse)
                .collect()
        };
        let declared_domain = cluster.and_then(|cluster| cluster.text("/spec/clusterNetwork/serviceDomain"));
        let domain = own
            .dns_domain
            .as_ref()
            .map(|domain| domain.0.as_str())
            .or(declared_domain)
            .unwrap_or("cluster.local");
        Ok(Self {
            pod_subnets: subnets(&own.pod_subnets, "pods", "10.243.0.0/16")?,
            service_subnets: subnets(&own.service_subnets, "services", "10.95.0.0/16")?,
            dns_domain: scalars::domain(domain).map_err(|why| unusable(target, domain, &why))?,
        })
    }

    /// The Cluster's own `pods` or `services` blocks.
    pub fn declared<'a>(cluster: &'a Object, part: &str) -> Vec<&'a str> {
        cluster.texts(&format!("/spec/clusterNetwork/{part}/cidrBlocks"))
    }

    pub fn subnets(&self) -> impl Iterator<Item = &IpNet> {
        self.pod_subnets.iter().chain(&self.service_subnets)
    }

    pub fn unreachable(&self, nameservers: &[IpAddr]) -> impl Iterator<Item = Advice> {
        nameservers.iter().filter_map(|server| {
            let subnet = self.subnets().find(|subnet| subnet.contains(server))?;
            Some(Advice::new(
                format!(
                    "the nameserver {server} lies inside the tenant's subnet {subnet}, so workers \
                         lose it once the CNI is up"
                ),
                "set network.nameservers to a server outside, or give the tenant other subnets",
            ))
        })
    }
}

pub fn apiserver_address(pool: &Pool, objects: &Objects) -> Result<IpAddr, Failure> {
    let Some(target) = &pool.names.apiserver else {
        return Ok(pool
            .file
            .network
            .apiserver_address
            .as_ref()
            .expect("only this key does away with the Service")
            .0);
    };
    let service = objects.required(target, FROM_KAMAJI)?;
    let cluster_ip = cluster_ip(target, service, "network.apiserverAddress");
    if pool.file.substrate == Substrate::Kubevirt || service.text("/spec/clusterIP") == Some("None") {
        return cluster_ip;
    }
    let address = service
        .items("/status/loadBalancer/ingress")
        .iter()
        .find_map(|ingress| ingress["ip"].as_str().filter(|ip| !ip.is_empty()));
    let address = address.ok_or_else(|| {
        let fix = "Proxmox workers cannot reach a ClusterIP, so give it one or set network.apiserverAddress";
        Reason::Waiting.because(format!("{target} has no LoadBalancer IP"), fix)
    })?;
    scalars::address(address).map_err(|why| unusable(target, address, &why))
}

/// A dual-stack Service gives its primary address.
fn cluster_ip(target: &Target, service: &Object, override_key: &str) -> Result<IpAddr, Failure> {
    match service.text("/spec/clusterIP") {
        Some("None") | None => Err(Reason::UnusableInput.because(
            format!("{target} is headless: it has no ClusterIP for workers to dial"),
            format!("give it one, or set {override_key}"),
        )),
        Some(address) => scalars::address(address).map_err(|why| unusable(target, address, &why)),
    }
}

pub fn nameservers(pool: &Pool, objects: &Objects) -> Result<Vec<IpAddr>, Failure> {
    if let Some(target) = &pool.names.dns {
        let service = objects.required(
            target,
            "name the DNS Service in sources.dnsService, or set network.nameservers",
        )?;
        return Ok(vec![cluster_ip(target, service, "network.nameservers")?]);
    }
    let own = &pool.file.network.nameservers;
    Ok(if own.is_empty() {
        &pool.file.proxmox.dns_servers
    } else {
        own
    }
    .iter()
    .map(|server| server.0)
    .collect())
}
