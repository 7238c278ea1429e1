//! Has the judge look at the stored template, whoever wrote it. That needs no render, and so no pool file.

use std::net::IpAddr;

use indexmap::IndexSet;
use jiff::Timestamp;
use serde_json::Value;

use super::{Findings, State, Subject, Topic, control_plane};
use crate::agent::gather::{self, Objects, cluster};
use crate::agent::plan::cert_sans;
use crate::config::inputs::{Authority, Known};
use crate::config::judge::{self, CONTROL_PLANE_ADDRESSES, Comparison, Join};
use crate::config::pool::reservations::NodeSize;
use crate::config::pool::{Pool, SecretKey};
use crate::config::problems::Problems;
use crate::config::version::Version;
use crate::support::failure::{Advice, Failure};
use crate::support::kinds::Target;
use crate::support::object::Fields;
use crate::support::words::list;
use crate::support::yaml::is_blank;

const FIX: &str = "run apply, or whatever else writes that template";
const IF_MISSING: &str = "create it, or give `check` a pool file that names another under `sources`";
const TRY_IT: &str = "see what `check --probe` finds";

/// A stored template's spec, and what more is known of it.
pub struct Stored<'a> {
    pub spec: &'a Value,
    pub size: Option<&'a NodeSize>,
    /// It is what the pool file asks for, so an address or a token that is not the cluster's may be a second one.
    pub is_intended: bool,
}

/// What came of judging a stored template.
pub struct Judgement {
    pub state: State,
    pub warnings: Vec<Advice>,
    /// What a worker would join with. `None` if the template holds no config.
    pub join: Option<Join>,
}

impl Stored<'_> {
    /// Reports why a new worker would fail, or what is missing to tell.
    pub fn judge(&self, subject: &Subject, objects: &Objects, now: Timestamp, found: &mut Findings) -> Judgement {
        let pool = &subject.pool;
        let target = &pool.names.template;
        let has_config = !judge::is_generated(self.spec);
        let is_kamajis = control_plane::is_kamajis(subject, objects);
        let mut problems = Problems::default();

        let comparison = if is_kamajis && has_config {
            self.compare(subject, objects, now, &mut problems, found)
        } else {
            judge::judge_stored(self.spec, &pool.file, &Known::default(), &mut problems)
        };
        self.report_errors(subject, &problems.errors, found);
        match (is_kamajis, has_config) {
            (true, true) => {
                self.report_differences(target, &comparison, found);
                doubt_pinned_address(pool, objects, &comparison.join, found);
            }
            (true, false) => {
                let why =
                    "generateType: has CABPT make a PKI of its own, which Kamaji does not know; it must be `none`";
                found.broken(format!("{target} makes no Node: {why}"), FIX);
            }
            (false, true) => found.unknown(
                format!("{target} can be compared only with Kamaji's control plane"),
                TRY_IT,
            ),
            (false, false) => {}
        }
        if !is_blank(&self.spec["configPatches"]) {
            let problem = format!("{target} has configPatches, which are not judged");
            found.unknown(problem, "write them as strategicPatches");
        }
        let unless_shown = if found.has_doubts() {
            State::Unknown
        } else {
            State::Holds
        };
        let state = found.shown().unwrap_or(unless_shown);
        if let Some(host) = &comparison.missing_cert_san {
            let problem = format!(
                "the certSANs of {} lack {host}, which workers dial",
                pool.names.control_plane
            );
            let fix = "run apply, or add it where the control plane is defined";
            found.about(Topic::CertSans).broken(problem, fix);
            found.about(Topic::Template);
        }
        Judgement {
            state,
            warnings: problems.warnings,
            join: has_config.then_some(comparison.join),
        }
    }

    fn report_errors(&self, subject: &Subject, errors: &[String], found: &mut Findings) {
        let target = &subject.pool.names.template;
        let cabpt = subject.pool.file.cabpt_talos_minor();
        let talos = self.spec["talosVersion"].as_str().and_then(Version::release_of);
        // Only a pool file says which CABPT runs.
        let may_have_newer_cabpt = !subject.has_file && talos.is_some_and(|talos| talos.minor > cabpt);
        for error in errors {
            if may_have_newer_cabpt {
                let problem = format!("if CABPT embeds Talos 1.{cabpt}, {target} makes no Node: {error}");
                found.unknown(problem, "give `check` a pool file that has talos.cabptVersion");
            } else {
                found.broken(format!("{target} makes no Node: {error}"), FIX);
            }
        }
    }

    /// Reports each fact of the cluster that could not be had, and judges with the rest.
    fn compare(
        &self,
        subject: &Subject,
        objects: &Objects,
        now: Timestamp,
        problems: &mut Problems,
        found: &mut Findings,
    ) -> Comparison {
        let pool = &subject.pool;
        let names = &pool.names;
        let kubernetes_key = pool.file.sources.keys.kubernetes_ca();
        let addresses = or_lacking(addresses(subject, objects), found);
        let kubernetes_ca = or_lacking(authority(&names.kubernetes_ca, &kubernetes_key, objects, now), found);
        let talos_ca = or_lacking(talos_ca(subject, objects, now), found);
        let tokens = or_lacking(gather::tokens(pool, objects, IF_MISSING), found);
        let network = gather::network(pool, objects).ok();
        let known = Known {
            addresses: addresses.as_deref().unwrap_or_default(),
            port: or_lacking(gather::apiserver_port(pool, objects), found),
            are_addresses_kamajis: names.apiserver.is_some() && names.is_service_kamajis(),
            control_plane: objects.present(&names.control_plane),
            network: network.as_ref(),
            kubernetes_ca: kubernetes_ca.as_ref(),
            talos_ca: talos_ca.as_ref(),
            tokens: tokens.as_ref(),
            size: self.size,
        };
        judge::judge_stored(self.spec, &pool.file, &known, problems)
    }

    fn report_differences(&self, target: &Target, comparison: &Comparison, found: &mut Findings) {
        for difference in &comparison.differences {
            let mut problem = format!("the {} in {target} is not the cluster's", difference.part);
            if let Some(values) = &difference.values {
                problem = format!("{problem}: {values}");
            }
            if self.is_intended {
                found.doubt(problem);
            } else {
                found.broken(problem, FIX);
            }
        }
        let is_explained = found.shown().is_some() || found.has_doubts() || comparison.missing_cert_san.is_some();
        if !comparison.is_endpoint_known && !is_explained {
            let endpoint = comparison
                .join
                .endpoint
                .as_ref()
                .map_or("nothing", |url| url.authority());
            found.doubt(format!(
                "{target} dials {endpoint}, which the cluster is not known to serve"
            ));
        }
    }
}

fn or_lacking<T>(read: Result<T, Failure>, found: &mut Findings) -> Option<T> {
    read.map_err(|failure| found.lacks(&failure)).ok()
}

/// The cluster's Talos CA. Fails if it is missing or unusable.
pub fn talos_ca(subject: &Subject, objects: &Objects, now: Timestamp) -> Result<Authority, Failure> {
    let pool = &subject.pool;
    authority(&pool.names.talos_ca, &pool.file.sources.keys.talos_ca(), objects, now)
}

fn authority(target: &Target, key: &SecretKey<'_>, objects: &Objects, now: Timestamp) -> Result<Authority, Failure> {
    gather::authority(target, objects.required(target, IF_MISSING)?, key, now)
}

/// Each address that the workers may be meant to dial.
fn addresses(subject: &Subject, objects: &Objects) -> Result<Vec<IpAddr>, Failure> {
    let pool = &subject.pool;
    if subject.has_file {
        return Ok(vec![gather::apiserver_address(pool, objects)?]);
    }
    objects.required(&pool.names.service, IF_MISSING)?;
    Ok(addresses_of_cluster(pool, objects))
}

/// Doubts an address that only the pool file gives. A load balancer may have moved since that was written.
fn doubt_pinned_address(pool: &Pool, objects: &Objects, join: &Join, found: &mut Findings) {
    let pinned = pool.file.network.apiserver_address.as_ref();
    let Some(address) = join
        .address
        .filter(|address| pinned.is_some_and(|pinned| pinned.as_ref() == address))
    else {
        return;
    };
    let mut of_cluster = addresses_of_cluster(pool, objects);
    if let Some(control_plane) = objects.present(&pool.names.control_plane) {
        let listed = cert_sans::owners_entries(control_plane);
        of_cluster.extend(listed.iter().filter_map(|entry| entry.parse::<IpAddr>().ok()));
    }
    if !of_cluster.contains(&address) {
        let target = &pool.names.template;
        let of_cluster = list(IndexSet::<IpAddr>::from_iter(of_cluster));
        found.doubt(format!(
            "{target} dials {address}, as network.apiserverAddress says, and the cluster has only [{of_cluster}]"
        ));
    }
}

/// Those of the Service, of the control plane and of the Cluster's endpoint.
fn addresses_of_cluster(pool: &Pool, objects: &Objects) -> Vec<IpAddr> {
    let names = &pool.names;
    let mut addresses = Vec::new();
    if let Some(service) = objects.present(&names.service) {
        addresses.extend(service.texts("/spec/clusterIPs"));
        addresses.extend(service.texts("/spec/externalIPs"));
        for ingress in service.items("/status/loadBalancer/ingress") {
            addresses.extend(ingress["ip"].as_str());
        }
    }
    if let Some(control_plane) = objects.present(&names.control_plane) {
        for pointer in CONTROL_PLANE_ADDRESSES {
            addresses.extend(control_plane.text(pointer));
        }
    }
    if let Some(cluster) = objects.present(&cluster::target(&names.cluster, objects)) {
        addresses.extend(cluster.text("/spec/controlPlaneEndpoint/host"));
    }
    addresses.iter().filter_map(|address| address.parse().ok()).collect()
}
