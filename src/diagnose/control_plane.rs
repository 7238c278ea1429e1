//! Checks that the control plane will answer a worker: its Service, its state and its certificates.

use std::net::IpAddr;

use jiff::Timestamp;
use serde_json::Value;
use talos_config::text::syntax;
use talos_config::version::Version;

use super::condition::Condition;
use super::{Finding, Found, Scene, State, trustd};
use crate::agent::gather;
use crate::agent::plan::cert_sans;
use crate::agent::probe::TRUSTD_PORT;
use crate::support::kinds;
use crate::support::object::{Fields, Object};
use crate::support::secrets;

const STABILITY_CHECK: &str = "ControlPlaneIsStable";
const GOOD_WHEN_FALSE: [&str; 6] = [
    "Paused",
    "Deleting",
    "Remediating",
    "RollingOut",
    "ScalingDown",
    "ScalingUp",
];

/// Checks that the Service has the ports of the apiserver and of trustd.
pub fn service(scene: &Scene<'_>) -> Found {
    let target = &scene.names.service;
    // With an address of the pool's own, workers may reach the Pods some other way.
    let is_dialled = scene.names.apiserver.is_some();
    if !is_dialled && scene.objects.optional(target)?.is_none() {
        return Ok(vec![Finding::holds(format!(
            "workers do not need {target}, since the pool has its own address"
        ))]);
    }
    let service = scene.objects.required(target, gather::FROM_KAMAJI)?;
    let has_port = |port: u16| tcp_port(service, port).is_some();

    let mut findings = match &scene.facts.port {
        _ if !is_dialled => Vec::new(),
        Ok(port) if has_port(*port) => vec![Finding::ok(format!("{target} has the apiserver's port {port}"))],
        Ok(port) => vec![Finding::broken(
            format!("{target} lacks the apiserver's port {port}"),
            "declare the port in the Cluster's spec.clusterNetwork.apiServerPort, or in network.apiserverPort",
        )],
        Err(failure) => Finding::of_failure(failure, State::Broken),
    };
    if let Some(entry) = tcp_port(service, TRUSTD_PORT) {
        findings.push(trustd::behind_port(scene, entry));
    } else {
        let problem = format!(
            "{target} lacks trustd's port {TRUSTD_PORT} for TCP, {}",
            trustd::CONSEQUENCE
        );
        let fault = Finding::fault(
            problem,
            "add it to the control plane's spec.network.additionalServicePorts",
        );
        findings.push(fault.showing(if is_dialled { State::Broken } else { State::Unknown }));
    }
    Ok(findings)
}

fn tcp_port(service: &Object, port: u16) -> Option<&Value> {
    let is_tcp = |entry: &Value| entry["protocol"].is_null() || entry["protocol"] == "TCP";
    service
        .items("/spec/ports")
        .iter()
        .find(|entry| entry["port"] == port && is_tcp(entry))
}

/// Checks that the control plane is ready, at its version, and that Cluster API reaches it.
///
/// Any provider's is read through Cluster API's contract.
pub fn examine(scene: &Scene<'_>) -> Found {
    let target = &scene.names.control_plane;
    let mut findings = Vec::from_iter(lost_connection(scene));
    if !scene.is_kamajis() && *target.kind == kinds::CONTROL_PLANE {
        findings.push(by_cluster_alone(scene));
        return Ok(findings);
    }
    let control_plane = scene.objects.required(target, "install the parent cluster")?;
    if control_plane.is_terminating() {
        let fix = "remove the pool, or recreate the control plane";
        return Ok(vec![Finding::broken(format!("{target} is being deleted"), fix)]);
    }

    let by_condition = Condition::first(control_plane, &["Available", "Ready"]).map(|ready| ready.is_true);
    let is_ready = control_plane.at("/status/ready").as_bool().or(by_condition);
    for entry in control_plane.texts(cert_sans::LIST) {
        if !is_well_formed(entry) {
            let problem =
                format!("the certSAN {entry:?} of {target} is neither a DNS name nor an address, and stalls Kamaji");
            let finding = if is_ready == Some(false) {
                Finding::broken
            } else {
                Finding::warning
            };
            findings.push(finding(problem, "remove its port, scheme or path"));
        }
    }
    findings.push(readiness(scene, control_plane, is_ready));
    findings.extend(instability(scene, control_plane));
    Ok(findings)
}

fn lost_connection(scene: &Scene<'_>) -> Option<Finding> {
    let Scene { cluster, now, .. } = scene;
    let probe =
        Condition::first(scene.objects.present(cluster)?, &["RemoteConnectionProbe"]).filter(|probe| probe.is_false)?;
    Some(Finding::broken(
        format!(
            "no new Machine finds its Node, since Cluster API has not reached {cluster}{}",
            probe.describe(*now)
        ),
        format!(
            "check that its apiserver runs, and that the kubeconfig in Secret {}-kubeconfig is in date",
            cluster.name
        ),
    ))
}

/// For a Cluster that refers to no control plane, whose Machines are then its own.
fn by_cluster_alone(scene: &Scene<'_>) -> Finding {
    let subject = format!("the control plane of {}", scene.cluster);
    let fix = "see that control plane's status";
    let cluster = scene.objects.present(&scene.cluster);
    match cluster.and_then(|cluster| Condition::first(cluster, &["ControlPlaneAvailable", "ControlPlaneReady"])) {
        Some(ready) if ready.is_true => Finding::holds(format!("{subject} is ready")),
        Some(ready) if ready.is_false => Finding::broken(
            format!("{subject} has not been ready{}", ready.describe(scene.now)),
            fix,
        ),
        _ => Finding::unknown(format!("nothing says whether {subject} is ready"), fix),
    }
}

fn readiness(scene: &Scene<'_>, control_plane: &Object, is_ready: Option<bool>) -> Finding {
    let target = &scene.names.control_plane;
    let why = why(control_plane, scene.now);
    let fix = if scene.is_kamajis() {
        "see its TenantControlPlane and that one's Pods"
    } else {
        "see its conditions, and its provider's log"
    };
    // A count of zero may be left out. A control plane that somebody else hosts has no counts at all.
    let count = |field: &str| control_plane.at("/status")[field].as_u64();
    let ready_replicas = count("readyReplicas").or(count("replicas").map(|_| 0));

    match (is_ready, complaint(control_plane, scene.now)) {
        (Some(false), _) => Finding::broken(format!("{target} is not ready{why}"), fix),
        _ if ready_replicas == Some(0) => Finding::broken(format!("{target} has no ready replica{why}"), fix),
        (None, _) => Finding::unknown(
            format!("{target} does not say whether it is ready{why}"),
            "check that its provider for Cluster API runs",
        ),
        // It stays ready when Kamaji refuses a change.
        (_, Some(complaint)) => {
            Finding::fault(format!("{target} is ready, but {complaint}"), fix).showing(State::Holds)
        }
        (_, None) => Finding::holds(format!("{target} is ready")),
    }
}

/// Cluster API makes no Machine until a control plane says that it runs the version in its spec.
fn instability(scene: &Scene<'_>, control_plane: &Object) -> Option<Finding> {
    let target = &scene.names.control_plane;
    let version_at = |pointer: &str| control_plane.text(pointer).and_then(Version::release_of);
    let wanted = version_at("/spec/version").filter(|_| !scene.skips(STABILITY_CHECK))?;

    let Some(running) = version_at("/status/version") else {
        // Cluster API checks only a control plane that the Cluster refers to.
        scene
            .objects
            .present(&scene.cluster)?
            .text("/spec/controlPlaneRef/name")?;
        return Some(Finding::unknown(
            format!(
                "{target} has no status.version, so Cluster API makes no Machine unless its preflight checks are off"
            ),
            format!("let it finish starting, or upgrade its provider, or skip the check {STABILITY_CHECK}"),
        ));
    };
    let why = why(control_plane, scene.now);
    running.is_older_than(&wanted).then(|| {
        Finding::broken(
            format!("{target} runs {running} and not yet {wanted}, so Cluster API makes no Machine{why}"),
            "let the upgrade finish, or if it was refused, correct spec.version",
        )
    })
}

/// The [`complaint`] after a colon, or nothing.
fn why(control_plane: &Object, now: Timestamp) -> String {
    complaint(control_plane, now)
        .map(|words| format!(": {words}"))
        .unwrap_or_default()
}

/// The provider's own words for what is wrong, if it has any.
fn complaint(control_plane: &Object, now: Timestamp) -> Option<String> {
    if let Some(message) = control_plane.text("/status/failureMessage") {
        return Some(secrets::server_message(message));
    }
    // A resource's conditions are good when they are true, but for those that tell of work under way.
    let is_complaint =
        |entry: &&Value| entry["status"] == "False" && !GOOD_WHEN_FALSE.iter().any(|name| entry["type"] == *name);
    let entry = control_plane.items("/status/conditions").iter().find(is_complaint)?;
    let name = entry["type"].as_str().unwrap_or_default();
    Some(format!("{name} has been false{}", Condition::of(entry).describe(now)))
}

fn is_well_formed(cert_san: &str) -> bool {
    let name = cert_san.strip_prefix("*.").unwrap_or(cert_san);
    cert_san.parse::<IpAddr>().is_ok() || syntax::domain(&name.to_lowercase()).is_ok()
}
