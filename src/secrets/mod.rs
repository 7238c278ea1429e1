//! Keeps secrets out of everything that the agent prints, `render` excepted.
//!
//! Every secret is registered when it is first read, and all output passes through [`scrub`].

pub mod mask;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use mask::register_all as register_config;
use secrecy::SecretString;

const MASK: &str = "***";
/// Masking shorter values would shred ordinary words. The diff masks those by path.
const SHORTEST: usize = 4;
const LONGEST_SERVER_MESSAGE: usize = 1000;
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

static KNOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Registers a secret in each spelling that a server might echo.
pub fn register(value: &str) -> SecretString {
    if value.len() >= SHORTEST {
        let json = serde_json::Value::from(value).to_string();
        let spellings = [
            value.to_owned(),
            json[1..json.len() - 1].to_owned(),
            BASE64_STANDARD.encode(value),
        ];
        KNOWN.lock().unwrap_or_else(PoisonError::into_inner).extend(spellings);
    }
    value.into()
}

/// Masks every registered secret, and the credentials in any URL.
pub fn scrub(text: &str) -> String {
    let known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut found: Vec<&String> = known.iter().filter(|secret| text.contains(*secret)).collect();
    // Longest first, so that a secret inside another leaves no remainder.
    found.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = found
        .iter()
        .fold(text.to_owned(), |text, secret| text.replace(*secret, MASK));
    without_url_credentials(&text)
}

/// Scrubs text and escapes control characters, so that it can forge no line and drive no terminal.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in scrub(text).chars() {
        if c.is_control() {
            line.extend(c.escape_default())
        } else {
            line.push(c)
        }
    }
    line
}

/// A server may quote secrets that we never read, so its message ends where a quoted object starts.
pub fn server_message(message: &str) -> String {
    let message = scrub(message);
    let quote = QUOTE_MARKERS.iter().filter_map(|marker| message.find(marker)).min();
    let words: Vec<&str> = message[..quote.unwrap_or(message.len())].split_whitespace().collect();
    let kept: String = words.join(" ").chars().take(LONGEST_SERVER_MESSAGE).collect();
    if quote.is_some() {
        format!("{kept} [quoted object withheld]")
    } else {
        kept
    }
}

/// Talos's decoder lists unknown keys as YAML under its message. The keys are the news, and the values may be secret.
pub fn decoder_message(message: &str) -> String {
    let (headline, listing) = message.split_once("found during decoding:\n").unwrap_or((message, ""));
    let is_key = |key: &&str| key.chars().all(|c| c.is_ascii_alphanumeric() || "- ".contains(c));
    let keys: Vec<&str> = listing
        .lines()
        .filter_map(|line| Some(line.split_once(':')?.0.trim()))
        .filter(is_key)
        .collect();
    server_message(&if keys.is_empty() {
        message.to_owned()
    } else {
        format!("{headline}at {}", keys.join(" > "))
    })
}

fn without_url_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        result.push_str("://");
        let end = part.find(|c: char| c == '/' || c.is_whitespace()).unwrap_or(part.len());
        let at = part[..end].rfind('@');
        if at.is_some() {
            result.push_str(MASK);
        }
        result.push_str(&part[at.unwrap_or(0)..]);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_raw_escaped_and_in_base64() {
        register("hun\"ter2");
        assert_eq!(scrub(r#"a hun"ter2 b hun\"ter2 c aHVuInRlcjI="#), "a *** b *** c ***");
    }

    #[test]
    fn url_credentials_are_masked_without_being_registered() {
        assert_eq!(
            scrub("http://bob:p@ss@proxy:3128/a@b https://x/y@z"),
            "http://***@proxy:3128/a@b https://x/y@z"
        );
    }

    #[test]
    fn a_server_message_ends_where_it_starts_to_quote() {
        for quote in [
            r#"{"token":"unseen"}"#,
            "map[token:unseen]",
            "machine:\n  token: unseen",
            r"\n token: unseen",
        ] {
            assert_eq!(server_message(&format!("no:\n{quote}")), "no: [quoted object withheld]");
        }
    }

    #[test]
    fn control_characters_cannot_forge_a_line() {
        assert_eq!(printable("a\nb\u{1b}[2J é"), r"a\nb\u{1b}[2J é");
    }
}
