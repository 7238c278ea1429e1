//! The kubelet exits on a flag that it does not have, or on a value that it cannot read.

use super::NodeConfig;
use super::config::Flag;
use super::kubelet_table::KUBELET;
use super::restrictions::RESTRICTIONS;
use super::value_types::FlagType;
use crate::problems::Problems;
use crate::text::syntax;

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    let minor = config.kubelet_minor();
    for flag in config.flags() {
        // Talos writes `--name=value`, so a patch's `feature-gates=A: "true"` happens to work.
        let patch_key = config.patch_key(&["machine", "kubelet", "extraArgs", flag.spelling]);
        if patch_key.is_some() && flag.name.contains('=') {
            let problem = "has part of its value in its name, and so is unchecked";
            problems.warn(&flag.key, problem, "move all after the first = into the value");
        } else {
            check_flag(&flag, minor, problems);
        }
    }
}

fn check_flag(flag: &Flag<'_>, minor: Option<u32>, problems: &mut Problems) {
    let key = &flag.key;
    if syntax::label(&flag.name).is_err() {
        let message = "is not a flag name; write it like max-pods, without leading dashes";
        return problems.error(key, message);
    }
    if RESTRICTIONS.protected_kubelet_flags.contains(flag.spelling) {
        return problems.error(key, "is set by Talos, which would not start the kubelet; remove it");
    }
    if flag.values.is_empty() {
        return warn_if_meant_to_be_on(flag, problems);
    }
    let Some(flag_type) = KUBELET.flags.type_of(&flag.name) else {
        return report_unknown(flag, minor, problems);
    };
    if let Some(&removed_in) = KUBELET.removed_in.get(&flag.name) {
        let problem = format!("was removed in Kubernetes v1.{removed_in}, and from then on the kubelet exits on it");
        if minor.is_some_and(|minor| minor >= removed_in) {
            return problems.error(key, format!("{problem}; remove it"));
        }
        problems.warn(key, &problem, "remove it before you upgrade");
    }
    for value in &flag.values {
        if let Err(expected) = flag_type.check(value) {
            let mistake = if value.is_empty() {
                "is empty"
            } else {
                "has a value of the wrong type"
            };
            problems.error(key, format!("{mistake}, so the kubelet would exit; give {expected}"));
        }
    }
}

/// On a command line, a switch needs no value.
fn warn_if_meant_to_be_on(flag: &Flag<'_>, problems: &mut Problems) {
    if KUBELET.flags.type_of(&flag.name) == Some(FlagType::Switch) {
        problems.warn(
            &flag.key,
            "is empty, so Talos leaves the flag out",
            "give true or false",
        );
    }
}

fn report_unknown(flag: &Flag<'_>, minor: Option<u32>, problems: &mut Problems) {
    let (oldest, newest) = KUBELET.kubelet_minors;
    let fix = KUBELET.flags.fix_for_unknown(&flag.name);
    if let Some(minor) = minor
        && (oldest..=newest).contains(&minor)
    {
        let message = format!("is not a flag of kubelet v1.{minor}, which would exit; {fix}");
        return problems.error(&flag.key, message);
    }
    let problem = format!("is not a flag of kubelets v1.{oldest} to v1.{newest}, and yours exits unless it has it");
    problems.warn(&flag.key, &problem, &fix);
}
