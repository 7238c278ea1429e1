//! What Talos's own validation passes, and yet makes no working Node. Judged on the merged config.

use crate::gather::Inputs;
use crate::pool::{Pool, Problems};
use crate::talos::Merged;

/// Adds to `problems` every rule that the config breaks, under the key of whatever gave the value.
pub fn check(merged: &Merged<'_>, _pool: &Pool, _inputs: &Inputs, problems: &mut Problems) {
    let main = merged.main();
    let path = ["machine", "kubelet", "extraConfig"];
    for field in main["machine"]["kubelet"]["extraConfig"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
    {
        if crate::pool::RESTRICTIONS.protected_kubelet_fields.contains(field)
            && let Some(patch) = merged.patch_that_sets(main, &[&path[..], &[field]].concat())
        {
            problems.error(
                &patch.key,
                format!("sets kubelet.extraConfig.{field}, which Talos protects; remove it"),
            );
        }
    }
}
