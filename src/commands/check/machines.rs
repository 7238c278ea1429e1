//! Checks the way from the deployment's replicas to Machines, and from each of those to a Node.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use kube::ResourceExt;
use serde::Serialize;

use super::Findings;
use super::machine::{Machine, Stage};
use crate::agent::gather::{Objects, read_stored_spec};
use crate::agent::plan::{rollout, upgrade};
use crate::client::{Api, ApiError};
use crate::config::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::config::pool::Names;
use crate::config::version::Version;
use crate::support::object::{Fields, Object};
use crate::support::{kinds, secrets};

const DEPLOYMENT_LABEL: &str = "cluster.x-k8s.io/deployment-name";

/// How many Machines a pool has.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// The deployment's replicas.
    pub wanted: u64,
    pub ready: usize,
    /// Those whose config differs from today's template.
    pub outdated: usize,
}

/// The pool's Machines, and what its sets say keeps them from making more.
pub struct Listed {
    machines: Result<Vec<Machine>, ApiError>,
    obstacles: Result<Vec<String>, ApiError>,
}

/// The Machines' configs by name, and the kubelet of today's template.
#[derive(Default)]
pub struct Configs {
    by_name: HashMap<String, Config>,
    template_kubelet: Option<Version>,
}

/// What matters of one `TalosConfig`.
struct Config {
    state: ConfigState,
    /// What CABPT said, if it could not make the bootstrap data.
    failure: Option<String>,
    kubelet: Option<Version>,
}

#[derive(PartialEq, Eq)]
enum ConfigState {
    /// There is no template.
    Uncompared,
    /// It differs from today's template.
    Outdated,
    Current,
}

impl Listed {
    /// Needs only the deployment's name.
    pub async fn read(api: &Api, names: &Names) -> Self {
        let selector = format!("{DEPLOYMENT_LABEL}={}", names.machine_deployment.name);
        let all_machines = kinds::MACHINE.all_in(&names.namespace);
        let all_sets = kinds::MACHINE_SET.all_in(&names.namespace);
        let (machines, obstacles) = tokio::join!(
            api.list(&all_machines, &selector, Machine::of),
            api.list(&all_sets, &selector, obstacle_of),
        );
        Self { machines, obstacles }
    }

    /// Empty if they could not be listed.
    fn machines(&self) -> &[Machine] {
        self.machines.as_deref().unwrap_or_default()
    }

    /// Whether some Machine has all but its Node.
    pub fn awaits_node(&self) -> bool {
        let mut waits = self.machines().iter().filter_map(|machine| machine.wait.as_ref());
        waits.any(|wait| wait.stage == Stage::Node)
    }
}

/// Only a set says why it makes no Machine. Its deployment does not.
fn obstacle_of(set: &Object) -> Option<String> {
    if set.at("/spec/replicas").as_u64() == Some(0) {
        return None;
    }
    let message = why_no_machine(set)?;
    let name = set.name_any();
    Some(format!("MachineSet {name} says: {}", secrets::server_message(message)))
}

fn why_no_machine(set: &Object) -> Option<&str> {
    for condition in set.conditions("ScalingUp") {
        let message = condition["message"].as_str().unwrap_or_default();
        if message.contains("blocked") {
            return Some(message);
        }
    }
    for condition in set.conditions("MachinesCreated") {
        if condition["status"] == "False" {
            return condition["message"].as_str();
        }
    }
    None
}

/// Compares each Machine's copy of the template with today's. Asks nothing where there is no Machine.
pub async fn read_configs(api: &Api, names: &Names, objects: &Objects, listed: &Listed) -> Result<Configs, ApiError> {
    let machines = listed.machines();
    let wanted: HashSet<&String> = machines.iter().map(|machine| &machine.config).collect();
    if wanted.is_empty() {
        return Ok(Configs::default());
    }
    let stored = objects
        .present(&names.template)
        .map(|template| template.at(TEMPLATE_SPEC));
    let template = stored.map(read_stored_spec);
    let summarise = |config: &Object| {
        let name = config.metadata.name.as_ref().filter(|name| wanted.contains(name))?;
        // Most are exact copies, which need not be parsed again.
        let own_spec = (Some(config.at("/spec")) != stored).then(|| read_stored_spec(config.at("/spec")));
        Some((name.clone(), read_config(config, own_spec.as_ref(), template.as_ref())))
    };
    let configs = api
        .list(&kinds::TALOS_CONFIG.all_in(&names.namespace), "", summarise)
        .await?;
    Ok(Configs {
        by_name: configs.into_iter().collect(),
        template_kubelet: template.as_ref().and_then(ParsedSpec::kubelet_version),
    })
}

/// Reports each Machine that is not as it should be. `None` if they could not be listed.
pub fn examine(
    api: &Api,
    names: &Names,
    objects: &Objects,
    listed: Listed,
    configs: Result<Configs, ApiError>,
    found: &mut Findings,
) -> Option<Counts> {
    let machines = found.or_report(listed.machines)?;
    let deployment = objects.present(&names.machine_deployment);
    let replicas = deployment.and_then(|deployment| deployment.at("/spec/replicas").as_u64());
    let mut counts = Counts {
        wanted: replicas.unwrap_or_default(),
        ready: machines.iter().filter(|machine| machine.is_ready).count(),
        outdated: 0,
    };
    if (machines.len() as u64) < counts.wanted {
        report_shortfall(machines.len(), counts.wanted, listed.obstacles, found);
    } else if machines.is_empty() {
        found.ok("the pool has no Machines");
    }
    if let Some(configs) = found.or_report(configs) {
        let roll_command = rollout::command(&names.machine_deployment, &api.version(&kinds::MACHINE));
        counts.outdated = report_configs(&machines, &configs, &roll_command, found);
    }
    report_waits(&machines, found);
    Some(counts)
}

fn report_shortfall(present: usize, wanted: u64, obstacles: Result<Vec<String>, ApiError>, found: &mut Findings) {
    let problem = format!("the pool has {present} of its {wanted} Machines");
    let obstacles = found.or_report(obstacles).unwrap_or_default();
    let look_further = "if that lasts, check that Cluster API's controller runs, and the deployment's conditions";
    match obstacles.first() {
        Some(obstacle) => found.broken_step(format!("{problem}, and {obstacle}"), "remove that obstacle"),
        None if present == 0 => found.fault(problem, look_further),
        None => found.warning(problem, look_further),
    }
}

/// Whether a younger Machine has its Node, which shows that the way is open whatever became of this one.
fn is_overtaken(machine: &Machine, machines: &[Machine]) -> bool {
    machines
        .iter()
        .any(|other| other.has_node && other.created > machine.created)
}

fn report_waits(machines: &[Machine], found: &mut Findings) {
    let now = Timestamp::now();
    for machine in machines {
        let Some(wait) = &machine.wait else {
            continue;
        };
        let problem = format!("Machine {} {}", machine.name, wait.describe(now));
        if wait.is_stuck(now) {
            let is_way_open = is_overtaken(machine, machines);
            found.broken_step_if(!is_way_open, problem, wait.fix());
        } else {
            found.warning(problem, format!("give it time, or {}", wait.fix()));
        }
    }
}

/// Returns how many are outdated.
fn report_configs(machines: &[Machine], configs: &Configs, roll_command: &str, found: &mut Findings) -> usize {
    let mut outdated = Vec::new();
    let mut current = 0;
    for machine in machines {
        let name = &machine.name;
        let Some(config) = configs.by_name.get(&machine.config) else {
            found.fault(
                format!("Machine {name} has lost its TalosConfig {}", machine.config),
                "delete the Machine, so that it is recreated",
            );
            continue;
        };
        check_version(machine, config, configs.template_kubelet.as_ref(), roll_command, found);
        if let Some(message) = &config.failure {
            found.broken_step_if(
                config.state == ConfigState::Current,
                format!("CABPT could not generate the config of Machine {name}: {message}"),
                "correct the pool file, run apply, and delete the Machine",
            );
        } else if config.state == ConfigState::Outdated {
            outdated.push(name.as_str());
        } else if config.state == ConfigState::Current {
            current += 1;
        }
    }
    if !outdated.is_empty() {
        found.warning(
            format!(
                "these Machines have a config that differs from today's template: {}",
                outdated.join(", ")
            ),
            format!("roll the pool: {roll_command}"),
        );
    }
    if current > 0 {
        found.ok(format!("{current} of {} Machines have today's config", machines.len()));
    }
    outdated.len()
}

/// Cluster API believes a Machine's `version`, but only its config decides which kubelet runs.
fn check_version(
    machine: &Machine,
    config: &Config,
    template_kubelet: Option<&Version>,
    roll_command: &str,
    found: &mut Findings,
) {
    let (Some(claimed), Some(kubelet)) = (&machine.version, &config.kubelet) else {
        return;
    };
    if !upgrade::is_misstated(claimed, kubelet, template_kubelet) {
        return;
    }
    let problem = format!(
        "Machine {} says {claimed}, but its config runs kubelet {kubelet}",
        machine.name
    );
    if template_kubelet.is_some_and(|wanted| wanted.minor == claimed.minor) {
        found.fault(problem, format!("roll the pool: {roll_command}"));
    } else {
        found.fault(
            problem,
            "give the pool file and the deployment the same version, run apply, and roll the pool",
        );
    }
}

/// `own_spec` is `None` for an exact copy of `template`. Parsing it has registered the credentials that CABPT may quote.
fn read_config(config: &Object, own_spec: Option<&ParsedSpec>, template: Option<&ParsedSpec>) -> Config {
    let spec = own_spec.or(template);
    let state = match template {
        None => ConfigState::Uncompared,
        Some(_) if spec == template => ConfigState::Current,
        Some(_) => ConfigState::Outdated,
    };
    Config {
        state,
        failure: generation_failure(config).map(secrets::decoder_message),
        kubelet: spec.and_then(ParsedSpec::kubelet_version),
    }
}

fn generation_failure(config: &Object) -> Option<&str> {
    for pointer in ["/status/conditions", "/status/deprecated/v1beta/conditions"] {
        for condition in config.items(pointer) {
            let is_failure = matches!(
                condition["reason"].as_str(),
                Some("DataSecretGenerationFailed" | "InternalError")
            );
            if is_failure && condition["status"] == "False" {
                return Some(condition["message"].as_str().unwrap_or("no message"));
            }
        }
    }
    config.text("/status/failureMessage")
}
