//! Talos boots only a window of Kubernetes versions.

use super::NodeConfig;
use crate::config::pool;
use crate::config::problems::Problems;
use crate::config::version::TABLES;

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    if problems.any_rejected(&["version", "talos.version", "osImage"]) {
        return;
    }
    let talos = config.file.talos_version();
    let kubelet = pool::kubelet_version(config.file, config.patches);
    let Some(&(oldest, newest)) = TABLES.kubernetes_window.get(&talos.minor) else {
        let problem = format!("the Kubernetes versions that Talos {talos} runs are unknown");
        let fix = format!("check its support matrix for {kubelet}");
        problems.warn("talos.version", &problem, &fix);
        return;
    };
    if !(oldest..=newest).contains(&kubelet.minor) {
        let key = config.key_of(&["machine", "kubelet", "image"], "version");
        let message = format!(
            "Talos {talos} runs Kubernetes v1.{oldest} to v1.{newest}, not {kubelet}; change this or the Talos version"
        );
        problems.error(&key, message);
    }
}
