//! Checks what a render is made of: the pool file, the pauses and the cluster's objects.

use ipnet::IpNet;
use jiff::Timestamp;

use super::{Findings, Subject};
use crate::agent::gather::{self, KAMAJI_SUBNETS, Objects, Survey};
use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::support::object::Fields;

/// Says where the file came from, and what is doubtful in it.
pub fn pool_file(subject: &Subject, found: &mut Findings) {
    if let Some(origin) = &subject.origin {
        found.ok(origin);
    }
    for error in &subject.errors {
        found.failure(error);
    }
    for warning in &subject.pool.warnings {
        found.warning(&warning.problem, &warning.fix);
    }
}

/// Reports what keeps the agent from writing. A paused Cluster also keeps Cluster API from making Machines.
pub fn pauses(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let cluster = &gather::cluster::target(&pool.names.cluster, objects);
    let is_cluster_paused = objects.present(cluster).is_some_and(Fields::is_paused);
    found.about_step_if(is_cluster_paused, "paused");

    let pauses = gather::pauses(pool, objects);
    if pauses.is_empty() && objects.optional(cluster).is_ok() {
        found.ok("nothing is paused");
    }
    for pause in &pauses {
        found.failure(pause);
    }
}

/// Reports each input. `None` if any is missing, or if there is no file to say which they are.
pub fn survey(subject: &Subject, objects: &Objects, now: Timestamp, found: &mut Findings) -> Option<Inputs> {
    let pool = &subject.pool;
    if !subject.has_file {
        return None;
    }
    // A template that exists keeps working without them, and one that is missing waits for them.
    let is_template_missing = matches!(objects.optional(&pool.names.template), Ok(None));
    found.about_step_if(is_template_missing, "inputs");

    let survey = Survey::of(pool, objects, now);
    for line in &survey.good {
        found.ok(line);
    }
    for warning in &survey.warnings {
        found.warning(&warning.problem, &warning.fix);
    }
    for error in &survey.errors {
        found.failure(error);
    }
    survey.inputs
}

/// Compares the subnets that workers get with those that the control plane has from the Cluster.
pub fn subnets(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &gather::cluster::target(&pool.names.cluster, objects);
    let (Ok(cluster), Ok(network)) = (objects.optional(target), gather::network(pool, objects)) else {
        return;
    };
    let Some(cluster) = cluster else {
        found.warning(
            format!("{target} does not exist, so its subnets are unknown"),
            "create it, or name it in sources.cluster",
        );
        return;
    };
    let kamaji = KAMAJI_SUBNETS;
    let parts = [
        ("pods", "podSubnets", &network.pod_subnets, kamaji.pods),
        ("services", "serviceSubnets", &network.service_subnets, kamaji.services),
    ];
    for (part, key, used, default) in parts {
        let mut blocks = gather::declared_subnets(cluster, part);
        if blocks.is_empty() {
            blocks.push(default);
        }
        let parsed: Result<Vec<IpNet>, _> = blocks.iter().map(|block| block.parse()).collect();
        if parsed.as_ref() == Ok(used) {
            found.ok(format!("the subnets for {part} are those of {target}"));
        } else {
            found.warning(
                format!("network.{key} differs from the {} of {target}", blocks.join(", ")),
                "remove that key, or workers may derive the wrong cluster addresses",
            );
        }
    }
}
