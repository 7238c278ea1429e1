//! Checks that the control plane will answer a worker: its Service, its state and its certificates.

use std::net::IpAddr;

use jiff::Timestamp;

use super::{Findings, Subject, trustd};
use crate::agent::gather::{self, Objects};
use crate::agent::plan::cert_sans;
use crate::config::pool::Pool;
use crate::config::render::NeededSans;
use crate::config::scalars;
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};
use crate::support::secrets;

/// Says nothing of a control plane that is not Kamaji's.
pub fn examine(subject: &Subject, objects: &Objects, now: Timestamp, found: &mut Findings) {
    let pool = &subject.pool;
    let target = &pool.names.control_plane;
    if !subject.has_file && !is_kamajis(pool, objects) {
        return;
    }
    found.about("service");
    service(pool, objects, found);

    found.about_step("apiserver");
    let control_plane = found.or_report(objects.optional(target));
    match control_plane {
        Some(Some(control_plane)) => readiness(target, control_plane, found),
        Some(None) => found.fault(format!("{target} does not exist"), "install the parent cluster"),
        None => {}
    }

    found.about("trustd");
    if let Some(Some(control_plane)) = control_plane {
        trustd::sidecar(target, control_plane, found);
    }
    trustd::certificate(subject, objects, now, found);
    if subject.has_file {
        cert_sans(pool, objects, found.about("certSANs"));
    }
}

/// Whether the pool's Cluster has a `KamajiControlPlane`, or should have.
pub fn is_kamajis(pool: &Pool, objects: &Objects) -> bool {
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
        Some(None) if is_dialled => return found.broken_step(format!("{target} does not exist"), gather::FROM_KAMAJI),
        _ => return,
    };
    let has_port = |port: u16| service.items("/spec/ports").iter().any(|entry| entry["port"] == port);

    if is_dialled && let Ok(port) = gather::apiserver_port(pool, objects) {
        if has_port(port) {
            found.ok(format!("{target} has the apiserver's port {port}"));
        } else {
            let fix =
                "declare the port in the Cluster's spec.clusterNetwork.apiServerPort, or in network.apiserverPort";
            found.broken_step(format!("{target} lacks the apiserver's port {port}"), fix);
        }
    }
    let port = trustd::PORT;
    if has_port(port) {
        found.ok(format!("{target} has trustd's port {port}"));
    } else {
        found.broken_step_if(
            is_dialled,
            format!("{target} lacks trustd's port {port}, {}", trustd::CONSEQUENCE),
            "add it to the control plane's spec.network.additionalServicePorts",
        );
    }
}

fn readiness(target: &Target, control_plane: &Object, found: &mut Findings) {
    // One that has no status yet has not been seen by its provider, or was written by hand.
    let is_unready = control_plane.at("/status").is_object() && !is_ready(control_plane);
    for entry in control_plane.texts(cert_sans::LIST) {
        if is_well_formed(entry) {
            continue;
        }
        let problem =
            format!("the certSAN {entry:?} of {target} is neither a DNS name nor an address, and stalls Kamaji");
        let fix = "remove its port, scheme or path";
        if is_unready {
            found.fault(problem, fix);
        } else {
            found.warning(problem, fix);
        }
    }
    if is_unready {
        let fix = "see its TenantControlPlane and that one's Pods";
        found.fault(format!("{target} is not ready: {}", why_unready(control_plane)), fix);
    } else {
        found.ok(format!("{target} reports no trouble"));
    }
}

/// By its flag, else by its conditions. One that says neither is taken to be ready.
fn is_ready(control_plane: &Object) -> bool {
    if let Some(is_ready) = control_plane.at("/status/ready").as_bool() {
        return is_ready;
    }
    for condition_type in ["Available", "Ready"] {
        if let Some(condition) = control_plane.conditions(condition_type).first() {
            return condition["status"] == "True";
        }
    }
    true
}

fn why_unready(control_plane: &Object) -> String {
    if let Some(message) = control_plane.text("/status/failureMessage") {
        return secrets::server_message(message);
    }
    for condition in control_plane.items("/status/conditions") {
        let message = condition["message"].as_str().unwrap_or_default();
        if condition["status"] == "False" && !message.is_empty() {
            return secrets::server_message(message);
        }
    }
    "its provider gives no reason".to_owned()
}

fn is_well_formed(cert_san: &str) -> bool {
    let name = cert_san.strip_prefix("*.").unwrap_or(cert_san);
    cert_san.parse::<IpAddr>().is_ok() || scalars::domain(&name.to_lowercase()).is_ok()
}

/// Checks the list for what workers need, and says whether `apply` would add to it. It needs no token and no CA.
fn cert_sans(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let target = &pool.names.control_plane;
    let (Some(control_plane), Ok(network), Ok(address)) = (
        objects.present(target),
        gather::network(pool, objects),
        gather::apiserver_address(pool, objects),
    ) else {
        return;
    };
    let needed = NeededSans::new(pool, &network, address);
    let change = cert_sans::plan(&needed, control_plane);
    let missing = change.as_ref().map(|change| change.edit.added()).unwrap_or_default();

    if let Some(essential) = cert_sans::missing_essential(&needed, control_plane) {
        found.broken_step(essential.problem, essential.fix);
    } else if let Some(why) = cert_sans::why_left_alone(&needed, control_plane) {
        found.ok(format!(
            "workers need no further certSANs, and none are added because {why}"
        ));
    } else if missing.is_empty() {
        found.ok("the certSANs cover the apiserver's names and address");
    } else {
        let missing = missing.join(", ");
        let problem = format!("the certSANs of {target} lack {missing}, though workers can join without");
        found.warning(problem, "run apply, or set `certSANs: never`");
    }
}
