//! Compares a template's address, CAs and tokens with the cluster's. That needs no render, and so no pool file.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;
use url::{Host, Url};

use super::{Findings, Subject};
use crate::api::{Fields, Object, Target};
use crate::failure::Failure;
use crate::gather::{self, Objects, read_stored_spec};
use crate::parsed_spec::TEMPLATE_SPEC;
use crate::pool::SecretKey;

/// What came of it.
#[derive(Default)]
pub struct Comparison {
    pub differs: bool,
    /// Why some part could not be compared.
    pub unknown: Vec<String>,
}

/// The main document of a template's config. Null if it has none.
pub fn config_of(template: &Object) -> Value {
    match read_stored_spec(template.at(TEMPLATE_SPEC)).to_json()["data"].take() {
        Value::Array(documents) => documents.into_iter().next().unwrap_or_default(),
        config => config,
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

    let tokens = gather::tokens(pool, objects, "").map_err(|failure| failure.advice.problem);
    let has_token = |stored: &Value, pick: fn(&gather::Tokens) -> &str| match &tokens {
        Ok(tokens) => Ok(stored == pick(tokens)),
        Err(why) => Err(why.clone()),
    };
    let has_ca = |stored: &Value, target: &Target, key: &SecretKey<'_>| {
        trusts(stored, objects, target, key, now).map_err(|failure| failure.advice.problem)
    };
    let cluster = &config["cluster"];
    let machine = &config["machine"];
    let parts = [
        ("apiserver address", has_address(subject, objects, &config)),
        (
            "Kubernetes CA",
            has_ca(&cluster["ca"]["crt"], &names.kubernetes_ca, &keys.kubernetes_ca()),
        ),
        (
            "bootstrap token",
            has_token(&cluster["token"], |tokens| tokens.bootstrap.expose_secret()),
        ),
        (
            "Talos CA",
            has_ca(&machine["ca"]["crt"], &names.talos_ca, &keys.talos_ca()),
        ),
        (
            "Talos token",
            has_token(&machine["token"], |tokens| tokens.machine.expose_secret()),
        ),
    ];
    for (part, is_same) in parts {
        match is_same {
            Ok(true) => {}
            Ok(false) => {
                comparison.differs = true;
                let problem = format!("the {part} in {} is not the cluster's", names.template);
                found.broken_link(problem, "run apply, or whatever else writes that template");
            }
            Err(why) => comparison.unknown.push(why),
        }
    }
    comparison
}

/// Whether the stored bundle holds the certificate that signs, which during a rotation is not all of the Secret's.
fn trusts(
    stored: &Value,
    objects: &Objects,
    target: &Target,
    key: &SecretKey<'_>,
    now: Timestamp,
) -> Result<bool, Failure> {
    let authority = gather::authority(target, objects.required(target, "")?, key, now)?;
    let without_spaces = |text: &str| -> String { text.split_whitespace().collect() };
    let stored = BASE64_STANDARD.decode(without_spaces(stored.as_str().unwrap_or_default()));
    let stored = without_spaces(&String::from_utf8_lossy(&stored.unwrap_or_default()));
    let up_to_first_end = authority.pem.split("-----END").next().unwrap_or_default();
    let first = up_to_first_end.rsplit("-----").next().unwrap_or_default();
    Ok(stored.contains(&without_spaces(first)))
}

fn has_address(subject: &Subject, objects: &Objects, config: &Value) -> Result<bool, String> {
    let pool = &subject.pool;
    let dialled = dialled_address(config).ok_or("it finds its apiserver through DNS")?;
    if subject.has_file {
        let address = gather::apiserver_address(pool, objects).map_err(|failure| failure.advice.problem)?;
        return Ok(dialled == address);
    }
    let service = objects.required(&pool.names.service, "");
    let service = service.map_err(|failure| failure.advice.problem)?;
    let mut addresses = service.texts("/spec/clusterIPs");
    addresses.extend(service.texts("/spec/externalIPs"));
    for ingress in service.items("/status/loadBalancer/ingress") {
        addresses.extend(ingress["ip"].as_str());
    }
    if let Some(control_plane) = objects.present(&pool.names.control_plane) {
        for pointer in [
            "/spec/controlPlaneEndpoint/host",
            "/spec/network/serviceAddress",
            "/spec/network/advertiseAddress",
        ] {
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
    let mut entries = config["machine"]["network"]["extraHostEntries"].as_array()?.iter();
    let entry = entries.find(|entry| {
        entry["aliases"]
            .as_array()
            .is_some_and(|aliases| aliases.contains(&name))
    })?;
    entry["ip"].as_str()?.parse().ok()
}
