//! Turns a user's file into text, whichever editor or shell saved it.

use std::io::Read;
use std::path::Path;

const MIB: usize = 1024 * 1024;

#[derive(Clone, Copy)]
pub struct Limit {
    pub bytes: usize,
    pub nodes: usize,
}

pub const POOL_FILE: Limit = Limit {
    bytes: 4 * MIB,
    nodes: 250_000,
};
pub const OBJECTS_FILE: Limit = Limit {
    bytes: 32 * MIB,
    nodes: 2_000_000,
};

/// Reads a file, or stdin for `-`, and never more of it than the limit.
pub fn read_text(path: &Path, limit: Limit) -> Result<String, String> {
    let unreadable = |error: std::io::Error| format!("cannot be read: {error}");
    let source: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    source
        .take(limit.bytes as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() > limit.bytes {
        return Err(format!(
            "is larger than the limit of {} MiB; is it the right file?",
            limit.bytes / MIB
        ));
    }
    let text = decode(bytes).ok_or("is neither UTF-8 nor UTF-16 text; save it as UTF-8")?;
    // Files that were joined with `cat` have a byte order mark at the start of each part.
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\n\u{feff}", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

fn decode(bytes: Vec<u8>) -> Option<String> {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes).ok(),
    };
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().filter(|_| odd_byte.is_empty())
}
