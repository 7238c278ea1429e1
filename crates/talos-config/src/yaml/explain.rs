//! Words the parser's errors for the person who wrote the file.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, UserMessageFormatter};

use super::{MAX_ALIASED_EVENTS, MAX_DEPTH, SizeLimit};

/// What a web page adds to pasted YAML, and the parser's own message does not name.
const PASTED_MARKS: [(&str, &str); 2] = [
    ("\u{a0}", "a non-breaking space; retype it"),
    ("```", "a Markdown fence; remove it"),
];

/// Says why `text` could not be parsed within `limit`.
pub fn explain(error: &Error, text: &str, limit: SizeLimit) -> String {
    limit_passed(error, limit).unwrap_or_else(|| mistake(error, text))
}

fn limit_passed(error: &Error, limit: SizeLimit) -> Option<String> {
    if error.to_string().contains("total_replayed_events") {
        return Some(format!(
            "its aliases expand past the limit of {MAX_ALIASED_EVENTS} values; use fewer of them"
        ));
    }
    let nodes = limit.nodes;
    Some(match error.budget_breach()? {
        BudgetBreach::Depth { .. } => format!("it nests deeper than the limit of {MAX_DEPTH} levels; flatten it"),
        BudgetBreach::Nodes { .. } | BudgetBreach::Events { .. } | BudgetBreach::Documents { .. } => {
            format!("it has more than the limit of {nodes} keys and values, with aliases expanded; remove some")
        }
        _ => format!("its anchors and aliases are over a limit ({error}); use fewer or smaller ones"),
    })
}

fn mistake(error: &Error, text: &str) -> String {
    let raw_message = error.to_string();
    if raw_message.contains("unsupported tag") {
        // The parser's message would quote the tag, which is most often an unquoted password.
        let line = error.location().map_or(0, |location| location.line());
        return format!("the value on line {line} starts with `!`, which makes it a tag; quote it");
    }

    if raw_message.contains("number out of range") {
        let line = error.location().map_or(0, |location| location.line());
        return format!("the number on line {line} is too large; quote it");
    }
    let message = error.render_with_formatter(&UserMessageFormatter);
    match pasted_mark_hint(text) {
        Some(hint) => format!("{message}; {hint}"),
        None => message,
    }
}

fn pasted_mark_hint(text: &str) -> Option<String> {
    for (mark, advice) in PASTED_MARKS {
        if let Some((before, _)) = text.split_once(mark) {
            let line = before.matches('\n').count() + 1;
            return Some(format!("line {line} has {advice}"));
        }
    }
    None
}
