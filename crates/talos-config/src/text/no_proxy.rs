//! Go's rules for `NO_PROXY`, by which kubectl and the kubelet both go.

use std::net::IpAddr;

use ipnet::IpNet;
use proxyvars::NoProxy;

/// Whether `url` is dialled directly, given this list of exceptions.
pub fn exempts(exceptions: &str, url: &str) -> bool {
    // The crate lacks three of Go's rules: any case, a bare IPv6 address, and localhost.
    let respell = |entry: &str| match entry.trim().parse::<IpAddr>() {
        Ok(address) => IpNet::from(address).to_string(),
        Err(_) => entry.to_lowercase(),
    };
    let entries: Vec<String> = exceptions.split(',').map(respell).collect();
    let is_localhost = url::Url::parse(url).is_ok_and(|url| url.host_str() == Some("localhost"));
    is_localhost || NoProxy::from(entries.join(",")).matches(&url.to_lowercase())
}
