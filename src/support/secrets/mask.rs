//! Masks whatever might be a secret in a parsed config, by where it stands and how it looks.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::in_text::{is_secret_flag, is_switch, mask_in_value};
use super::names::is_secret_name;
use crate::support::certificate;

/// Keys whose content is anybody's text, which often holds a secret.
const FREE_FORM_KEYS: [&str; 15] = [
    "manifest",
    "entrypoint",
    "content",
    "contents",
    "env",
    "environment",
    "variables",
    "args",
    "command",
    "configPatches",
    "pod",
    "pods",
    "configuration",
    "credentialProviderConfig",
    "extraTags",
];
/// These help in a diff, and hide nothing but a URL's credentials.
const PLAIN_KEYS: [&str; 4] = ["http_proxy", "https_proxy", "no_proxy", "username"];
/// Keys of URLs, which may lack their scheme.
const URL_KEYS: [&str; 5] = ["http_proxy", "https_proxy", "endpoint", "endpoints", "url"];
const JSON_PATCH_OPERATIONS: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

/// Replaces secrets with numbered masks. Equal secrets share a number, so a change still shows.
#[derive(Default)]
pub struct Masker {
    masked: IndexSet<String>,
}

impl Masker {
    /// Makes `config` safe to print.
    pub fn mask(&mut self, config: &mut Value) {
        self.mask_value(config, "", false);
    }

    fn mask_value(&mut self, value: &mut Value, key: &str, is_secret: bool) {
        match value {
            Value::Object(map) => self.mask_map(map, key, is_secret),
            Value::Array(items) => self.mask_list(items, key, is_secret),
            Value::String(text) => *text = self.mask_text(text, key, is_secret),
            Value::Number(number) if is_secret => *value = self.mask_for(&number.to_string()).into(),
            _ => {}
        }
    }

    fn mask_map(&mut self, map: &mut Map<String, Value>, key: &str, is_secret: bool) {
        let text_at = |key: &str| map.get(key).and_then(Value::as_str).unwrap_or_default();
        let is_json_patch = JSON_PATCH_OPERATIONS.contains(&text_at("op")) && map.contains_key("path");
        // A header or a variable is often written as a name and a value.
        let is_named = map.contains_key("name");

        let entries = std::mem::replace(map, Map::with_capacity(map.len()));
        for (child_key, mut child) in entries {
            let is_child_secret = match child_key.as_str() {
                "op" | "path" | "from" if is_json_patch => false,
                "value" if is_json_patch || is_named => true,
                _ => is_secret_key(key, &child_key, is_secret),
            };
            self.mask_value(&mut child, &child_key, is_child_secret);
            map.insert(self.mask_inside(&child_key, ""), child);
        }
    }

    fn mask_list(&mut self, items: &mut [Value], key: &str, is_secret: bool) {
        let mut follows_secret_flag = false;
        for item in items {
            let is_item_secret = is_secret || follows_secret_flag;
            follows_secret_flag = item.as_str().is_some_and(is_secret_flag);
            self.mask_value(item, key, is_item_secret);
        }
    }

    fn mask_text(&mut self, text: &str, key: &str, is_secret: bool) -> String {
        if (is_secret && !is_switch(text)) || text.to_ascii_lowercase().contains("private key") {
            return self.mask_for(text);
        }
        if matches!(key, "crt" | "ca") {
            // Anything but plain certificates might have a key pasted in.
            return certificate::describe_base64(text).unwrap_or_else(|| self.mask_for(text));
        }
        self.mask_inside(text, key)
    }

    /// Masks only the parts of `text` that look like credentials.
    fn mask_inside(&mut self, text: &str, key: &str) -> String {
        let is_url = URL_KEYS.iter().any(|url_key| key.eq_ignore_ascii_case(url_key));
        if is_url && !text.contains("://") {
            let masked = self.mask_inside(&format!("://{text}"), "");
            return masked.replacen("://", "", 1);
        }
        let masked = mask_in_value(text, |secret| self.mask_for(secret));
        match malformed_login(&masked) {
            Some(login) => masked.replacen(login, &self.mask_for(login), 1),
            None => masked,
        }
    }

    fn mask_for(&mut self, secret: &str) -> String {
        let (index, _) = self.masked.insert_full(secret.to_owned());
        format!("<secret {}>", index + 1)
    }
}

fn is_secret_key(parent: &str, key: &str, is_parent_secret: bool) -> bool {
    if PLAIN_KEYS.iter().any(|plain| key.eq_ignore_ascii_case(plain)) {
        return false;
    }
    // A taint has a `key` too, and a mirror's key is a host.
    if matches!(parent, "registerWithTaints" | "mirrors") {
        return is_parent_secret;
    }
    let is_free_form = FREE_FORM_KEYS.contains(&key) || key.to_ascii_lowercase().ends_with("headers");
    let is_cluster_id = (parent, key) == ("cluster", "id") || key == "clusterID";
    is_parent_secret || is_free_form || is_cluster_id || is_secret_name(key)
}

/// A login that no URL's rules find, since it lacks a scheme or its password holds a space or a slash.
fn malformed_login(text: &str) -> Option<&str> {
    let (before, after) = text.rsplit_once('@')?;
    let (is_url, login) = match before.split_once("://") {
        Some((_, login)) => (true, login),
        None => (false, before),
    };
    let is_image_digest = after.starts_with("sha256:");
    let is_masked = login.ends_with('>') && login.rsplit('<').next()?.starts_with("secret ");
    let starts_path_segment = login.ends_with('/');
    // Without a scheme or a password, it is a mail address.
    let is_login = !login.is_empty() && (is_url || login.contains(':'));
    (is_login && !is_image_digest && !is_masked && !starts_path_segment).then_some(login)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn masked(mut config: Value) -> Value {
        Masker::default().mask(&mut config);
        config
    }

    #[test]
    fn secrets_are_masked_by_path_and_other_values_are_kept() {
        let config = json!({
            "cluster": {"id": "a", "secret": 12, "ca": {"crt": "not a certificate", "key": "b"}},
            "auth": {"username": "bob", "password": "a"},
            "env": {"API": "c", "http_proxy": "http://u:p@proxy"},
            "endpoints": ["u:p@proxy", "https://u:p/q@mirror", "https://u:p q@mirror", "t@mirror?k=v"],
            "extraKernelArgs": ["siderolink.api=https://x?jointoken=d", "--api-key", "e", "quiet"],
            "extraManifestHeaders": {"X-Tenant": "f"},
            "extraArgs": {"api_key": "g", "password=h": ""},
        });
        let expected = json!({
            "cluster": {"id": "<secret 1>", "secret": "<secret 2>", "ca": {"crt": "<secret 3>", "key": "<secret 4>"}},
            "auth": {"username": "bob", "password": "<secret 1>"},
            "env": {"API": "<secret 5>", "http_proxy": "http://<secret 6>@proxy"},
            "endpoints": [
                "<secret 6>@proxy",
                "https://<secret 7>@mirror",
                "https://<secret 8>@mirror",
                "<secret 9>@mirror?k=<secret 10>",
            ],
            "extraKernelArgs": ["siderolink.api=https://x?jointoken=<secret 11>", "--api-key", "<secret 12>", "quiet"],
            "extraManifestHeaders": {"X-Tenant": "<secret 13>"},
            "extraArgs": {"api_key": "<secret 14>", "password=<secret 16>": "<secret 15>"},
        });
        assert_eq!(masked(config), expected);
    }

    #[test]
    fn ordinary_values_stay_readable() {
        let config = json!({
            "registerWithTaints": [{"key": "gpu"}],
            "mirrors": {"secrets.example.com": {"endpoints": ["https://mirror:5000/v2/@scope?ns=docker.io"]}},
            "extraArgs": {"authentication-token-webhook": "true", "tls-private-key-file": "/var/key.pem"},
            "env": {"NO_PROXY": "localhost"},
            "contact": "ops@example.com",
            "image": "ghcr.io/a/kubelet:v1.34.3@sha256:00",
        });
        assert_eq!(masked(config.clone()), config);
    }

    #[test]
    fn a_json_patch_shows_all_but_its_value() {
        let patches = |value: &str| {
            json!({"configPatches": [
                {"op": "add", "path": "/machine/token", "value": {"op": value, "path": value}},
                {"op": "move", "from": "/machine/env/A", "path": "/machine/env/B"},
            ]})
        };
        assert_eq!(masked(patches("a")), patches("<secret 1>"));
    }

    #[test]
    fn a_masked_value_is_not_scrubbed_elsewhere() {
        let config = json!({"vault-secrets": "in-place", "url": "https://mirror?sig=in-query"});
        let expected = json!({"vault-secrets": "<secret 1>", "url": "https://mirror?sig=<secret 2>"});
        assert_eq!(masked(config), expected);
        assert_eq!(crate::support::secrets::scrub("in-place in-query"), "in-place in-query");
    }
}
