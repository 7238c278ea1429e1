//! Talos takes any text as a mirror's URL, and only the pulls fail. A URL may hold a password, so none is quoted.

use serde_json::Value;
use url::Url;

use super::NodeConfig;
use super::config::{entries, items, text};
use crate::config::problems::Problems;
use crate::config::scalars;

/// One URL of a mirror.
struct Endpoint<'a> {
    url: &'a str,
    overrides_path: bool,
    /// The key in the pool file that gave it.
    key: String,
}

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for (host, mirror) in entries(config.at(&["machine", "registries", "mirrors"])) {
        check_main_mirror(config, host, mirror, problems);
    }
    for document in config.documents_of_kind("RegistryMirrorConfig") {
        check_mirror_document(config, document, problems);
    }
}

fn check_main_mirror(config: &NodeConfig<'_>, host: &str, mirror: &Value, problems: &mut Problems) {
    let (mirrors_key, _) = config.file.mirrors();
    let pool_key = format!("{mirrors_key}.{host}.endpoints");
    let mirror_path = ["machine", "registries", "mirrors", host];
    let list_path = ["machine", "registries", "mirrors", host, "endpoints"];

    let mut endpoints = Vec::new();
    for url in items(&mirror["endpoints"]) {
        let patch_key = config.item_key(config.merged.main(), &list_path, |own| own == url);
        endpoints.push(Endpoint {
            url: text(url),
            overrides_path: mirror["overridePath"] == true,
            key: patch_key.unwrap_or_else(|| pool_key.clone()),
        });
    }
    let key = match config.patch_key(&mirror_path) {
        Some(patch_key) => format!("{patch_key}.endpoints"),
        None => pool_key,
    };
    check_mirror(mirror, &key, &endpoints, problems);
}

fn check_mirror_document(config: &NodeConfig<'_>, document: &Value, problems: &mut Problems) {
    let Some(patch) = config.merged.patch_that_sets(document, &[]) else {
        return;
    };
    let key = format!("{}.endpoints", patch.key_of(document));

    let mut endpoints = Vec::new();
    for endpoint in items(&document["endpoints"]) {
        let item_key = config.item_key(document, &["endpoints"], |own| own["url"] == endpoint["url"]);
        endpoints.push(Endpoint {
            url: text(&endpoint["url"]),
            overrides_path: endpoint["overridePath"] == true,
            key: item_key.unwrap_or_else(|| key.clone()),
        });
    }
    check_mirror(document, &key, &endpoints, problems);
}

fn check_mirror(mirror: &Value, key: &str, endpoints: &[Endpoint<'_>], problems: &mut Problems) {
    if endpoints.is_empty() && mirror["skipFallback"] != true {
        problems.warn(key, "is empty, so nothing is mirrored", "list the mirror's URLs");
    }
    if let Some(endpoint) = endpoints.iter().find(|endpoint| http_url(endpoint.url).is_none()) {
        let problem = "has an entry that is not an http or https URL";
        problems.warn(&endpoint.key, problem, "correct it, or pulls through it will fail");
    }
    if let Some(endpoint) = endpoints.iter().find(|endpoint| gets_a_second_v2(endpoint)) {
        let problem = "has a URL whose path starts with /v2/, to which containerd adds another /v2";
        problems.warn(&endpoint.key, problem, "set overridePath: true");
    }
}

fn http_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_http = scalars::is_word(text) && matches!(url.scheme(), "http" | "https");
    is_http.then_some(url)
}

/// containerd appends `/v2` to a path that does not end with it.
fn gets_a_second_v2(endpoint: &Endpoint<'_>) -> bool {
    let Some(url) = http_url(endpoint.url) else {
        return false;
    };
    let path = url.path().trim_end_matches('/');
    !endpoint.overrides_path && path.starts_with("/v2/") && !path.ends_with("/v2")
}
