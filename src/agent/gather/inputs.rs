//! The one way from objects to inputs, wherever the objects came from.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;

use super::credentials;
use super::inherited;
use super::network::{apiserver_address, nameservers, network};
use super::port::{DEFAULT_PORT, apiserver_port};
use super::{FROM_KAMAJI, Objects, cluster, cluster_dns, deployment, pauses, skew, unusable};
use crate::config::inputs::{Authority, Inputs, Login, Network, Tokens};
use crate::config::pool::file::Substrate;
use crate::config::pool::reservations::{NodeSize, Reservations};
use crate::config::pool::{Kubelet, Pool, SecretKey};
use crate::config::quantity::Quantity;
use crate::config::version::Version;
use crate::support::failure::{self, Advice, Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};
use crate::support::words::list;

const FROM_PARENT: &str = "install the parent cluster's chart, or set bootstrap.pki";

/// The state of every input. `apply` wants the outcome, and `check` each line.
#[derive(Default)]
pub struct Survey {
    /// One line for each input that is usable.
    pub good: Vec<String>,
    /// Each input that is missing or unusable.
    pub errors: Vec<Failure>,
    pub warnings: Vec<Advice>,
    /// Present unless there are errors.
    pub inputs: Option<Inputs>,
    /// Only a write must wait for it.
    unfinished_upgrade: Option<Failure>,
}

impl Survey {
    /// Looks at every input, and carries on past each error.
    pub fn of(pool: &Pool, objects: &Objects, now: Timestamp) -> Self {
        let mut surveyor = Surveyor {
            pool,
            objects,
            now,
            survey: Self::default(),
        };
        let inputs = surveyor.inputs();
        let mut survey = surveyor.survey;

        if survey.errors.is_empty() {
            survey.inputs = inputs;
        }
        survey
    }

    /// Also counts the reasons not to write, which `render` need not heed.
    pub fn for_writing(pool: &Pool, objects: &Objects, now: Timestamp) -> Self {
        let mut survey = Self::of(pool, objects, now);
        survey.errors = [pauses(pool, objects), survey.errors].concat();
        survey.errors.extend(survey.unfinished_upgrade.take());
        if let Err(error) = objects.optional(&pool.names.template) {
            survey.errors.push(error.into());
        }
        if !survey.errors.is_empty() {
            survey.inputs = None;
        }
        survey
    }

    /// The inputs with their warnings, or one failure for the errors.
    pub fn into_inputs(self) -> Result<(Inputs, Vec<Advice>), Failure> {
        match self.inputs {
            Some(inputs) => Ok((inputs, self.warnings)),
            None => Err(one_failure(&self.errors)),
        }
    }
}

/// What no waiting can fix comes first. Errors with the same exit code are named together.
fn one_failure(errors: &[Failure]) -> Failure {
    let lasting = errors.iter().find(|error| !error.is_worth_waiting);
    let first = lasting
        .or(failure::gravest(errors))
        .expect("inputs are absent only through an error");
    let exit_code = first.reason.exit_code();
    let alike: Vec<&Failure> = errors
        .iter()
        .filter(|error| error.reason.exit_code() == exit_code)
        .collect();
    // An apiserver that is down fails every read in the same way.
    if alike.len() == 1 || exit_code == Reason::Unavailable.exit_code() {
        return first.clone();
    }
    Failure {
        advice: Advice::new(failure::lines(alike), ""),
        ..first.clone()
    }
}

/// Fills in a [`Survey`]. Each method returns its input, or notes why there is none.
struct Surveyor<'a> {
    pool: &'a Pool,
    objects: &'a Objects,
    now: Timestamp,
    survey: Survey,
}

impl Surveyor<'_> {
    fn inputs(&mut self) -> Option<Inputs> {
        let names = &self.pool.names;
        let keys = &self.pool.file.sources.keys;
        let substrate = self.substrate();
        let address = self.address();
        let nameservers = substrate.and_then(|substrate| self.nameservers(substrate));
        let network = self.network();
        let port = self.port();
        let talos_ca = self.authority(&names.talos_ca, &keys.talos_ca(), FROM_PARENT);
        let kubernetes_ca = self.authority(&names.kubernetes_ca, &keys.kubernetes_ca(), FROM_KAMAJI);
        let tokens = self.tokens();
        let size = substrate.and_then(|substrate| self.size(substrate));
        let logins = self.logins();
        let control_plane = self.control_plane();
        let kubelet = control_plane.as_ref().and_then(|object| self.kubelet(object));
        let cluster_dns = control_plane.as_ref().and_then(|object| self.cluster_dns(object));

        if let (Some(address), Some(network)) = (address, &network) {
            self.survey.warnings.extend(network.apiserver_warning(address));
        }
        if let (Some(nameservers), Some(network)) = (&nameservers, &network) {
            self.survey.warnings.extend(network.nameserver_warnings(nameservers));
        }

        let template = self.objects.present(&names.template);
        Some(Inputs {
            inherited: inherited::from_template(&self.pool.file, substrate?, talos_ca.as_ref()?, template),
            substrate: substrate?,
            kubelet: kubelet?,
            address: address?,
            port: port?,
            nameservers: nameservers?,
            cluster_dns: cluster_dns?,
            network: network?,
            talos_ca: talos_ca?,
            kubernetes_ca: kubernetes_ca?,
            tokens: tokens?,
            size,
            logins,
            cluster_name: cluster::target(&names.cluster, self.objects).name,
            control_plane: control_plane?,
        })
    }

    fn or_error<T>(&mut self, read: Result<T, Failure>) -> Option<T> {
        match read {
            Ok(value) => Some(value),
            // Several inputs may come from one object.
            Err(error) if self.survey.errors.contains(&error) => None,
            Err(error) => {
                self.survey.errors.push(error);
                None
            }
        }
    }

    fn note_good(&mut self, line: String) {
        self.survey.good.push(line);
    }

    fn substrate(&mut self) -> Option<Substrate> {
        let substrate = self.or_error(deployment::substrate(self.pool, self.objects))?;
        self.or_error(self.pool.check_substrate(substrate))?;
        Some(substrate)
    }

    fn address(&mut self) -> Option<IpAddr> {
        let address = self.or_error(apiserver_address(self.pool, self.objects))?;
        self.note_good(format!("the apiserver is at {address}"));
        Some(address)
    }

    fn port(&mut self) -> Option<u16> {
        let port = self.or_error(apiserver_port(self.pool, self.objects))?;
        if port != DEFAULT_PORT {
            self.note_good(format!("the apiserver's port is {port}"));
        }
        Some(port)
    }

    fn cluster_dns(&mut self, control_plane: &Object) -> Option<Vec<IpAddr>> {
        let target = &self.pool.names.control_plane;
        let addresses = self.or_error(cluster_dns::declared(target, control_plane))?;
        if !addresses.is_empty() {
            self.note_good(format!("the tenant's DNS Service is at {}", list(&addresses)));
        }
        Some(addresses)
    }

    fn nameservers(&mut self, substrate: Substrate) -> Option<Vec<IpAddr>> {
        let servers = self.or_error(nameservers(self.pool, self.objects, substrate))?;
        if !servers.is_empty() {
            self.note_good(format!("workers resolve through {}", list(&servers)));
        }
        Some(servers)
    }

    fn network(&mut self) -> Option<Network> {
        let network = self.or_error(network(self.pool, self.objects))?;
        let pods = list(&network.pod_subnets);
        let services = list(&network.service_subnets);
        self.note_good(format!("Pods use {pods} and Services {services}"));
        Some(network)
    }

    fn authority(&mut self, target: &Target, key: &SecretKey<'_>, fix_if_missing: &str) -> Option<Authority> {
        let secret = self.or_error(self.objects.required(target, fix_if_missing))?;
        let authority = self.or_error(credentials::authority(target, secret, key, self.now))?;
        let end = authority.expires.strftime("%F");
        self.note_good(format!("{target} holds a CA that is good until {end}"));
        self.survey.warnings.extend(authority.warnings.clone());
        Some(authority)
    }

    fn tokens(&mut self) -> Option<Tokens> {
        let target = &self.pool.names.talos_secrets;
        let tokens = self.or_error(credentials::tokens(self.pool, self.objects, FROM_PARENT))?;
        self.note_good(format!("{target} holds well-formed tokens"));
        Some(tokens)
    }

    fn size(&mut self, substrate: Substrate) -> Option<NodeSize> {
        let size = self.or_error(node_size(self.pool, self.objects, substrate))??;
        let NodeSize { cpu, memory } = &size;
        self.note_good(format!("a node has {cpu} CPU and {memory} of memory"));
        Some(size)
    }

    fn logins(&mut self) -> BTreeMap<String, Login> {
        let mut logins = BTreeMap::new();
        for (host, target) in &self.pool.names.registry_secrets {
            if let Some(login) = self.login(host, target) {
                logins.insert(host.clone(), login);
            }
        }
        logins
    }

    fn login(&mut self, host: &str, target: &Target) -> Option<Login> {
        let secret = self.or_error(self.objects.required(target, "create it, or correct authSecretName"))?;
        let login = self.or_error(credentials::login(target, secret, host))?;
        self.note_good(format!("{target} holds a login for {host}"));
        Some(login)
    }

    fn control_plane(&mut self) -> Option<Object> {
        let target = &self.pool.names.control_plane;
        let fix = "check `cluster` and the namespace, or install the parent cluster";
        let control_plane = self.or_error(self.objects.required(target, fix))?;
        self.note_good(format!("{target} exists"));

        Some(control_plane.clone())
    }

    fn kubelet(&mut self, control_plane: &Object) -> Option<Kubelet> {
        let target = &self.pool.names.control_plane;
        let kubelet = self.or_error(deployment::kubelet(self.pool, self.objects, control_plane))?;
        let version = &kubelet.version;

        let text = control_plane.text("/spec/version").unwrap_or_default();
        let Some(server) = Version::release_of(text) else {
            let problem = format!("{target} has the version {text:?}, so the kubelet's skew is unchecked");
            let warning = Advice::new(problem, "set its spec.version like v1.35.6");
            self.survey.warnings.push(warning);
            return Some(kubelet);
        };
        let upgrade = skew::unfinished_upgrade(self.pool, version, control_plane);
        self.survey.warnings.extend(upgrade.clone().map(|wait| wait.advice));
        self.survey.unfinished_upgrade = upgrade;

        self.or_error(skew::check(self.pool, &kubelet, &server))?;
        self.note_good(format!("kubelet {version} may join a control plane at {server}"));
        Some(kubelet)
    }
}

/// From the instance type if the pool has one. Fails if the kubelet's reservations do not fit that.
fn node_size(pool: &Pool, objects: &Objects, substrate: Substrate) -> Result<Option<NodeSize>, Failure> {
    if !pool.file.reads_instance_type(substrate) {
        return Ok(pool.file.size());
    }
    let target = &pool.names.instance_type;
    let fix = "correct instanceType, or set resources.cpu and resources.memory";
    let instance_type = objects.required(target, fix)?;
    let size = NodeSize {
        cpu: quantity_at(target, instance_type, "/spec/cpu/guest")?,
        memory: quantity_at(target, instance_type, "/spec/memory/guest")?,
    };
    let problems = Reservations::new(&pool.file.kubelet, Some(&size)).fit_problems(&size);
    // Those of a pool's own config are judged with the rest of it.
    if !problems.is_empty() && pool.machine_config.is_none() {
        let problem = format!("kubelet: on {}, {}", target.name, problems.join("; "));
        return Err(Reason::InvalidPool.because(problem, ""));
    }
    Ok(Some(size))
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
