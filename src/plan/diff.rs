//! Unified diffs for the dry run, with whatever might be a secret masked in place.

use serde_json::{Value, json};
use similar::TextDiff;

use super::cert_sans::ListEdit;
use crate::api::Target;
use crate::gather::Live;
use crate::render::Desired;
use crate::secrets::Masker;
use crate::yaml;

/// How the template's parsed spec would change. Empty if it would not.
pub fn template(desired: &Desired, live: &Live<'_>) -> String {
    let mut masker = Masker::default();
    let before = live.template.as_ref().map(|live| masker.mask(live.spec.as_json()));
    let after = masker.mask(desired.parsed_spec.as_json());
    unified(&desired.target, before.as_ref(), &after)
}

/// How the control plane's list would change. Empty if it would not.
pub fn cert_sans(control_plane: &Target, edit: &ListEdit) -> String {
    let before = json!({"certSANs": edit.before});
    let after = json!({"certSANs": edit.after});
    unified(control_plane, Some(&before), &after)
}

fn unified(target: &Target, before: Option<&Value>, after: &Value) -> String {
    let before = before.map(yaml::to_config).unwrap_or_default();
    let after = yaml::to_config(after);
    TextDiff::from_lines(&before, &after)
        .unified_diff()
        .header(&format!("{target} (live)"), &format!("{target} (desired)"))
        .to_string()
}
