//! What identifies the cluster must be the cluster's.

use std::fmt::Display;

use ipnet::IpNet;
use secrecy::ExposeSecret;
use url::Url;

use super::config::{items, text};
use super::join::{ENDPOINT, HOST_ENTRIES, Join};
use super::{NodeConfig, endpoint, well_formed};
use crate::certificate::Certificate;
use crate::known::Known;
use crate::problems::Problems;
use crate::text::syntax;
use crate::text::words::list;

const ADDRESS_FIX: &str = "leave it to the agent, which in machineConfig is ${SVC_IP}";
const PORT_FIX: &str = "correct it, or set network.apiserverPort";
const KUBERNETES_CA_FIX: &str =
    "leave it to the agent, which in machineConfig is ${K8S_CA_B64}, or as PEM ${K8S_CA_PEM}";
const BOOTSTRAP_TOKEN_FIX: &str = "leave it to the agent, which in machineConfig is ${BOOTSTRAP_TOKEN}";
const TALOS_CA_FIX: &str = "leave it to the agent, which in machineConfig is ${TALOS_CA_B64}";
const TALOS_TOKEN_FIX: &str = "leave it to the agent, which in machineConfig is ${TALOS_TOKEN}";

/// A part of the config, on which a join depends, that is not the cluster's.
pub struct Difference {
    /// Such as "bootstrap token".
    pub part: &'static str,
    /// What the config has and what the cluster has, in words. `None` for a secret.
    pub values: Option<String>,
    /// What messages call it.
    pub key: String,
    /// How a pool file gets the right value.
    pub fix: &'static str,
    /// No Node can come. Otherwise the cluster may have a second token or address, of which nothing is known here.
    pub is_fatal: bool,
}

/// How a config compares with what is known of its cluster.
#[derive(Default)]
pub struct Comparison {
    pub join: Join,
    pub differences: Vec<Difference>,
    /// The cluster is known to serve the config's endpoint.
    pub is_endpoint_known: bool,
    /// The endpoint's host, if it leads to the cluster and the apiserver's certificate does not cover it.
    pub missing_cert_san: Option<String>,
    /// The minor of the kubelet that the merged config runs, if that can be told.
    pub kubelet_minor: Option<u32>,
    /// Of a config that CABPT generates, the settings for joining that a patch has changed.
    pub overridden: Vec<&'static str>,
}

/// Compares the endpoint, the CAs and the tokens. What is malformed or only doubtful goes to `problems`.
pub fn compare(config: &NodeConfig<'_>, known: &Known<'_>, problems: &mut Problems) -> Comparison {
    let join = Join::of(config);
    well_formed::check(config, &join, problems);
    let mut differences = Vec::new();
    let mut differs = |part, values, path: &[&str], fix, is_fatal| {
        differences.push(Difference {
            part,
            values,
            key: config.nearest_key(path),
            fix,
            is_fatal,
        });
    };

    let dials_cluster = join.address.is_some_and(|address| known.addresses.contains(&address));
    if join.address.is_some() && !dials_cluster && !known.addresses.is_empty() {
        let path = if join.name().is_some() { HOST_ENTRIES } else { ENDPOINT };
        let values = both(join.address.as_slice(), &known.addresses);
        differs("apiserver address", Some(values), &path, ADDRESS_FIX, false);
    }
    let port = join.endpoint.as_ref().and_then(Url::port_or_known_default);
    if dials_cluster && known.port.is_some() && port != known.port {
        let values = both(port.as_slice(), known.port.as_slice());
        // Before any other address than Kamaji's, a load balancer may map the ports.
        differs(
            "apiserver port",
            Some(values),
            &ENDPOINT,
            PORT_FIX,
            known.are_addresses_kamajis,
        );
    }
    if let Some(values) = distrust(&join.kubernetes_cas, known.kubernetes_ca) {
        differs(
            "Kubernetes CA",
            Some(values),
            &["cluster", "ca", "crt"],
            KUBERNETES_CA_FIX,
            true,
        );
    }
    let token = join.bootstrap_token.expose_secret();
    if syntax::is_token(token) && known.tokens.is_some_and(|own| token != own.bootstrap.expose_secret()) {
        differs(
            "bootstrap token",
            None,
            &["cluster", "token"],
            BOOTSTRAP_TOKEN_FIX,
            false,
        );
    }
    if let Some(values) = distrust(&join.talos_cas, known.talos_ca) {
        differs("Talos CA", Some(values), &["machine", "ca", "crt"], TALOS_CA_FIX, true);
    }
    let token = text(config.at(&["machine", "token"]));
    if known.tokens.is_some_and(|own| token != own.machine.expose_secret()) {
        differs("Talos token", None, &["machine", "token"], TALOS_TOKEN_FIX, true);
    }

    let mut uncovered_host = None;
    if let Some(url) = &join.endpoint {
        uncovered_host = endpoint::uncovered_host(url, known);
        endpoint::warn_of_proxy(config, url, problems);
    }
    if let Some(host) = uncovered_host.as_ref().filter(|_| join.address.is_none()) {
        // A proxy with a certificate of its own may answer there.
        let problem = format!("has the host {host}, which the apiserver's certificate is not known to cover");
        let fix = "correct it, or add it to the control plane's certSANs";
        problems.warn(&config.nearest_key(&ENDPOINT), &problem, fix);
    }
    warn_of_subnets(config, known, problems);

    // What DNS says to a worker cannot be told from here, so only an address in the config counts.
    let is_covered = known.cert_sans.is_some() && uncovered_host.is_none();
    Comparison {
        is_endpoint_known: dials_cluster && port == known.port && is_covered,
        missing_cert_san: uncovered_host.filter(|_| dials_cluster),
        kubelet_minor: config.kubelet_minor(),
        overridden: Vec::new(),
        join,
        differences,
    }
}

/// Both sides in words, if the config lacks the certificate that signs. During a rotation the Secret has more.
fn distrust(trusted: &[Certificate], signer: Option<&Certificate>) -> Option<String> {
    let signer = signer?;
    (!trusted.contains(signer)).then(|| both(trusted, &[signer]))
}

fn both(of_config: &[impl Display], of_cluster: &[impl Display]) -> String {
    format!("it has [{}], and the cluster [{}]", list(of_config), list(of_cluster))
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
            let problem = format!("is not the cluster's: {}", both(&own, clusters));
            let fix = format!("correct it, or set network.{field}");
            problems.warn(&config.nearest_key(&path), &problem, &fix);
        }
    }
}
