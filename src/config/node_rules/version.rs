//! Talos boots only a window of Kubernetes versions.

use super::NodeConfig;
use super::config::text;
use crate::config::problems::Problems;
use crate::config::version::{TABLES, Version};

const IMAGE: [&str; 3] = ["machine", "kubelet", "image"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    if config.file.is_talos_unknown || problems.any_rejected(&["version", "talos.version", "osImage"]) {
        return;
    }
    let talos = config.file.talos_version();
    let stated = config.file.version.as_ref().map(|version| version.as_ref().clone());
    // Talos runs its own default, whatever that is.
    let Some(kubelet) = Version::of_image(text(config.at(&IMAGE))).or(stated) else {
        return;
    };
    let Some(&(oldest, newest)) = TABLES.kubernetes_window.get(&talos.minor) else {
        let problem = format!("the Kubernetes versions that Talos {talos} runs are unknown");
        let fix = format!("check its support matrix for {kubelet}");
        problems.warn("talos.version", &problem, &fix);
        return;
    };
    if !(oldest..=newest).contains(&kubelet.minor) {
        let key = config.key_of(&IMAGE, "version");
        let message = format!(
            "Talos {talos} runs Kubernetes v1.{oldest} to v1.{newest}, not {kubelet}; change this or the Talos version"
        );
        problems.error(&key, message);
    }
}
