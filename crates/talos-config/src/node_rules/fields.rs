//! Talos reads `extraConfig` strictly, but only when it is about to start the kubelet.

use super::NodeConfig;
use super::config::entries;
use super::kubelet_table::KUBELET;
use super::restrictions::RESTRICTIONS;
use crate::problems::Problems;

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for (field, value) in entries(config.at(&["machine", "kubelet", "extraConfig"])) {
        let key = config.key_of(&["machine", "kubelet", "extraConfig", field]);
        if RESTRICTIONS.protected_kubelet_fields.contains(field) {
            problems.error(&key, "is a field which Talos protects; remove it");
            continue;
        }
        let Some(field_type) = KUBELET.fields.type_of(field) else {
            report_unknown(config, field, &key, problems);
            continue;
        };
        if let Some(since) = KUBELET
            .fields_since
            .get(field)
            .filter(|since| config.releases.talos.minor < **since)
        {
            problems.error(
                &key,
                format!("needs Talos 1.{since}, so Talos would not start the kubelet; remove it"),
            );
        }
        if let Err(expected) = field_type.check(value) {
            let message = format!("has a value of the wrong type, so the kubelet would not start; give {expected}");
            problems.error(&key, message);
        }
    }
}

fn report_unknown(config: &NodeConfig<'_>, field: &str, key: &str, problems: &mut Problems) {
    let newest = KUBELET.newest_talos_minor;
    let fix = KUBELET.fields.fix_for_unknown(field);
    if config.releases.talos.minor <= newest {
        let message = format!("is not a field of the kubelet's config, so Talos would not start the kubelet; {fix}");
        return problems.error(key, message);
    }
    let problem = format!("is not a field that Talos 1.{newest} knows, and yours starts no kubelet unless it does");
    problems.warn(key, &problem, &fix);
}
