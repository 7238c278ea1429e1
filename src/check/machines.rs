//! Checks the way from the template to the Machines.

use std::collections::HashMap;

use kube::ResourceExt;

use super::Findings;
use crate::api::{Api, ApiError, Fields, Object, kinds};
use crate::gather::{Objects, read_stored_spec};
use crate::parsed_spec::{ParsedSpec, TEMPLATE_SPEC};
use crate::plan::rollout;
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
    let Some(states) = found.or_report(config_states(api, names, &machines, template.as_ref()).await) else {
        return;
    };

    let mut outdated = Vec::new();
    let mut current = 0;
    for Machine { name, config } in &machines {
        match states.get(config) {
            None => found.fault(
                format!("Machine {name} has lost its TalosConfig {config}"),
                "delete the Machine, so that it is recreated",
            ),
            Some(ConfigState::Failed(message)) => found.fault(
                format!("CABPT could not generate the config of Machine {name}: {message}"),
                "correct the pool file, run apply, and delete the Machine",
            ),
            Some(ConfigState::Outdated) => outdated.push(name.as_str()),
            Some(ConfigState::Current) => current += 1,
        }
    }
    if !outdated.is_empty() {
        let outdated = outdated.join(", ");
        let command = rollout::command(&names.machine_deployment, &api.version(&kinds::MACHINE));
        found.warning(
            format!("these Machines have a config that differs from today's template: {outdated}"),
            format!("roll the pool: {command}"),
        );
    }
    if current > 0 && template.is_some() {
        found.ok(format!("{current} of {} Machines have today's config", machines.len()));
    }
}

async fn list_machines(api: &Api, names: &Names) -> Result<Vec<Machine>, ApiError> {
    let selector = format!("{DEPLOYMENT_LABEL}={}", names.machine_deployment.name);
    let summarise = |machine: Object| {
        Some(Machine {
            name: machine.name_any(),
            config: machine.text("/spec/bootstrap/configRef/name")?.to_owned(),
        })
    };
    api.list(&kinds::MACHINE.all_in(&names.namespace), &selector, summarise)
        .await
}

/// The state of each of these Machines' configs, by its name.
async fn config_states(
    api: &Api,
    names: &Names,
    machines: &[Machine],
    template: Option<&ParsedSpec>,
) -> Result<HashMap<String, ConfigState>, ApiError> {
    let summarise = |config: Object| {
        let name = config.name_any();
        let is_this_pools = machines.iter().any(|machine| machine.config == name);
        is_this_pools.then(|| (name, config_state(&config, template)))
    };
    let states = api
        .list(&kinds::TALOS_CONFIG.all_in(&names.namespace), "", summarise)
        .await?;
    Ok(states.into_iter().collect())
}

fn config_state(config: &Object, template: Option<&ParsedSpec>) -> ConfigState {
    // This registers the config's credentials, so it comes before CABPT's message is read.
    let spec = read_stored_spec(config.at("/spec"));
    if let Some(message) = generation_failure(config) {
        return ConfigState::Failed(secrets::decoder_message(message));
    }
    match template {
        Some(template) if *template != spec => ConfigState::Outdated,
        _ => ConfigState::Current,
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
