//! The kubelet's flags and config fields, from `tables/kubelet.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::value_types::{FieldType, FlagType};
use crate::text::spelling;
use crate::yaml;

/// The table, parsed when first needed.
pub static KUBELET: LazyLock<KubeletTable> =
    LazyLock::new(|| yaml::embedded(include_str!("../../tables/kubelet.yaml")));

/// The contents of `tables/kubelet.yaml`, which explains each part.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KubeletTable {
    pub kubelet_minors: (u32, u32),
    pub flags: NamesByType<FlagType>,
    pub removed_in: BTreeMap<String, u32>,
    pub replaced_fields: BTreeMap<String, String>,
    pub resources: Vec<String>,
    pub signals: Vec<String>,
    pub newest_talos_minor: u32,
    pub fields_since: BTreeMap<String, u32>,
    pub fields: NamesByType<FieldType>,
}

/// Flags or fields, grouped by the type of their value.
#[derive(Deserialize)]
pub struct NamesByType<Type: Ord>(BTreeMap<Type, Vec<String>>);

impl<Type: Ord + Copy> NamesByType<Type> {
    /// `None` for a name that is not listed.
    pub fn type_of(&self, name: &str) -> Option<Type> {
        for (value_type, names) in &self.0 {
            if names.iter().any(|listed| listed == name) {
                return Some(*value_type);
            }
        }
        None
    }

    /// What to do about a name that is not listed.
    pub fn fix_for_unknown(&self, name: &str) -> String {
        let listed: Vec<&str> = self.0.values().flatten().map(String::as_str).collect();
        match spelling::likely_meant(name, &listed) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "correct or remove it".to_owned(),
        }
    }
}
