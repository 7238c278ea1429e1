//! What a worker joins with must be well formed. Talos passes it on as it is written.

use std::net::IpAddr;

use secrecy::ExposeSecret;

use super::NodeConfig;
use super::config::{items, text};
use super::join::{ENDPOINT, HOST_ENTRIES, Join};
use crate::problems::Problems;
use crate::text::syntax;

pub fn check(config: &NodeConfig<'_>, join: &Join, problems: &mut Problems) {
    let is_https = join.endpoint.as_ref().is_some_and(|url| url.scheme() == "https");
    if !is_https || !join.name().is_none_or(is_host_name) {
        let message = "is not an https URL, so no worker could join; \
                       write it like https://api.example.com:6443, with an IPv6 address in brackets";
        problems.error(&config.nearest_key(&ENDPOINT), message);
    }
    if !syntax::is_token(join.bootstrap_token.expose_secret()) {
        let message = "is not a bootstrap token, so no worker could join; \
                       write ${BOOTSTRAP_TOKEN} in machineConfig, with no space or line break around it";
        problems.error(&config.nearest_key(&["cluster", "token"]), message);
    }

    for (entry, key) in config.items_of(&HOST_ENTRIES) {
        let key = key.unwrap_or_else(|| config.nearest_key(&HOST_ENTRIES));
        // A hosts file may give an address its zone.
        let address = text(&entry["ip"]).split('%').next().unwrap_or_default();
        if address.trim_matches(' ').parse::<IpAddr>().is_err() {
            let message = "is not an IP address, so the entry resolves nothing; write it without a port or brackets";
            problems.error(&format!("{key}.ip"), message);
        }
        let mut names = items(&entry["aliases"]).iter().flat_map(|alias| text(alias).split(' '));
        if !names.all(is_host_name) {
            let message = "holds what is not a host name; write each without a scheme or a port";
            problems.error(&format!("{key}.aliases"), message);
        }
    }
}

/// As lenient as a resolver, which also takes capitals and underscores.
fn is_host_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
}
