//! Turns a user's file into text, whichever editor or shell saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MIB: usize = 1024 * 1024;

/// How large a file may be, so that a wrong or hostile one cannot use up the memory.
#[derive(Clone, Copy)]
pub struct SizeLimit {
    pub bytes: usize,
    /// How many keys and values it may hold.
    pub nodes: usize,
}

/// The limit for all the files given with `-f` together.
pub const POOL_FILE: SizeLimit = SizeLimit {
    bytes: 4 * MIB,
    nodes: 100_000,
};

/// The limit for a file given with `--objects`, which may list a whole namespace.
pub const OBJECTS_FILE: SizeLimit = SizeLimit {
    bytes: 32 * MIB,
    nodes: 2_000_000,
};

/// Reads a file, or stdin for `-`, and never more of it than the limit.
///
/// Fails if it cannot be read, is over the limit, or is neither UTF-8 nor UTF-16.
pub fn read_text(path: &Path, limit: SizeLimit) -> Result<String, String> {
    // One byte more tells a file at the limit from one over it.
    let bytes = read_at_most(path, limit.bytes + 1).map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() > limit.bytes {
        let mebibytes = limit.bytes / MIB;
        return Err(format!(
            "is larger than the limit of {mebibytes} MiB; is it the right file?"
        ));
    }
    let text = decode(bytes).ok_or("is neither UTF-8 nor UTF-16 text; save it as UTF-8")?;
    Ok(normalize(text))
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

/// UTF-16 shows in a byte order mark, or in the zero half of a first character that is ASCII.
fn decode(bytes: Vec<u8>) -> Option<String> {
    match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => decode_utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => decode_utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes).ok(),
    }
}

fn decode_utf16(bytes: &[u8], to_unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    if !odd_byte.is_empty() {
        return None;
    }
    let units: Vec<u16> = pairs.iter().copied().map(to_unit).collect();
    String::from_utf16(&units).ok()
}

/// Makes each line end with `\n`, and removes the byte order marks, in place.
///
/// Files that were joined with `cat` have a mark at the start of each part.
pub fn normalize(mut text: String) -> String {
    let mut previous = '\n';
    text.retain(|character| {
        if character == '\u{feff}' && previous == '\n' {
            return false;
        }
        let ends_crlf = character == '\n' && previous == '\r';
        previous = character;
        !ends_crlf
    });
    if text.contains('\r') {
        return text.replace('\r', "\n");
    }
    text
}
