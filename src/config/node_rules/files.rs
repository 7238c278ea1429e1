//! Talos stops booting at a file that it may not create.

use std::path::Path;

use serde_json::Value;

use super::NodeConfig;
use super::config::{items, text};
use super::restrictions::RESTRICTIONS;
use crate::config::problems::Problems;

const FILES: [&str; 2] = ["machine", "files"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for file in items(config.at(&FILES)) {
        if file["op"] != "create" || may_be_created(text(&file["path"])) {
            continue;
        }
        let is_this_file = |own: &Value| own["path"] == file["path"] && own["op"] == file["op"];
        let key = config.item_key(config.merged.main(), &FILES, is_this_file);
        let message = "creates a file outside /var, which fails the boot; \
                       move it under /var, or use `op: overwrite` for a file that Talos has";
        problems.error(key.as_deref().unwrap_or("talos.patches"), message);
    }
}

fn may_be_created(path: &str) -> bool {
    let top_folder = path.trim_start_matches('/').split('/').next();
    top_folder == Some("var")
        || path == RESTRICTIONS.cri_customization_file
        || Path::new(path).parent() == Some(Path::new(&RESTRICTIONS.static_pod_folder))
}
