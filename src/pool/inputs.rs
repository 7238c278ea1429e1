//! What a render needs from the cluster. `agent/gather` reads and checks it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use kube::ResourceExt;
use secrecy::SecretString;
use talos_config::known::Known;
pub use talos_config::known::{Network, Tokens};
use talos_config::reservations::NodeSize;

use crate::pool::file::{RegistryForm, Substrate};
use crate::pool::{Kubelet, Names, SubstrateDefaults};
use crate::support::certificate::Certificate;
use crate::support::failure::Problem;
use crate::support::object::{Fields, Object};

/// All that a render needs from the cluster, checked.
pub struct Inputs {
    pub substrate: Substrate,
    pub kubelet: Kubelet,
    /// Where workers reach the apiserver and trustd.
    pub address: IpAddr,
    /// The apiserver's port at that address.
    pub port: u16,
    /// Empty if the config has no use for any, or the workers keep their own network's.
    pub nameservers: Vec<IpAddr>,
    /// Where the control plane says that Pods find DNS. Empty if it does not say.
    pub cluster_dns: Vec<IpAddr>,
    pub network: Network,
    pub talos_ca: Authority,
    pub kubernetes_ca: Authority,
    pub tokens: Tokens,
    /// `None` if the pool gives neither resources nor an instance type.
    pub size: Option<NodeSize>,
    /// By registry host.
    pub logins: BTreeMap<String, Login>,
    /// The name of the Cluster API Cluster.
    pub cluster_name: String,
    pub control_plane: Object,
    pub inherited: Inherited,
}

impl Inputs {
    /// The Talos CA for the machineconfig, in base64.
    pub fn workers_talos_ca(&self) -> &str {
        self.inherited
            .reordered_talos_ca
            .as_ref()
            .unwrap_or(&self.talos_ca.base64)
    }

    /// All of it, for the judge.
    pub fn known(&self, names: &Names) -> Known<'_> {
        Known {
            addresses: vec![self.address],
            port: Some(self.port),
            endpoint: None,
            are_addresses_kamajis: names.apiserver.is_some() && names.is_service_kamajis(),
            cert_sans: Some(cert_sans_of(&self.control_plane)),
            network: Some(&self.network),
            talos_ca: self.talos_ca.certificates.first(),
            kubernetes_ca: self.kubernetes_ca.certificates.first(),
            tokens: Some(&self.tokens),
            size: self.size.as_ref(),
        }
    }
}

/// A bundle of CA certificates, at least one of which is in date.
#[derive(Clone)]
pub struct Authority {
    /// The PEM text as the Secret holds it.
    pub pem: String,
    /// The same, encoded for the machineconfig.
    pub base64: String,
    pub certificates: Vec<Certificate>,
    /// When the first certificate that is still good runs out.
    pub expires: Timestamp,
    /// Of a certificate that has ended or soon will, and of a bundle where none belongs.
    pub warnings: Vec<Problem>,
}

/// The credentials for one registry.
#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: SecretString,
}

/// What a render takes over from the live template, so that a change of chart or agent replaces nothing.
#[derive(Clone, Default)]
pub struct Inherited {
    /// The template's Talos CA, if that has the Secret's certificates in another order. To a worker they are the same.
    pub reordered_talos_ca: Option<String>,
    pub registries: RegistryForm,
    /// Those of the substrate, unless a working template was made with others.
    pub defaults: SubstrateDefaults,
    /// The template is a GPU pool's, from a chart that loaded no modules. Its image may not even have them.
    pub skips_default_modules: bool,
}

/// Where a control plane gives the address that Kamaji puts in its certificate.
pub const CONTROL_PLANE_ADDRESSES: [&str; 3] = [
    "/spec/controlPlaneEndpoint/host",
    "/spec/network/serviceAddress",
    "/spec/network/advertiseAddress",
];

/// What the apiserver's certificate covers: the entries that the control plane lists, and those that Kamaji adds by itself.
pub fn cert_sans_of(control_plane: &Object) -> Vec<String> {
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
