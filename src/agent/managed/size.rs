//! Keeps each labelled pool small. They share one process, and a pool file at its own limits needs all of its memory.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;
use talos_config::yaml;

use crate::pool::Source;
use crate::support::failure::{Failure, Reason};

/// For all of a pool's files together. A thousand mirrors take about 4,000.
const MOST_VALUES: usize = 5000;

/// Fails if the files hold too many values, counting those in `machineConfig` and in patches that are text.
pub fn check(files: &[Source]) -> Result<(), Failure> {
    let mut budget = MOST_VALUES;
    for file in files {
        // Loading it reports what is no YAML.
        let documents = yaml::parse_documents(file.text.as_deref().unwrap_or_default()).unwrap_or_default();
        if !documents.iter().all(|document| fits(document, true, &mut budget)) {
            return Err(Reason::InvalidPool.because(
                format!(
                    "{}: takes a labelled pool's settings past the limit of {MOST_VALUES} values",
                    file.name
                ),
                "shorten it, or give this pool a release of the chart of its own",
            ));
        }
    }
    Ok(())
}

fn fits(value: &Value, may_hold_yaml: bool, budget: &mut usize) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{\w+\}").expect("the pattern is valid"));
    let Some(left) = budget.checked_sub(1) else {
        return false;
    };
    *budget = left;
    match value {
        Value::Array(items) => items.iter().all(|item| fits(item, may_hold_yaml, budget)),
        Value::Object(entries) => entries.values().all(|entry| fits(entry, may_hold_yaml, budget)),
        Value::String(text) if may_hold_yaml && text.contains([':', '[']) => {
            // Inside brackets, a placeholder's braces are not YAML.
            let documents = yaml::parse_documents(&PLACEHOLDER.replace_all(text, "x")).unwrap_or_default();
            // A URL or a plain word has been counted already.
            documents
                .iter()
                .all(|document| document.is_string() || fits(document, false, budget))
        }
        _ => true,
    }
}
