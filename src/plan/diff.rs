//! Unified diffs for the dry run, with every secret masked.

use serde_json::{Value, json};
use similar::TextDiff;

use super::{Content, cert_sans};
use crate::api::Target;
use crate::secrets::{self, mask::Masker};
use crate::yaml;

pub fn template(target: &Target, live: Option<&Content>, desired: &Content) -> String {
    let mut masker = Masker::default();
    let before = live.map(|live| masker.mask(&live.0));
    unified(&target.to_string(), before.as_ref(), &masker.mask(&desired.0))
}

pub fn cert_sans(target: &Target, change: &cert_sans::Change) -> String {
    unified(
        &target.to_string(),
        Some(&json!({"certSANs": change.before})),
        &json!({"certSANs": change.after}),
    )
}

fn unified(title: &str, before: Option<&Value>, after: &Value) -> String {
    let (before, after) = (before.map(yaml::to_config).unwrap_or_default(), yaml::to_config(after));
    let lines = TextDiff::from_lines(&before, &after);
    secrets::scrub(
        &lines
            .unified_diff()
            .header(&format!("{title} (live)"), &format!("{title} (desired)"))
            .to_string(),
    )
}
