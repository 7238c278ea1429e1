//! Finds the credentials in a config, in the fields that Talos itself treats as such.

use std::collections::HashMap;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::yaml;

/// For each kind of document, the dotted paths of its credentials.
type PathsByKind = HashMap<String, Vec<String>>;

#[derive(serde::Deserialize)]
struct Credentials {
    values: PathsByKind,
    urls: PathsByKind,
}

static CREDENTIALS: LazyLock<Credentials> =
    LazyLock::new(|| yaml::embedded(include_str!("../tables/credentials.yaml")));

/// The credentials of one parsed document of a config or a patch, or of a list of them.
pub fn in_config(config: &Value) -> Vec<String> {
    if let Value::Array(documents) = config {
        return documents.iter().flat_map(in_config).collect();
    }
    let mut found = texts_in(config, &CREDENTIALS.values);
    for url in texts_in(config, &CREDENTIALS.urls) {
        found.extend(in_url(&url));
    }
    found
}

/// The login in a URL, and its password alone, both as written and as a server would get it.
pub fn in_url(url: &str) -> Vec<String> {
    let Some(login) = login_in(url) else {
        return Vec::new();
    };
    let password = login.split_once(':').map_or(login, |(_, password)| password);
    let mut found = Vec::new();
    for secret in [login, password] {
        found.push(secret.to_owned());
        found.push(percent_decode_str(secret).decode_utf8_lossy().into_owned());
    }
    found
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

    #[test]
    fn what_talos_treats_as_a_credential_is_found() {
        let found = in_config(&json!([
            {
                "machine": {
                    "token": "token",
                    "registries": {"config": {"a.io": {"auth": {"password": 12_345_678}}}},
                    "network": {"interfaces": [{"wireguard": {"privateKey": "key"}}]},
                    "env": {"https_proxy": "http://bob:p%40ss@proxy"},
                },
            },
            {"kind": "RegistryAuthConfig", "password": "document"},
        ]));
        for credential in ["token", "12345678", "key", "bob:p%40ss", "p@ss", "document"] {
            assert!(found.contains(&credential.to_owned()), "{credential}");
        }
    }

    #[test]
    fn a_guess_is_none() {
        let found = in_config(&json!({
            "machine": {
                "nodeLabels": {"vault-secrets": "label"},
                "env": {"API_TOKEN": "token"},
                "nodeAnnotations": {"contact": "name@example.com"},
                "registries": {"mirrors": {"a.io": {"endpoints": ["https://mirror/v2/@scope?sig=a@b"]}}},
            },
        }));
        assert_eq!(found, Vec::<String>::new());
    }
}
