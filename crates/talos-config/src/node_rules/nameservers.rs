//! A nameserver from a patch may never be asked, or be out of reach. `gather` judges the rendered ones.

use std::net::IpAddr;

use serde_json::Value;

use super::NodeConfig;
use super::config::{items, text};
use crate::known::Network;
use crate::problems::Problems;

const NAMESERVERS: [&str; 3] = ["machine", "network", "nameservers"];

pub fn check(config: &NodeConfig<'_>, network: &Network, problems: &mut Problems) {
    warn_if_appended(config, problems);

    for (server, key) in config.items_of(&NAMESERVERS) {
        // A ResolverConfig has each server as a map.
        warn_if_inside_tenant(server.get("address").unwrap_or(server), key, network, problems);
    }
}

fn warn_if_appended(config: &NodeConfig<'_>, problems: &mut Problems) {
    let additions = config.additions_to(&NAMESERVERS);
    let added: usize = additions.iter().map(|(_, count)| count).sum();
    // A patch that deletes the list first leaves only patches' servers in it.
    let keeps_rendered = items(config.at(&NAMESERVERS)).len() > added;
    if keeps_rendered && let Some((key, _)) = additions.first() {
        let problem = "are added behind the rendered nameservers, which are still asked first";
        problems.warn(key, problem, "set network.nameservers to replace those");
    }
}

fn warn_if_inside_tenant(server: &Value, patch_key: Option<String>, network: &Network, problems: &mut Problems) {
    let (Some(key), Ok(address)) = (patch_key, text(server).parse::<IpAddr>()) else {
        return;
    };
    for warning in network.nameserver_warnings(&[address]) {
        problems.warn(
            &key,
            &warning.cause,
            "use a server outside, or give the tenant other subnets",
        );
    }
}
