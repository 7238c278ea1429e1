//! What identifies a node must not be shared by a pool. It is only a warning, since a pool may have one Machine.

use super::NodeConfig;
use super::config::{items, text};
use crate::problems::Problems;
use crate::yaml::is_blank;

/// A setting, and what it gives a node.
const PATHS: [(&[&str], &str); 2] = [
    (&["machine", "network", "hostname"], "name"),
    (&["machine", "kubelet", "extraConfig", "providerID"], "provider ID"),
];
/// The same for the kubelet's flags.
const FLAGS: [(&str, &str); 3] = [
    ("hostname-override", "name"),
    ("provider-id", "provider ID"),
    ("node-ip", "address"),
];
const INTERFACES: [&str; 3] = ["machine", "network", "interfaces"];
/// A document's kind, its field, and what that gives a node.
const FIELDS: [(&str, &str, &str); 4] = [
    ("LinkConfig", "addresses", "address"),
    ("BondConfig", "addresses", "address"),
    ("BridgeConfig", "addresses", "address"),
    ("VLANConfig", "addresses", "address"),
];

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    let mut warn = |key: &str, what: &str| {
        let problem = format!("gives every worker of the pool the same {what}");
        problems.warn(key, &problem, "remove it, unless the pool never has two Machines");
    };
    for (path, what) in PATHS {
        if is_same_everywhere(text(config.at(path))) {
            warn(&config.nearest_key(path), what);
        }
    }
    for interface in items(config.at(&INTERFACES)) {
        // An address on these stays inside the node.
        let name = text(&interface["interface"]);
        let is_local = name == "lo" || name.starts_with("dummy") || interface["dummy"] == true;
        if !is_local && (!is_blank(&interface["addresses"]) || !is_blank(&interface["cidr"])) {
            warn(&config.nearest_key(&INTERFACES), "address");
            break;
        }
    }
    for (kind, field, what) in FIELDS {
        for document in config.documents_of_kind(kind) {
            if !is_blank(&document[field]) && document["name"] != "lo" {
                warn(&config.merged.origins.nearest_key(document, &[field]), what);
            }
        }
    }
    for (name, what) in FLAGS {
        // An address of zeros only chooses the family.
        if let Some(flag) = config
            .flag(name)
            .filter(|flag| is_same_everywhere(flag.value()) && !["0.0.0.0", "::"].contains(&flag.value()))
        {
            warn(&flag.key, what);
        }
    }
}

/// An infrastructure provider replaces `PROVIDER_ID`, `{{ name }}` and the like for each Machine.
fn is_same_everywhere(value: &str) -> bool {
    let mut words = value.split(|c: char| !c.is_ascii_alphabetic() && c != '_');
    let has_capital_word = words.any(|word| word.len() > 3 && word == word.to_ascii_uppercase());
    !value.is_empty() && !has_capital_word && !value.contains("{{")
}
