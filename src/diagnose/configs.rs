//! Compares each Machine's copy of the template with today's.

use std::collections::{BTreeSet, HashMap};

use kube::ResourceExt;
use talos_config::version::Version;

use super::machine::Machine;
use super::{Finding, Scene};
use crate::agent::gather::read_stored_spec;
use crate::agent::plan::upgrade;
use crate::kube::Query;
use crate::pool::Names;
use crate::pool::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::support::failure::Failure;
use crate::support::object::{Fields, Object};
use crate::support::{kinds, secrets};

/// What matters of one Machine's `TalosConfig`.
pub struct Config<'a> {
    machine: &'a Machine,
    is_lost: bool,
    /// Whether the Machine runs a copy of today's template. `None` if either is missing.
    is_current: Option<bool>,
    /// What CABPT said, if it could not make the bootstrap data.
    failure: Option<String>,
    kubelet: Option<Version>,
}

/// Asks for the configs of these Machines. `None` if there are no Machines.
pub fn query(names: &Names, machines: &[Machine]) -> Option<Query> {
    let wanted: BTreeSet<String> = machines.iter().map(|machine| machine.config.clone()).collect();
    (!wanted.is_empty()).then(|| Query::named(kinds::TALOS_CONFIG.all_in(&names.namespace), wanted))
}

/// One for each of the `machines`. Fails if the configs could not be listed.
pub fn of<'a>(scene: &Scene<'_>, machines: &'a [Machine]) -> Result<Vec<Config<'a>>, Failure> {
    let Some(query) = query(scene.names, machines) else {
        return Ok(Vec::new());
    };
    let listed = scene.objects.listed(&query)?.into_iter();
    let by_name: HashMap<String, &Object> = listed.map(|config| (config.name_any(), config)).collect();
    let config_of = |machine: &'a Machine| Config::of(scene, machine, by_name.get(&machine.config).copied());
    Ok(machines.iter().map(config_of).collect())
}

impl<'a> Config<'a> {
    fn of(scene: &Scene<'_>, machine: &'a Machine, config: Option<&Object>) -> Self {
        let template = scene.template.as_ref();
        let copied = template.map(|template| template.object.at(TEMPLATE_SPEC));
        // Most are exact copies, which need not be parsed again. Parsing registers the secrets that CABPT may quote.
        let differing = config
            .map(|config| config.at("/spec"))
            .filter(|spec| Some(*spec) != copied);
        let parsed = differing.map(read_stored_spec);
        let spec = parsed.as_ref().or(config.and(template).map(|template| &template.spec));
        Self {
            machine,
            is_lost: config.is_none(),
            is_current: spec
                .zip(template)
                .map(|(spec, template)| *spec == template.spec && machine.updating.is_none()),
            failure: config.and_then(generation_failure).map(secrets::decoder_message),
            kubelet: spec.and_then(ParsedSpec::kubelet_version),
        }
    }
}

/// Reports each config that is lost, or of which CABPT could make no bootstrap data.
pub fn failures(configs: &[Config<'_>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for config in configs {
        let name = &config.machine.name;
        if config.is_lost {
            let problem = format!("Machine {name} has lost its TalosConfig {}", config.machine.config);
            findings.push(Finding::fault(problem, "delete the Machine, so that it is recreated"));
        }
        if let Some(message) = &config.failure {
            let problem = format!("CABPT could not generate the config of Machine {name}: {message}");
            let fault = Finding::fault(problem, "correct the pool file, run apply, and delete the Machine");
            findings.push(fault.breaking_if(config.is_current == Some(true)));
        }
    }
    findings
}

/// The names of the Machines whose config works, but differs from today's template.
pub fn outdated<'a>(configs: &[Config<'a>]) -> Vec<&'a str> {
    let outdated = configs
        .iter()
        .filter(|config| config.failure.is_none() && config.is_current == Some(false));
    outdated.map(|config| config.machine.name.as_str()).collect()
}

/// Reports which Machines are current, and gives the others this `fix`.
pub fn age(scene: &Scene<'_>, configs: &[Config<'_>], fix: &str) -> Vec<Finding> {
    let wanted = scene
        .template
        .as_ref()
        .and_then(|template| template.spec.kubelet_version());
    let mut findings = Vec::new();
    for Config { machine, kubelet, .. } in configs {
        // Its config is then already the new one, which the node does not have yet.
        if let Some(updating) = &machine.updating {
            let problem = format!(
                "Machine {} has been updating in place{}",
                machine.name,
                updating.describe(scene.now)
            );
            findings.push(Finding::warning(problem, format!("give it time, or {fix}")));
        }
        // Cluster API believes a Machine's `version`, but only its config decides which kubelet runs.
        if let (Some(claimed), Some(kubelet)) = (&machine.version, kubelet)
            && upgrade::is_misstated(claimed, kubelet, wanted.as_ref())
        {
            let problem = format!(
                "Machine {} says {claimed}, but its config runs kubelet {kubelet}",
                machine.name
            );
            findings.push(Finding::fault(problem, fix));
        }
    }

    let outdated = outdated(configs).join(", ");
    if !outdated.is_empty() {
        let problem = format!("these Machines have a config that differs from today's template: {outdated}");
        findings.push(Finding::warning(problem, fix));
    }
    let current = configs
        .iter()
        .filter(|config| config.failure.is_none() && config.is_current == Some(true))
        .count();
    if current > 0 {
        findings.push(Finding::ok(format!(
            "{current} of {} Machines have today's config",
            configs.len()
        )));
    }
    findings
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
