//! What the cluster is known to have, for the judge to compare a stored config with.

use std::net::IpAddr;

use talos_config::known::Known;

use super::{Finding, Scene, State};
use crate::agent::gather::FROM_KAMAJI;
use crate::pool::inputs::{CONTROL_PLANE_ADDRESSES, cert_sans_of};
use crate::support::failure::Failure;
use crate::support::kinds::Target;
use crate::support::object::Fields;

/// What Cluster API's contract tells of any control plane.
pub fn by_contract<'a>(scene: &'a Scene<'_>, is_generated: bool) -> Known<'a> {
    let Scene {
        names, objects, facts, ..
    } = scene;
    let endpoint_of = |target: &Target| {
        let object = objects.present(target)?;
        let host = object.text("/spec/controlPlaneEndpoint/host")?;
        let port = object.at("/spec/controlPlaneEndpoint/port").as_u64()?;
        Some(if host.contains(':') {
            format!("https://[{host}]:{port}")
        } else {
            format!("https://{host}:{port}")
        })
    };
    let kubernetes_ca = facts.kubernetes_ca.as_ref().ok().filter(|_| !is_generated);
    Known {
        endpoint: endpoint_of(&scene.cluster).or_else(|| endpoint_of(&names.control_plane)),
        network: facts.network.as_ref().ok(),
        kubernetes_ca: kubernetes_ca.and_then(|ca| ca.certificates.first()),
        ..Known::default()
    }
}

/// The facts to compare the config with, under Kamaji. Adds to `findings` each that could not be had.
pub fn under_kamaji<'a>(scene: &'a Scene<'_>, findings: &mut Vec<Finding>) -> Known<'a> {
    let Scene { names, facts, .. } = scene;
    let addresses = addresses(scene);
    let lacking = [
        addresses.as_ref().err(),
        facts.kubernetes_ca.as_ref().err(),
        facts.talos_ca.as_ref().err(),
        facts.tokens.as_ref().err(),
        facts.port.as_ref().err(),
    ];
    findings.extend(
        lacking
            .into_iter()
            .flatten()
            .flat_map(|failure| Finding::of_failure(failure, State::Unknown)),
    );
    Known {
        addresses: addresses.unwrap_or_default(),
        port: facts.port.as_ref().ok().copied(),
        endpoint: None,
        are_addresses_kamajis: names.apiserver.is_some() && names.is_service_kamajis(),
        cert_sans: facts
            .control_plane
            .as_ref()
            .ok()
            .map(|control_plane| cert_sans_of(control_plane)),
        network: facts.network.as_ref().ok(),
        kubernetes_ca: facts.kubernetes_ca.as_ref().ok().and_then(|ca| ca.certificates.first()),
        talos_ca: facts.talos_ca.as_ref().ok().and_then(|ca| ca.certificates.first()),
        tokens: facts.tokens.as_ref().ok(),
        size: facts.size.as_ref().ok().and_then(Option::as_ref),
    }
}

/// Each address that the workers may be meant to dial.
fn addresses(scene: &Scene<'_>) -> Result<Vec<IpAddr>, Failure> {
    if scene.subject.has_file {
        return Ok(vec![scene.facts.address.clone()?]);
    }
    scene.objects.required(&scene.names.service, FROM_KAMAJI)?;
    Ok(addresses_of_cluster(scene))
}

/// Those of the Service, of the control plane and of the Cluster's endpoint.
pub fn addresses_of_cluster(scene: &Scene<'_>) -> Vec<IpAddr> {
    let Scene { names, objects, .. } = scene;
    let mut addresses = Vec::new();
    if let Some(service) = objects.present(&names.service) {
        addresses.extend(service.texts("/spec/clusterIPs"));
        addresses.extend(service.texts("/spec/externalIPs"));
        for ingress in service.items("/status/loadBalancer/ingress") {
            addresses.extend(ingress["ip"].as_str());
        }
    }
    if let Some(control_plane) = objects.present(&names.control_plane) {
        addresses.extend(
            CONTROL_PLANE_ADDRESSES
                .iter()
                .filter_map(|pointer| control_plane.text(pointer)),
        );
    }
    if let Some(cluster) = objects.present(&scene.cluster) {
        addresses.extend(cluster.text("/spec/controlPlaneEndpoint/host"));
    }
    addresses.iter().filter_map(|address| address.parse().ok()).collect()
}
