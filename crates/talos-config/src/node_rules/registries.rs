//! Judges registries as the container runtime looks them up, inline and as documents alike.
//!
//! Talos takes any text as a mirror's URL, and only the pulls fail. A URL may hold a password, so none is quoted.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use url::Url;

use super::NodeConfig;
use super::config::{entries, text};
use crate::problems::Problems;
use crate::text::syntax;

/// Where one registry's images are pulled from.
struct Mirror<'a> {
    registry: &'a str,
    endpoints: Vec<Endpoint<'a>>,
    skips_fallback: bool,
    /// The key of its endpoints.
    key: String,
}

/// One URL of a mirror.
struct Endpoint<'a> {
    url: &'a str,
    overrides_path: bool,
    /// What messages call it.
    key: String,
}

/// The hosts that have TLS settings, or a login, each with its key.
type Settings<'a> = BTreeMap<&'a str, String>;

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    let inline = entries(config.at(&["machine", "registries", "mirrors"]));
    let mut mirrors: Vec<Mirror<'_>> = inline
        .map(|(host, mirror)| inline_mirror(config, host, mirror))
        .collect();
    for document in config.documents_of_kind("RegistryMirrorConfig") {
        mirrors.push(mirror_of_document(config, document));
    }
    let tls = settings(config, "tls", "RegistryTLSConfig");
    let logins = settings(config, "auth", "RegistryAuthConfig");

    let endpoints = mirrors.iter().flat_map(|mirror| &mirror.endpoints);
    let dialled: HashSet<&str> = endpoints.map(Endpoint::host).collect();
    let of_kubelet = mirror_of_kubelet(config, &mirrors);
    for mirror in &mirrors {
        check_urls(mirror, problems);
        check_tls_has_https(mirror, &tls, mirror.registry == of_kubelet, problems);
        warn_if_unused(mirror, &tls, &dialled, problems);
        warn_if_unused(mirror, &logins, &dialled, problems);
    }
    if let Some(key) = tls.get("*") {
        let problem = "applies to no mirror, and has the container runtime ignore all of them";
        problems.warn(key, problem, "give the settings under each endpoint's host and port");
    }
}

fn inline_mirror<'a>(config: &NodeConfig<'a>, registry: &'a str, mirror: &'a Value) -> Mirror<'a> {
    let mirror_path = ["machine", "registries", "mirrors", registry];
    let list_path = ["machine", "registries", "mirrors", registry, "endpoints"];

    let mut endpoints = Vec::new();
    for (url, patch_key) in config.items_of(&list_path) {
        endpoints.push(Endpoint {
            url: text(url),
            overrides_path: mirror["overridePath"] == true,
            key: patch_key.unwrap_or_else(|| list_path.join(".")),
        });
    }

    Mirror {
        registry,
        endpoints,
        skips_fallback: mirror["skipFallback"] == true,
        key: format!("{}.endpoints", config.key_of(&mirror_path)),
    }
}

fn mirror_of_document<'a>(config: &NodeConfig<'a>, document: &'a Value) -> Mirror<'a> {
    let registry = text(&document["name"]);
    let key = match config.merged.origins.source_of(document, &[]) {
        Some(patch) => format!("{}.endpoints", patch.key_of(document)),
        None => format!("machine.registries.mirrors.{registry}.endpoints"),
    };
    let mut endpoints = Vec::new();
    for (endpoint, item_key) in config.keyed_items(document, &["endpoints"]) {
        endpoints.push(Endpoint {
            url: text(&endpoint["url"]),
            overrides_path: endpoint["overridePath"] == true,
            key: item_key.unwrap_or_else(|| key.clone()),
        });
    }
    Mirror {
        registry,
        endpoints,
        skips_fallback: document["skipFallback"] == true,
        key,
    }
}

/// Those that stand inline under `field`, or in documents of this `kind`.
fn settings<'a>(config: &NodeConfig<'a>, field: &str, kind: &str) -> Settings<'a> {
    let path_of = |host: &str| format!("machine.registries.config.{host}");
    let mut settings = Settings::new();
    for (host, registry) in entries(config.at(&["machine", "registries", "config"])) {
        if !registry[field].is_null() {
            let path = ["machine", "registries", "config", host, field];
            settings.insert(host, config.patch_key(&path).unwrap_or_else(|| path_of(host)));
        }
    }
    for document in config.documents_of_kind(kind) {
        let host = text(&document["name"]);
        let patch = config.merged.origins.source_of(document, &[]);
        settings.insert(
            host,
            patch.map_or_else(|| path_of(host), |patch| patch.key_of(document)),
        );
    }
    settings
}

fn check_urls(mirror: &Mirror<'_>, problems: &mut Problems) {
    let endpoints = &mirror.endpoints;
    if endpoints.is_empty() && !mirror.skips_fallback {
        problems.warn(
            &mirror.key,
            "is empty, so nothing is mirrored",
            "list the mirror's URLs",
        );
    }
    if let Some(endpoint) = endpoints.iter().find(|endpoint| endpoint.parsed().is_none()) {
        let problem = "has an entry that is not an http or https URL";
        problems.warn(&endpoint.key, problem, "correct it, or pulls through it will fail");
    }
    if let Some(endpoint) = endpoints.iter().find(|endpoint| endpoint.gets_a_second_v2()) {
        let problem = "has a URL whose path starts with /v2/, to which containerd adds another /v2";
        problems.warn(&endpoint.key, problem, "set overridePath: true");
    }
}

/// The name of the mirror through which Talos would pull the kubelet.
fn mirror_of_kubelet<'a>(config: &NodeConfig<'a>, mirrors: &[Mirror<'a>]) -> &'a str {
    let image = text(config.at(&["machine", "kubelet", "image"]));
    let registry = match image.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) => host,
        _ if image.is_empty() => "ghcr.io",
        _ => "docker.io",
    };
    let has_own = mirrors.iter().any(|mirror| mirror.registry == registry);
    if has_own { registry } else { "*" }
}

/// The container runtime does not mind, so this stops only the images that Talos pulls itself.
fn check_tls_has_https(mirror: &Mirror<'_>, tls: &Settings<'_>, serves_kubelet: bool, problems: &mut Problems) {
    for endpoint in &mirror.endpoints {
        if let Some(key) = tls.get(endpoint.host())
            && endpoint.parsed().is_some_and(|url| url.scheme() == "http")
        {
            let registry = mirror.registry;
            let problem = format!("has TLS settings, but the mirror of {registry} reaches this host by http://");
            let fix = "remove the settings, or use https://";
            if serves_kubelet {
                problems.error(key, format!("{problem}, so Talos refuses to pull the kubelet; {fix}"));
            } else {
                problems.warn(
                    key,
                    &format!("{problem}, so Talos pulls none of its own images there"),
                    fix,
                );
            }
        }
    }
}

/// Settings are looked up by an endpoint's host and port, and not by the registry's name or by the host alone.
fn warn_if_unused(mirror: &Mirror<'_>, settings: &Settings<'_>, dialled: &HashSet<&str>, problems: &mut Problems) {
    let has_own = |endpoint: &&Endpoint<'_>| settings.contains_key(endpoint.host());
    let mut endpoints = mirror.endpoints.iter().filter(|endpoint| !has_own(endpoint));
    let Some(endpoint) = endpoints.find(|endpoint| endpoint.parsed().is_some()) else {
        return;
    };
    let host = endpoint.host();
    let without_port = host.rsplit_once(':').map_or(host, |(name, _port)| name);
    for name in [mirror.registry, without_port] {
        if let Some(key) = settings.get(name)
            && !dialled.contains(name)
        {
            let problem = format!("is not used for the mirror at {host}, which is looked up by its host and port");
            problems.warn(key, &problem, &format!("if it is meant for that, put it under {host}"));
        }
    }
}

impl<'a> Endpoint<'a> {
    fn parsed(&self) -> Option<Url> {
        let url = Url::parse(self.url).ok()?;
        let is_http = syntax::is_word(self.url) && matches!(url.scheme(), "http" | "https");
        is_http.then_some(url)
    }

    /// Its host and port as they are typed, which is how Go compares them.
    fn host(&self) -> &'a str {
        let (_scheme, rest) = self.url.split_once("://").unwrap_or_default();
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        authority.rsplit_once('@').map_or(authority, |(_login, host)| host)
    }

    /// containerd appends `/v2` to a path that does not end with it.
    fn gets_a_second_v2(&self) -> bool {
        let Some(url) = self.parsed() else {
            return false;
        };
        let path = url.path().trim_end_matches('/');
        !self.overrides_path && path.starts_with("/v2/") && !path.ends_with("/v2")
    }
}
