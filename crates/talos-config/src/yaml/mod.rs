//! The only module that calls the YAML crate, so that its options are set once.

mod explain;
mod node;
mod raw;
#[cfg(test)]
mod tests;

use explain::explain;
pub use node::{Entries, Node, NodeValue, Place, parse_nodes, parse_unmerged};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// How large a file may be, so that a wrong one is refused before it uses up the memory.
#[derive(Clone, Copy)]
pub struct SizeLimit {
    pub bytes: usize,
    /// How many keys and values it may hold.
    pub nodes: usize,
}

/// The limit for a pool file.
pub const POOL_FILE: SizeLimit = SizeLimit {
    bytes: 4 * 1024 * 1024,
    nodes: 250_000,
};

/// The limit for a file given with `--objects`, which may list a whole namespace.
pub const OBJECTS_FILE: SizeLimit = SizeLimit {
    bytes: 32 * 1024 * 1024,
    nodes: 2_000_000,
};

const MAX_DEPTH: usize = 64;
const MAX_ALIASED_EVENTS: usize = 100_000;

fn parser_options(limit: SizeLimit) -> serde_saphyr::Options {
    serde_saphyr::options! {
        // A snippet would show the secrets next to the mistake.
        with_snippet: false,
        strict_booleans: true,
        legacy_octal_numbers: true,
        reject_unsupported_tags: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_EVENTS },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: limit.nodes,
            max_events: limit.nodes * 4,
            max_documents: limit.nodes,
            // Aliases may repeat some of the text.
            max_total_scalar_bytes: limit.bytes * 2,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// Files that were joined with `cat` have a byte order mark at the start of each part, even of an empty one.
pub fn without_byte_order_marks(text: &str) -> String {
    let lines = text.split_inclusive('\n');
    lines.map(|line| line.trim_start_matches('\u{feff}')).collect()
}

/// Parses every document that is not empty.
///
/// Fails if the text is not YAML or is over a size limit.
pub fn parse_documents(text: &str) -> Result<Vec<Value>, String> {
    let options = parser_options(OBJECTS_FILE);
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain(&error, text, OBJECTS_FILE))
}

/// Parses a file that is part of the program. Panics if it does not fit `T`, which the tests would show.
pub fn embedded<T: DeserializeOwned>(text: &'static str) -> T {
    // By way of `Value`, since the YAML crate adds much code to the binary for each type that it reads itself.
    let mut documents = parse_documents(text).expect("an embedded file is YAML");
    serde_json::from_value(documents.remove(0)).expect("an embedded file fits its type")
}

/// Whether a value says nothing.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// YAML for Talos. It has no block scalars, some of which Go's parser misreads.
pub fn to_config(value: &Value) -> String {
    emit(value, false)
}

/// [`to_config`] for several documents.
pub fn to_documents(documents: &[Value]) -> String {
    let texts: Vec<String> = documents.iter().map(to_config).collect();
    texts.join("---\n")
}

/// YAML for people, with text of several lines as a block.
pub fn to_readable(value: &Value) -> String {
    emit(value, true)
}

fn emit(value: &Value, block_scalars: bool) -> String {
    let options = serde_saphyr::ser_options! {
        folded_wrap_chars: usize::MAX,
        prefer_block_scalars: block_scalars,
    };
    serde_saphyr::to_string_with_options(value, options).expect("every JSON value is valid YAML")
}
