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
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};
use crate::support::secrets;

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
    let has_port = |port: u16| service.items("/spec/ports").iter().any(|entry| entry["port"] == port);

    let mut findings = match &scene.facts.port {
        _ if !is_dialled => Vec::new(),
        Ok(port) if has_port(*port) => vec![Finding::ok(format!("{target} has the apiserver's port {port}"))],
        Ok(port) => vec![Finding::broken(
            format!("{target} lacks the apiserver's port {port}"),
            "declare the port in the Cluster's spec.clusterNetwork.apiServerPort, or in network.apiserverPort",
        )],
        Err(failure) => Finding::of_failure(failure, State::Broken),
    };
    if has_port(TRUSTD_PORT) {
        findings.push(Finding::holds(format!("{target} has trustd's port {TRUSTD_PORT}")));
    } else {
        let problem = format!("{target} lacks trustd's port {TRUSTD_PORT}, {}", trustd::CONSEQUENCE);
        let fault = Finding::fault(
            problem,
            "add it to the control plane's spec.network.additionalServicePorts",
        );
        findings.push(fault.showing(if is_dialled { State::Broken } else { State::Unknown }));
    }
    Ok(findings)
}

/// Checks that a `KamajiControlPlane` is ready, at its version.
pub fn of_kamaji(scene: &Scene<'_>) -> Found {
    let target = &scene.names.control_plane;
    let control_plane = scene.objects.required(target, "install the parent cluster")?;
    if control_plane.is_terminating() {
        let fix = "remove the pool, or recreate the control plane";
        return Ok(vec![Finding::broken(format!("{target} is being deleted"), fix)]);
    }
    Ok(readiness(target, control_plane, scene.now))
}

/// Takes Cluster API's word on a control plane that is not Kamaji's.
pub fn of_another_provider(scene: &Scene<'_>) -> Finding {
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

fn readiness(target: &Target, control_plane: &Object, now: Timestamp) -> Vec<Finding> {
    let by_condition = Condition::first(control_plane, &["Available", "Ready"]).map(|ready| ready.is_true);
    let is_ready = control_plane.at("/status/ready").as_bool().or(by_condition);
    let mut findings = Vec::new();
    for entry in control_plane
        .texts(cert_sans::LIST)
        .into_iter()
        .filter(|entry| !is_well_formed(entry))
    {
        let problem =
            format!("the certSAN {entry:?} of {target} is neither a DNS name nor an address, and stalls Kamaji");
        let fix = "remove its port, scheme or path";
        findings.push(if is_ready == Some(false) {
            Finding::broken(problem, fix)
        } else {
            Finding::warning(problem, fix)
        });
    }

    let complaint = complaint(control_plane, now);
    let why = complaint
        .as_deref()
        .map(|words| format!(": {words}"))
        .unwrap_or_default();
    let version_at = |pointer: &str| control_plane.text(pointer).and_then(Version::release_of);
    let fix = "see its TenantControlPlane and that one's Pods";
    findings.push(
        match (is_ready, version_at("/status/version"), version_at("/spec/version")) {
            (Some(false), ..) => Finding::broken(format!("{target} is not ready{why}"), fix),
            (None, ..) => Finding::unknown(
                format!("{target} does not say whether it is ready{why}"),
                "check that Kamaji's provider for Cluster API runs",
            ),
            (_, Some(running), Some(wanted)) if running.is_older_than(&wanted) => Finding::broken(
                format!("{target} runs {running} and not yet {wanted}, so Cluster API makes no Machine{why}"),
                "let the upgrade finish, or if Kamaji refused it, correct spec.version",
            ),
            _ => match complaint {
                // It stays ready when Kamaji refuses a change.
                Some(complaint) => {
                    Finding::fault(format!("{target} is ready, but {complaint}"), fix).showing(State::Holds)
                }
                None => Finding::holds(format!("{target} is ready")),
            },
        },
    );
    findings
}

/// The provider's own words for what is wrong, if it has any.
fn complaint(control_plane: &Object, now: Timestamp) -> Option<String> {
    if let Some(message) = control_plane.text("/status/failureMessage") {
        return Some(secrets::server_message(message));
    }
    // Of Kamaji's conditions, only `Paused` is good when it is false.
    let is_complaint = |entry: &&Value| entry["status"] == "False" && entry["type"] != "Paused";
    let entry = control_plane.items("/status/conditions").iter().find(is_complaint)?;
    let name = entry["type"].as_str().unwrap_or_default();
    Some(format!("{name} has been false{}", Condition::of(entry).describe(now)))
}

fn is_well_formed(cert_san: &str) -> bool {
    let name = cert_san.strip_prefix("*.").unwrap_or(cert_san);
    cert_san.parse::<IpAddr>().is_ok() || syntax::domain(&name.to_lowercase()).is_ok()
}
