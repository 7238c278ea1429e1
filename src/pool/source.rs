//! One pool file, as it was read.

use std::path::{Path, PathBuf};

use crate::yaml;

/// A file's text, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// `-` stands for stdin.
    pub path: PathBuf,
    pub text: Result<String, String>,
    is_regular_file: bool,
}

impl Source {
    /// Reads a file, or stdin for `-`. A failure is kept in `text`, to be reported with the other mistakes.
    pub fn read(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            text: yaml::read_text(path, yaml::POOL_FILE),
            is_regular_file: path != "-" && path.is_file(),
        }
    }

    /// The file as it is now. Stdin or a pipe would now read as empty, so its first text stands.
    pub fn read_again(&self) -> Self {
        let mut source = self.clone();
        if self.is_regular_file {
            source.text = yaml::read_text(&self.path, yaml::POOL_FILE);
        }
        source
    }

    /// What messages call it.
    pub(super) fn name(&self) -> String {
        if self.path == Path::new("-") {
            return "stdin".to_owned();
        }
        self.path.display().to_string()
    }
}
