//! The one way from objects to what they say of a pool's cluster, wherever the objects came from.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;
use secrecy::ExposeSecret;
use talos_config::documents::LARGEST_SPEC;
use talos_config::reservations::NodeSize;
use talos_config::text::quantity::Quantity;

use super::network::{apiserver_address, nameservers, network};
use super::port::apiserver_port;
use super::{cluster, cluster_dns, credentials, deployment, inherited, pauses, skew, unusable};
use crate::kube::Objects;
use crate::pool::file::Substrate;
use crate::pool::inputs::{Authority, Inputs, Login, Network, Tokens};
use crate::pool::{Kubelet, Pool};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Each fact, or why it is missing or unusable. A render needs them all, and `check` uses whichever there are.
pub struct Facts<'a> {
    pool: &'a Pool,
    objects: &'a Objects,
    pub substrate: Result<Substrate, Failure>,
    pub address: Result<IpAddr, Failure>,
    pub nameservers: Result<Vec<IpAddr>, Failure>,
    pub network: Result<Network, Failure>,
    pub port: Result<u16, Failure>,
    pub talos_ca: Result<Authority, Failure>,
    pub kubernetes_ca: Result<Authority, Failure>,
    pub tokens: Result<Tokens, Failure>,
    pub size: Result<Option<NodeSize>, Failure>,
    /// By registry host.
    pub logins: Result<BTreeMap<String, Login>, Failure>,
    pub control_plane: Result<&'a Object, Failure>,
    pub kubelet: Result<Kubelet, Failure>,
    pub cluster_dns: Result<Vec<IpAddr>, Failure>,
}

impl<'a> Facts<'a> {
    /// Looks at every input, and carries on past each error.
    pub fn of(pool: &'a Pool, objects: &'a Objects, now: Timestamp) -> Self {
        let names = &pool.names;
        let substrate = deployment::substrate(pool, objects);
        let substrate = substrate.and_then(|substrate| pool.check_substrate(substrate).map(|()| substrate));
        let fix = "check `cluster` and the namespace, or install the parent cluster";
        let control_plane = objects.required(&names.control_plane, fix);
        let kubelet = |control_plane: &Object| {
            let kubelet = deployment::kubelet(pool, objects, control_plane)?;
            skew::check(pool, &kubelet, control_plane)?;
            Ok(kubelet)
        };
        Self {
            pool,
            objects,
            address: apiserver_address(pool, objects),
            nameservers: substrate
                .clone()
                .and_then(|substrate| nameservers(pool, objects, substrate)),
            network: network(pool, objects),
            port: apiserver_port(pool, objects),
            talos_ca: credentials::talos_ca(pool, objects, now),
            kubernetes_ca: credentials::kubernetes_ca(pool, objects, now),
            tokens: credentials::tokens(pool, objects),
            size: substrate
                .clone()
                .and_then(|substrate| node_size(pool, objects, substrate)),
            logins: logins(pool, objects),
            kubelet: control_plane.clone().and_then(kubelet),
            cluster_dns: control_plane
                .clone()
                .and_then(|object| cluster_dns::declared(&names.control_plane, object)),
            control_plane,
            substrate,
        }
    }

    /// Why each missing fact is missing. Several facts may come from one object, which is named once.
    pub fn errors(&self) -> Vec<Failure> {
        let all = [
            self.substrate.as_ref().err(),
            self.address.as_ref().err(),
            self.nameservers.as_ref().err(),
            self.network.as_ref().err(),
            self.port.as_ref().err(),
            self.talos_ca.as_ref().err(),
            self.kubernetes_ca.as_ref().err(),
            self.tokens.as_ref().err(),
            self.size.as_ref().err(),
            self.logins.as_ref().err(),
            self.control_plane.as_ref().err(),
            self.kubelet.as_ref().err(),
            self.cluster_dns.as_ref().err(),
        ];
        let mut errors = Vec::new();
        for error in all.into_iter().flatten() {
            if !errors.contains(error) {
                errors.push(error.clone());
            }
        }
        errors
    }

    /// What is doubtful in the facts that there are.
    pub fn warnings(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for authority in self.talos_ca.iter().chain(&self.kubernetes_ca) {
            warnings.extend(authority.warnings.clone());
        }
        if let (Ok(control_plane), Ok(_)) = (&self.control_plane, &self.kubelet) {
            warnings.extend(skew::warn_if_unchecked(self.pool, control_plane));
        }
        warnings.extend(self.unfinished_upgrade().map(|wait| wait.problem));
        if let Ok(network) = &self.network {
            warnings.extend(
                self.address
                    .iter()
                    .filter_map(|address| network.apiserver_warning(*address)),
            );
            warnings.extend(network.nameserver_warnings(self.nameservers.as_deref().unwrap_or_default()));
        }
        warnings
    }

    fn unfinished_upgrade(&self) -> Option<Failure> {
        let version = &self.kubelet.as_ref().ok()?.version;
        skew::unfinished_upgrade(self.pool, version, self.control_plane.as_ref().ok()?)
    }

    /// All that a render needs, or one failure for all that is missing.
    pub fn inputs(&self) -> Result<Inputs, Failure> {
        if let Some(failure) = Failure::join(&self.errors()) {
            return Err(failure);
        }
        let Self { pool, objects, .. } = self;
        let substrate = self.substrate.clone()?;
        let talos_ca = self.talos_ca.clone()?;
        Ok(Inputs {
            inherited: inherited::from_template(
                &pool.file,
                substrate,
                &talos_ca,
                objects.present(&pool.names.template),
            ),
            substrate,
            kubelet: self.kubelet.clone()?,
            address: self.address.clone()?,
            port: self.port.clone()?,
            nameservers: self.nameservers.clone()?,
            cluster_dns: self.cluster_dns.clone()?,
            network: self.network.clone()?,
            talos_ca,
            kubernetes_ca: self.kubernetes_ca.clone()?,
            tokens: self.tokens.clone()?,
            size: self.size.clone()?,
            logins: self.logins.clone()?,
            cluster_name: cluster::target(&pool.names.cluster, objects).name,
            control_plane: self.control_plane.clone()?.clone(),
        })
    }

    /// As [`Facts::inputs`], and also fails for each reason not to write, which `render` need not heed.
    pub fn inputs_for_writing(&self) -> Result<Inputs, Failure> {
        let mut errors = pauses(self.pool, self.objects);
        errors.extend(self.errors());
        errors.extend(self.unfinished_upgrade());
        errors.extend(
            self.objects
                .optional(&self.pool.names.template)
                .err()
                .map(Failure::from),
        );
        Failure::join(&errors).map_or_else(|| self.inputs(), Err)
    }
}

fn logins(pool: &Pool, objects: &Objects) -> Result<BTreeMap<String, Login>, Failure> {
    let mut logins = BTreeMap::new();
    let mut errors = Vec::new();
    let mut bytes = 0;
    for (host, target) in &pool.names.registry_secrets {
        let secret = objects.required(target, "create it, or correct authSecretName");
        match secret.and_then(|secret| credentials::login(target, secret, host)) {
            Ok(login) => {
                bytes += login.username.len() + login.password.expose_secret().len();
                logins.insert(host.clone(), login);
            }
            Err(error) => errors.push(error),
        }
        // Many hosts can name one large Secret.
        if bytes > LARGEST_SPEC {
            let problem = format!("with {target}, the registries' logins pass the {LARGEST_SPEC} bytes of a template");
            return Err(Reason::UnusableInput.because(problem, "use fewer or shorter ones"));
        }
    }
    Failure::join(&errors).map_or(Ok(logins), Err)
}

/// From the instance type if the pool has one.
fn node_size(pool: &Pool, objects: &Objects, substrate: Substrate) -> Result<Option<NodeSize>, Failure> {
    if !pool.file.reads_instance_type(substrate) {
        return Ok(pool.file.size());
    }
    let target = &pool.names.instance_type;
    let fix = "correct instanceType, or set resources.cpu and resources.memory";
    let instance_type = objects.required(target, fix)?;
    Ok(Some(NodeSize {
        cpu: quantity_at(target, instance_type, "/spec/cpu/guest")?,
        memory: quantity_at(target, instance_type, "/spec/memory/guest")?,
    }))
}

/// A quantity is stored as text or as a number.
fn quantity_at(target: &Target, object: &Object, pointer: &str) -> Result<Quantity, Failure> {
    let text = match object.text(pointer) {
        Some(text) => text.to_owned(),
        None => object.at(pointer).to_string(),
    };
    text.parse()
        .map_err(|why: String| unusable(target, &text, &format!("at {pointer} {why}")))
}
