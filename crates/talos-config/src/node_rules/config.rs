//! The merged config as the rules read it, and the key under which each value is reported.

use std::collections::HashMap;

use serde_json::Value;

use super::restrictions::RESTRICTIONS;
use crate::known::Releases;
use crate::settings;
use crate::talos::Merged;
use crate::version::{TABLES, Version};
use crate::yaml::is_blank;

const FLAGS: [&str; 3] = ["machine", "kubelet", "extraArgs"];

/// The config that a node gets, with what it was made from.
pub struct NodeConfig<'a> {
    pub(super) merged: &'a Merged<'a>,
    pub(super) releases: &'a Releases,
    /// What runs if the config names no image. `None` if one is still to be filled in, or if the Talos release is unknown.
    pub default_kubelet_minor: Option<u32>,
}

/// One entry of `machine.kubelet.extraArgs`.
pub(super) struct Flag<'a> {
    /// As the config spells it, which is what Talos compares.
    pub spelling: &'a str,
    /// As the kubelet reads it, with hyphens for underscores.
    pub name: String,
    /// The kubelet is given the flag once for each of these.
    pub values: Vec<&'a str>,
    /// What messages call it.
    pub key: String,
}

impl<'a> NodeConfig<'a> {
    /// For a worker that runs these `releases`.
    pub fn new(merged: &'a Merged<'a>, releases: &'a Releases) -> Self {
        Self {
            merged,
            releases,
            default_kubelet_minor: None,
        }
    }

    /// The value of a setting, in whichever form the config has it, or null.
    pub(super) fn at(&self, setting: &[&str]) -> &'a Value {
        settings::get(self.merged.documents(), setting)
    }

    /// The document that has a setting, and the path there.
    fn locate<'k>(&self, setting: &[&'k str]) -> (&'a Value, Vec<&'k str>) {
        let documents = self.merged.documents();
        let (index, path) = settings::locate(documents, setting);
        (documents.get(index).unwrap_or(&Value::Null), path)
    }

    /// A field of the kubelet's config as the kubelet gets it, after Talos's defaults. Null if it has none.
    pub(super) fn kubelet_field(&self, field: &str) -> &'a Value {
        let own = self.at(&["machine", "kubelet", "extraConfig", field]);
        if is_blank(own) {
            &RESTRICTIONS.kubelet_defaults[field]
        } else {
            own
        }
    }

    /// `None` for an image whose tag is no version.
    pub fn kubelet_minor(&self) -> Option<u32> {
        let image = text(self.at(&["machine", "kubelet", "image"]));
        if image.is_empty() {
            return self.default_kubelet_minor;
        }
        Version::of_image(image).map(|version| version.minor)
    }

    /// The key of a value that no pool key gives, or that is missing, under the source that came nearest to it.
    pub(super) fn nearest_key(&self, path: &[&str]) -> String {
        let (document, path) = self.locate(path);
        self.merged.origins.nearest_key(document, &path)
    }

    /// The documents of one kind, which the built-in config does not have.
    pub(super) fn documents_of_kind(&self, kind: &str) -> Vec<&'a Value> {
        let documents = self.merged.documents().iter();
        documents.filter(|document| document["kind"] == kind).collect()
    }

    /// The key of a setting, if a patch or the pool's own config gave it.
    pub(super) fn patch_key(&self, setting: &[&str]) -> Option<String> {
        let (document, path) = self.locate(setting);
        let source = self.merged.origins.source_of(document, &path)?;
        Some(format!("{}.{}", source.key_of(document), path.join(".")))
    }

    /// The key of a setting: a patch's if one gave it, and else its bare path.
    pub(super) fn key_of(&self, setting: &[&str]) -> String {
        self.patch_key(setting).unwrap_or_else(|| setting.join("."))
    }

    /// For each patch that adds to a setting's list: that list's key, and how many it adds.
    pub(super) fn additions_to(&self, setting: &[&str]) -> Vec<(String, usize)> {
        let (document, path) = self.locate(setting);
        let mut additions = Vec::new();
        for origin in self.merged.origins.of(document) {
            let count = origin.items(&path).len();
            if count > 0 && !origin.is_own {
                additions.push((format!("{}.{}", origin.source.key_of(document), path.join(".")), count));
            }
        }
        additions
    }

    /// As [`Self::keyed_items`], for a setting's list.
    pub(super) fn items_of(&self, setting: &[&str]) -> Vec<(&'a Value, Option<String>)> {
        let (document, path) = self.locate(setting);
        self.keyed_items(document, &path)
    }

    /// Each item of the list at `path` in `document`, with its key in the last patch that gave it, if one did.
    pub(super) fn keyed_items(&self, document: &'a Value, path: &[&str]) -> Vec<(&'a Value, Option<String>)> {
        let mut keys: HashMap<&Value, String> = HashMap::new();
        for origin in self.merged.origins.of(document) {
            for (index, item) in origin.items(path).iter().enumerate() {
                let source = origin.source.key_of(document);
                keys.insert(item, format!("{source}.{}[{index}]", path.join(".")));
            }
        }
        let list = items(value_at(document, path));
        list.iter().map(|item| (item, keys.get(item).cloned())).collect()
    }

    /// The kubelet's extra flags.
    pub(super) fn flags(&self) -> impl Iterator<Item = Flag<'a>> {
        entries(self.at(&FLAGS)).map(|(spelling, value)| self.flag_of(spelling, value))
    }

    /// The flag of this name, if the kubelet is given it.
    pub(super) fn flag(&self, name: &str) -> Option<Flag<'a>> {
        let (spelling, value) = entries(self.at(&FLAGS)).find(|(spelling, _)| name_of_flag(spelling) == name)?;
        Some(self.flag_of(spelling, value)).filter(|flag| !flag.values.is_empty())
    }

    fn flag_of(&self, spelling: &'a str, value: &'a Value) -> Flag<'a> {
        let is_left_out = *value == "" && self.releases.talos.minor >= TABLES.empty_flags_dropped_since_minor;
        let values = match value {
            Value::Array(values) => values.iter().map(text).collect(),
            _ if is_left_out => Vec::new(),
            single => vec![text(single)],
        };
        let path = ["machine", "kubelet", "extraArgs", spelling];
        Flag {
            spelling,
            name: name_of_flag(spelling),
            values,
            key: self.key_of(&path),
        }
    }
}

fn name_of_flag(spelling: &str) -> String {
    spelling.replace('_', "-")
}

impl<'a> Flag<'a> {
    /// The one that counts, for a flag that is no map.
    pub fn value(&self) -> &'a str {
        self.values.last().copied().unwrap_or_default()
    }

    /// Its entries, if it is a map such as `a=1,b=2`. An entry without the separator has an empty value.
    pub fn pairs(&self, separator: char) -> impl Iterator<Item = (&'a str, &'a str)> {
        let entries = self.values.iter().copied().flat_map(comma_separated);
        entries.map(move |entry| {
            let (name, value) = entry.split_once(separator).unwrap_or((entry, ""));
            (name.trim(), value.trim())
        })
    }
}

/// The entries of a flag's value. The kubelet skips empty ones.
pub(super) fn comma_separated(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').filter(|entry| !entry.is_empty())
}

/// The value at `path`, or null.
pub(super) fn value_at<'a>(document: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(document, |value, key| &value[key])
}

/// The items of a list. Anything else has none.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of a map. Anything else has none.
pub(super) fn entries(map: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = map.as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value))
}

/// A string's text. Anything else is empty.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
