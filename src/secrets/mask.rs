//! Finds the secrets in a parsed machineconfig by where they stand, whatever their value.

use indexmap::IndexSet;
use serde_json::Value;

use crate::certificate;

const SECRET_WORDS: [&str; 6] = [
    "token",
    "secret",
    "password",
    "passphrase",
    "privatekey",
    "presharedkey",
];
/// Keys whose content is anybody's text, which often holds a secret.
const FREE_FORM_KEYS: [&str; 9] = [
    "content",
    "contents",
    "env",
    "environment",
    "variables",
    "headers",
    "args",
    "command",
    "configPatches",
];
/// These help in a diff, and hide nothing but a URL's credentials.
const PLAIN_KEYS: [&str; 4] = ["http_proxy", "https_proxy", "no_proxy", "username"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Secrecy {
    Plain,
    /// Masked where it stands, but too likely an ordinary word to be masked everywhere.
    FreeForm,
    Secret,
}

/// Replaces secrets with numbered masks. Equal secrets share a number, so a change still shows.
#[derive(Default)]
pub struct Masker {
    seen: IndexSet<String>,
}

impl Masker {
    pub fn mask(&mut self, value: &Value) -> Value {
        self.walk(value, "", Secrecy::Plain)
    }

    fn walk(&mut self, value: &Value, key: &str, secrecy: Secrecy) -> Value {
        match value {
            Value::Object(map) => {
                let mask = |(name, child): (&String, &Value)| {
                    (name.clone(), self.walk(child, name, secrecy_of(key, name, secrecy)))
                };
                map.iter().map(mask).collect()
            }
            Value::Array(items) => items.iter().map(|item| self.walk(item, key, secrecy)).collect(),
            Value::String(text) => self.text(text, key, secrecy).into(),
            Value::Number(number) if secrecy != Secrecy::Plain => self.number(&number.to_string(), secrecy).into(),
            other => other.clone(),
        }
    }

    fn text(&mut self, text: &str, key: &str, secrecy: Secrecy) -> String {
        if holds_credential(text) {
            self.number(text, Secrecy::Secret)
        } else if secrecy != Secrecy::Plain {
            self.number(text, secrecy)
        } else if matches!(key, "crt" | "ca") {
            // Anything but plain certificates might have a key pasted in.
            certificate::describe_base64(text).unwrap_or_else(|| self.number(text, Secrecy::Secret))
        } else if let Some(login) = login_in(text) {
            text.replacen(login, &self.number(login, Secrecy::Secret), 1)
        } else {
            text.to_owned()
        }
    }

    fn number(&mut self, text: &str, secrecy: Secrecy) -> String {
        if secrecy == Secrecy::Secret {
            super::register(text);
        }
        format!("<secret {}>", self.seen.insert_full(text.to_owned()).0 + 1)
    }
}

/// Registers the secrets of a parsed config, for the scrubbing of logs and errors.
pub fn register_all(value: &Value) {
    Masker::default().mask(value);
}

fn secrecy_of(parent: &str, key: &str, inherited: Secrecy) -> Secrecy {
    let lower = key.to_ascii_lowercase();
    match (parent, key) {
        _ if PLAIN_KEYS.contains(&key) => Secrecy::Plain,
        ("registerWithTaints", _) => inherited,
        ("cluster", "id") | (_, "key" | "auth") => Secrecy::Secret,
        _ if SECRET_WORDS.iter().any(|word| lower.contains(word)) => Secrecy::Secret,
        _ if FREE_FORM_KEYS.contains(&key) => inherited.max(Secrecy::FreeForm),
        _ => inherited,
    }
}

/// Kernel arguments and URLs carry credentials as `jointoken=...` or `authkey=...`.
fn holds_credential(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_named = |(end, _): (usize, &str)| {
        SECRET_WORDS
            .iter()
            .chain(&["key"])
            .any(|word| lower[..end].ends_with(word))
    };
    lower.contains("private key") || lower.match_indices('=').any(is_named)
}

/// All before the last `@`, since a URL may lack its scheme and a password may hold a slash.
fn login_in(text: &str) -> Option<&str> {
    let (before, _) = text
        .rsplit_once('@')
        .filter(|(_, after)| !after.starts_with("sha256:"))?;
    Some(before.split_once("://").map_or(before, |(_, login)| login)).filter(|login| !login.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_masked_by_path_and_other_values_are_kept() {
        let config = json!({
                   "cluster": {"id": "a", "secret": 12, "ca": {"crt": "not a certificate", "key": "b"}},
                   "auth": {"username": "bob", "password": "a"},
                   "env": {"API": "c", "http_proxy": "http://u:p@proxy"},
                   "registerWithTaints": [{"key": "gpu"}],
                   "endpoints": ["u:p@proxy", "https://u:p/q@mirror"],
        "extraKernelArgs": ["siderolink.api=https://x?jointoken=d", "quiet"],
               });
        let masked = json!({
                   "cluster": {"id": "<secret 1>", "secret": "<secret 2>", "ca": {"crt": "<secret 3>", "key": "<secret 4>"}},
                   "auth": {"username": "bob", "password": "<secret 1>"},
                   "env": {"API": "<secret 5>", "http_proxy": "http://<secret 6>@proxy"},
                   "registerWithTaints": [{"key": "gpu"}],
                   "endpoints": ["<secret 6>@proxy", "https://<secret 7>@mirror"],
        "extraKernelArgs": ["<secret 8>", "quiet"],
               });
        assert_eq!(Masker::default().mask(&config), masked);
    }

    #[test]
    fn free_form_values_are_not_masked_elsewhere() {
        register_all(&json!({"env": {"STAGE": "production", "API_TOKEN": "t0ps3cret"}}));
        assert_eq!(crate::secrets::scrub("production t0ps3cret"), "production ***");
    }
}
