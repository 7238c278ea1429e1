//! Masks whatever might be a secret in a parsed config, by where it stands and how it looks.

use indexmap::IndexSet;
use serde_json::{Map, Value};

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

/// Replaces secrets with numbered masks. Equal secrets share a number, so a change still shows.
#[derive(Default)]
pub struct Masker {
    masked: IndexSet<String>,
}

impl Masker {
    /// A copy of `config` that is safe to print.
    pub fn mask(&mut self, config: &Value) -> Value {
        self.mask_value(config, "", false)
    }

    fn mask_value(&mut self, value: &Value, key: &str, is_secret: bool) -> Value {
        match value {
            Value::Object(map) => {
                let mut masked = Map::new();
                for (child_key, child) in map {
                    let is_child_secret = is_secret_key(key, child_key, is_secret);
                    masked.insert(child_key.clone(), self.mask_value(child, child_key, is_child_secret));
                }
                masked.into()
            }
            Value::Array(items) => items.iter().map(|item| self.mask_value(item, key, is_secret)).collect(),
            Value::String(text) => self.mask_text(text, key, is_secret).into(),
            Value::Number(number) if is_secret => self.mask_for(&number.to_string()).into(),
            other => other.clone(),
        }
    }

    fn mask_text(&mut self, text: &str, key: &str, is_secret: bool) -> String {
        if is_secret || names_a_credential(text) {
            return self.mask_for(text);
        }
        if matches!(key, "crt" | "ca") {
            // Anything but plain certificates might have a key pasted in.
            return certificate::describe_base64(text).unwrap_or_else(|| self.mask_for(text));
        }
        match login_in(text) {
            Some(login) => text.replacen(login, &self.mask_for(login), 1),
            None => text.to_owned(),
        }
    }

    fn mask_for(&mut self, secret: &str) -> String {
        let (index, _) = self.masked.insert_full(secret.to_owned());
        format!("<secret {}>", index + 1)
    }
}

fn is_secret_key(parent: &str, key: &str, is_parent_secret: bool) -> bool {
    if PLAIN_KEYS.contains(&key) {
        return false;
    }
    // A taint has a `key` too.
    if parent == "registerWithTaints" {
        return is_parent_secret;
    }
    let lowercase = key.to_ascii_lowercase();
    is_parent_secret
        || matches!((parent, key), ("cluster", "id") | (_, "key" | "auth"))
        || SECRET_WORDS.iter().any(|word| lowercase.contains(word))
        || FREE_FORM_KEYS.contains(&key)
}

/// Kernel arguments and URLs carry credentials as `jointoken=...` or `authkey=...`.
fn names_a_credential(text: &str) -> bool {
    let lowercase = text.to_ascii_lowercase();
    let is_assigned = |word: &&str| lowercase.contains(&format!("{word}="));
    lowercase.contains("private key") || lowercase.contains("key=") || SECRET_WORDS.iter().any(is_assigned)
}

/// All before the last `@`, since a URL may lack its scheme and a password may hold a slash.
pub(super) fn login_in(text: &str) -> Option<&str> {
    let (before, after) = text.rsplit_once('@')?;
    let is_image_digest = after.starts_with("sha256:");
    let login = before.split_once("://").map_or(before, |(_, login)| login);
    if is_image_digest || login.is_empty() {
        return None;
    }
    Some(login)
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
    fn a_masked_value_is_not_scrubbed_elsewhere() {
        let masked = Masker::default().mask(&json!({"vault-secrets": "in-place"}));
        assert_eq!(masked, json!({"vault-secrets": "<secret 1>"}));
        assert_eq!(crate::secrets::scrub("in-place"), "in-place");
    }
}
