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
    decode(&bytes)
}

/// Fails if the bytes are neither UTF-8 nor marked as UTF-16.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{assert_rows, scratch, utf16};

    const MEBIBYTE: usize = 1024 * 1024;

    #[test]
    fn text_is_utf8_or_marked_utf16() {
        let marked = "\u{feff}a: é";
        let text = || Ok("a: é".to_owned());
        let refusal = || Err("is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8".to_owned());
        let rows = [
            ("UTF-8", "a: é".into(), text()),
            ("UTF-8 with a mark", marked.into(), text()),
            ("UTF-16LE with a mark", utf16(marked, u16::to_le_bytes), text()),
            ("UTF-16BE with a mark", utf16(marked, u16::to_be_bytes), text()),
            ("UTF-16LE without one", utf16("a: b", u16::to_le_bytes), refusal()),
            ("UTF-16BE without one", utf16("a: b", u16::to_be_bytes), refusal()),
            ("UTF-16 that is cut short", b"\xff\xfea\0b".to_vec(), refusal()),
            ("Latin-1", b"a: \xe9".to_vec(), refusal()),
        ];
        assert_rows(rows.map(|(name, bytes, expected)| (name, read(scratch(bytes).path(), MEBIBYTE), expected)));
    }

    #[test]
    fn a_file_may_fill_the_limit_and_no_more() {
        let refusal = "is larger than the limit of 1 MiB; is it the right file?".to_owned();
        let rows = [
            ("at the limit", MEBIBYTE, None),
            ("a byte more", MEBIBYTE + 1, Some(refusal)),
        ];
        assert_rows(rows.map(|(name, size, expected)| {
            let file = scratch("x".repeat(size));
            (name, read(file.path(), MEBIBYTE).err(), expected)
        }));
    }
}
