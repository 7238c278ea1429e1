//! Checks the way from the template to the Machines.

use std::collections::HashMap;

use kube::ResourceExt;

use super::Findings;
use crate::api::{Api, Fields, Object, kinds};
use crate::failure::Advice;
use crate::gather::Objects;
use crate::plan::{Content, rollout};
use crate::pool::Pool;
use crate::secrets;

const DEPLOYMENT_LABEL: &str = "cluster.x-k8s.io/deployment-name";

pub async fn deployment(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let (names, target) = (&pool.names, &pool.names.machine_deployment);
    let Some(deployment) = found.read(objects.optional(target)) else {
        return;
    };
    let Some(deployment) = deployment else {
        return found.warning(Advice::new(
            format!("{target} does not exist"),
            "create it, or name it in sources.machineDeployment",
        ));
    };
    let ours = &names.template.name;
    let fix = format!("point its configRef at the TalosConfigTemplate {ours}, or set template.name to match");
    let Some(name) = deployment.talos_template() else {
        return found.fault(Advice::new(format!("{target} refers to no TalosConfigTemplate"), fix));
    };
    let is_missing = matches!(api.get(&kinds::TEMPLATE.named(&names.namespace, name)).await, Ok(None));
    let dangling = format!("the configRef of {target} dangles: the template {name} does not exist");
    match (name == ours, is_missing) {
        (true, false) => found.ok(format!("{target} refers to {ours}")),
        (true, true) => found.fault(Advice::new(dangling, "run apply")),
        (false, true) => found.fault(Advice::new(dangling, fix)),
        (false, false) => found.fault(Advice::new(format!("{target} refers to another template, {name}"), fix)),
    }
}

pub async fn configs(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let (names, deployment) = (&pool.names, &pool.names.machine_deployment);
    let config_of = |machine: Object| {
        Some((
            machine.name_any(),
            machine.text("/spec/bootstrap/configRef/name")?.to_owned(),
        ))
    };
    let selector = format!("{DEPLOYMENT_LABEL}={}", deployment.name);
    let Some(machines) = found.read(
        api.list(&kinds::MACHINE.all_in(&names.namespace), &selector, config_of)
            .await,
    ) else {
        return;
    };
    if machines.is_empty() {
        return found.ok("the pool has no Machines");
    }
    let template = objects.present(&names.template).map(Content::of_template);
    let summarise = |config: Object| {
        let name = machines.iter().find(|(_, name)| *name == config.name_any())?.1.clone();
        // Parsing registers the config's secrets, so it comes before CABPT's message is read.
        let content = Content::of_spec(config.at("/spec"));
        Some((
            name,
            (
                generation_failure(&config),
                template.as_ref().is_some_and(|template| *template != content),
            ),
        ))
    };
    let Some(configs) = found.read(
        api.list(&kinds::TALOS_CONFIG.all_in(&names.namespace), "", summarise)
            .await,
    ) else {
        return;
    };
    let (configs, mut outdated, mut current) = (configs.into_iter().collect::<HashMap<_, _>>(), Vec::new(), 0);
    for (machine, config) in &machines {
        match configs.get(config) {
            None => found.fault(Advice::new(
                format!("Machine {machine} has lost its TalosConfig {config}"),
                "delete the Machine, so that it is recreated",
            )),
            Some((Some(message), _)) => found.fault(Advice::new(
                format!("CABPT could not generate the config of Machine {machine}: {message}"),
                "correct the pool file, run apply, and delete the Machine",
            )),
            Some((None, true)) => outdated.push(machine.as_str()),
            Some((None, false)) => current += 1,
        }
    }
    if !outdated.is_empty() {
        let problem = format!(
            "these Machines have a config that differs from today's template: {}",
            outdated.join(", ")
        );
        found.warning(Advice::new(
            problem,
            format!(
                "roll the pool: {}",
                rollout::command(deployment, &api.version(&kinds::MACHINE))
            ),
        ));
    }
    if current > 0 && template.is_some() {
        found.ok(format!("{current} of {} Machines have today's config", machines.len()));
    }
}

fn generation_failure(config: &Object) -> Option<String> {
    let mut conditions = config
        .items("/status/conditions")
        .iter()
        .chain(config.items("/status/deprecated/v1beta/conditions"));
    let failed = conditions.find(|condition| {
        condition["status"] == "False"
            && (condition["reason"] == "DataSecretGenerationFailed" || condition["reason"] == "InternalError")
    });
    let message = failed
        .map(|condition| condition["message"].as_str().unwrap_or("no message"))
        .or(config.text("/status/failureMessage"))?;
    Some(secrets::decoder_message(message))
}
