//! Keeps secrets out of everything that the agent prints, `render` excepted.
//!
//! A real credential is registered where it is read, and all output passes through [`scrub`].
//! What only looks like a secret is never registered: it is hidden where it stands, by [`Masker`] in a
//! config and by [`scrub`] in a message.

mod credentials;
mod in_text;
mod mask;
mod names;
mod quotes;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use credentials::{register_config, register_url};
pub use mask::Masker;
pub use names::is_secret_name;
pub use quotes::{decoder_message, server_message};
use secrecy::SecretString;

const MASK: &str = "***";
/// What to say in place of an unknown key that has no value. A typo makes such a key of a password, or of its end.
pub const KEY_WITHOUT_VALUE: &str = "has an unknown key without a value";
/// The fix for that.
pub const KEY_WITHOUT_VALUE_FIX: &str = "put a space after each colon, and quotes around a value that has a comma";
/// Masking shorter values would shred ordinary words. The diff masks those by path.
const SHORTEST: usize = 4;

/// Global, because the log is, and a panic's message must be scrubbed too.
static REGISTERED: Mutex<Registered> = Mutex::new(Registered {
    of_clusters: BTreeSet::new(),
    logins: BTreeSet::new(),
});

/// Each real credential, in each spelling that a server might echo.
struct Registered {
    /// What was read from objects and pool files.
    of_clusters: BTreeSet<String>,
    /// The agent's own, which outlast its work on any pool.
    logins: BTreeSet<String>,
}

fn registered() -> MutexGuard<'static, Registered> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Registers a real credential of a cluster.
pub fn register(value: &str) -> SecretString {
    registered().of_clusters.extend(spellings(value));
    value.into()
}

/// Registers a token with which the agent logs in.
pub fn register_login(value: &str) -> SecretString {
    registered().logins.extend(spellings(value));
    value.into()
}

/// Stops scrubbing a token that has long been replaced.
pub fn forget_login(value: &str) {
    for spelling in spellings(value) {
        registered().logins.remove(&spelling);
    }
}

fn spellings(value: &str) -> Vec<String> {
    if value.len() < SHORTEST {
        return Vec::new();
    }
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    vec![value.to_owned(), escaped.to_owned(), BASE64_STANDARD.encode(value)]
}

/// Runs `work`, and then forgets the clusters' credentials that it read. So it must return only text that is scrubbed.
///
/// Otherwise each line about a fleet would be searched for the credentials of all its pools.
pub async fn forgetting_after<T>(work: impl Future<Output = T>) -> T {
    let before = registered().of_clusters.clone();
    let result = work.await;
    registered().of_clusters = before;
    result
}

/// Masks every registered credential, and what looks like one in a URL, a header or `name=value`.
pub fn scrub(text: &str) -> String {
    let registered = registered();
    let all = registered.of_clusters.iter().chain(&registered.logins);
    let mut found: Vec<&String> = all.filter(|secret| text.contains(*secret)).collect();
    // Longest first, so that a secret inside another leaves no remainder.
    found.sort_by_key(|secret| Reverse(secret.len()));
    let mut scrubbed = Cow::Borrowed(text);
    for secret in found {
        scrubbed = scrubbed.replace(secret, MASK).into();
    }
    in_text::mask_in_message(&scrubbed)
}

/// Whether one of the user's values has a part that looks like a credential, and so must not be quoted.
pub fn holds_a_credential(value: &str) -> bool {
    value.contains('@') || in_text::mask_in_value(value, |_| MASK.to_owned()) != value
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
