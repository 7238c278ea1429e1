//! Words the parser's errors for the person who wrote the file.

use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, UserMessageFormatter};

use super::{MAX_ALIASED_EVENTS, MAX_DEPTH};

/// What a web page adds to pasted YAML, and the parser's own message does not name.
const PASTED_MARKS: [(&str, &str); 2] = [
    ("\u{a0}", "a non-breaking space; retype it"),
    ("```", "a Markdown fence; remove it"),
];

/// Says why `text` could not be parsed.
pub fn explain(error: &Error, text: &str) -> String {
    match error.budget_breach() {
        Some(BudgetBreach::Depth { .. }) => return format!("it nests deeper than the limit of {MAX_DEPTH} levels"),
        Some(_) => return format!("it is over a size limit once aliases are expanded ({error})"),
        None => {}
    }

    let raw_message = error.to_string();
    if raw_message.contains("unsupported tag") {
        // The parser's message would quote the tag, which is most often an unquoted password.
        let line = error.location().map_or(0, |location| location.line());
        return format!("the value on line {line} starts with `!`, which makes it a tag; quote it");
    }
    if raw_message.contains("total_replayed_events") {
        return format!("its aliases expand past the limit of {MAX_ALIASED_EVENTS} values");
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
