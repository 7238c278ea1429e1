//! Keeps secrets out of everything that the agent prints, `render` excepted.
//!
//! A real credential is registered where it is read, and all output passes through [`scrub`].
//! What only looks like a secret is never registered: it is hidden where it stands, by [`Masker`] in a
//! config and by [`scrub`] in a message.

mod in_text;
mod mask;
mod names;
mod quotes;

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use mask::Masker;
pub use names::is_secret_name;
pub use quotes::{decoder_message, server_message};
use secrecy::SecretString;

const MASK: &str = "***";
/// Masking shorter values would shred ordinary words. The diff masks those by path.
const SHORTEST: usize = 4;

/// A `watch` would otherwise grow by every token that it was ever given.
const MOST_LOGINS: usize = 32;

/// Global, because the log is, and a panic's message must be scrubbed too.
static REGISTERED: Mutex<Registered> = Mutex::new(Registered {
    lasting: BTreeSet::new(),
    logins: VecDeque::new(),
});

tokio::task_local! {
    /// The credentials that were read within the present [`scoped`] work.
    static OF_SCOPE: RefCell<BTreeSet<String>>;
}

/// Each real credential, in each spelling that a server might echo.
struct Registered {
    /// What was read outside any scope.
    lasting: BTreeSet<String>,
    /// The agent's own, the one that was used last at the back.
    logins: VecDeque<String>,
}

fn registered() -> MutexGuard<'static, Registered> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Registers a real credential of a cluster.
pub fn register(value: &str) -> SecretString {
    let in_scope = OF_SCOPE.try_with(|known| known.borrow_mut().extend(spellings(value)));
    if in_scope.is_err() {
        registered().lasting.extend(spellings(value));
    }
    value.into()
}

/// Registers each of several.
pub fn register_all(values: Vec<String>) {
    for value in values {
        register(&value);
    }
}

/// Registers a token with which the agent logs in.
pub fn register_login(value: &str) {
    let logins = &mut registered().logins;
    for spelling in spellings(value) {
        logins.retain(|known| *known != spelling);
        logins.push_back(spelling);
    }
    logins.drain(..logins.len().saturating_sub(MOST_LOGINS));
}

fn spellings(value: &str) -> Vec<String> {
    if value.len() < SHORTEST {
        return Vec::new();
    }
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    vec![value.to_owned(), escaped.to_owned(), BASE64_STANDARD.encode(value)]
}

/// Runs `work` with credentials of its own, which end with it. So it must return only text that is scrubbed.
///
/// Otherwise each line about a fleet would be searched for the credentials of all its pools.
pub async fn scoped<T>(work: impl Future<Output = T>) -> T {
    OF_SCOPE.scope(RefCell::default(), work).await
}

/// Masks every registered credential, and what looks like one in a URL, a header or `name=value`.
pub fn scrub(text: &str) -> String {
    let is_in_text = |secret: &&String| text.contains(*secret);
    let of_scope = OF_SCOPE.try_with(|known| known.borrow().iter().filter(is_in_text).cloned().collect());
    let mut found: Vec<String> = of_scope.unwrap_or_default();
    let registered = registered();
    found.extend(
        registered
            .lasting
            .iter()
            .chain(&registered.logins)
            .filter(is_in_text)
            .cloned(),
    );
    // Longest first, so that a secret inside another leaves no remainder.
    found.sort_by_key(|secret| Reverse(secret.len()));
    let mut scrubbed = Cow::Borrowed(text);
    for secret in found {
        scrubbed = scrubbed.replace(&secret, MASK).into();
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
