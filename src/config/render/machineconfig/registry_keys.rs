//! Sets the pool's mirrors, TLS settings and logins, inline or as documents.

use std::collections::BTreeMap;

use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::config::{self, Config};
use crate::config::inputs::Login;
use crate::config::pool::file::{PoolFile, RegistryForm, Tls};
use crate::config::registries;
use crate::config::talos;

/// They take the form in which `config` has registries already, and else `form`. For each host, they win.
pub fn set(config: &mut Config, file: &PoolFile, logins: &BTreeMap<String, Login>, form: RegistryForm) {
    let inline = inline_form(file, logins);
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
        config::add_entries(&mut config.documents[0], &keys, settings);
    }
}

/// What `machine.registries` would hold.
fn inline_form(file: &PoolFile, logins: &BTreeMap<String, Login>) -> Value {
    let (_key, mirrors) = file.mirrors();
    let mut inline = json!({"mirrors": mirrors});
    for (host, tls) in file.registry_tls() {
        config::set(&mut inline, &["config", host, "tls"], tls_entry(tls));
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
