//! Unified diffs for the dry run, with whatever might be a secret masked in place.

use diffy::DiffOptions;
use serde_json::json;
use talos_config::yaml;

use super::cert_sans::ListEdit;
use crate::agent::gather::Live;
use crate::pool::parsed_spec::ParsedSpec;
use crate::pool::render::Desired;
use crate::support::kinds::Target;
use crate::support::secrets::Masker;

/// How the template's parsed spec would change. Empty if it would not.
pub fn template(desired: &Desired, live: &Live<'_>) -> String {
    let mut masker = Masker::default();
    let mut masked_text = |spec: &ParsedSpec| {
        let mut tree = spec.to_spelt_json();
        masker.mask(&mut tree);
        yaml::to_config(&tree)
    };
    let before = live.template.as_ref().map(|live| masked_text(&live.spec));
    let after = masked_text(&desired.parsed_spec);
    unified(&desired.target, &before.unwrap_or_default(), &after)
}

/// How the control plane's list would change. Empty if it would not.
pub fn cert_sans(control_plane: &Target, edit: &ListEdit) -> String {
    let before = json!({"certSANs": edit.before});
    let after = json!({"certSANs": edit.after()});
    unified(control_plane, &yaml::to_config(&before), &yaml::to_config(&after))
}

fn unified(target: &Target, before: &str, after: &str) -> String {
    if before == after {
        return String::new();
    }
    DiffOptions::new()
        .set_original_filename(format!("{target} (live)"))
        .set_modified_filename(format!("{target} (desired)"))
        .create_patch(before, after)
        .to_string()
}
