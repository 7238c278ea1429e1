//! Checks the way from the template to the Machines.

use std::collections::HashMap;

use kube::ResourceExt;

use super::Findings;
use crate::api::{Api, ApiError, Fields, Object, kinds};
use crate::gather::{Objects, read_stored_spec};
use crate::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::plan::{rollout, upgrade};
use crate::pool::version::Version;
use crate::pool::{Names, Pool};
use crate::secrets;

const DEPLOYMENT_LABEL: &str = "cluster.x-k8s.io/deployment-name";

/// Checks that the deployment refers to the pool's template, and that this exists.
pub async fn deployment(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let names = &pool.names;
    let target = &names.machine_deployment;
    let Some(deployment) = found.or_report(objects.optional(target)) else {
        return;
    };
    let Some(deployment) = deployment else {
        let fix = "create it, or name it in sources.machineDeployment";
        found.warning(format!("{target} does not exist"), fix);
        return;
    };
    let ours = &names.template.name;
    let point_at_ours = format!("point its configRef at the TalosConfigTemplate {ours}, or set template.name to match");
    let Some(name) = deployment.talos_template() else {
        found.fault(format!("{target} refers to no TalosConfigTemplate"), point_at_ours);
        return;
    };
    let referenced = api.get(&kinds::TEMPLATE.named(&names.namespace, name)).await;
    let is_missing = matches!(referenced, Ok(None));
    let dangling = format!("the configRef of {target} dangles: the template {name} does not exist");
    match (name == ours, is_missing) {
        (true, false) => found.ok(format!("{target} refers to {ours}")),
        (true, true) => found.fault(dangling, "run apply"),
        (false, true) => found.fault(dangling, point_at_ours),
        (false, false) => found.fault(format!("{target} refers to another template, {name}"), point_at_ours),
    }
}

struct Machine {
    name: String,
    /// The name of its `TalosConfig`.
    config: String,
    /// The Kubernetes version that it says it has.
    version: Option<Version>,
}

/// What matters of one `TalosConfig`.
struct Config {
    state: ConfigState,
    kubelet: Option<Version>,
}

enum ConfigState {
    /// CABPT could not make the bootstrap data, and said this.
    Failed(String),
    /// It differs from today's template.
    Outdated,
    Current,
}

/// Checks each Machine's copy of the template.
pub async fn configs(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let names = &pool.names;
    let Some(machines) = found.or_report(list_machines(api, names).await) else {
        return;
    };
    if machines.is_empty() {
        found.ok("the pool has no Machines");
        return;
    }
    let template = objects.present(&names.template);
    let template = template.map(|template| read_stored_spec(template.at(TEMPLATE_SPEC)));
    let Some(configs) = found.or_report(list_configs(api, names, &machines, template.as_ref()).await) else {
        return;
    };
    let roll_command = rollout::command(&names.machine_deployment, &api.version(&kinds::MACHINE));
    let template_kubelet = template.as_ref().and_then(ParsedSpec::kubelet_version);

    let mut outdated = Vec::new();
    let mut current = 0;
    for machine in &machines {
        let name = &machine.name;
        let Some(config) = configs.get(&machine.config) else {
            found.fault(
                format!("Machine {name} has lost its TalosConfig {}", machine.config),
                "delete the Machine, so that it is recreated",
            );
            continue;
        };
        check_version(machine, config, template_kubelet.as_ref(), &roll_command, found);
        match &config.state {
            ConfigState::Failed(message) => found.fault(
                format!("CABPT could not generate the config of Machine {name}: {message}"),
                "correct the pool file, run apply, and delete the Machine",
            ),
            ConfigState::Outdated => outdated.push(name.as_str()),
            ConfigState::Current => current += 1,
        }
    }
    if !outdated.is_empty() {
        let outdated = outdated.join(", ");
        found.warning(
            format!("these Machines have a config that differs from today's template: {outdated}"),
            format!("roll the pool: {roll_command}"),
        );
    }
    if current > 0 && template.is_some() {
        found.ok(format!("{current} of {} Machines have today's config", machines.len()));
    }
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

async fn list_machines(api: &Api, names: &Names) -> Result<Vec<Machine>, ApiError> {
    let selector = format!("{DEPLOYMENT_LABEL}={}", names.machine_deployment.name);
    let summarise = |machine: Object| {
        Some(Machine {
            name: machine.name_any(),
            config: machine.text("/spec/bootstrap/configRef/name")?.to_owned(),
            version: machine.text("/spec/version").and_then(Version::release_of),
        })
    };
    api.list(&kinds::MACHINE.all_in(&names.namespace), &selector, summarise)
        .await
}

/// The configs of these Machines, by name.
async fn list_configs(
    api: &Api,
    names: &Names,
    machines: &[Machine],
    template: Option<&ParsedSpec>,
) -> Result<HashMap<String, Config>, ApiError> {
    let summarise = |config: Object| {
        let name = config.name_any();
        let is_this_pools = machines.iter().any(|machine| machine.config == name);
        is_this_pools.then(|| (name, read_config(&config, template)))
    };
    let configs = api
        .list(&kinds::TALOS_CONFIG.all_in(&names.namespace), "", summarise)
        .await?;
    Ok(configs.into_iter().collect())
}

fn read_config(config: &Object, template: Option<&ParsedSpec>) -> Config {
    // This registers the config's credentials, so it comes before CABPT's message is read.
    let spec = read_stored_spec(config.at("/spec"));
    let state = match generation_failure(config) {
        Some(message) => ConfigState::Failed(secrets::decoder_message(message)),
        None if template.is_some_and(|template| *template != spec) => ConfigState::Outdated,
        None => ConfigState::Current,
    };
    Config {
        state,
        kubelet: spec.kubelet_version(),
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
