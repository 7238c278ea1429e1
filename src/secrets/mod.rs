//! Keeps secrets out of everything that the agent prints, `render` excepted.
//!
//! A real credential is registered where it is read, and all output passes through [`scrub`].
//! What only looks like a secret is never registered: [`Masker`] hides it where it stands.

mod credentials;
mod mask;
mod quotes;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use credentials::register_config;
pub use mask::Masker;
pub use quotes::{decoder_message, server_message};
use secrecy::SecretString;

const MASK: &str = "***";
/// Masking shorter values would shred ordinary words. The diff masks those by path.
const SHORTEST: usize = 4;

/// Global, because the log is, and a panic's message must be scrubbed too.
static REGISTERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

fn registered() -> MutexGuard<'static, BTreeSet<String>> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Registers a real credential, in each spelling that a server might echo.
pub fn register(value: &str) -> SecretString {
    if value.len() >= SHORTEST {
        registered().extend(spellings(value));
    }
    value.into()
}

/// Stops scrubbing a credential that has long been replaced.
pub fn forget(value: &str) {
    for spelling in spellings(value) {
        registered().remove(&spelling);
    }
}

fn spellings(value: &str) -> [String; 3] {
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    [value.to_owned(), escaped.to_owned(), BASE64_STANDARD.encode(value)]
}

/// Masks every registered credential, and the login in any URL.
pub fn scrub(text: &str) -> String {
    let registered = registered();
    let mut found: Vec<&String> = registered.iter().filter(|secret| text.contains(*secret)).collect();
    // Longest first, so that a secret inside another leaves no remainder.
    found.sort_by_key(|secret| Reverse(secret.len()));
    let mut scrubbed = text.to_owned();
    for secret in found {
        scrubbed = scrubbed.replace(secret, MASK);
    }
    without_url_logins(&scrubbed)
}

/// Scrubs text and escapes control characters, so that it can forge no line and drive no terminal.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in scrub(text).chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

fn without_url_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for after_scheme in parts {
        result.push_str("://");
        let mut words = after_scheme.split(|c: char| c == '/' || c.is_whitespace());
        let authority = words.next().unwrap_or_default();
        match authority.rfind('@') {
            Some(login_end) => {
                result.push_str(MASK);
                result.push_str(&after_scheme[login_end..]);
            }
            None => result.push_str(after_scheme),
        }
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
        let scrubbed = scrub("http://bob:p@ss@proxy:3128/a@b https://x/y@z");
        assert_eq!(scrubbed, "http://***@proxy:3128/a@b https://x/y@z");
    }

    #[test]
    fn control_characters_cannot_forge_a_line() {
        assert_eq!(printable("a\nb\u{1b}[2J é"), r"a\nb\u{1b}[2J é");
    }
}
