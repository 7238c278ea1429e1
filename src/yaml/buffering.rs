//! Foresees the memory that the parser takes for the maps that it does not stream.
//!
//! It buffers what a merge key brings in, and a map with a number for a key. Its own budget counts neither.

use super::raw::{Located, Raw};

/// A buffered entry takes as much memory as this many more values.
const VALUES_IN_AN_ENTRY: usize = 8;

/// The most that the parser would buffer at once, in values. `items` were parsed with `<<` as an ordinary key.
pub fn most_buffered(items: &[Located]) -> usize {
    items.iter().map(|item| buffered_in(&item.raw)).max().unwrap_or(0)
}

fn buffered_in(raw: &Raw) -> usize {
    let pairs = match raw {
        Raw::Map(pairs) => pairs,
        Raw::List(items) => return most_buffered(items),
        Raw::Null | Raw::Text(_) | Raw::Literal(..) => return 0,
    };
    let merges = pairs.iter().filter(|(key, _)| key == "<<");
    let mut buffered: usize = merges.map(|(_, source)| weight(&source.raw)).sum();
    if pairs.iter().any(|(key, _)| may_be_integer(key)) {
        buffered += weight(raw);
    }
    let inside = pairs.iter().map(|(_, value)| buffered_in(&value.raw)).max();
    buffered + inside.unwrap_or(0)
}

/// Of a map, or of a merge key's list of maps.
fn weight(raw: &Raw) -> usize {
    match raw {
        Raw::List(items) => 1 + items.iter().map(|item| weight(&item.raw)).sum::<usize>(),
        Raw::Map(pairs) => count(raw) + VALUES_IN_AN_ENTRY * pairs.len(),
        Raw::Null | Raw::Text(_) | Raw::Literal(..) => 1,
    }
}

/// A list or a map counts twice, for its start and its end.
fn count(raw: &Raw) -> usize {
    match raw {
        Raw::List(items) => 2 + items.iter().map(|item| count(&item.raw)).sum::<usize>(),
        Raw::Map(pairs) => 2 + pairs.iter().map(|(_, value)| 1 + count(&value.raw)).sum::<usize>(),
        Raw::Null | Raw::Text(_) | Raw::Literal(..) => 1,
    }
}

fn may_be_integer(key: &str) -> bool {
    let digits = key.trim_start_matches(['+', '-']);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_hexdigit() || "xXoO_".contains(c))
}
