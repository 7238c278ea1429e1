//! Checks what a render is made of: the pool file, the pauses and the cluster's objects.

use ipnet::IpNet;
use jiff::Timestamp;

use super::{Findings, Subject};
use crate::agent::gather::{self, KAMAJI_SUBNETS, Objects, Survey};
use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::support::object::Fields;
use crate::support::words::list;

/// Says where the file came from, and what is doubtful in it.
pub fn pool_file(subject: &Subject, found: &mut Findings) {
    if let Some(origin) = &subject.origin {
        found.ok(origin);
    }
    for error in &subject.errors {
        found.failure(error, false);
    }
    for warning in &subject.pool.warnings {
        found.warning(&warning.problem, &warning.fix);
    }
}

/// Reports what keeps the agent from writing. A paused Cluster also keeps Cluster API from making Machines.
pub fn pauses(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let cluster = &gather::cluster::target(&pool.names.cluster, objects);
    let is_cluster_paused = objects.present(cluster).is_some_and(Fields::is_paused);
    let pauses = gather::pauses(pool, objects);
    for pause in &pauses {
        found.failure(pause, is_cluster_paused);
    }
    match found.or_report(objects.optional(cluster)) {
        Some(Some(object)) if object.is_terminating() => {
            found.broken(format!("{cluster} is being deleted"), "remove the pool");
        }
        Some(Some(_)) if pauses.is_empty() => found.holds("nothing is paused"),
        Some(Some(_)) if !is_cluster_paused => found.holds(format!("{cluster} is not paused")),
        Some(None) => found.unknown(
            format!("{cluster} does not exist, and Cluster API makes no Machine without a Cluster"),
            "create it, or name it in sources.cluster",
        ),
        Some(Some(_)) | None => {}
    }
}

/// Reports each input. `None` if any is missing, or if there is no file to say which they are.
pub fn survey(
    subject: &Subject,
    objects: &Objects,
    lacks_template: bool,
    now: Timestamp,
    found: &mut Findings,
) -> Option<Inputs> {
    let pool = &subject.pool;
    if !subject.has_file {
        return None;
    }
    let survey = Survey::of(pool, objects, now);
    for line in &survey.good {
        found.ok(line);
    }
    for warning in &survey.warnings {
        found.warning(&warning.problem, &warning.fix);
    }
    // A template that exists keeps working without them, and one that is missing waits for them.
    for error in &survey.errors {
        found.failure(error, lacks_template);
    }
    survey.inputs
}

/// Compares the subnets that workers get with those that the control plane has from the Cluster.
pub fn subnets(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &gather::cluster::target(&pool.names.cluster, objects);
    let (Some(cluster), Ok(network)) = (objects.present(target), gather::network(pool, objects)) else {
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
                format!(
                    "network.{key} differs from the {} of {target}: it has {}",
                    list(blocks),
                    list(used)
                ),
                "remove that key, or workers may derive the wrong cluster addresses",
            );
        }
    }
}
