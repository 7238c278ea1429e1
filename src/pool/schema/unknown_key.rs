//! Tells a misspelled key from one that only the chart uses.

use serde_json::Value;
use talos_config::problems::{KEY_WITHOUT_VALUE, KEY_WITHOUT_VALUE_FIX, Problems};
use talos_config::text::spelling::likely_meant;
use talos_config::yaml::Node;

use super::strings;
use super::walk::child_key;

/// The chart takes this key in several of its maps, and it means nothing here.
const IGNORED_IN_ANY_CHART_MAP: &str = "imageFactoryURL";

/// Judges `name`, which the `schema` of the map at `parent` does not list.
///
/// A likely typo is an error. Anything else is a warning, unless the schema is closed or says to ignore it.
pub fn report(name: &str, node: &Node, schema: &Value, parent: &str, problems: &mut Problems) {
    let key = &child_key(parent, name);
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
    } else if node.is_null() && !parent.is_empty() {
        if is_closed {
            problems.error(parent, format!("{KEY_WITHOUT_VALUE}; {KEY_WITHOUT_VALUE_FIX}"));
        } else {
            problems.warn(parent, KEY_WITHOUT_VALUE, KEY_WITHOUT_VALUE_FIX);
        }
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
