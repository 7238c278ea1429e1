//! A worker may not give itself most labels under `kubernetes.io` and `k8s.io`.

use super::NodeConfig;
use super::config::{Flag, entries};
use super::restrictions::RESTRICTIONS;
use crate::problems::Problems;
use crate::text::syntax;

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for (label, _) in entries(config.at(&["machine", "nodeLabels"])) {
        // Only a warning, since a cluster may leave NodeRestriction off.
        if !RESTRICTIONS.kubelet_may_set(label) {
            let key = config.key_of(&["machine", "nodeLabels", label]);
            let problem = "under NodeRestriction a worker may not set this label, and then gets none";
            problems.warn(&key, problem, "use a prefix of your own");
        }
    }
    if let Some(flag) = config.flag("node-labels") {
        check_flag(&flag, problems);
    }
}

/// The kubelet checks these itself, whatever the cluster allows.
fn check_flag(flag: &Flag<'_>, problems: &mut Problems) {
    for (label, value) in flag.pairs('=') {
        if let Err(why) = syntax::label_key(label).and(syntax::label_value(value)) {
            let message = format!("the kubelet would exit on an entry with a part that {why}");
            problems.error(&flag.key, message);
        } else if !RESTRICTIONS.kubelet_may_set(label) {
            let message =
                format!("the kubelet may not set the label {label}, and would exit; use a prefix of your own");
            problems.error(&flag.key, message);
        }
    }
}
