//! Has the judge look at the stored template, whoever wrote it. That needs no render, and so no pool file.

use std::net::IpAddr;

use jiff::Timestamp;
use serde_json::Value;

use super::{Findings, State, Subject, control_plane};
use crate::agent::gather::{self, Objects, cluster};
use crate::config::inputs::{Authority, Known};
use crate::config::judge::{self, CONTROL_PLANE_ADDRESSES, Comparison, Join};
use crate::config::pool::SecretKey;
use crate::config::pool::reservations::NodeSize;
use crate::config::problems::Problems;
use crate::config::version::Version;
use crate::support::failure::{Advice, Failure};
use crate::support::kinds::Target;
use crate::support::object::Fields;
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
            (true, true) => self.report_differences(target, &comparison, found),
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
        Judgement {
            state: found.shown().unwrap_or(State::Holds),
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
        let has_cluster = objects.present(&cluster::target(&names.cluster, objects)).is_some();
        let network = gather::network(pool, objects).ok().filter(|_| has_cluster);
        let known = Known {
            addresses: addresses.as_deref().unwrap_or_default(),
            port: or_lacking(gather::apiserver_port(pool, objects), found),
            added_cert_sans: &[],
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
                found.unknown(problem, TRY_IT);
            } else {
                found.broken(problem, FIX);
            }
        }
        let is_explained = found.shown().is_some();
        if !comparison.is_endpoint_known && !is_explained {
            let endpoint = comparison
                .join
                .endpoint
                .as_ref()
                .map_or("nothing", |url| url.authority());
            let problem = format!("{target} dials {endpoint}, which the cluster is not known to serve");
            found.unknown(problem, TRY_IT);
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
    let service = objects.required(&pool.names.service, IF_MISSING)?;
    let mut addresses = service.texts("/spec/clusterIPs");
    addresses.extend(service.texts("/spec/externalIPs"));
    for ingress in service.items("/status/loadBalancer/ingress") {
        addresses.extend(ingress["ip"].as_str());
    }
    if let Some(control_plane) = objects.present(&pool.names.control_plane) {
        for pointer in CONTROL_PLANE_ADDRESSES {
            addresses.extend(control_plane.text(pointer));
        }
    }
    Ok(addresses.iter().filter_map(|address| address.parse().ok()).collect())
}
