//! The kubelet's container does not start with a mount that fails.

use super::NodeConfig;
use super::config::{items, text};
use crate::problems::Problems;

const MOUNTS: [&str; 3] = ["machine", "kubelet", "extraMounts"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for (mount, key) in config.items_of(&MOUNTS) {
        // Only an option makes a bind mount. The kernel takes the type for the name of a file system.
        let names_no_file_system = matches!(text(&mount["type"]), "" | "bind" | "none");
        let binds = items(&mount["options"])
            .iter()
            .any(|option| option == "bind" || option == "rbind");
        if names_no_file_system && !binds {
            let message = "cannot be mounted, so the kubelet would not start; add bind or rbind to its options";
            problems.error(&key.unwrap_or_else(|| config.nearest_key(&MOUNTS)), message);
        }
    }
}
