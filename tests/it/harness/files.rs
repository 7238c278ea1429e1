//! Finds the project's files, and makes temporary ones.

use std::path::{Path, PathBuf};

use stand::text::read;

/// A path inside the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path inside the folder of published CRDs and parity cases. Panics if no such folder is named.
pub fn shared(path: &str) -> PathBuf {
    let folder = std::env::var("TALOS_RECONCILE_SHARED").expect("TALOS_RECONCILE_SHARED names a folder");
    Path::new(&folder).join(path)
}

/// The text of a file under `tests/fixtures`.
pub fn fixture(name: &str) -> String {
    read(project("tests/fixtures").join(name))
}

/// The paths of all that a folder holds.
pub fn paths_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The text of each block of code in this `language` on a page of the docs.
pub fn blocks_in(page: &str, language: &str) -> Vec<String> {
    let text = read(project("docs").join(page));
    let fence = format!("```{language}\n");
    let blocks = text.split(&fence).skip(1);
    blocks
        .map(|rest| rest.split_once("```").unwrap().0.to_owned())
        .collect()
}
