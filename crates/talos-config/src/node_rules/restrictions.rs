//! What Talos and Kubernetes let a worker's config say, from `tables/restrictions.yaml`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::yaml;

/// The lists, parsed when first needed.
pub static RESTRICTIONS: LazyLock<Restrictions> =
    LazyLock::new(|| yaml::embedded(include_str!("../../tables/restrictions.yaml")));

/// The contents of `tables/restrictions.yaml`, which explains each list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restrictions {
    pub protected_kubelet_fields: BTreeSet<String>,
    pub protected_kubelet_flags: BTreeSet<String>,
    pub kubelet_defaults: serde_json::Value,
    pub static_pod_folder: String,
    pub cri_customization_file: String,
    restricted_label_domains: Vec<String>,
    allowed_label_domains: Vec<String>,
    allowed_labels: BTreeSet<String>,
}

impl Restrictions {
    /// Whether the `NodeRestriction` admission plugin lets a kubelet put this label on its own Node.
    pub fn kubelet_may_set(&self, label: &str) -> bool {
        let Some((domain, _name)) = label.split_once('/') else {
            return true;
        };
        if !is_within(domain, &self.restricted_label_domains) {
            return true;
        }
        is_within(domain, &self.allowed_label_domains) || self.allowed_labels.contains(label)
    }
}

/// Whether `domain` is one of `parents`, or a subdomain of one.
fn is_within(domain: &str, parents: &[String]) -> bool {
    parents
        .iter()
        .any(|parent| domain == parent || domain.ends_with(&format!(".{parent}")))
}
