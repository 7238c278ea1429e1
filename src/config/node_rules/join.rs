//! What a config tells a new worker to dial, whom to trust there, and what to log in with.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::SecretString;
use url::{Host, Url};

use super::NodeConfig;
use super::config::{items, text};
use crate::config::version::{TABLES, Version};
use crate::support::certificate::{self, Certificate};

pub(super) const ENDPOINT: [&str; 3] = ["cluster", "controlPlane", "endpoint"];
pub(super) const HOST_ENTRIES: [&str; 3] = ["machine", "network", "extraHostEntries"];

/// The part of a merged config with which a worker joins.
#[derive(Clone, Default)]
pub struct Join {
    /// The apiserver's URL. trustd is on the same host.
    pub endpoint: Option<Url>,
    /// Where the config itself says that this host is. `None` if that is left to DNS.
    pub address: Option<IpAddr>,
    pub bootstrap_token: SecretString,
    pub kubernetes_cas: Vec<Certificate>,
    pub talos_cas: Vec<Certificate>,
    /// The release that the worker runs, if that is known.
    pub talos: Option<Version>,
}

impl Join {
    pub(super) fn of(config: &NodeConfig<'_>) -> Self {
        let endpoint = Url::parse(text(config.at(&ENDPOINT))).ok();
        Self {
            address: endpoint.as_ref().and_then(|url| dialled_address(config, url)),
            endpoint,
            bootstrap_token: text(config.at(&["cluster", "token"])).into(),
            kubernetes_cas: trusted(config, "cluster"),
            talos_cas: trusted(config, "machine"),
            talos: (!config.file.is_talos_unknown).then(|| config.file.talos_version().clone()),
        }
    }

    /// Whether trustd's certificate must cover the address, and not the name.
    pub fn dials_trustd_by_address(&self) -> bool {
        let has_name = self.endpoint.as_ref().is_some_and(|url| url.domain().is_some());
        let is_old = |talos: &Version| talos.is_older_than(&TABLES.trustd_by_name_since);
        !has_name || self.talos.as_ref().is_some_and(is_old)
    }
}

/// The certificates of one section's `ca` and `acceptedCAs`.
fn trusted(config: &NodeConfig<'_>, section: &str) -> Vec<Certificate> {
    let accepted = items(config.at(&[section, "acceptedCAs"]));
    let mut certificates = Vec::new();
    for bundle in [config.at(&[section, "ca"])].into_iter().chain(accepted) {
        let unwrapped: String = text(&bundle["crt"]).split_whitespace().collect();
        let pem = BASE64_STANDARD.decode(unwrapped).unwrap_or_default();
        certificates.extend(certificate::parse_bundle(&pem).unwrap_or_default());
    }
    certificates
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
