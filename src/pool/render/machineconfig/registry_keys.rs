//! Sets the pool's mirrors, TLS settings and logins, inline or as documents.

use std::collections::BTreeMap;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use talos_config::{registries, talos};

use super::config::{self, Config};
use crate::pool::file::{PoolFile, RegistryForm, Tls};
use crate::pool::inputs::Login;

/// They take the form in which `config` has registries already, and else `form`.
///
/// For each host, the pool's keys win over the config, and the config over the platform.
pub fn set(config: &mut Config, file: &PoolFile, logins: &BTreeMap<String, Login>, form: RegistryForm) {
    let inline = inline_form(config, file, logins);
    let has_documents = config.documents.iter().any(registries::is_document);
    let has_inline = !config.at("machine.registries").is_null();
    if has_documents || (form == RegistryForm::Documents && !has_inline) {
        let all = config.documents.drain(..).chain(registries::to_documents(&inline));
        config.documents = talos::by_id(all).into_values().collect();
        return;
    }
    config.add_entries("machine.registries.mirrors", &inline["mirrors"]);
    for (host, settings) in inline["config"].as_object().into_iter().flatten() {
        let keys = ["machine", "registries", "config", host];
        config.add_entries_under(&keys, settings);
    }
}

/// What the keys would put in `machine.registries`.
fn inline_form(config: &Config, file: &PoolFile, logins: &BTreeMap<String, Login>) -> Value {
    let mut present = registries::to_documents(config.at("machine.registries"));
    present.extend(
        config
            .documents
            .iter()
            .filter(|document| registries::is_document(document))
            .cloned(),
    );
    let has = |kind: &str, host: &str| {
        present
            .iter()
            .any(|document| document["kind"] == kind && document["name"] == host)
    };

    let mut inline = json!({"mirrors": {}});
    let (_key, mirrors) = file.mirrors();
    for (host, mirror) in mirrors {
        if file.talos.registry_mirrors.contains_key(host) || !has(registries::MIRROR, host) {
            inline["mirrors"][host] = json!(mirror);
        }
    }
    for (host, tls) in file.registry_tls() {
        let is_pools = file
            .talos
            .registry_config
            .get(host)
            .is_some_and(|own| own.tls.is_some());
        if is_pools || !has(registries::TLS, host) {
            config::set(&mut inline, &["config", host, "tls"], tls_entry(tls));
        }
    }
    for (host, login) in logins {
        let auth = json!({"username": login.username, "password": login.password.expose_secret()});
        config::set(&mut inline, &["config", host, "auth"], auth);
    }
    inline
}

fn tls_entry(tls: &Tls) -> Value {
    let mut entry = json!({});
    config::set(&mut entry, &["ca"], tls.ca.as_ref().map(ToString::to_string));
    config::set(&mut entry, &["insecureSkipVerify"], tls.insecure_skip_verify);
    entry
}
