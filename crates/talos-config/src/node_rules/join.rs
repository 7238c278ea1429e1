//! What a config tells a new worker to dial, whom to trust there, and what to log in with.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::SecretString;
use serde_json::Value;
use url::{Host, Url};

use super::NodeConfig;
use super::config::{items, text};
use crate::certificate::{self, Certificate};
use crate::version::TABLES;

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
    pub trustd_by: TrustdBy,
}

/// What a worker expects trustd's certificate to cover.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum TrustdBy {
    Name,
    /// As in older releases of Talos, and wherever the endpoint has no name.
    Address,
    /// The worker's release is not known.
    #[default]
    Either,
}

impl Join {
    pub(super) fn of(config: &NodeConfig<'_>) -> Self {
        let endpoint = Url::parse(text(config.at(&ENDPOINT))).ok();
        let has_name = endpoint.as_ref().is_some_and(|url| url.domain().is_some());
        let is_old = config.releases.talos.is_older_than(&TABLES.trustd_by_name_since);
        Self {
            address: endpoint.as_ref().and_then(|url| dialled_address(config, url)),
            endpoint,
            bootstrap_token: text(config.at(&["cluster", "token"])).into(),
            kubernetes_cas: kubernetes_cas(config),
            talos_cas: trusted(config, "machine"),
            trustd_by: if has_name && !is_old {
                TrustdBy::Name
            } else {
                TrustdBy::Address
            },
        }
    }

    /// The endpoint's host, unless that is an address.
    pub fn name(&self) -> Option<&str> {
        self.endpoint.as_ref()?.domain()
    }
}

/// Their document has them as PEM text.
fn kubernetes_cas(config: &NodeConfig<'_>) -> Vec<Certificate> {
    let Some(document) = config.documents_of_kind("KubeAPIServerCAConfig").pop() else {
        return trusted(config, "cluster");
    };
    let bundles = items(&document["acceptedCAs"])
        .iter()
        .chain([&document["issuingCA"]["cert"]]);
    bundles
        .flat_map(|pem| certificate::parse_bundle(text(pem).as_bytes()).unwrap_or_default())
        .collect()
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
        Host::Domain(name) => name,
    };
    let has_name = |names: &Value| items(names).iter().any(|own| text(own).eq_ignore_ascii_case(name));
    for entry in items(config.at(&HOST_ENTRIES)) {
        if has_name(&entry["aliases"]) {
            return text(&entry["ip"]).parse().ok();
        }
    }
    let mut documents = config.documents_of_kind("StaticHostConfig").into_iter();
    let document = documents.find(|document| has_name(&document["hostnames"]))?;
    text(&document["name"]).parse().ok()
}
