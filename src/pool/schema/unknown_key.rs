//! Tells a misspelled key from one that only the chart uses.

use serde_json::Value;

use super::strings;
use crate::pool::problems::Problems;

/// The chart takes this key in several of its maps, and it means nothing here.
const IGNORED_IN_ANY_CHART_MAP: &str = "imageFactoryURL";

/// Judges `name`, which the map's `schema` does not list. `key` is its whole path.
///
/// A likely typo is an error. Anything else is a warning, unless the schema is closed or says to ignore it.
pub fn report(name: &str, schema: &Value, key: &str, problems: &mut Problems) {
    let is_closed = schema["additionalProperties"] == false;
    let mut ignored = strings(&schema["x-ignored"]);
    if !is_closed {
        ignored.push(IGNORED_IN_ANY_CHART_MAP);
    }
    if schema["x-open"] == true || ignored.contains(&name) {
        return;
    }
    if name.starts_with(char::is_whitespace) {
        let message = "is indented with non-breaking spaces, which YAML takes for text; retype them";
        problems.error(key, message);
        return;
    }

    let known = property_names(schema);
    let candidates = [known.as_slice(), ignored.as_slice()].concat();
    if let Some(meant) = likely_meant(name, &candidates) {
        problems.error(key, format!("unknown key; did you mean {meant}?"));
    } else if is_closed {
        let known = known.join(", ");
        problems.error(key, format!("unknown key; the keys here are {known}"));
    } else {
        problems.warn(key, "unknown key, ignored", "remove it unless the chart uses it");
    }
}

fn property_names(schema: &Value) -> Vec<&str> {
    match schema["properties"].as_object() {
        Some(properties) => properties.keys().map(String::as_str).collect(),
        None => Vec::new(),
    }
}

/// The nearest candidate, if it is one slip away, or two for a long name.
fn likely_meant<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let name = normalize(name);
    let allowed_slips = if name.len() < 9 { 1 } else { 2 };
    let mut near = Vec::new();
    for candidate in candidates {
        let slips = strsim::osa_distance(&name, &normalize(candidate));
        if slips <= allowed_slips {
            near.push((slips, *candidate));
        }
    }
    let (_, nearest) = near.into_iter().min()?;
    Some(nearest)
}

/// Makes `node_labels`, `node-labels` and `nodeLabels` the same.
fn normalize(name: &str) -> String {
    name.trim_end().to_lowercase().replace(['-', '_'], "")
}
