//! Talos stops booting at a file that it cannot write on a new node, or cannot parse.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::NodeConfig;
use super::config::text;
use super::restrictions::RESTRICTIONS;
use crate::problems::Problems;

const FILES: [&str; 2] = ["machine", "files"];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    let mut written = HashSet::new();
    for (file, key) in config.items_of(&FILES) {
        let is_repeat = !written.insert(text(&file["path"]));
        if let Err(message) = check_file(file, is_repeat) {
            problems.error(&key.unwrap_or_else(|| config.nearest_key(&FILES)), message);
        }
    }
    for document in config.documents_of_kind("CRICustomizationConfig") {
        if let Err(message) = check_toml(text(&document["content"])) {
            problems.error(&config.merged.origins.nearest_key(document, &["content"]), message);
        }
    }
}

/// `is_repeat` says that an earlier entry has written the same path.
fn check_file(file: &Value, is_repeat: bool) -> Result<(), String> {
    let path = text(&file["path"]);
    if path == RESTRICTIONS.cri_customization_file {
        if is_repeat {
            return Err("writes the container runtime's settings again, which fails the boot; merge the two".into());
        }
        return check_toml(text(&file["content"]));
    }
    let is_in_var = path.trim_start_matches('/').split('/').next() == Some("var");
    let is_static_pod = Path::new(path).parent() == Some(Path::new(&RESTRICTIONS.static_pod_folder));
    let is_in_empty_folder = is_in_var || is_static_pod;
    if file["op"] == "create" && !is_in_empty_folder {
        return Err("creates a file outside /var, which fails the boot; \
                    move it under /var, or use `op: overwrite` for a file that Talos has"
            .into());
    }
    if file["op"] != "create" && is_in_empty_folder && !is_repeat {
        return Err("changes a file that a new worker does not have, which fails the boot; use `op: create`".into());
    }
    Ok(())
}

/// The parser's own message is left out, because it can quote a password.
fn check_toml(content: &str) -> Result<(), String> {
    let Err(error) = toml::de::DeTable::parse(content) else {
        return Ok(());
    };
    let start = error.span().map_or(0, |span| span.start);
    let line = 1 + content.bytes().take(start).filter(|byte| *byte == b'\n').count();
    Err(format!(
        "is not valid TOML at line {line} of its content, so the container runtime would not start; correct that"
    ))
}
