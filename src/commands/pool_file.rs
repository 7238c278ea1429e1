//! Reads pool files from paths.

use std::path::Path;

use crate::config::pool::Source;
use crate::support::{text_file, yaml};

/// Reads a file, or stdin for `-`.
pub fn read(path: &Path) -> Source {
    let name = if path == "-" {
        "stdin".to_owned()
    } else {
        path.display().to_string()
    };
    Source::new(&name, text_file::read(path, yaml::POOL_FILE.bytes))
}
