//! Kubernetes and Talos versions, and the tables in `templates/versions.yaml`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

pub static TABLES: LazyLock<Tables> =
    LazyLock::new(|| crate::yaml::embedded(include_str!("../../templates/versions.yaml")));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tables {
    pub defaults: Defaults,
    pub kubelet_patch: BTreeMap<u32, u32>,
    pub kubernetes_window: BTreeMap<u32, (u32, u32)>,
    pub cabpt_talos_minor: u32,
    pub document_kinds: BTreeMap<u32, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Defaults {
    pub kubernetes: super::scalars::KubeletVersion,
    pub talos: super::scalars::TalosVersion,
    pub schematic: String,
    pub installer_repository: String,
    pub kubelet_repository: String,
}

/// `v1.<minor>`, with or without a patch release. Both projects are at major version 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub minor: u32,
    /// What follows the minor, such as `6` or `0-rc.1`.
    patch: Option<String>,
}

impl Version {
    /// A kubelet image tag: a bare minor takes its patch release from the table.
    pub fn kubelet(text: &str) -> Result<Self, String> {
        let Self { minor, patch } = text.parse()?;
        let patch = patch
            .or_else(|| TABLES.kubelet_patch.get(&minor).map(u32::to_string))
            .ok_or_else(|| {
                let known: Vec<String> = TABLES.kubelet_patch.keys().map(|minor| format!("v1.{minor}")).collect();
                format!(
                    "has no known patch release; use one of {}, or a full version such as v1.36.1",
                    known.join(", ")
                )
            })?;
        Ok(Self {
            minor,
            patch: Some(patch),
        })
    }

    pub fn talos(text: &str) -> Result<Self, String> {
        let full = text.parse().ok().filter(|version: &Self| version.patch.is_some());
        full.ok_or_else(|| "is not a full Talos version; write it like v1.13.6".to_owned())
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_number = |text: &str| text.parse::<u32>().is_ok_and(|number| number.to_string() == text);
        let is_patch = |patch: &str| {
            patch.split('-').next().is_some_and(is_number)
                && patch.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        };
        let rest = text
            .strip_prefix('v')
            .unwrap_or(text)
            .strip_prefix("1.")
            .unwrap_or_default();
        let (minor, patch) = rest
            .split_once('.')
            .map_or((rest, None), |(minor, patch)| (minor, Some(patch)));
        match minor.parse() {
            Ok(number) if is_number(minor) && patch.is_none_or(is_patch) => Ok(Self {
                minor: number,
                patch: patch.map(str::to_owned),
            }),
            _ => Err("is not a version; write it like v1.35 or v1.35.6".to_owned()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v1.{}", self.minor)?;
        self.patch.as_ref().map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}
