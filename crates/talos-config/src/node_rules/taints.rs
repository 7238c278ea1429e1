//! The apiserver refuses a Node with a malformed taint, or with two of one key and effect.

use std::collections::HashSet;

use super::NodeConfig;
use super::config::{Flag, comma_separated, entries, text};
use crate::problems::Problems;
use crate::version::TABLES;

const FIELD: [&str; 4] = ["machine", "kubelet", "extraConfig", "registerWithTaints"];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
/// What a kubelet with an external cloud provider adds by itself.
const CLOUD_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized:NoSchedule";

/// A taint that the kubelet registers with.
struct Taint<'a> {
    key: &'a str,
    effect: &'a str,
    /// What messages call it.
    source: String,
}

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    warn_of_talos_taints(config, problems);

    let mut taints = taints_of_field(config);
    if let Some(flag) = config.flag("register-with-taints") {
        let replaced = std::mem::replace(&mut taints, taints_of_flag(&flag));
        warn_of_lost_taints(&flag, &replaced, &taints, problems);
    }

    let mut seen = HashSet::new();
    for taint in taints {
        let name = format!("{}:{}", taint.key, taint.effect);
        if taint.key.is_empty() || !EFFECTS.contains(&taint.effect) {
            let effects = EFFECTS.join(", ");
            let message = format!("a taint needs a key and an effect, or no Node registers; use one of {effects}");
            problems.error(&taint.source, message);
        } else if name == CLOUD_TAINT && has_external_cloud_provider(config) {
            let message = format!(
                "the kubelet adds {name} itself with an external cloud provider, so the Node could not register; \
                 remove it"
            );
            problems.error(&taint.source, message);
        } else if seen.contains(&name) {
            let message = format!("{name} is listed twice, so the Node could not register; keep one");
            problems.error(&taint.source, message);
        }
        seen.insert(name);
    }
}

/// Older releases of Talos set `machine.nodeTaints` after the Node has registered, in one write with its labels.
fn warn_of_talos_taints(config: &NodeConfig<'_>, problems: &mut Problems) {
    let path = ["machine", "nodeTaints"];
    let registers_with_them = config.releases.talos.minor >= TABLES.taints_registered_since_minor;
    if entries(config.at(&path)).next().is_some() && !registers_with_them {
        let problem = "under NodeRestriction a worker may not set these taints, and then gets no labels either";
        let fix = "use the pool's nodeTaints, which the kubelet registers with";
        problems.warn(&config.nearest_key(&path), problem, fix);
    }
}

fn warn_of_lost_taints(flag: &Flag<'_>, replaced: &[Taint<'_>], kept: &[Taint<'_>], problems: &mut Problems) {
    let is_kept = |old: &Taint<'_>| kept.iter().any(|new| new.key == old.key && new.effect == old.effect);
    if let Some(lost) = replaced.iter().find(|old| !is_kept(old)) {
        let problem = format!(
            "replaces the whole of registerWithTaints, and so drops {}",
            problems.users_key(&lost.source)
        );
        problems.warn(
            &flag.key,
            &problem,
            "list all taints in nodeTaints, and remove the flag",
        );
    }
}

fn taints_of_field<'a>(config: &NodeConfig<'a>) -> Vec<Taint<'a>> {
    let mut taints = Vec::new();
    for (taint, patch_key) in config.items_of(&FIELD) {
        taints.push(Taint {
            key: text(&taint["key"]),
            effect: text(&taint["effect"]),
            source: patch_key.unwrap_or_else(|| FIELD.join(".")),
        });
    }
    taints
}

/// Each is written `key=value:effect`, or `key:effect`.
fn taints_of_flag<'a>(flag: &Flag<'a>) -> Vec<Taint<'a>> {
    let mut taints = Vec::new();
    for entry in comma_separated(flag.value()) {
        let (key_and_value, effect) = entry.split_once(':').unwrap_or((entry, ""));
        let (key, _value) = key_and_value.split_once('=').unwrap_or((key_and_value, ""));
        let source = flag.key.clone();
        taints.push(Taint { key, effect, source });
    }
    taints
}

fn has_external_cloud_provider(config: &NodeConfig<'_>) -> bool {
    match config.flag("cloud-provider") {
        Some(flag) => flag.value() == "external",
        None => *config.at(&["cluster", "externalCloudProvider", "enabled"]) == true,
    }
}
