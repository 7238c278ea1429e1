//! Checks that the control plane will answer a worker: its Service, its state and its certificates.

use std::net::IpAddr;

use jiff::Timestamp;
use serde_json::Value;

use super::condition::Condition;
use super::{Findings, State, Subject, Topic, trustd};
use crate::agent::gather::{self, Objects};
use crate::agent::plan::cert_sans;
use crate::agent::probe::TRUSTD_PORT;
use crate::config::judge::Join;
use crate::config::pool::Pool;

use crate::config::scalars;
use crate::config::version::Version;
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};
use crate::support::secrets;

/// Checks a `KamajiControlPlane`, for a worker with this `join`.
pub fn examine(subject: &Subject, objects: &Objects, join: Option<&Join>, now: Timestamp, found: &mut Findings) {
    let pool = &subject.pool;
    let target = &pool.names.control_plane;
    service(pool, objects, found.about(Topic::Service));

    match found.about(Topic::Apiserver).or_report(objects.optional(target)) {
        Some(Some(control_plane)) if control_plane.is_terminating() => {
            found.broken(
                format!("{target} is being deleted"),
                "remove the pool, or recreate the control plane",
            );
        }
        Some(Some(control_plane)) => readiness(target, control_plane, now, found),
        Some(None) => found.broken(format!("{target} does not exist"), "install the parent cluster"),
        None => {}
    }
    trustd::examine(subject, objects, join, now, found.about(Topic::Trustd));
}

/// Takes Cluster API's word on a control plane that is not Kamaji's.
pub fn of_another_provider(pool: &Pool, objects: &Objects, now: Timestamp, found: &mut Findings) {
    let target = gather::cluster::target(&pool.names.cluster, objects);
    let subject = format!("the control plane of {target}");
    let types = ["ControlPlaneAvailable", "ControlPlaneReady"];
    let fix = "see that control plane's status";
    match objects
        .present(&target)
        .and_then(|cluster| Condition::first(cluster, &types))
    {
        Some(ready) if ready.is_true => found.holds(format!("{subject} is ready")),
        Some(ready) if ready.is_false => {
            found.broken(format!("{subject} has not been ready{}", ready.describe(now)), fix);
        }
        _ => found.unknown(format!("nothing says whether {subject} is ready"), fix),
    }
}

/// Whether the pool's Cluster has a `KamajiControlPlane`, or should have. A pool file is only ever for such a one.
pub fn is_kamajis(subject: &Subject, objects: &Objects) -> bool {
    if subject.has_file {
        return true;
    }
    let pool = &subject.pool;
    let cluster = objects.present(&gather::cluster::target(&pool.names.cluster, objects));
    match cluster.and_then(|cluster| cluster.text("/spec/controlPlaneRef/kind")) {
        Some(kind) => kind == kinds::CONTROL_PLANE.name,
        None => objects.present(&pool.names.control_plane).is_some(),
    }
}

fn service(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &pool.names.service;
    // With an address of the pool's own, workers may reach the Pods some other way.
    let is_dialled = pool.names.apiserver.is_some();
    let service = match found.or_report(objects.optional(target)) {
        Some(Some(service)) => service,
        Some(None) if is_dialled => return found.broken(format!("{target} does not exist"), gather::FROM_KAMAJI),
        Some(None) => {
            return found.holds(format!(
                "workers do not need {target}, since the pool has its own address"
            ));
        }
        None => return,
    };
    let has_port = |port: u16| service.items("/spec/ports").iter().any(|entry| entry["port"] == port);

    match gather::apiserver_port(pool, objects) {
        _ if !is_dialled => {}
        Ok(port) if has_port(port) => found.ok(format!("{target} has the apiserver's port {port}")),
        Ok(port) => found.broken(
            format!("{target} lacks the apiserver's port {port}"),
            "declare the port in the Cluster's spec.clusterNetwork.apiServerPort, or in network.apiserverPort",
        ),
        Err(failure) => found.failure(&failure, true),
    }
    if has_port(TRUSTD_PORT) {
        found.holds(format!("{target} has trustd's port {TRUSTD_PORT}"));
    } else {
        found.fault_showing(
            Some(if is_dialled { State::Broken } else { State::Unknown }),
            format!("{target} lacks trustd's port {TRUSTD_PORT}, {}", trustd::CONSEQUENCE),
            "add it to the control plane's spec.network.additionalServicePorts",
        );
    }
}

fn readiness(target: &Target, control_plane: &Object, now: Timestamp, found: &mut Findings) {
    let by_condition = Condition::first(control_plane, &["Available", "Ready"]).map(|ready| ready.is_true);
    let is_ready = control_plane.at("/status/ready").as_bool().or(by_condition);
    for entry in control_plane.texts(cert_sans::LIST) {
        if is_well_formed(entry) {
            continue;
        }
        let problem =
            format!("the certSAN {entry:?} of {target} is neither a DNS name nor an address, and stalls Kamaji");
        let fix = "remove its port, scheme or path";
        if is_ready == Some(false) {
            found.broken(problem, fix);
        } else {
            found.warning(problem, fix);
        }
    }

    let complaint = complaint(control_plane, now);
    let why = complaint
        .as_deref()
        .map(|words| format!(": {words}"))
        .unwrap_or_default();
    let version_at = |pointer: &str| control_plane.text(pointer).and_then(Version::release_of);
    let fix = "see its TenantControlPlane and that one's Pods";
    match (is_ready, version_at("/status/version"), version_at("/spec/version")) {
        (Some(false), ..) => found.broken(format!("{target} is not ready{why}"), fix),
        (None, ..) => found.unknown(
            format!("{target} does not say whether it is ready{why}"),
            "check that Kamaji's provider for Cluster API runs",
        ),
        (_, Some(running), Some(wanted)) if running.is_older_than(&wanted) => found.broken(
            format!("{target} runs {running} and not yet {wanted}, so Cluster API makes no Machine{why}"),
            "let the upgrade finish, or if Kamaji refused it, correct spec.version",
        ),
        _ => {
            found.holds(format!("{target} is ready"));
            // It stays ready when Kamaji refuses a change.
            if let Some(complaint) = complaint {
                found.fault(format!("{target} is ready, but {complaint}"), fix);
            }
        }
    }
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
    cert_san.parse::<IpAddr>().is_ok() || scalars::domain(&name.to_lowercase()).is_ok()
}
