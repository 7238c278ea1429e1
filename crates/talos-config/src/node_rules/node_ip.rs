//! Talos starts no kubelet until one of the node's addresses passes `nodeIP.validSubnets`.

use std::net::IpAddr;

use ipnet::IpNet;

use super::NodeConfig;
use super::config::{items, text};
use crate::problems::Problems;

const FILTERS: [&str; 4] = ["machine", "kubelet", "nodeIP", "validSubnets"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    let filters = items(config.at(&FILTERS));
    if filters.is_empty() {
        return;
    }
    // Talos goes through them in order, and at the end takes out the Pods' and the Services' subnets.
    let mut passing: Vec<IpNet> = Vec::new();
    for filter in filters.iter().map(text) {
        match filter.strip_prefix('!') {
            Some(excluded) => take_out(&mut passing, excluded),
            None => passing.extend(subnet(filter)),
        }
    }
    for field in ["podSubnets", "serviceSubnets"] {
        for of_cluster in items(config.at(&["cluster", "network", field])) {
            take_out(&mut passing, text(of_cluster));
        }
    }
    if passing.is_empty() {
        let message = "matches no address, so the kubelet would not start; \
            list the workers' own subnet, or 0.0.0.0/0, before any exclusion";
        problems.error(&config.nearest_key(&FILTERS), message);
    }
}

fn take_out(passing: &mut Vec<IpNet>, excluded: &str) {
    if let Some(excluded) = subnet(excluded) {
        passing.retain(|subnet| !excluded.contains(subnet));
    }
}

fn subnet(text: &str) -> Option<IpNet> {
    text.parse()
        .ok()
        .or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
