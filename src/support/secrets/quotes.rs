//! Makes other programs' messages safe to repeat. They may quote secrets that the agent never read.

use super::scrub;

const LONGEST_MESSAGE: usize = 1000;
/// How JSON, Go, YAML and PEM begin to quote an object.
const QUOTE_MARKERS: [&str; 9] = [
    "{\"",
    "{\\\"",
    "map[",
    "&v1",
    "\\n",
    "version: v1alpha1",
    "machine:\n",
    "apiVersion:",
    "-----BEGIN",
];

/// A server's message on one line, ended where it starts to quote an object.
pub fn server_message(message: &str) -> String {
    let message = scrub(message);
    let quote_start = QUOTE_MARKERS.iter().filter_map(|marker| message.find(marker)).min();
    let before_quote = &message[..quote_start.unwrap_or(message.len())];
    let words: Vec<&str> = before_quote.split_whitespace().collect();
    let mut line: String = words.join(" ").chars().take(LONGEST_MESSAGE).collect();
    if quote_start.is_some() {
        line.push_str(" [quoted object withheld]");
    }
    line
}

/// Talos's decoder lists unknown keys as YAML under its message. The keys are the news, and the values may be secret.
pub fn decoder_message(message: &str) -> String {
    let Some((headline, listing)) = message.split_once("found during decoding:\n") else {
        return server_message(message);
    };
    let mut keys = Vec::new();
    for line in listing.lines() {
        if let Some((key, _)) = line.split_once(':')
            && is_plain_key(key.trim())
        {
            keys.push(key.trim());
        }
    }
    if keys.is_empty() {
        return server_message(message);
    }
    server_message(&format!("{headline}at {}", keys.join(" > ")))
}

fn is_plain_key(key: &str) -> bool {
    key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == ' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_message_ends_where_it_starts_to_quote() {
        let quotes = [
            r#"{"token":"unseen"}"#,
            "map[token:unseen]",
            "machine:\n  token: unseen",
            r"\n token: unseen",
        ];
        for quote in quotes {
            let repeated = server_message(&format!("no:\n{quote}"));
            assert_eq!(repeated, "no: [quoted object withheld]", "{quote}");
        }
    }
}
