//! The only module that calls the YAML crate, so that its options are set once.

mod file;
mod node;

pub use file::{Limit, OBJECTS_FILE, POOL_FILE, read_text};
pub use node::{Content, Entries, Node, parse_nodes};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;

const MAX_DEPTH: usize = 64;
const MAX_ALIASED_EVENTS: usize = 100_000;

fn options(limit: Limit) -> serde_saphyr::Options {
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
            max_total_scalar_bytes: limit.bytes * 2,
            enforce_alias_anchor_ratio: false,
        },
    }
}

fn explain(error: &serde_saphyr::Error, text: &str) -> String {
    let line_of = |mark: &str| text.find(mark).map(|at| text[..at].matches('\n').count() + 1);
    // What a web page adds to pasted YAML, and the parser's own message does not name.
    let marks = [
        ("\u{a0}", "a non-breaking space; retype it"),
        ("```", "a Markdown fence; remove it"),
    ];
    let hint = marks
        .iter()
        .find_map(|(mark, advice)| Some(format!("; line {} has {advice}", line_of(mark)?)));
    match error.budget_breach() {
        Some(BudgetBreach::Depth { .. }) => format!("it nests deeper than the limit of {MAX_DEPTH} levels"),
        Some(_) => format!("it is over a size limit once aliases are expanded ({error})"),
        // The message would quote the tag, which is most often an unquoted password.
        None if error.to_string().contains("unsupported tag") => {
            format!(
                "the value on line {} starts with `!`, which makes it a tag; quote it",
                error.location().map_or(0, |at| at.line())
            )
        }
        None if error.to_string().contains("total_replayed_events") => {
            format!("its aliases expand past the limit of {MAX_ALIASED_EVENTS} values")
        }
        None => error.render_with_formatter(&serde_saphyr::UserMessageFormatter) + &hint.unwrap_or_default(),
    }
}

/// Parses every document that is not empty.
pub fn parse_documents(text: &str) -> Result<Vec<Value>, String> {
    serde_saphyr::from_multiple_with_options(text, options(OBJECTS_FILE)).map_err(|error| explain(&error, text))
}

/// Parses a file from `templates/`, which every test exercises.
pub fn embedded<T: DeserializeOwned>(text: &'static str) -> T {
    serde_saphyr::from_str_with_options(text, options(POOL_FILE)).expect("an embedded file is valid")
}

/// YAML for Talos. It has no block scalars, some of which Go's parser misreads.
pub fn to_config(value: &Value) -> String {
    emit(value, false)
}

/// YAML for people, with text of several lines as a block.
pub fn to_readable(value: &Value) -> String {
    emit(value, true)
}

fn emit(value: &Value, blocks: bool) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, prefer_block_scalars: blocks };
    serde_saphyr::to_string_with_options(value, options).expect("every JSON value is valid YAML")
}
