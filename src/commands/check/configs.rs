//! Compares each Machine's copy of the template with today's.

use std::collections::{BTreeSet, HashMap};

use kube::ResourceExt;

use super::machine::Machine;
use super::{Findings, Topic};
use crate::agent::gather::{LiveTemplate, read_stored_spec};
use crate::agent::plan::{rollout, upgrade};
use crate::client::{Api, ApiError};
use crate::config::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::config::pool::Names;
use crate::config::version::Version;
use crate::support::object::{Fields, Object};
use crate::support::{kinds, secrets};

/// The Machines' configs by name, and the kubelet of today's template.
pub struct Configs {
    by_name: Result<HashMap<String, Config>, ApiError>,
    pub template_kubelet: Option<Version>,
}

/// What matters of one `TalosConfig`.
struct Config {
    /// Whether it is a copy of today's template. `None` if there is no template.
    is_current: Option<bool>,
    /// What CABPT said, if it could not make the bootstrap data.
    failure: Option<String>,
    kubelet: Option<Version>,
}

impl Configs {
    /// Asks nothing where there is no Machine.
    pub async fn read(api: &Api, names: &Names, template: Option<&LiveTemplate<'_>>, machines: &[&Machine]) -> Self {
        let stored = template.map(|template| template.object.at(TEMPLATE_SPEC));
        let template = template.map(|template| &template.spec);
        let summarise = |config: &Object| {
            // Most are exact copies, which need not be parsed again.
            let own_spec = (Some(config.at("/spec")) != stored).then(|| read_stored_spec(config.at("/spec")));
            Some((config.name_any(), Config::of(config, own_spec.as_ref(), template)))
        };

        let wanted: BTreeSet<&str> = machines.iter().map(|machine| machine.config.as_str()).collect();
        let mut listed = Ok(Vec::new());
        if !wanted.is_empty() {
            let all = kinds::TALOS_CONFIG.all_in(&names.namespace);
            listed = api.list_named(&all, &wanted, summarise).await;
        }
        Self {
            by_name: listed.map(HashMap::from_iter),
            template_kubelet: template.and_then(ParsedSpec::kubelet_version),
        }
    }

    /// Reports each config that is lost, or of which CABPT could make no bootstrap data.
    pub fn report_failures(&self, machines: &[&Machine], found: &mut Findings) {
        let Some(by_name) = found.or_report(self.by_name.as_ref().map_err(Clone::clone)) else {
            return;
        };
        for machine in machines {
            let name = &machine.name;
            let Some(config) = by_name.get(&machine.config) else {
                let problem = format!("Machine {name} has lost its TalosConfig {}", machine.config);
                found.fault(problem, "delete the Machine, so that it is recreated");
                continue;
            };
            if let Some(message) = &config.failure {
                found.broken_if(
                    config.is_current == Some(true),
                    format!("CABPT could not generate the config of Machine {name}: {message}"),
                    "correct the pool file, run apply, and delete the Machine",
                );
            }
        }
    }

    /// Reports the Machines that a rollout would mend, and returns how many are outdated. Call it after all else.
    pub fn report_outdated(&self, api: &Api, names: &Names, machines: &[&Machine], found: &mut Findings) -> usize {
        let roll = roll_advice(api, names, found);
        let mut outdated = Vec::new();
        let mut current = 0;
        for machine in machines {
            let name = &machine.name;
            let Some(config) = self
                .by_name
                .as_ref()
                .ok()
                .and_then(|by_name| by_name.get(&machine.config))
            else {
                continue;
            };
            // Cluster API believes a Machine's `version`, but only its config decides which kubelet runs.
            if let (Some(claimed), Some(kubelet)) = (&machine.version, &config.kubelet)
                && upgrade::is_misstated(claimed, kubelet, self.template_kubelet.as_ref())
            {
                let problem = format!("Machine {name} says {claimed}, but its config runs kubelet {kubelet}");
                found.fault(problem, &roll);
            }
            match (&config.failure, config.is_current) {
                (None, Some(false)) => outdated.push(name.as_str()),
                (None, Some(true)) => current += 1,
                _ => {}
            }
        }
        if !outdated.is_empty() {
            let listed = outdated.join(", ");
            let problem = format!("these Machines have a config that differs from today's template: {listed}");
            found.warning(problem, roll);
        }
        if current > 0 {
            found.ok(format!("{current} of {} Machines have today's config", machines.len()));
        }
        outdated.len()
    }
}

/// A rollout replaces workers that run with ones that may not, so it is advised only onto what is known to be good.
fn roll_advice(api: &Api, names: &Names, found: &Findings) -> String {
    if !found.is_sound(Topic::Template) || !found.is_sound(Topic::Deployment) || found.is_broken() {
        return "keep them until `check` finds nothing else wrong".to_owned();
    }
    let command = rollout::command(&names.machine_deployment, &api.version(&kinds::MACHINE));
    format!("roll the pool: {command}")
}

impl Config {
    /// `own_spec` is `None` for an exact copy of `template`. Parsing it has registered what CABPT may quote.
    fn of(config: &Object, own_spec: Option<&ParsedSpec>, template: Option<&ParsedSpec>) -> Self {
        let spec = own_spec.or(template);
        Self {
            is_current: template.map(|_| spec == template),
            failure: generation_failure(config).map(secrets::decoder_message),
            kubelet: spec.and_then(ParsedSpec::kubelet_version),
        }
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
