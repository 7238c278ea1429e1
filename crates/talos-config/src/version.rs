//! Kubernetes and Talos versions, and the tables in `tables/versions.yaml`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::yaml;

/// Talos 1.N runs Kubernetes up to 1.(N+23), and that is its default.
const NEWEST_KUBERNETES_ABOVE_TALOS: u32 = 23;

/// The tables, parsed when first needed.
pub static TABLES: LazyLock<Tables> = LazyLock::new(|| yaml::embedded(include_str!("../tables/versions.yaml")));

/// What the agent knows about releases of Kubernetes and Talos.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tables {
    pub defaults: Defaults,
    /// By Kubernetes minor, the patch release that it stands for.
    pub kubelet_patch: BTreeMap<u32, u32>,
    /// By Talos minor, the oldest and newest Kubernetes minor that it boots.
    pub kubernetes_window: BTreeMap<u32, (u32, u32)>,
    /// The Talos minor whose decoder CABPT embeds.
    pub cabpt_talos_minor: u32,
    /// The first Talos minor in which registries can be documents.
    pub registry_documents_since_minor: u32,
    /// The first Talos minor that leaves out a flag whose value is empty.
    pub empty_flags_dropped_since_minor: u32,
    /// The first Talos minor whose kubelet registers with the node's taints.
    pub taints_registered_since_minor: u32,
    /// The first Talos minor in which a patch may repeat a document, or delete one that is not there.
    pub lenient_patches_since_minor: u32,
    /// The first Talos release that dials trustd by name.
    pub trustd_by_name_since: Version,
}

/// What a pool gets where its file is silent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Defaults {
    /// Only for an image that a patch overrides.
    pub kubernetes: Version,
    pub talos: Version,
    pub schematic: String,
    pub installer_repository: String,
    pub kubelet_repository: String,
}

/// `v1.<minor>`, with or without a patch release. Both projects are at major version 1.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Version {
    pub minor: u32,
    /// What follows the minor, such as `6` or `0-rc.1`.
    patch: Option<String>,
}

impl Version {
    /// The release in an image's tag.
    pub fn of_image(image: &str) -> Option<Self> {
        let without_digest = image.split('@').next()?;
        let (_, tag) = without_digest.rsplit_once(':')?;
        Self::release_of(tag)
    }

    /// Whether this is a later patch release of the same minor.
    pub fn is_later_release_than(&self, other: &Self) -> bool {
        let number = |version: &Self| version.patch.as_ref()?.split('-').next()?.parse::<u32>().ok();
        self.minor == other.minor && number(self) > number(other)
    }

    /// Whether this release came before `other`, in this minor or an earlier one.
    pub fn is_older_than(&self, other: &Self) -> bool {
        self.minor < other.minor || other.is_later_release_than(self)
    }

    /// The release that another object names, without a suffix such as `-slim` or `+build`.
    pub fn release_of(text: &str) -> Option<Self> {
        text.split(['-', '+']).next()?.parse().ok()
    }

    /// A kubelet's version. Fails if the text is not a version, or is a bare minor that the table lacks.
    pub fn kubelet(text: &str) -> Result<Self, String> {
        let version: Self = text.parse()?;
        if version.with_known_patch().patch.is_some() {
            return Ok(version);
        }
        let known: Vec<String> = TABLES.kubelet_patch.keys().map(|minor| format!("v1.{minor}")).collect();
        let known = known.join(", ");
        Err(format!(
            "has no known patch release; use one of {known}, or a full version such as v1.36.2"
        ))
    }

    /// This version of Kubernetes as an image's tag: a bare minor takes its patch release from the table.
    pub fn with_known_patch(&self) -> Self {
        let known = TABLES.kubelet_patch.get(&self.minor).map(ToString::to_string);
        Self {
            minor: self.minor,
            patch: self.patch.clone().or(known),
        }
    }

    /// Whether `release` is this one, or a patch release of this bare minor.
    pub fn includes(&self, release: &Self) -> bool {
        let own_release = Self::release_of(&self.to_string());
        self.minor == release.minor && (self.patch.is_none() || own_release.as_ref() == Some(release))
    }

    /// The Kubernetes minor that this release of Talos runs where a config names no kubelet image.
    pub fn default_kubelet(&self) -> Self {
        Self {
            minor: self.minor + NEWEST_KUBERNETES_ABOVE_TALOS,
            patch: None,
        }
    }

    /// A Talos release. Fails unless the text is a version with its patch release.
    pub fn talos(text: &str) -> Result<Self, String> {
        match Self::parse(text) {
            Some(version) if version.patch.is_some() => Ok(version),
            _ => Err("is not a full Talos version; write it like v1.13.6".to_owned()),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let without_v = text.strip_prefix('v').unwrap_or(text);
        let after_major = without_v.strip_prefix("1.")?;
        let Some((minor, patch)) = after_major.split_once('.') else {
            return Some(Self {
                minor: plain_number(after_major)?,
                patch: None,
            });
        };
        if !is_patch(patch) {
            return None;
        }
        Some(Self {
            minor: plain_number(minor)?,
            patch: Some(patch.to_owned()),
        })
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| "is not a version; write it like v1.35 or v1.35.6".to_owned())
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.patch {
            Some(patch) => write!(f, "v1.{}.{patch}", self.minor),
            None => write!(f, "v1.{}", self.minor),
        }
    }
}

/// A number without a sign or leading zeros.
fn plain_number(text: &str) -> Option<u32> {
    let number: u32 = text.parse().ok()?;
    if number.to_string() != text {
        return None;
    }
    Some(number)
}

/// A number, then perhaps a hyphen and whatever an image tag may hold.
fn is_patch(text: &str) -> bool {
    let (number, prerelease) = text.split_once('-').unwrap_or((text, ""));
    let fits_a_tag = prerelease
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    plain_number(number).is_some() && fits_a_tag
}
