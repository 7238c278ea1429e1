//! The apiserver must answer at the config's endpoint: on its port, under its name, and with no proxy in between.

use std::net::IpAddr;

use kube::ResourceExt;
use url::{Host, Url};

use super::NodeConfig;
use super::config::text;
use super::join::ENDPOINT;
use crate::config::inputs::Known;
use crate::config::problems::Problems;
use crate::support::object::{Fields, Object};
use crate::support::{certificate, no_proxy};

/// Where a control plane gives the address that Kamaji puts in its certificate.
pub const CONTROL_PLANE_ADDRESSES: [&str; 3] = [
    "/spec/controlPlaneEndpoint/host",
    "/spec/network/serviceAddress",
    "/spec/network/advertiseAddress",
];

/// Whether the cluster is known to have the endpoint's host and port. Warns if it is known to lack one.
pub fn is_served(config: &NodeConfig<'_>, endpoint: &Url, known: &Known<'_>, problems: &mut Problems) -> bool {
    let (Some(control_plane), Some(port), Some(host)) = (known.control_plane, known.port, endpoint.host()) else {
        return false;
    };
    let key = config.nearest_key(&ENDPOINT);
    let entries = [&cert_sans_of(control_plane), known.added_cert_sans].concat();
    let has_address = |address: IpAddr| entries.iter().any(|entry| entry.parse() == Ok(address));
    let is_covered = match host {
        Host::Domain(name) => certificate::covers(&entries, name),
        Host::Ipv4(address) => has_address(address.into()),
        Host::Ipv6(address) => has_address(address.into()),
    };
    if !is_covered {
        let problem = format!("has the host {host}, which the apiserver's certificate is not known to cover");
        problems.warn(&key, &problem, "correct it, or add it to the control plane's certSANs");
        return false;
    }
    let own_port = endpoint.port_or_known_default().unwrap_or_default();
    if own_port != port {
        let problem = format!("has the port {own_port}, and the cluster {port}");
        problems.warn(&key, &problem, "correct it, or set network.apiserverPort");
    }
    own_port == port
}

/// Those that it lists, and those that Kamaji adds by itself.
fn cert_sans_of(control_plane: &Object) -> Vec<String> {
    let name = control_plane.name_any();
    let namespace = control_plane.namespace().unwrap_or_default();
    let service = format!("{name}.{namespace}.svc");
    let mut given = control_plane.texts("/spec/network/certSANs");
    given.extend(
        CONTROL_PLANE_ADDRESSES
            .iter()
            .filter_map(|pointer| control_plane.text(pointer)),
    );

    let mut entries = vec![format!("{service}.cluster.local"), service];
    entries.extend(given.into_iter().map(str::to_owned));
    entries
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
