//! The one function from objects to inputs, wherever the objects came from.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::Timestamp;

use super::credentials::{self, Authority, Login, Tokens};
use super::network::{Network, apiserver_address, nameservers};
use super::{FROM_KAMAJI, Objects, holds, unusable};
use crate::api::{ApiError, Fields, Object};
use crate::failure::{Advice, Failure, Reason};
use crate::pool::reservations::{NodeSize, Reservations};
use crate::pool::{Pool, version::Version};

const FROM_PARENT: &str = "install the parent cluster's chart, or set bootstrap.pki";
/// How many minors Kubernetes lets a kubelet trail its apiserver.
const KUBELET_LAG: u32 = 3;

pub struct Inputs {
    pub address: IpAddr,
    pub nameservers: Vec<IpAddr>,
    pub network: Network,
    pub talos_ca: Authority,
    pub kubernetes_ca: Authority,
    pub tokens: Tokens,
    pub size: Option<NodeSize>,
    pub logins: BTreeMap<String, Login>,
    pub control_plane: Object,
}

/// The state of every input. `apply` wants the outcome, and `check` each line.
#[derive(Default)]
pub struct Survey {
    pub good: Vec<String>,
    pub gaps: Vec<Failure>,
    pub warnings: Vec<Advice>,
    /// Present unless there are gaps.
    pub inputs: Option<Inputs>,
}

impl Survey {
    pub fn of(pool: &Pool, objects: &Objects, now: Timestamp) -> Self {
        let (names, mut survey) = (&pool.names, Self::default());
        let address = survey.note(apiserver_address(pool, objects), |address| {
            format!("the apiserver is at {address}")
        });
        let nameservers = survey.note(nameservers(pool, objects), |servers| {
            format!("workers resolve through {}", join(servers))
        });
        let network = survey.note(Network::of(pool, objects), |network| {
            format!(
                "Pods use {} and Services {}",
                join(&network.pod_subnets),
                join(&network.service_subnets)
            )
        });
        let [talos_ca, kubernetes_ca] = [
            (&names.talos_ca, &["tls.crt"][..], FROM_PARENT),
            (&names.kubernetes_ca, &["ca.crt", "tls.crt"][..], FROM_KAMAJI),
        ]
        .map(|(target, keys, maker)| {
            let read = objects
                .required(target, maker)
                .and_then(|secret| credentials::authority(target, secret, keys, now));
            let ca = survey.note(read, |ca| {
                format!("{target} holds a CA that is good until {}", ca.expires.strftime("%F"))
            })?;
            survey.warnings.extend(ca.warning.clone());
            Some(ca)
        });
        let read = objects
            .required(&names.talos_secrets, FROM_PARENT)
            .and_then(|secret| credentials::tokens(&names.talos_secrets, secret));
        let tokens = survey.note(read, |_| format!("{} holds well-formed tokens", names.talos_secrets));
        let size = survey.note(size(pool, objects), |size| match size {
            Some(size) => format!("a node has {} CPU and {} of memory", size.cpu.typed, size.memory.typed),
            None => "the node's size is unknown, so the smallest reservations apply".to_owned(),
        });
        let mut logins = BTreeMap::new();
        for (host, target) in &names.registry_secrets {
            let read = objects
                .required(target, "create it, or correct authSecretName")
                .and_then(|secret| credentials::login(target, secret, host));
            logins.extend(
                survey
                    .note(read, |_| format!("{target} holds a login for {host}"))
                    .map(|login| (host.clone(), login)),
            );
        }
        let read = objects.required(
            &names.control_plane,
            "check `cluster` and the namespace, or install the parent cluster",
        );
        let control_plane = survey.note(read, |_| format!("{} exists", names.control_plane));
        if let Some(control_plane) = control_plane {
            survey.check_skew(pool, control_plane);
        }
        if let (Some(nameservers), Some(network)) = (&nameservers, &network) {
            survey.warnings.extend(network.unreachable(nameservers));
        }
        if let Err(error @ ApiError::NotServed(_)) = objects.optional(&names.cluster) {
            survey.warnings.push(Failure::from(error).advice);
        }
        survey.gaps.dedup();
        let assemble = || {
            let (address, nameservers, network, size) = (address?, nameservers?, network?, size?);
            let (talos_ca, kubernetes_ca, tokens, control_plane) =
                (talos_ca?, kubernetes_ca?, tokens?, control_plane?.clone());
            Some(Inputs {
                address,
                nameservers,
                network,
                talos_ca,
                kubernetes_ca,
                tokens,
                size,
                logins,
                control_plane,
            })
        };
        survey.inputs = assemble().filter(|_| survey.gaps.is_empty());
        survey
    }

    /// Also counts the reasons not to write, which `render` need not heed.
    pub fn for_writing(pool: &Pool, objects: &Objects, now: Timestamp) -> Self {
        let mut survey = Self::of(pool, objects, now);
        survey.gaps.splice(0..0, holds(pool, objects));
        survey
            .gaps
            .extend(objects.optional(&pool.names.template).err().map(Failure::from));
        survey.inputs = survey.inputs.filter(|_| survey.gaps.is_empty());
        survey
    }

    /// What no waiting can mend comes first. Gaps of the same sort are named together.
    fn failure(&self) -> Option<Failure> {
        let mut failure = self
            .gaps
            .iter()
            .min_by_key(|gap| gap.reason.is_worth_waiting())?
            .clone();
        let alike = self
            .gaps
            .iter()
            .filter(|gap| gap.reason.exit_code() == failure.reason.exit_code());
        if failure.reason.exit_code() != Reason::Unavailable.exit_code() && alike.clone().count() > 1 {
            failure.advice = Advice::new(alike.map(ToString::to_string).collect::<Vec<_>>().join("\n"), "");
        }
        Some(failure)
    }

    pub fn into_inputs(self) -> Result<(Inputs, Vec<Advice>), Failure> {
        let failure = self.failure();
        self.inputs
            .map(|inputs| (inputs, self.warnings))
            .ok_or_else(|| failure.expect("inputs are absent only through a gap"))
    }

    fn note<T>(&mut self, read: Result<T, Failure>, describe: impl FnOnce(&T) -> String) -> Option<T> {
        read.inspect(|value| self.good.push(describe(value)))
            .map_err(|gap| self.gaps.push(gap))
            .ok()
    }

    fn check_skew(&mut self, pool: &Pool, control_plane: &Object) {
        let (kubelet, target) = (pool.file.kubelet_version(), &pool.names.control_plane);
        let typed = control_plane.text("/spec/version").unwrap_or_default();
        let Some(server) = typed
            .split('+')
            .next()
            .and_then(|version| version.parse::<Version>().ok())
        else {
            let problem = format!("{target} has the version {typed:?}, so the kubelet's skew is unchecked");
            return self
                .warnings
                .push(Advice::new(problem, "set its spec.version like v1.35.6"));
        };
        let skewed = |how: &str, fix: &str| {
            Reason::VersionSkew.because(format!("kubelet {kubelet} is {how} {target} at {server}"), fix)
        };
        match server.minor.checked_sub(kubelet.minor) {
            None => self.gaps.push(skewed(
                "ahead of",
                "upgrade the control plane first, or lower `version`",
            )),
            Some(0..=KUBELET_LAG) => self
                .good
                .push(format!("kubelet {kubelet} may join a control plane at {server}")),
            Some(_) => self
                .gaps
                .push(skewed("more than three minors behind", "raise `version`")),
        }
    }
}

fn join<T: ToString>(items: &[T]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn size(pool: &Pool, objects: &Objects) -> Result<Option<NodeSize>, Failure> {
    let Some(target) = &pool.names.instance_type else {
        return Ok(pool.file.size());
    };
    let instance_type = objects.required(
        target,
        "correct instanceType, or set resources.cpu and resources.memory",
    )?;
    let quantity = |pointer: &str| {
        let typed = instance_type
            .text(pointer)
            .map_or_else(|| instance_type.at(pointer).to_string(), str::to_owned);
        typed
            .parse()
            .map_err(|why: String| unusable(target, &typed, &format!("at {pointer} {why}")))
    };
    let size = NodeSize {
        cpu: quantity("/spec/cpu/guest")?,
        memory: quantity("/spec/memory/guest")?,
    };
    let problems = Reservations::new(&pool.file.kubelet, Some(&size)).fit_problems(&size);
    if problems.is_empty() {
        return Ok(Some(size));
    }
    Err(Reason::InvalidPool.because(format!("kubelet: on {}, {}", target.name, problems.join("; ")), ""))
}
