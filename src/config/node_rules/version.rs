//! Talos boots only a window of Kubernetes versions.

use super::NodeConfig;
use super::config::text;
use crate::config::pool::machine_config;
use crate::config::problems::Problems;
use crate::config::version::{TABLES, Version};

const IMAGE: [&str; 3] = ["machine", "kubelet", "image"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    if problems.any_rejected(&["version", "talos.version", "osImage"]) {
        return;
    }
    let talos = config.file.talos_version();
    let of_image = Version::of_image(text(config.at(&IMAGE)));
    if config.file.machine_config.is_some() {
        warn_unless_plain(config, of_image.as_ref(), problems);
    }
    let kubelet = of_image.as_ref().unwrap_or(config.file.kubelet_version());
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

/// With a config of the pool's own, `version` gives the kubelet only where that names none.
fn warn_unless_plain(config: &NodeConfig<'_>, of_image: Option<&Version>, problems: &mut Problems) {
    let of_file = config.file.kubelet_version();
    match (of_image, &config.file.version) {
        (None, None) => {
            let problem = format!("names no version of the kubelet, so the skew is checked as if it were {of_file}");
            problems.warn(
                machine_config::KEY,
                &problem,
                "give machine.kubelet.image, or set `version`",
            );
        }
        (Some(kubelet), Some(_)) if kubelet.minor != of_file.minor => {
            let problem = format!("has no effect, since the config's own image runs kubelet {kubelet}");
            problems.warn("version", &problem, "remove it, or change that image");
        }
        _ => {}
    }
}
