//! The fields and types of each Talos minor, from `tables/talos-types.yaml`.
//!
//! A field there is a type and some marks. A type is a name, after any of `*` (optional), `[]` (list) and `{}` (map).
//! `always` marks a field that is encoded even when it is empty, and `replace` one that a patch replaces whole.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::known::Releases;
use crate::version::Version;
use crate::yaml;

/// Oldest first. Only a pool with patches pays for parsing them.
static TABLES: LazyLock<Vec<Table>> = LazyLock::new(|| yaml::embedded(include_str!("../../tables/talos-types.yaml")));

/// What one minor's decoder knows.
#[derive(Deserialize)]
pub struct Table {
    /// The release that it was made from.
    release: Version,
    /// The struct of each kind of document.
    pub kinds: HashMap<String, String>,
    /// For a kind, the other kinds that may not have a document of the same name.
    #[serde(default)]
    pub rivals: HashMap<String, Vec<String>>,
    /// For a kind, the old fields that may not be set beside it. A switch that may be off has " true" after its path.
    #[serde(default)]
    pub conflicts: HashMap<String, Vec<String>>,
    #[serde(rename = "controlPlaneOnly")]
    pub control_plane_only: Vec<String>,
    structs: HashMap<String, Fields>,
    enums: HashMap<String, Choices>,
    scalars: HashMap<String, Merging>,
}

/// A struct's fields, by their keys.
pub type Fields = IndexMap<String, Field>;
/// An enum's names, with their numbers. The one for 0 counts as not set.
pub type Choices = IndexMap<String, u32>;

/// One field of a struct.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Field {
    words: String,
}

impl Field {
    /// For [`Table::resolve`].
    pub fn type_name(&self) -> &str {
        self.words.split(' ').next().unwrap_or_default()
    }

    /// Whether CABPT's encoder writes it even when it is empty.
    pub fn is_always_written(&self) -> bool {
        self.words.contains(" always")
    }

    /// Whether a patch replaces its list or map, in place of adding to it.
    pub fn is_replaced(&self) -> bool {
        self.words.contains(" replace")
    }
}

/// How a scalar that has a parser of its own is merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Merging {
    /// A patch that sets it wins.
    Plain,
    /// Even a patch that leaves it out wins, and so unsets it.
    Overwritten,
    /// Talos's merge fails on it.
    Unmergeable,
}

/// One step of a type. The names inside lead further through [`Table::resolve`].
#[derive(Clone, Copy)]
pub enum Type<'a> {
    Optional(&'a str),
    List(&'a str),
    Map(&'a str),
    Struct(&'a Fields),
    Enum(&'a Choices),
    /// Whatever YAML makes of it.
    Any,
    /// `bool`, `string`, a number, or one with a parser of its own. `formats.rs` reads them by name.
    Scalar(&'a str),
}

impl Table {
    /// What a type's name stands for.
    pub fn resolve<'a>(&'a self, name: &'a str) -> Type<'a> {
        if let Some(inner) = name.strip_prefix('*') {
            Type::Optional(inner)
        } else if let Some(item) = name.strip_prefix("[]") {
            Type::List(item)
        } else if let Some(value) = name.strip_prefix("{}") {
            Type::Map(value)
        } else if let Some(fields) = self.structs.get(name) {
            Type::Struct(fields)
        } else if let Some(choices) = self.enums.get(name) {
            Type::Enum(choices)
        } else if name == "any" {
            Type::Any
        } else {
            Type::Scalar(name)
        }
    }

    /// The struct of a kind. A kind that is newer than the table may hold anything.
    pub fn type_of_kind(&self, kind: &str) -> &str {
        self.kinds.get(kind).map_or("any", String::as_str)
    }

    /// How the scalar of this name is merged.
    pub fn merging(&self, scalar: &str) -> Merging {
        self.scalars.get(scalar).copied().unwrap_or(Merging::Plain)
    }

    /// The Talos minor that it describes.
    pub fn minor(&self) -> u32 {
        self.release.minor
    }

    /// The table of `minor`, or else the nearest.
    fn nearest(minor: u32) -> &'static Self {
        let not_newer = TABLES.iter().rfind(|table| table.minor() <= minor);
        not_newer.unwrap_or(&TABLES[0])
    }

    /// The first later minor that has this kind, or this key in this struct.
    pub fn first_later_with(&self, has_it: impl Fn(&Self) -> bool) -> Option<u32> {
        let later = TABLES
            .iter()
            .find(|table| table.minor() > self.minor() && has_it(table));
        later.map(Self::minor)
    }

    /// Whether the struct of this name has this key.
    pub fn has_field(&self, struct_name: &str, key: &str) -> bool {
        self.structs
            .get(struct_name)
            .is_some_and(|fields| fields.contains_key(key))
    }
}

/// Somebody who decodes a config with one release of Talos's code.
pub struct Decoder {
    pub(super) table: &'static Table,
    /// For messages, as in "needs Talos 1.13, and ...".
    pub(super) runs: String,
    /// What lets this decoder accept something newer.
    pub(super) upgrade: &'static str,
    /// Its minor is newer than every table, so nothing can be called unknown to it.
    pub(super) is_newer_minor: bool,
    /// It is a later release of the table's minor, which may have gained a field of the next.
    pub(super) is_newer_release: bool,
    /// It is CABPT's, and the nodes run a later minor, so what it does not know may be real.
    pub(super) is_behind_nodes: bool,
}

impl Decoder {
    /// `fix` for a key or kind that no table has, with the other way out if there is one.
    pub(super) fn fix_for_unknown(&self, fix: String) -> String {
        if self.is_behind_nodes {
            return format!("{fix} (if it is new in the pool's Talos, {})", self.upgrade);
        }
        fix
    }

    /// CABPT, which embeds the first release of its Talos minor.
    pub fn of_cabpt(releases: &Releases) -> Self {
        let minor = releases.cabpt_minor;
        let table = Table::nearest(minor);
        Self {
            table,
            runs: format!("CABPT embeds Talos 1.{minor}"),
            upgrade: "upgrade CABPT and raise talos.cabptVersion",
            is_newer_minor: minor > table.minor(),
            is_newer_release: false,
            is_behind_nodes: releases.talos.minor > minor,
        }
    }

    /// A node that knows every kind and field.
    pub(super) fn newest() -> Self {
        Self::of_node(&Table::nearest(u32::MAX).release)
    }

    /// A node that runs this release.
    pub(super) fn of_node(talos: &Version) -> Self {
        let table = Table::nearest(talos.minor);
        Self {
            table,
            runs: format!("the pool runs {talos}"),
            upgrade: "upgrade Talos",
            is_newer_minor: talos.minor > table.minor(),
            is_newer_release: talos.is_later_release_than(&table.release),
            is_behind_nodes: false,
        }
    }
}
