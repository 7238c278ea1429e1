//! Registers the credentials in a Talos config, from the fields that Talos itself treats as such.

use std::collections::HashMap;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::support::yaml;

/// For each kind of document, the dotted paths of its credentials.
type PathsByKind = HashMap<String, Vec<String>>;

#[derive(serde::Deserialize)]
struct Credentials {
    values: PathsByKind,
    urls: PathsByKind,
}

static CREDENTIALS: LazyLock<Credentials> =
    LazyLock::new(|| yaml::embedded(include_str!("../../../templates/credentials.yaml")));

/// Registers the credentials of one parsed document of a config or a patch, or of a list of them.
pub fn register_config(config: &Value) {
    if let Value::Array(documents) = config {
        for document in documents {
            register_config(document);
        }
        return;
    }
    for credential in texts_in(config, &CREDENTIALS.values) {
        super::register(&credential);
    }
    for url in texts_in(config, &CREDENTIALS.urls) {
        register_url(&url);
    }
}

/// Registers the login in a URL, and its password alone, both as written and as a server would get it.
pub fn register_url(url: &str) {
    let Some(login) = login_in(url) else {
        return;
    };
    let password = login.split_once(':').map_or(login, |(_, password)| password);
    for secret in [login, password] {
        super::register(secret);
        super::register(&percent_decode_str(secret).decode_utf8_lossy());
    }
}

/// Only a login that is certain. An `@` in a path or a query may be anything, and is masked where it stands.
fn login_in(url: &str) -> Option<&str> {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = after_scheme.split(['/', '?']).next()?;
    let (login, _host) = authority.rsplit_once('@')?;
    Some(login)
}

fn texts_in(document: &Value, paths: &PathsByKind) -> Vec<String> {
    let kind = document["kind"].as_str().unwrap_or("v1alpha1");
    let mut texts = Vec::new();
    for path in paths.get(kind).into_iter().flatten() {
        let keys: Vec<&str> = path.split('.').collect();
        collect_texts(document, &keys, &mut texts);
    }
    texts
}

/// A list stands for each of its items, and the key `*` for each value of a map.
fn collect_texts(value: &Value, path: &[&str], texts: &mut Vec<String>) {
    match (value, path) {
        (Value::String(text), []) => texts.push(text.clone()),
        (Value::Number(number), []) => texts.push(number.to_string()),
        (Value::Array(items), _) => {
            for item in items {
                collect_texts(item, path, texts);
            }
        }
        (Value::Object(map), ["*", rest @ ..]) => {
            for child in map.values() {
                collect_texts(child, rest, texts);
            }
        }
        (Value::Object(_), [key, rest @ ..]) => collect_texts(&value[key], rest, texts),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::support::secrets::scrub;

    #[test]
    fn what_talos_treats_as_a_credential_is_scrubbed_everywhere() {
        register_config(&json!([
            {
                "machine": {
                    "token": "real-token",
                    "registries": {"config": {"a.io": {"auth": {"password": "real-password"}}}},
                    "network": {"interfaces": [{"wireguard": {"privateKey": "real-key"}}]},
                    "env": {"https_proxy": "http://real:login@proxy"},
                },
            },
            {"kind": "RegistryAuthConfig", "password": "real-document"},
        ]));
        for credential in ["real-token", "real-password", "real-key", "real:login", "real-document"] {
            assert_eq!(scrub(credential), "***", "{credential}");
        }
    }

    #[test]
    fn a_guess_is_never_scrubbed_elsewhere() {
        register_config(&json!({
            "machine": {
                "nodeLabels": {"vault-secrets": "guess-label"},
                "env": {"STAGE": "guess-stage", "API_TOKEN": "guess-token"},
                "nodeAnnotations": {"contact": "guess-name@example.com"},
                "registries": {"mirrors": {"a.io": {"endpoints": ["https://guess-host?sig=guess-query@b"]}}},
            },
        }));
        let line = "guess-label guess-stage guess-token guess-name";
        assert_eq!(scrub(line), line);
        assert!(
            !crate::support::secrets::registered()
                .of_clusters
                .iter()
                .any(|secret| secret.contains("guess-"))
        );
    }
}
