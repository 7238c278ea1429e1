//! Fits text to the terminal's width.

use textwrap::{Options, WordSplitter};

/// Where a message ends with a command to be copied, that follows a colon and starts with one of these.
const PROGRAMS: [&str; 2] = ["kubectl ", "talos-reconcile "];

/// In columns. 80 if the terminal does not say.
pub fn width() -> usize {
    textwrap::termwidth()
}

/// Wraps `text` behind `lead`, and indents its further lines as far. A command gets a line of its own, whole.
pub fn paragraph(lead: &str, text: &str, width: usize) -> String {
    let indent = " ".repeat(textwrap::core::display_width(lead));
    let (prose, command) = split_command(text);
    let options = Options::new(width)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        // Names have hyphens.
        .word_splitter(WordSplitter::NoHyphenation);
    let wrapped = textwrap::fill(prose, options);
    match command {
        Some(command) => format!("{wrapped}\n{indent}{command}"),
        None => wrapped,
    }
}

/// Makes a [`paragraph`] of each line that is too long, at that line's own indent.
pub fn fit(text: &str, width: usize) -> String {
    let mut lines = Vec::new();
    for line in text.split('\n') {
        let words = line.trim_start_matches(' ');
        let indent = &line[..line.len() - words.len()];
        lines.push(paragraph(indent, words, width));
    }
    lines.join("\n")
}

fn split_command(text: &str) -> (&str, Option<&str>) {
    for (colon, _) in text.match_indices(": ") {
        let rest = &text[colon + 2..];
        if PROGRAMS.iter().any(|program| rest.starts_with(program)) {
            return (&text[..=colon], Some(rest));
        }
    }
    (text, None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::assert_rows;

    #[test]
    fn all_fits_but_a_command() {
        let rows = [
            ("short", "short"),
            ("  two words and two more", "  two words\n  and two more"),
            ("a pool-with-hyphens", "a\npool-with-hyph\nens"),
            ("名前 名前 名前 名前", "名前 名前 名前\n名前"),
            ("\x1b[31mfourteen wide!\x1b[0m", "\x1b[31mfourteen wide!\x1b[0m"),
            (" roll: kubectl -p '{\"a\": 1}'", " roll:\n kubectl -p '{\"a\": 1}'"),
        ];
        assert_rows(rows.map(|(text, expected)| (text, fit(text, 14), expected.to_owned())));
    }
}
