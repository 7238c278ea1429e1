//! Has the judge look at the stored template, whoever wrote it. That needs no render, and so no pool file.

use std::net::IpAddr;

use jiff::Timestamp;
use serde_json::Value;

use super::{Findings, Subject};
use crate::agent::gather::{self, Objects, cluster, read_stored_spec};
use crate::config::inputs::Known;
use crate::config::judge::judge_stored;
use crate::config::parsed_spec::TEMPLATE_SPEC;
use crate::config::pool::SecretKey;
use crate::config::problems::Problems;
use crate::support::failure::{Advice, Failure};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

const CONTROL_PLANE_ADDRESSES: [&str; 3] = [
    "/spec/controlPlaneEndpoint/host",
    "/spec/network/serviceAddress",
    "/spec/network/advertiseAddress",
];
const FIX: &str = "run apply, or whatever else writes that template";

/// What came of a stored template.
#[derive(Default)]
pub struct Verdict {
    /// A new worker would fail with it.
    pub is_broken: bool,
    /// Why some part could not be compared.
    pub unknown: Vec<String>,
    pub warnings: Vec<Advice>,
}

/// The main document of a template's config. Null if it has none.
pub fn config_of(template: &Object) -> Value {
    match &read_stored_spec(template.at(TEMPLATE_SPEC)).as_json()["data"] {
        Value::Array(documents) => documents.first().cloned().unwrap_or_default(),
        config => config.clone(),
    }
}

/// Reports each reason why a new worker would fail.
pub fn judge(subject: &Subject, objects: &Objects, template: &Object, now: Timestamp, found: &mut Findings) -> Verdict {
    let pool = &subject.pool;
    let names = &pool.names;
    let keys = &pool.file.sources.keys;
    let spec = template.at(TEMPLATE_SPEC);
    let mut verdict = Verdict::default();
    if spec["generateType"] != "none" {
        verdict.unknown.push("it holds no whole config".to_owned());
        return verdict;
    }

    let authority =
        |target: &Target, key: &SecretKey<'_>| gather::authority(target, objects.required(target, "")?, key, now);
    let addresses = verdict.if_known(addresses(subject, objects));
    let kubernetes_ca = verdict.if_known(authority(&names.kubernetes_ca, &keys.kubernetes_ca()));
    let talos_ca = verdict.if_known(authority(&names.talos_ca, &keys.talos_ca()));
    let tokens = verdict.if_known(gather::tokens(pool, objects, ""));
    let has_cluster = objects.present(&cluster::target(&names.cluster, objects)).is_some();
    let network = gather::network(pool, objects).ok().filter(|_| has_cluster);
    let known = Known {
        addresses: addresses.as_deref().unwrap_or_default(),
        port: gather::apiserver_port(pool, objects).ok().filter(|_| subject.has_file),
        control_plane: objects.present(&names.control_plane),
        network: network.as_ref(),
        kubernetes_ca: kubernetes_ca.as_ref(),
        talos_ca: talos_ca.as_ref(),
        tokens: tokens.as_ref(),
        size: None,
    };

    let mut problems = Problems::default();
    let comparison = judge_stored(spec, &pool.file, &known, &mut problems);
    for error in &problems.errors {
        found.broken_step(format!("{} makes no Node: {error}", names.template), FIX);
    }
    for difference in &comparison.differences {
        let problem = format!("the {} in {} is not the cluster's", difference.part, names.template);
        found.broken_step(problem, FIX);
    }
    if comparison.depends_on_dns {
        verdict.unknown.push("it finds its apiserver through DNS".to_owned());
    }
    verdict.is_broken = !problems.errors.is_empty() || !comparison.differences.is_empty();
    verdict.warnings = problems.warnings;
    verdict
}

impl Verdict {
    fn if_known<T>(&mut self, read: Result<T, Failure>) -> Option<T> {
        read.map_err(|failure| self.unknown.push(failure.advice.problem)).ok()
    }
}

/// Each address that the workers may be meant to dial.
fn addresses(subject: &Subject, objects: &Objects) -> Result<Vec<IpAddr>, Failure> {
    let pool = &subject.pool;
    if subject.has_file {
        return Ok(vec![gather::apiserver_address(pool, objects)?]);
    }
    let service = objects.required(&pool.names.service, "")?;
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::assert_rows;

    #[test]
    fn a_templates_config_is_its_main_document() {
        let rows = [
            ("machine: {type: worker}", json!("worker")),
            ("machine: {type: worker}\n---\nkind: ZswapConfig", json!("worker")),
            ("", Value::Null),
        ];
        assert_rows(rows.map(|(data, expected)| {
            let template = json!({"metadata": {}, "spec": {"template": {"spec": {"data": data}}}});
            let config = config_of(&serde_json::from_value(template).unwrap());
            (data, config["machine"]["type"].clone(), expected)
        }));
    }
}
