//! A pool's own config must have the cluster's tokens and CAs, which the built-in one has by its making.

use secrecy::ExposeSecret;

use super::NodeConfig;
use super::config::{items, text};
use crate::config::inputs::{Authority, Inputs};
use crate::config::pool::machine_config;
use crate::config::problems::Problems;

pub fn check(config: &NodeConfig<'_>, inputs: &Inputs, problems: &mut Problems) {
    let tokens = &inputs.tokens;
    let has_talos_token = config.at(&["machine", "token"]) == tokens.machine.expose_secret();
    let has_bootstrap_token = config.at(&["cluster", "token"]) == tokens.bootstrap.expose_secret();
    let has_talos_ca = trusts(config, "machine", &inputs.talos_ca);
    let has_kubernetes_ca = trusts(config, "cluster", &inputs.kubernetes_ca);

    let parts: [(&[&str], bool, &str); 4] = [
        (&["machine", "token"], has_talos_token, "${TALOS_TOKEN}"),
        (&["machine", "ca", "crt"], has_talos_ca, "${TALOS_CA_B64}"),
        (&["cluster", "token"], has_bootstrap_token, "${BOOTSTRAP_TOKEN}"),
        (&["cluster", "ca", "crt"], has_kubernetes_ca, "${K8S_CA_B64}"),
    ];
    for (path, is_right, placeholder) in parts {
        if !is_right {
            let key = config.key_of(path, &format!("{}.{}", machine_config::KEY, path.join(".")));
            let message = format!("is missing or not the cluster's, so no worker could join; write {placeholder}");
            problems.error(&key, message);
        }
    }
}

fn trusts(config: &NodeConfig<'_>, section: &str, authority: &Authority) -> bool {
    let accepted = items(config.at(&[section, "acceptedCAs"]));
    let mut bundles = accepted.iter().chain([config.at(&[section, "ca"])]);
    bundles.any(|bundle| authority.signer_is_in(text(&bundle["crt"])))
}
