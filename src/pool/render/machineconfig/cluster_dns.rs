//! Decides whether the kubelet must be told where the tenant's DNS Service is.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use serde_json::Value;
use talos_config::settings;
use talos_config::talos::Patch;

use crate::pool::Pool;
use crate::pool::inputs::Inputs;

/// Talos expects DNS at this offset in each service subnet.
const DNS_OFFSET: u8 = 10;

/// The value of `machine.kubelet.clusterDNS`. Empty where the kubelet gets the right addresses without it.
pub fn addresses<'a>(pool: &Pool, inputs: &'a Inputs) -> &'a [IpAddr] {
    // Talos appends a patch's list to ours, so ours would come before the pool's own choice.
    if last_patched(pool, "machine.kubelet.clusterDNS").is_some() {
        return &[];
    }
    let subnets = service_subnets(pool, inputs);
    let derived: Vec<IpAddr> = subnets.iter().map(derived_address).collect();
    if inputs.cluster_dns.iter().all(|address| derived.contains(address)) {
        return &[];
    }
    &inputs.cluster_dns
}

/// The subnets that a node ends up with. Here a patch's list replaces ours.
fn service_subnets(pool: &Pool, inputs: &Inputs) -> Vec<IpNet> {
    let Some(patched) = last_patched(pool, "cluster.network.serviceSubnets") else {
        return inputs.network.service_subnets.clone();
    };
    let texts = patched.iter().filter_map(Value::as_str);
    texts.filter_map(|text| text.parse().ok()).collect()
}

/// The list of a `setting` in the last patch that fills it.
fn last_patched(pool: &Pool, setting: &str) -> Option<Vec<Value>> {
    for document in pool.patches.iter().flat_map(Patch::documents).rev() {
        if let Value::Array(items) = settings::given_by(document, &settings::keys(setting))
            && !items.is_empty()
        {
            return Some(items.clone());
        }
    }
    None
}

fn derived_address(subnet: &IpNet) -> IpAddr {
    match subnet.network() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits().saturating_add(DNS_OFFSET.into())).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits().saturating_add(DNS_OFFSET.into())).into(),
    }
}
