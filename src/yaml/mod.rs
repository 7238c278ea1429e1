//! The only module that calls the YAML crate, so that its options are set once.

mod buffering;
mod explain;
mod file;
mod node;
mod raw;
mod value;

use explain::explain;
pub use file::{OBJECTS_FILE, POOL_FILE, SizeLimit, normalize, read_text};
pub use node::{Entries, Node, NodeValue, Place, parse_nodes, parse_nodes_within};
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use value::Tight;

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
            max_total_scalar_bytes: limit.bytes,
            max_recorded_anchor_events: limit.nodes / 2,
            max_recorded_anchor_bytes: limit.bytes / 2,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// Parses every document that is not empty.
///
/// Fails if the text is not YAML or is over a size limit.
pub fn parse_documents(text: &str) -> Result<Vec<Value>, String> {
    let options = parser_options(OBJECTS_FILE);
    let documents: Vec<Tight> = serde_saphyr::from_multiple_with_options(text, options)
        .map_err(|error| explain(&error, text, OBJECTS_FILE).message)?;
    Ok(documents.into_iter().map(|Tight(document)| document).collect())
}

/// Parses a file from `templates/`. Panics if it does not fit `T`, which the tests would show.
pub fn embedded<T: DeserializeOwned>(text: &'static str) -> T {
    // By way of `Value`, since the YAML crate adds much code to the binary for each type that it reads itself.
    let mut documents = parse_documents(text).expect("an embedded file is YAML");
    serde_json::from_value(documents.remove(0)).expect("an embedded file fits its type")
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
