//! Has the judge look at the stored template, whoever wrote it. That needs no render, and so no pool file.

use std::net::IpAddr;

use indexmap::IndexSet;
use serde_json::Value;
use talos_config::judge::{self, Comparison, Join};
use talos_config::known::{Known, Releases};
use talos_config::problems::Problems;
use talos_config::text::words::list;
use talos_config::version::{TABLES, Version};
use talos_config::yaml::is_blank;

use super::{Finding, Scene, State, known};
use crate::agent::gather::KUBELET_LAG;
use crate::agent::plan::cert_sans;
use crate::pool::Names;
use crate::support::failure::Problem;
use crate::support::object::Fields;

const FIX: &str = "run apply, or whatever else writes that template";

/// The community fork of CABPT has further ones.
const JUDGED_FIELDS: [&str; 6] = [
    "generateType",
    "talosVersion",
    "data",
    "configPatches",
    "strategicPatches",
    "hostname",
];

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
    let is_generated = judge::is_generated(spec);
    let mut judgement = Judgement::default();
    let known = if scene.is_kamajis() {
        known::under_kamaji(scene, &mut judgement.findings)
    } else {
        known::by_contract(scene, is_generated)
    };
    let comparison = judge_as_cabpt(scene, spec, &known, &mut judgement);
    let is_judged = judgement
        .findings
        .iter()
        .all(|finding| finding.shows != Some(State::Broken));
    let has_own_pki = is_generated && !comparison.overridden.contains(&"machine.ca.crt");

    match (scene.is_kamajis(), has_own_pki) {
        (true, true) => {
            let why = "generateType: has CABPT make a PKI of its own, which Kamaji does not know; it must be `none`";
            judgement
                .findings
                .insert(0, Finding::broken(format!("{target} makes no Node: {why}"), FIX));
        }
        (true, false) => {
            add_differences(scene, &comparison, is_intended, &mut judgement);
            judgement.doubts.extend(pinned_address_doubt(scene, &comparison.join));
        }
        (false, true) if is_judged => judgement
            .findings
            .extend(doubts_of_generated(scene, spec, &known, &comparison)),
        (false, true) => {}
        (false, false) => add_differences(scene, &comparison, is_intended, &mut judgement),
    }
    judgement.findings.extend(skew(scene, &comparison));
    for (field, value) in spec.as_object().into_iter().flatten() {
        if !JUDGED_FIELDS.contains(&field.as_str()) && !is_blank(value) && *value != false {
            let problem = format!("{target} has {field}, whose effect on the config cannot be seen from here");
            judgement.findings.push(Finding::unknown(
                problem,
                "scale the pool by one, and see whether that Machine joins",
            ));
        }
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
    judgement.join = (!has_own_pki).then_some(comparison.join);
    judgement
}

/// Adds to `judgement` what CABPT, Talos or the kubelet would refuse.
fn judge_as_cabpt(scene: &Scene<'_>, spec: &Value, known: &Known<'_>, judgement: &mut Judgement) -> Comparison {
    let target = &scene.names.template;
    let file = &scene.subject.pool.file;
    let mut releases = file.releases();
    releases.is_talos_known = file.own_talos_version().is_some();
    if judge::is_generated(spec) {
        releases.kubelet = scene.machine_version();
    }
    let judge_with = |cabpt_minor: u32| {
        let releases = Releases {
            cabpt_minor,
            ..releases.clone()
        };
        let mut problems = Problems::default();
        (judge::judge_stored(spec, &releases, known, &mut problems), problems)
    };
    let (comparison, problems) = judge_with(releases.cabpt_minor);

    // Only a pool file says which CABPT runs. For a newer Talos it may be a newer one, and then the two must agree.
    let talos = spec["talosVersion"].as_str().and_then(Version::release_of);
    if let Some(newer) = talos.filter(|talos| !scene.subject.has_file && talos.minor > releases.cabpt_minor) {
        let (_, with_newer) = judge_with(newer.minor);
        let lone_error = match (problems.errors.first(), with_newer.errors.first()) {
            (Some(error), None) => Some((releases.cabpt_minor, error)),
            (None, Some(error)) => Some((newer.minor, error)),
            _ => None,
        };
        if let Some((minor, error)) = lone_error {
            let problem = format!("if CABPT embeds Talos 1.{minor}, {target} makes no Node: {error}");
            judgement.findings.push(Finding::unknown(
                problem,
                "give `check` a pool file that has talos.cabptVersion",
            ));
            return comparison;
        }
    }
    for error in &problems.errors {
        judgement
            .findings
            .push(Finding::broken(format!("{target} makes no Node: {error}"), FIX));
    }
    judgement.warnings = problems.warnings;
    comparison
}

/// CABPT takes all that a worker joins with from a Talos control plane. Whatever departs from that is not known to work.
fn doubts_of_generated(scene: &Scene<'_>, spec: &Value, known: &Known<'_>, comparison: &Comparison) -> Vec<Finding> {
    let Scene { names, cluster, .. } = scene;
    let mut findings = Vec::new();
    let kind = scene
        .objects
        .present(cluster)
        .and_then(|cluster| cluster.text("/spec/controlPlaneRef/kind"));
    if let Some(kind) = kind.filter(|kind| *kind != "TalosControlPlane") {
        findings.push(Finding::unknown(
            format!(
                "{} has CABPT make a PKI, which a {kind} is not known to share",
                names.template
            ),
            "give the template a whole config, with `generateType: none`",
        ));
    }
    if known.endpoint.is_none() {
        let problem = format!("{cluster} has no controlPlaneEndpoint for workers to dial");
        findings.push(Finding::unknown(problem, "see its infrastructure cluster, or set it"));
    }
    if let Ok(talos) = Version::talos(spec["talosVersion"].as_str().unwrap_or_default())
        && let Some(&(oldest, newest)) = TABLES.kubernetes_window.get(&talos.minor)
        && let Some(kubelet) = comparison
            .kubelet_minor
            .filter(|minor| !(oldest..=newest).contains(minor))
    {
        findings.push(Finding::unknown(
            format!(
                "{} is for Talos {talos}, which does not run Kubernetes v1.{kubelet}",
                names.template
            ),
            "if the workers' image has another Talos, write only the minor in talosVersion",
        ));
    }
    for setting in &comparison.overridden {
        let problem = format!(
            "a patch of {} changes {setting}, which CABPT takes from the cluster",
            names.template
        );
        findings.push(Finding::unknown(
            problem,
            "remove that from the patch, or make sure that the control plane has the same",
        ));
    }
    findings
}

/// Compares the kubelet that a new worker would run with the control plane.
fn skew(scene: &Scene<'_>, comparison: &Comparison) -> Option<Finding> {
    let Names {
        template,
        control_plane,
        ..
    } = scene.names;
    let kubelet = comparison.kubelet_minor?;
    let server = scene.control_plane_version()?;
    // Where that is the deployment's own version, Cluster API has a check for it, which its step reports.
    let is_deployments = scene.machine_version().is_some_and(|claimed| claimed.minor == kubelet);
    if is_deployments || (kubelet..=kubelet + KUBELET_LAG).contains(&server.minor) {
        return None;
    }
    let problem = format!("{template} runs kubelet v1.{kubelet}, which may not join {control_plane} at {server}");
    Some(Finding::broken(
        problem,
        "give it a kubelet of that minor, or of one of the three before",
    ))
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
        judgement.doubts.push(if scene.is_kamajis() {
            format!("{target} dials {endpoint}, which the cluster is not known to serve")
        } else {
            format!("{target} dials {endpoint} with tokens that only Kamaji's Secrets could confirm")
        });
    }
}

/// Doubts an address that only the pool file gives. A load balancer may have moved since that was written.
fn pinned_address_doubt(scene: &Scene<'_>, join: &Join) -> Option<String> {
    let pinned = scene.subject.pool.file.network.apiserver_address.as_ref()?;
    let address = join.address.filter(|address| address == pinned.as_ref())?;
    let mut of_cluster = IndexSet::<IpAddr>::from_iter(known::addresses_of_cluster(scene));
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
