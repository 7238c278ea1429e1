//! The addresses and subnets that a worker is given.

use std::net::IpAddr;

use ipnet::IpNet;
use talos_config::text::syntax;

use super::{FROM_KAMAJI, Objects, cluster, deployment, unusable};
use crate::pool::Pool;
use crate::pool::file::Substrate;
use crate::pool::inputs::Network;
use crate::pool::scalars::Subnet;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// What Kamaji gives a Cluster that declares no subnets.
pub const KAMAJI_SUBNETS: DefaultSubnets = DefaultSubnets {
    pods: "10.244.0.0/16",
    services: "10.96.0.0/16",
};
const DEFAULT_DNS_DOMAIN: &str = "cluster.local";
/// What a Service without a cluster IP has in its place.
const HEADLESS: &str = "None";

/// The subnets that hold where neither the pool nor the Cluster names any.
pub struct DefaultSubnets {
    pub pods: &'static str,
    pub services: &'static str,
}

/// The pool's own values, else the Cluster's, else Kamaji's.
///
/// Fails if the Cluster is missing or could not be read, or if a value that is taken from it is malformed.
pub fn network(pool: &Pool, objects: &Objects) -> Result<Network, Failure> {
    let own = &pool.file.network;
    let target = &cluster::target(&pool.names.cluster, objects);
    let cluster = cluster::required(&pool.names.cluster, objects)?;

    let pod_blocks = declared_subnets(cluster, "pods");
    let service_blocks = declared_subnets(cluster, "services");
    let declared_domain = cluster.text("/spec/clusterNetwork/serviceDomain");
    let domain = match &own.dns_domain {
        Some(domain) => domain.as_ref(),
        None => declared_domain.unwrap_or(DEFAULT_DNS_DOMAIN),
    };
    Ok(Network {
        pod_subnets: choose_subnets(&own.pod_subnets, pod_blocks, KAMAJI_SUBNETS.pods, target)?,
        service_subnets: choose_subnets(&own.service_subnets, service_blocks, KAMAJI_SUBNETS.services, target)?,
        dns_domain: syntax::domain(domain).map_err(|why| unusable(target, domain, &why))?,
    })
}

/// The Cluster's own `pods` or `services` blocks.
pub fn declared_subnets<'a>(cluster: &'a Object, part: &str) -> Vec<&'a str> {
    cluster.texts(&format!("/spec/clusterNetwork/{part}/cidrBlocks"))
}

fn choose_subnets<'a>(
    own: &[Subnet],
    mut declared: Vec<&'a str>,
    default: &'a str,
    cluster: &Target,
) -> Result<Vec<IpNet>, Failure> {
    if !own.is_empty() {
        return Ok(own.iter().map(|subnet| *subnet.as_ref()).collect());
    }
    if declared.is_empty() {
        declared.push(default);
    }
    let mut subnets = Vec::new();
    for block in declared {
        let subnet = syntax::subnet(block).map_err(|why| unusable(cluster, block, &why))?;
        subnets.push(subnet);
    }
    Ok(subnets)
}

/// The address at which workers reach the apiserver: the pool's own, else that of its Service.
///
/// Fails if the Service is missing or headless, or has no address that the workers can reach.
pub fn apiserver_address(pool: &Pool, objects: &Objects) -> Result<IpAddr, Failure> {
    if let Some(address) = &pool.file.network.apiserver_address {
        return Ok(*address.as_ref());
    }
    let target = pool.names.apiserver.as_ref();
    let target = target.expect("only network.apiserverAddress does away with the Service");
    let service = objects.required(target, FROM_KAMAJI)?;

    let substrate = deployment::substrate(pool, objects)?;

    // A headless Service never gets a load balancer, so it is refused rather than awaited.
    let is_headless = service.text("/spec/clusterIP") == Some(HEADLESS);
    if substrate.reaches_cluster_ips() || is_headless {
        return cluster_ip(target, service, "network.apiserverAddress");
    }
    match load_balancer_ip(service) {
        Some(address) => parse_address(target, address),
        // The config has its own way to the apiserver.
        None if !pool.file.needs("SVC_IP") => cluster_ip(target, service, "network.apiserverAddress"),
        None => Err(Reason::Waiting.because(
            format!("{target} has no LoadBalancer IP"),
            format!("workers on {substrate} cannot reach a ClusterIP, so give it one or set network.apiserverAddress"),
        )),
    }
}

/// The workers' nameservers: those that the pool lists, else the management cluster's DNS Service if they reach it.
///
/// Fails if that Service is needed, and is missing or headless.
pub fn nameservers(pool: &Pool, objects: &Objects, substrate: Substrate) -> Result<Vec<IpAddr>, Failure> {
    if !pool.file.reads_dns_service(substrate) {
        let listed = pool.file.listed_nameservers(substrate);
        return Ok(listed.iter().map(|server| *server.as_ref()).collect());
    }
    let target = &pool.names.dns;
    let fix = "name the DNS Service in sources.dnsService, or set network.nameservers";
    let service = objects.required(target, fix)?;
    let address = cluster_ip(target, service, "network.nameservers")?;
    Ok(vec![address])
}

/// A dual-stack Service gives its primary address.
fn cluster_ip(target: &Target, service: &Object, override_key: &str) -> Result<IpAddr, Failure> {
    let address = service.text("/spec/clusterIP").unwrap_or(HEADLESS);
    if address == HEADLESS {
        let problem = format!("{target} is headless: it has no ClusterIP for workers to dial");
        let fix = format!("give it one, or set {override_key}");
        return Err(Reason::UnusableInput.because(problem, fix));
    }
    parse_address(target, address)
}

fn load_balancer_ip(service: &Object) -> Option<&str> {
    for ingress in service.items("/status/loadBalancer/ingress") {
        let ip = ingress["ip"].as_str().unwrap_or_default();
        if !ip.is_empty() {
            return Some(ip);
        }
    }
    None
}

fn parse_address(service: &Target, address: &str) -> Result<IpAddr, Failure> {
    syntax::address(address).map_err(|why| unusable(service, address, &why))
}
