//! Reads a user's file as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Reads a file, or stdin for `-`, and never much more of it than `most_bytes`.
///
/// Fails if it cannot be read, is too large, or is neither UTF-8 nor marked as UTF-16.
pub fn read(path: &Path, most_bytes: usize) -> Result<String, String> {
    // One byte more tells a file at the limit from one over it.
    let bytes = read_at_most(path, most_bytes + 1).map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() > most_bytes {
        let mebibytes = most_bytes / (1024 * 1024);
        return Err(format!(
            "is larger than the limit of {mebibytes} MiB; is it the right file?"
        ));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err("is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8".to_owned());
    }
    Ok(text.into_owned())
}

fn read_at_most(path: &Path, count: usize) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    source.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
