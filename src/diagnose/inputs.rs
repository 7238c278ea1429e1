//! Checks what a render is made of: the pool file, the pauses and the cluster's objects.

use ipnet::IpNet;
use talos_config::reservations::NodeSize;
use talos_config::text::words::list;
use talos_config::version::Version;

use super::{Finding, Found, Scene, State, Subject};
use crate::agent::gather::{self, DEFAULT_PORT, KAMAJI_SUBNETS};
use crate::support::kinds;
use crate::support::object::Fields;

/// Says where the file came from, and what is doubtful in it.
pub fn pool_file(subject: &Subject) -> Vec<Finding> {
    let mut findings = Vec::from_iter(subject.origin.as_ref().map(Finding::ok));
    findings.extend(subject.errors.iter().flat_map(|error| Finding::of_failure(error, None)));
    findings.extend(subject.pool.warnings.iter().map(Finding::from));
    findings
}

/// Reports what keeps the agent from writing. A paused Cluster also keeps Cluster API from making Machines.
pub fn pauses(scene: &Scene<'_>) -> Vec<Finding> {
    let is_cluster_paused = scene.objects.present(&scene.cluster).is_some_and(Fields::is_paused);
    let pauses = gather::pauses(&scene.subject.pool, scene.objects);
    pauses
        .iter()
        .flat_map(|pause| Finding::of_failure(pause, is_cluster_paused.then_some(State::Broken)))
        .collect()
}

/// Checks that there is a Cluster for which Cluster API makes Machines.
pub fn cluster(scene: &Scene<'_>) -> Found {
    let target = &scene.cluster;
    // It need not be readable, since Kubernetes soon deletes the Cluster in it too.
    let namespace = kinds::NAMESPACE.named("", &target.namespace);
    if scene.objects.present(&namespace).is_some_and(Fields::is_terminating) {
        let problem = format!("{namespace} is being deleted, so nothing can be created in it");
        return Ok(vec![Finding::broken(
            problem,
            "let that finish, and create the cluster anew",
        )]);
    }
    let finding = match scene.objects.optional(target)? {
        Some(cluster) if cluster.is_terminating() => {
            Finding::broken(format!("{target} is being deleted"), "remove the pool")
        }
        Some(cluster) if cluster.is_paused() => return Ok(Vec::new()),
        Some(_) if gather::is_paused(&scene.subject.pool, scene.objects) => {
            Finding::holds(format!("{target} is not paused"))
        }
        Some(_) => Finding::holds("nothing is paused"),
        None => Finding::unknown(
            format!("{target} does not exist, and Cluster API makes no Machine without a Cluster"),
            "create it, or name it in sources.cluster",
        ),
    };
    Ok(vec![finding])
}

/// Reports each fact that a render needs.
pub fn facts(scene: &Scene<'_>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = usable_facts(scene).into_iter().map(Finding::ok).collect();
    findings.extend(scene.facts.warnings().iter().map(Finding::from));
    // A template that exists keeps working without them, and one that is missing waits for them.
    let shows = scene.lacks_template().then_some(State::Broken);
    findings.extend(
        scene
            .facts
            .errors()
            .iter()
            .flat_map(|error| Finding::of_failure(error, shows)),
    );
    findings
}

fn usable_facts(scene: &Scene<'_>) -> Vec<String> {
    let Scene { names, facts, .. } = scene;
    let mut lines = Vec::new();
    if let Ok(address) = &facts.address {
        lines.push(format!("the apiserver is at {address}"));
    }
    if let Ok(servers @ [_, ..]) = facts.nameservers.as_deref() {
        lines.push(format!("workers resolve through {}", list(servers)));
    }
    if let Ok(network) = &facts.network {
        lines.push(format!(
            "Pods use {} and Services {}",
            list(&network.pod_subnets),
            list(&network.service_subnets)
        ));
    }
    if let Ok(port) = facts.port
        && port != DEFAULT_PORT
    {
        lines.push(format!("the apiserver's port is {port}"));
    }
    for (target, authority) in [
        (&names.talos_ca, &facts.talos_ca),
        (&names.kubernetes_ca, &facts.kubernetes_ca),
    ] {
        if let Ok(authority) = authority {
            lines.push(format!(
                "{target} holds a CA that is good until {}",
                authority.expires.strftime("%F")
            ));
        }
    }
    if facts.tokens.is_ok() {
        lines.push(format!("{} holds well-formed tokens", names.talos_secrets));
    }
    if let Ok(Some(NodeSize { cpu, memory })) = &facts.size {
        lines.push(format!("a node has {cpu} CPU and {memory} of memory"));
    }
    for (host, target) in names.registry_secrets.iter().filter(|_| facts.logins.is_ok()) {
        lines.push(format!("{target} holds a login for {host}"));
    }
    if let Ok(control_plane) = facts.control_plane {
        lines.push(format!("{} exists", names.control_plane));
        if let (Ok(kubelet), Some(server)) = (
            &facts.kubelet,
            control_plane.text("/spec/version").and_then(Version::release_of),
        ) {
            lines.push(format!(
                "kubelet {} may join a control plane at {server}",
                kubelet.version
            ));
        }
    }
    if let Ok(addresses @ [_, ..]) = facts.cluster_dns.as_deref() {
        lines.push(format!("the tenant's DNS Service is at {}", list(addresses)));
    }
    lines
}

/// Compares the subnets that workers get with those that the control plane has from the Cluster.
pub fn subnets(scene: &Scene<'_>) -> Vec<Finding> {
    let target = &scene.cluster;
    let (Some(cluster), Ok(network)) = (scene.objects.present(target), &scene.facts.network) else {
        return Vec::new();
    };
    let compare = |part: &str, key: &str, used: &Vec<IpNet>, default: &'static str| {
        let mut blocks = gather::declared_subnets(cluster, part);
        if blocks.is_empty() {
            blocks.push(default);
        }
        let parsed: Result<Vec<IpNet>, _> = blocks.iter().map(|block| block.parse()).collect();
        if parsed.as_ref() == Ok(used) {
            return Finding::ok(format!("the subnets for {part} are those of {target}"));
        }
        let problem = format!(
            "network.{key} differs from the {} of {target}: it has {}",
            list(blocks),
            list(used)
        );
        Finding::warning(
            problem,
            "remove that key, or workers may derive the wrong cluster addresses",
        )
    };
    vec![
        compare("pods", "podSubnets", &network.pod_subnets, KAMAJI_SUBNETS.pods),
        compare(
            "services",
            "serviceSubnets",
            &network.service_subnets,
            KAMAJI_SUBNETS.services,
        ),
    ]
}
