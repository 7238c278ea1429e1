//! The merged config as the rules read it, and the key in the pool file that gave each value.

use serde_json::Value;

use crate::pool::file::PoolFile;
use crate::talos::{Merged, Patch};

/// The config that a node gets, with what it was made from.
pub struct NodeConfig<'a> {
    pub(super) merged: &'a Merged<'a>,
    pub(super) file: &'a PoolFile,
    pub(super) patches: &'a [Patch],
}

/// One entry of `machine.kubelet.extraArgs`.
pub(super) struct Flag<'a> {
    /// As the config spells it, which is what Talos compares.
    pub spelling: &'a str,
    /// As the kubelet reads it, with hyphens for underscores.
    pub name: String,
    pub value: &'a str,
    /// Its key in the pool file.
    pub key: String,
}

/// One item of a list, as a patch gives it.
pub(super) struct PatchedItem<'a> {
    /// The list's key in the pool file.
    pub list_key: String,
    /// Its place in the patch's own list.
    pub index: usize,
    pub value: &'a Value,
}

impl<'a> NodeConfig<'a> {
    /// `merged` is what `file` renders to, with `patches` merged onto it.
    pub fn new(merged: &'a Merged<'a>, file: &'a PoolFile, patches: &'a [Patch]) -> Self {
        Self { merged, file, patches }
    }

    /// The value at `path` in the main document, or null.
    pub(super) fn at(&self, path: &[&str]) -> &'a Value {
        value_at(self.merged.main(), path)
    }

    /// The documents of one kind, which only patches add.
    pub(super) fn documents_of_kind(&self, kind: &str) -> Vec<&'a Value> {
        let documents = self.merged.documents().iter();
        documents.filter(|document| document["kind"] == kind).collect()
    }

    /// The key of the value at `path` in the main document, if a patch gave it.
    pub(super) fn patch_key(&self, path: &[&str]) -> Option<String> {
        let source = self.merged.patch_that_sets(self.merged.main(), path)?;
        Some(format!("{}.{}", source.key, path.join(".")))
    }

    /// The key of the value at `path` in the main document: a patch's if one gave it, else `pool_key`.
    pub(super) fn key_of(&self, path: &[&str], pool_key: &str) -> String {
        self.patch_key(path).unwrap_or_else(|| pool_key.to_owned())
    }

    /// All that patches add to the list at `path` in `document`, in order. Each item has its own patch.
    pub(super) fn patched_items(&self, document: &Value, path: &[&str]) -> Vec<PatchedItem<'a>> {
        let is_same_document = |own: &&Value| own["kind"] == document["kind"] && own["name"] == document["name"];
        let mut found = Vec::new();
        for patch in self.patches {
            let Some(own) = patch.documents().find(is_same_document) else {
                continue;
            };
            for (index, value) in items(value_at(own, path)).iter().enumerate() {
                let list_key = format!("{}.{}", patch.key_of(document), path.join("."));
                found.push(PatchedItem { list_key, index, value });
            }
        }
        found
    }

    /// The key of the last item in that list that a patch gave and `is_it` accepts.
    pub(super) fn item_key(&self, document: &Value, path: &[&str], is_it: impl Fn(&Value) -> bool) -> Option<String> {
        let patched = self.patched_items(document, path);
        let item = patched.iter().rfind(|item| is_it(item.value))?;
        Some(format!("{}[{}]", item.list_key, item.index))
    }

    /// The kubelet's extra flags.
    pub(super) fn flags(&self) -> Vec<Flag<'a>> {
        let mut flags = Vec::new();
        for (spelling, value) in entries(self.at(&["machine", "kubelet", "extraArgs"])) {
            let path = ["machine", "kubelet", "extraArgs", spelling];
            flags.push(Flag {
                spelling,
                name: spelling.replace('_', "-"),
                value: text(value),
                key: self.key_of(&path, &format!("kubelet.extraArgs.{spelling}")),
            });
        }
        flags
    }

    /// The kubelet's flag of this name, if it is given.
    pub(super) fn flag(&self, name: &str) -> Option<Flag<'a>> {
        self.flags().into_iter().find(|flag| flag.name == name)
    }
}

impl<'a> Flag<'a> {
    /// Its value as a list such as `a=1,b=2`. An entry without the separator has an empty value.
    pub fn pairs(&self, separator: char) -> Vec<(&'a str, &'a str)> {
        let mut pairs = Vec::new();
        for entry in comma_separated(self.value) {
            let (name, value) = entry.split_once(separator).unwrap_or((entry, ""));
            pairs.push((name.trim(), value.trim()));
        }
        pairs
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
