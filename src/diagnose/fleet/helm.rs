//! Reads a release's values from the Secret in which Helm keeps it.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::kube::{Api, ApiError};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Each list has the server scan the namespace, so for more releases than this, one list asks for all.
const MOST_NAMES_IN_A_SELECTOR: usize = 20;
/// A Secret's megabyte can unpack to a thousand.
const LARGEST_RELEASE: usize = 16 * 1024 * 1024;
/// Parsed, values can take seventy times the memory of their text.
const LARGEST_VALUES: usize = 1024 * 1024;

/// One revision of a release.
pub struct Release {
    pub revision: u32,
    /// The chart's name.
    pub chart: String,
    /// The chart's own values, with the user's over them.
    pub values: Value,
}

/// A release as Helm stores it, with its values still as text.
#[derive(Deserialize)]
struct Stored<'a> {
    version: u32,
    #[serde(borrow)]
    chart: Chart<'a>,
    config: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Chart<'a> {
    metadata: Option<Metadata>,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
}

/// The name of the release that an object belongs to.
pub fn release_of(object: &Object) -> Option<&str> {
    object.annotation("meta.helm.sh/release-name")
}

/// The latest revision of each of these releases that the namespace has, or why it is unreadable, by name.
pub async fn read(
    api: &Api,
    namespace: &str,
    names: &BTreeSet<&str>,
) -> Result<HashMap<String, Result<Release, Failure>>, ApiError> {
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    let mut selector = "owner=helm,status notin (superseded,uninstalled)".to_owned();
    if names.len() <= MOST_NAMES_IN_A_SELECTOR {
        let listed: Vec<&str> = names.iter().copied().collect();
        selector = format!("{selector},name in ({})", listed.join(","));
    }
    let if_wanted = |secret: &Object| {
        let name = secret.label("name").filter(|name| names.contains(name))?;
        let revision: Option<u32> = secret.label("version").and_then(|text| text.parse().ok());
        let release = decode(secret).map_err(|why| unreadable(namespace, secret, why));
        Some((revision, (name.to_owned(), release)))
    };
    let mut listed = api.list(&kinds::SECRET.all_in(namespace), &selector, if_wanted).await?;
    listed.sort_by_key(|(revision, _)| *revision);
    Ok(listed.into_iter().map(|(_, entry)| entry).collect())
}

fn unreadable(namespace: &str, secret: &Object, why: &str) -> Failure {
    let target = kinds::SECRET.named(namespace, &secret.name_any());
    let fix = "upgrade that release, or give `check` the pool file with -f";
    Reason::UnusableInput.because(format!("the Helm release in {target} {why}"), fix)
}

/// Fails with words that quote nothing, since a release's values may be secret.
fn decode(secret: &Object) -> Result<Release, &'static str> {
    const DAMAGED: &str = "cannot be unpacked";
    let encoded = secret.secret_bytes("release").ok_or(DAMAGED)?;
    let packed = BASE64_STANDARD.decode(encoded).map_err(|_| DAMAGED)?;
    let mut json = Vec::new();
    let mut unpacked = GzDecoder::new(packed.as_slice()).take(LARGEST_RELEASE as u64 + 1);
    unpacked.read_to_end(&mut json).map_err(|_| DAMAGED)?;
    if json.len() > LARGEST_RELEASE {
        return Err("unpacks to more than 16 MiB");
    }
    let stored: Stored<'_> = serde_json::from_slice(&json).map_err(|_| DAMAGED)?;

    let texts: Vec<&str> = [stored.chart.values, stored.config]
        .into_iter()
        .flatten()
        .map(RawValue::get)
        .collect();
    if texts.iter().map(|text| text.len()).sum::<usize>() > LARGEST_VALUES {
        return Err("has more than 1 MiB of values");
    }
    let mut values = Value::Null;
    for text in texts {
        let layer = serde_json::from_str(text).map_err(|_| DAMAGED)?;
        overlay(&mut values, Value::Object(layer));
    }
    Ok(Release {
        revision: stored.version,
        chart: stored.chart.metadata.unwrap_or_default().name,
        values,
    })
}

/// As in Helm: maps merge, and anything else replaces.
pub fn overlay(base: &mut Value, later: Value) {
    match (base, later) {
        (Value::Object(base), Value::Object(later)) => {
            for (key, value) in later {
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, later) => *base = later,
    }
}
