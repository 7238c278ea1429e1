//! Reads and writes the texts that tests deal in.

use std::path::Path;

use serde_json::Value;
use tempfile::NamedTempFile;

/// The text of a file that must exist.
pub fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// A file with this content, which lasts until it is dropped.
pub fn scratch(text: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// One YAML or JSON document. As in Talos, `on` and `no` are text.
#[track_caller]
pub fn parse(text: &str) -> Value {
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true }).unwrap()
}

/// The machineconfig that a template holds, as text.
#[track_caller]
pub fn data_of(template: &Value) -> &str {
    template["spec"]["template"]["spec"]["data"].as_str().unwrap()
}
