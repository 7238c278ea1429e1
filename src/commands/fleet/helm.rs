//! Reads a release's values from the Secret in which Helm keeps it.

use std::collections::HashMap;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value;

use crate::client::{Api, ApiError};
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Each release holds its whole chart, so few are asked for at once.
const RELEASES_AT_ONCE: usize = 20;
/// A Secret's megabyte can unpack to a thousand.
const LARGEST_RELEASE: u64 = 16 * 1024 * 1024;

/// One revision of a release.
pub struct Release {
    pub revision: u32,
    /// The chart's name.
    pub chart: String,
    /// The chart's own values, with the user's over them.
    pub values: Value,
}

#[derive(Deserialize)]
struct Stored {
    name: String,
    version: u32,
    chart: Chart,
    #[serde(default)]
    config: Value,
}

#[derive(Deserialize)]
struct Chart {
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    values: Value,
}

/// The name of the release that an object belongs to.
pub fn release_of(object: &Object) -> Option<&str> {
    object.annotation("meta.helm.sh/release-name")
}

/// The latest revision of each of these releases that the namespace has, by name.
pub async fn read(api: &Api, namespace: &str, names: &[&str]) -> Result<HashMap<String, Release>, ApiError> {
    let mut releases = HashMap::new();
    for names in names.chunks(RELEASES_AT_ONCE) {
        let selector = format!(
            "owner=helm,status notin (superseded,uninstalled),name in ({})",
            names.join(",")
        );
        let mut listed = api.list(&kinds::SECRET.all_in(namespace), &selector, decode).await?;
        listed.sort_by_key(|(_, release)| release.revision);
        releases.extend(listed);
    }
    Ok(releases)
}

fn decode(secret: &Object) -> Option<(String, Release)> {
    let packed = BASE64_STANDARD.decode(secret.secret_bytes("release")?).ok()?;
    let mut json = Vec::new();
    GzDecoder::new(packed.as_slice())
        .take(LARGEST_RELEASE)
        .read_to_end(&mut json)
        .ok()?;
    let stored: Stored = serde_json::from_slice(&json).ok()?;

    let mut values = stored.chart.values;
    if stored.config.is_object() {
        overlay(&mut values, stored.config);
    }
    let release = Release {
        revision: stored.version,
        chart: stored.chart.metadata["name"].as_str().unwrap_or_default().to_owned(),
        values,
    };
    Some((stored.name, release))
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
