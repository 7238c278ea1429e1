//! Compares a template's address, CAs and tokens with the cluster's. That needs no render, and so no pool file.

use std::net::IpAddr;

use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;
use url::{Host, Url};

use super::{Findings, Subject};
use crate::agent::gather::{self, Objects, read_stored_spec};
use crate::config::parsed_spec::TEMPLATE_SPEC;
use crate::config::pool::SecretKey;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

const CONTROL_PLANE_ADDRESSES: [&str; 3] = [
    "/spec/controlPlaneEndpoint/host",
    "/spec/network/serviceAddress",
    "/spec/network/advertiseAddress",
];

/// How a template compares with its cluster.
#[derive(Default)]
pub struct Comparison {
    /// Some part is not the cluster's.
    pub differs: bool,
    /// Why some part could not be compared.
    pub unknown: Vec<String>,
}

/// The main document of a template's config. Null if it has none.
pub fn config_of(template: &Object) -> Value {
    match &read_stored_spec(template.at(TEMPLATE_SPEC)).as_json()["data"] {
        Value::Array(documents) => documents.first().cloned().unwrap_or_default(),
        config => config.clone(),
    }
}

/// Reports each part with which a new worker would fail.
pub fn compare(
    subject: &Subject,
    objects: &Objects,
    template: &Object,
    now: Timestamp,
    found: &mut Findings,
) -> Comparison {
    let pool = &subject.pool;
    let names = &pool.names;
    let keys = &pool.file.sources.keys;
    let config = config_of(template);
    let mut comparison = Comparison::default();
    if !config["cluster"].is_object() {
        comparison.unknown.push("it holds no whole config".to_owned());
        return comparison;
    }

    let cluster = &config["cluster"];
    let machine = &config["machine"];
    let address = has_address(subject, objects, &config);
    let kubernetes_ca = trusts(
        &cluster["ca"],
        objects,
        &names.kubernetes_ca,
        &keys.kubernetes_ca(),
        now,
    );
    let talos_ca = trusts(&machine["ca"], objects, &names.talos_ca, &keys.talos_ca(), now);
    let tokens = gather::tokens(pool, objects, "");
    let tokens = tokens.as_ref().map_err(Failure::clone);
    let bootstrap_token = tokens
        .clone()
        .map(|tokens| cluster["token"] == tokens.bootstrap.expose_secret());
    let talos_token = tokens.map(|tokens| machine["token"] == tokens.machine.expose_secret());

    let parts = [
        ("apiserver address", address),
        ("Kubernetes CA", kubernetes_ca),
        ("bootstrap token", bootstrap_token),
        ("Talos CA", talos_ca),
        ("Talos token", talos_token),
    ];
    for (part, is_same) in parts {
        match is_same {
            Ok(true) => {}
            Ok(false) => {
                comparison.differs = true;
                let problem = format!("the {part} in {} is not the cluster's", names.template);
                found.broken_step(problem, "run apply, or whatever else writes that template");
            }
            Err(failure) => comparison.unknown.push(failure.advice.problem),
        }
    }
    comparison
}

fn trusts(
    ca: &Value,
    objects: &Objects,
    target: &Target,
    key: &SecretKey<'_>,
    now: Timestamp,
) -> Result<bool, Failure> {
    let authority = gather::authority(target, objects.required(target, "")?, key, now)?;
    Ok(authority.signer_is_in(ca["crt"].as_str().unwrap_or_default()))
}

fn has_address(subject: &Subject, objects: &Objects, config: &Value) -> Result<bool, Failure> {
    let pool = &subject.pool;
    let Some(dialled) = dialled_address(config) else {
        return Err(Reason::UnusableInput.because("it finds its apiserver through DNS", ""));
    };
    if subject.has_file {
        return Ok(dialled == gather::apiserver_address(pool, objects)?);
    }

    // No file says which of these the workers were meant to dial.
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
    Ok(addresses.iter().any(|address| address.parse() == Ok(dialled)))
}

/// The endpoint's address, or the one that the config's own hosts file gives its name.
fn dialled_address(config: &Value) -> Option<IpAddr> {
    let endpoint = Url::parse(config["cluster"]["controlPlane"]["endpoint"].as_str()?).ok()?;
    let name = match endpoint.host()? {
        Host::Ipv4(address) => return Some(address.into()),
        Host::Ipv6(address) => return Some(address.into()),
        Host::Domain(name) => Value::from(name),
    };
    for entry in config["machine"]["network"]["extraHostEntries"].as_array()? {
        let aliases = entry["aliases"].as_array();
        if aliases.is_some_and(|aliases| aliases.contains(&name)) {
            return entry["ip"].as_str()?.parse().ok();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::assert_rows;

    #[test]
    fn a_worker_dials_the_endpoints_address_or_that_of_its_host_entry() {
        let hosts = json!([{"ip": "192.0.2.1", "aliases": ["a"]}, {"ip": "192.0.2.2", "aliases": ["b", "c"]}]);
        let rows = [
            ("https://192.0.2.7:6443", Some("192.0.2.7")),
            ("https://[fd00::7]:6443", Some("fd00::7")),
            ("https://c:6443", Some("192.0.2.2")),
            ("https://only-in-dns:6443", None),
            ("not a URL", None),
        ];
        assert_rows(rows.map(|(endpoint, expected)| {
            let config = json!({
                "cluster": {"controlPlane": {"endpoint": endpoint}},
                "machine": {"network": {"extraHostEntries": hosts}},
            });
            (
                endpoint,
                dialled_address(&config),
                expected.map(|text| text.parse().unwrap()),
            )
        }));
    }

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
