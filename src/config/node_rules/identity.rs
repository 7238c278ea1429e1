//! What identifies the cluster must be the cluster's.

use std::fmt::Display;

use ipnet::IpNet;
use secrecy::ExposeSecret;

use super::config::{items, text};
use super::join::{ENDPOINT, HOST_ENTRIES, Join};
use super::{NodeConfig, endpoint};
use crate::config::inputs::{Authority, Known};
use crate::config::problems::Problems;
use crate::support::certificate::Certificate;
use crate::support::words::list;

/// A part of the config, on which a join depends, that is not the cluster's.
pub struct Difference {
    /// Such as "bootstrap token".
    pub part: &'static str,
    /// What the config has and what the cluster has, in words. `None` for a secret.
    pub values: Option<String>,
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
    pub join: Join,
    pub differences: Vec<Difference>,
    /// The cluster is known to serve the config's endpoint.
    pub is_endpoint_known: bool,
}

/// Compares the address, the CAs and the tokens. What is only doubtful goes to `problems`.
pub fn compare(config: &NodeConfig<'_>, known: &Known<'_>, problems: &mut Problems) -> Comparison {
    let join = Join::of(config);
    let mut differences = Vec::new();
    let mut differs = |part, values, path: &[&str], placeholder, is_fatal| {
        differences.push(Difference {
            part,
            values,
            key: config.nearest_key(path),
            placeholder,
            is_fatal,
        });
    };

    let dials_cluster = join.address.is_some_and(|address| known.addresses.contains(&address));
    if join.address.is_some() && !dials_cluster && !known.addresses.is_empty() {
        let path = if join.name().is_some() { HOST_ENTRIES } else { ENDPOINT };
        let values = both(join.address.as_slice(), known.addresses);
        differs("apiserver address", Some(values), &path, "${SVC_IP}", false);
    }
    if let Some(values) = distrust(&join.kubernetes_cas, known.kubernetes_ca) {
        let path = ["cluster", "ca", "crt"];
        // At another address, a proxy may show a certificate of its own.
        let is_fatal = dials_cluster || config.at(&path).is_null();
        differs("Kubernetes CA", Some(values), &path, "${K8S_CA_B64}", is_fatal);
    }
    let token = join.bootstrap_token.expose_secret();
    if known.tokens.is_some_and(|own| token != own.bootstrap.expose_secret()) {
        let path = ["cluster", "token"];
        // Talos passes on no token at all unless it has two parts.
        let is_fatal = token.split('.').count() != 2;
        differs("bootstrap token", None, &path, "${BOOTSTRAP_TOKEN}", is_fatal);
    }
    if let Some(values) = distrust(&join.talos_cas, known.talos_ca) {
        let path = ["machine", "ca", "crt"];
        differs("Talos CA", Some(values), &path, "${TALOS_CA_B64}", false);
    }
    let token = text(config.at(&["machine", "token"]));
    if known.tokens.is_some_and(|own| token != own.machine.expose_secret()) {
        differs("Talos token", None, &["machine", "token"], "${TALOS_TOKEN}", false);
    }

    let mut is_endpoint_known = false;
    if let Some(url) = &join.endpoint {
        // What DNS says to a worker cannot be told from here.
        let may_lead_to_cluster = dials_cluster || join.address.is_none();
        is_endpoint_known = may_lead_to_cluster && endpoint::is_served(config, url, known, problems);
        endpoint::warn_of_proxy(config, url, problems);
    } else if known.port.is_some() {
        let fix = "correct it, with an IPv6 address in brackets";
        problems.warn(&config.nearest_key(&ENDPOINT), "is not a URL", fix);
    }
    warn_of_subnets(config, known, problems);
    Comparison {
        join,
        differences,
        is_endpoint_known,
    }
}

/// Both sides in words, if the config lacks the certificate that signs. During a rotation the Secret has more.
fn distrust(trusted: &[Certificate], authority: Option<&Authority>) -> Option<String> {
    let signer = &authority?.certificates[..1];
    let is_trusted = trusted.iter().any(|certificate| certificate.der == signer[0].der);
    (!is_trusted).then(|| both(trusted, signer))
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
