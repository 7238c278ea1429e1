//! Talos boots only a window of Kubernetes versions.

use super::NodeConfig;
use super::config::text;
use crate::problems::Problems;
use crate::version::{TABLES, Version};

const IMAGE: [&str; 3] = ["machine", "kubelet", "image"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    if !config.releases.is_talos_known {
        return;
    }
    let talos = &config.releases.talos;
    let stated = config.releases.kubelet.clone();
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
        let key = config.key_of(&IMAGE);
        let message = format!(
            "Talos {talos} runs Kubernetes v1.{oldest} to v1.{newest}, not {kubelet}; change this or the Talos version"
        );
        problems.error(&key, message);
    }
}
