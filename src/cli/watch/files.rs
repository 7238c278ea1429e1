//! Notices when a pool file on disk is edited.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::sleep;

use super::DEBOUNCE;
use crate::pool::Source;

/// Reading the path anew sees a volume's symlink swap, which inotify on the file would miss.
const INTERVAL: Duration = Duration::from_secs(1);

/// Returns the files at `paths` once they differ from those that are `known`.
pub async fn until_edited(paths: &[PathBuf], known: &[Source]) -> Vec<Source> {
    loop {
        let sources = read_again(paths, known);
        if sources == known {
            sleep(INTERVAL).await;
            continue;
        }
        // An editor that saves in place shows half a file for a moment, and half a file can be valid.
        sleep(DEBOUNCE).await;
        if sources == read_again(paths, known) {
            return sources;
        }
    }
}

/// Stdin or a pipe would now read as empty, so its first text stands.
fn read_again(paths: &[PathBuf], known: &[Source]) -> Vec<Source> {
    let mut sources = known.to_vec();
    for (path, source) in paths.iter().zip(&mut sources) {
        let is_stream = path == "-" || (path.exists() && !path.is_file());
        if !is_stream {
            *source = Source::read(path);
        }
    }
    sources
}
