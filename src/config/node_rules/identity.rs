//! What identifies the cluster must be the cluster's.

use std::net::IpAddr;

use ipnet::IpNet;
use secrecy::ExposeSecret;
use url::{Host, Url};

use super::NodeConfig;
use super::config::{items, text};
use crate::config::inputs::{Authority, Known};
use crate::config::problems::Problems;
use crate::support::no_proxy;
use crate::support::object::Fields;

const ENDPOINT: [&str; 3] = ["cluster", "controlPlane", "endpoint"];
const HOST_ENTRIES: [&str; 3] = ["machine", "network", "extraHostEntries"];

/// A part of the config, on which a join depends, that is not the cluster's.
pub struct Difference {
    /// Such as "bootstrap token".
    pub part: &'static str,
    /// Its key in the pool file.
    pub key: String,
    /// What stands for the right value in a pool's own config.
    pub placeholder: &'static str,
    /// No Node can come. Otherwise the cluster may have a second token or address, of which nothing is known here.
    pub is_fatal: bool,
}

/// How a config compares with what is known of its cluster.
#[derive(Default)]
pub struct Comparison {
    pub differences: Vec<Difference>,
    /// The config finds its apiserver through DNS, so its address could not be compared.
    pub depends_on_dns: bool,
}

/// Compares the address, the CAs and the tokens. What is only doubtful goes to `problems`.
pub fn compare(config: &NodeConfig<'_>, known: &Known<'_>, problems: &mut Problems) -> Comparison {
    let mut comparison = Comparison::default();
    let mut differs = |part, path: &[&str], placeholder, is_fatal| {
        comparison.differences.push(Difference {
            part,
            key: config.nearest_key(path),
            placeholder,
            is_fatal,
        });
    };

    let endpoint = Url::parse(text(config.at(&ENDPOINT))).ok();
    let dialled = endpoint.as_ref().and_then(|url| dialled_address(config, url));
    let dials_cluster = dialled.is_some_and(|address| known.addresses.contains(&address));
    if dialled.is_some() && !dials_cluster && !known.addresses.is_empty() {
        let has_name = endpoint.as_ref().is_some_and(|url| url.domain().is_some());
        let path = if has_name { HOST_ENTRIES } else { ENDPOINT };
        differs("apiserver address", &path, "${SVC_IP}", false);
    }
    if known.kubernetes_ca.is_some_and(|ca| !trusts(config, "cluster", ca)) {
        // At another address, a proxy may show a certificate of its own.
        let is_fatal = dials_cluster || config.at(&["cluster", "ca", "crt"]).is_null();
        differs("Kubernetes CA", &["cluster", "ca", "crt"], "${K8S_CA_B64}", is_fatal);
    }
    let token = text(config.at(&["cluster", "token"]));
    if known.tokens.is_some_and(|own| token != own.bootstrap.expose_secret()) {
        differs(
            "bootstrap token",
            &["cluster", "token"],
            "${BOOTSTRAP_TOKEN}",
            token.is_empty(),
        );
    }
    if known.talos_ca.is_some_and(|ca| !trusts(config, "machine", ca)) {
        differs("Talos CA", &["machine", "ca", "crt"], "${TALOS_CA_B64}", false);
    }
    let token = text(config.at(&["machine", "token"]));
    if known.tokens.is_some_and(|own| token != own.machine.expose_secret()) {
        differs("Talos token", &["machine", "token"], "${TALOS_TOKEN}", false);
    }

    if let Some(url) = &endpoint {
        comparison.depends_on_dns = dialled.is_none();
        warn_of_endpoint(config, url, dialled, known, problems);
        warn_of_proxy(config, url, problems);
    }
    warn_of_subnets(config, known, problems);
    comparison
}

fn trusts(config: &NodeConfig<'_>, section: &str, authority: &Authority) -> bool {
    let accepted = items(config.at(&[section, "acceptedCAs"]));
    let mut bundles = accepted.iter().chain([config.at(&[section, "ca"])]);
    bundles.any(|bundle| authority.signer_is_in(text(&bundle["crt"])))
}

/// The endpoint's address, or the one that the config's own hosts file gives its name.
fn dialled_address(config: &NodeConfig<'_>, endpoint: &Url) -> Option<IpAddr> {
    let name = match endpoint.host()? {
        Host::Ipv4(address) => return Some(address.into()),
        Host::Ipv6(address) => return Some(address.into()),
        Host::Domain(name) => name.into(),
    };
    for entry in items(config.at(&HOST_ENTRIES)) {
        if items(&entry["aliases"]).contains(&name) {
            return text(&entry["ip"]).parse().ok();
        }
    }
    let mut documents = config.documents_of_kind("StaticHostConfig").into_iter();
    let document = documents.find(|document| items(&document["hostnames"]).contains(&name))?;
    text(&document["name"]).parse().ok()
}

fn warn_of_endpoint(
    config: &NodeConfig<'_>,
    endpoint: &Url,
    dialled: Option<IpAddr>,
    known: &Known<'_>,
    problems: &mut Problems,
) {
    let key = config.nearest_key(&ENDPOINT);
    if let (None, Some(control_plane)) = (dialled, known.control_plane) {
        let mut names = control_plane.texts("/spec/network/certSANs");
        names.extend(control_plane.text("/spec/controlPlaneEndpoint/host"));
        if !names.contains(&endpoint.host_str().unwrap_or_default()) {
            let problem = "is not the cluster's: the config gives its name no address, and the control plane lacks it";
            problems.warn(
                &key,
                problem,
                "remove it, or add the name to the control plane's certSANs",
            );
        }
    }
    if let Some(port) = known.port
        && dialled.is_some_and(|address| known.addresses.contains(&address))
        && endpoint.port_or_known_default() != Some(port)
    {
        let problem = format!("does not have the cluster's port, {port}");
        problems.warn(&key, &problem, "correct it, or set network.apiserverPort");
    }
}

fn warn_of_proxy(config: &NodeConfig<'_>, endpoint: &Url, problems: &mut Problems) {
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

fn warn_of_subnets(config: &NodeConfig<'_>, known: &Known<'_>, problems: &mut Problems) {
    let Some(network) = known.network else {
        return;
    };
    let lists = [
        ("podSubnets", &network.pod_subnets, "10.244.0.0/16"),
        ("serviceSubnets", &network.service_subnets, "10.96.0.0/12"),
    ];
    for (field, clusters, talos_default) in lists {
        let path = ["cluster", "network", field];
        let mut own: Vec<&str> = items(config.at(&path)).iter().map(text).collect();
        if own.is_empty() {
            own.push(talos_default);
        }
        // Only the first address counts, since Talos derives that of the Pods' DNS from it.
        let starts = own.iter().map(|subnet| Some(subnet.parse::<IpNet>().ok()?.network()));
        if !starts.eq(clusters.iter().map(|subnet| Some(subnet.network()))) {
            let clusters: Vec<String> = clusters.iter().map(ToString::to_string).collect();
            let problem = format!("is not the cluster's {}", clusters.join(", "));
            let fix = format!("correct it, or set network.{field}");
            problems.warn(&config.nearest_key(&path), &problem, &fix);
        }
    }
}
