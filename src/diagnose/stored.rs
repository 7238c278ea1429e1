//! Has the judge look at the stored template, whoever wrote it. That needs no render, and so no pool file.

use std::net::IpAddr;

use indexmap::IndexSet;
use serde_json::Value;
use talos_config::judge::{self, Comparison, Join};
use talos_config::known::Known;
use talos_config::problems::Problems;
use talos_config::text::words::list;
use talos_config::version::Version;
use talos_config::yaml::is_blank;

use super::{Finding, Scene, State};
use crate::agent::gather::FROM_KAMAJI;
use crate::agent::plan::cert_sans;
use crate::pool::inputs::{CONTROL_PLANE_ADDRESSES, cert_sans_of};
use crate::support::failure::{Failure, Problem};
use crate::support::object::Fields;

const FIX: &str = "run apply, or whatever else writes that template";

/// What came of judging a stored template.
#[derive(Default)]
pub struct Judgement {
    /// Why a new worker would fail, or what is missing to tell.
    pub findings: Vec<Finding>,
    /// What only dialling can settle.
    pub doubts: Vec<String>,
    pub missing_cert_san: Option<Finding>,
    pub warnings: Vec<Problem>,
    /// What a worker would join with. `None` if the template holds no config.
    pub join: Option<Join>,
}

impl Judgement {
    /// The worst that it shows.
    pub fn state(&self) -> State {
        let unless_shown = if self.doubts.is_empty() {
            State::Holds
        } else {
            State::Unknown
        };
        self.findings
            .iter()
            .filter_map(|finding| finding.shows)
            .max()
            .unwrap_or(unless_shown)
    }
}

/// Judges a template's `spec`.
///
/// If it `is_intended` by the pool file, an address or a token that is not the cluster's may be a second one.
pub fn judge(scene: &Scene<'_>, spec: &Value, is_intended: bool) -> Judgement {
    let target = &scene.names.template;
    let file = &scene.subject.pool.file;
    let has_config = !judge::is_generated(spec);
    let mut judgement = Judgement::default();
    let known = if scene.is_kamajis() && has_config {
        known(scene, &mut judgement.findings)
    } else {
        Known::default()
    };
    let mut releases = file.releases();
    releases.is_talos_known = file.own_talos_version().is_some();
    let mut problems = Problems::default();
    let comparison = judge::judge_stored(spec, &releases, &known, &mut problems);
    judgement
        .findings
        .extend(problems.errors.iter().map(|error| of_error(scene, spec, error)));

    match (scene.is_kamajis(), has_config) {
        (true, true) => {
            add_differences(scene, &comparison, is_intended, &mut judgement);
            judgement.doubts.extend(pinned_address_doubt(scene, &comparison.join));
        }
        (true, false) => {
            let why = "generateType: has CABPT make a PKI of its own, which Kamaji does not know; it must be `none`";
            judgement
                .findings
                .push(Finding::broken(format!("{target} makes no Node: {why}"), FIX));
        }
        (false, true) => {
            let problem = format!("{target} can be compared only with Kamaji's control plane");
            judgement
                .findings
                .push(Finding::unknown(problem, "see what `check --probe` finds"));
        }
        (false, false) => {}
    }
    if !is_blank(&spec["configPatches"]) {
        let problem = format!("{target} has configPatches, which are not judged");
        judgement
            .findings
            .push(Finding::unknown(problem, "write them as strategicPatches"));
    }
    if let Some(host) = &comparison.missing_cert_san {
        let problem = format!(
            "the certSANs of {} lack {host}, which workers dial",
            scene.names.control_plane
        );
        judgement.missing_cert_san = Some(Finding::broken(
            problem,
            "run apply, or add it where the control plane is defined",
        ));
    }
    judgement.warnings = problems.warnings;
    judgement.join = has_config.then_some(comparison.join);
    judgement
}

fn of_error(scene: &Scene<'_>, spec: &Value, error: &Problem) -> Finding {
    let target = &scene.names.template;
    let cabpt = scene.subject.pool.file.cabpt_talos_minor();
    let talos = spec["talosVersion"].as_str().and_then(Version::release_of);
    // Only a pool file says which CABPT runs.
    if !scene.subject.has_file && talos.is_some_and(|talos| talos.minor > cabpt) {
        let problem = format!("if CABPT embeds Talos 1.{cabpt}, {target} makes no Node: {error}");
        return Finding::unknown(problem, "give `check` a pool file that has talos.cabptVersion");
    }
    Finding::broken(format!("{target} makes no Node: {error}"), FIX)
}

/// The facts to compare the config with. Adds to `findings` each that could not be had.
fn known<'a>(scene: &'a Scene<'_>, findings: &mut Vec<Finding>) -> Known<'a> {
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

fn add_differences(scene: &Scene<'_>, comparison: &Comparison, is_intended: bool, judgement: &mut Judgement) {
    let target = &scene.names.template;
    for difference in &comparison.differences {
        let mut problem = format!("the {} in {target} is not the cluster's", difference.part);
        if let Some(values) = &difference.values {
            problem = format!("{problem}: {values}");
        }
        if is_intended {
            judgement.doubts.push(problem);
        } else {
            judgement.findings.push(Finding::broken(problem, FIX));
        }
    }
    let is_explained = judgement.state() != State::Holds || comparison.missing_cert_san.is_some();
    if !comparison.is_endpoint_known && !is_explained {
        let endpoint = comparison
            .join
            .endpoint
            .as_ref()
            .map_or("nothing", |url| url.authority());
        judgement.doubts.push(format!(
            "{target} dials {endpoint}, which the cluster is not known to serve"
        ));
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

/// Doubts an address that only the pool file gives. A load balancer may have moved since that was written.
fn pinned_address_doubt(scene: &Scene<'_>, join: &Join) -> Option<String> {
    let pinned = scene.subject.pool.file.network.apiserver_address.as_ref()?;
    let address = join.address.filter(|address| address == pinned.as_ref())?;
    let mut of_cluster = IndexSet::<IpAddr>::from_iter(addresses_of_cluster(scene));
    if let Ok(control_plane) = scene.facts.control_plane {
        let listed = cert_sans::owners_entries(control_plane);
        of_cluster.extend(listed.iter().filter_map(|entry| entry.parse::<IpAddr>().ok()));
    }
    if of_cluster.contains(&address) {
        return None;
    }
    let target = &scene.names.template;
    Some(format!(
        "{target} dials {address}, as network.apiserverAddress says, and the cluster has only [{}]",
        list(of_cluster)
    ))
}

/// Those of the Service, of the control plane and of the Cluster's endpoint.
fn addresses_of_cluster(scene: &Scene<'_>) -> Vec<IpAddr> {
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
