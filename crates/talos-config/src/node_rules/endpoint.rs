//! The apiserver must answer at the config's endpoint: under its name, and with no proxy in between.

use std::net::IpAddr;

use url::{Host, Url};

use super::NodeConfig;
use super::config::text;
use crate::certificate;
use crate::known::Known;
use crate::problems::Problems;
use crate::text::no_proxy;

/// The endpoint's host as a certSAN, if the apiserver's certificate is known not to cover it.
pub fn uncovered_host(endpoint: &Url, known: &Known<'_>) -> Option<String> {
    let entries = known.cert_sans.as_ref()?;
    let address = match endpoint.host()? {
        Host::Domain(name) => return (!certificate::covers(entries, name)).then(|| name.to_owned()),
        Host::Ipv4(address) => IpAddr::from(address),
        Host::Ipv6(address) => IpAddr::from(address),
    };
    let is_kamajis = known.are_addresses_kamajis && known.addresses.contains(&address);
    let is_listed = entries.iter().any(|entry| entry.parse() == Ok(address));
    (!is_kamajis && !is_listed).then(|| address.to_string())
}

pub fn warn_of_proxy(config: &NodeConfig<'_>, endpoint: &Url, problems: &mut Problems) {
    let variable = |spellings: [&'static str; 2]| {
        let mut paths = spellings.map(|name| ["machine", "env", name]).into_iter();
        paths.find(|path| !text(config.at(path)).is_empty())
    };
    let Some(proxy) = variable(["HTTPS_PROXY", "https_proxy"]) else {
        return;
    };
    let exceptions = variable(["NO_PROXY", "no_proxy"]);
    let list = exceptions.map_or("", |path| text(config.at(&path)));
    if !no_proxy::exempts(list, endpoint.as_str()) {
        let key = config.nearest_key(&exceptions.unwrap_or(proxy));
        let problem = "has the kubelet dial its apiserver through the proxy";
        let fix = "add the endpoint's host to no_proxy, or use the pool's proxy keys";
        problems.warn(&key, problem, fix);
    }
}
