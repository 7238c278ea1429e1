//! Tells which patch, or which document of the pool's own config, gave a value of the merged config.

use std::collections::HashMap;

use serde_json::Value;

use super::patch::{Patch, Step};
use super::{DocumentId, Path};

/// One step of a source.
pub struct Origin<'a> {
    pub source: &'a Patch,
    /// The source is a document of the pool's own config, and no patch.
    pub is_own: bool,
    step: &'a Step,
}

/// For each document, the steps that made it, in their order.
pub struct Origins<'a>(HashMap<DocumentId, Vec<Origin<'a>>>);

impl<'a> Origins<'a> {
    pub(super) fn new(own: &'a [Patch], patches: &'a [Patch]) -> Self {
        let mut by_document: HashMap<DocumentId, Vec<Origin<'a>>> = HashMap::new();
        for (sources, is_own) in [(own, true), (patches, false)] {
            for source in sources {
                for step in &source.steps {
                    let origins = by_document.entry(DocumentId::of(step.document())).or_default();
                    origins.push(Origin { source, is_own, step });
                }
            }
        }
        Self(by_document)
    }

    /// Those of one document.
    pub fn of(&self, document: &Value) -> &[Origin<'a>] {
        self.0.get(&DocumentId::of(document)).map_or(&[], Vec::as_slice)
    }

    /// The one to blame for the value at `path` in `document`.
    pub fn source_of(&self, document: &Value, path: &[&str]) -> Option<&'a Patch> {
        let last = self.of(document).iter().rfind(|origin| origin.sets(document, path));
        last.map(|origin| origin.source)
    }

    /// The key of the value at `keys` in `document`, whether or not it is there.
    pub fn nearest_key(&self, document: &Value, keys: &[&str]) -> String {
        let path = Path::of_keys(keys);
        path.under(&self.key_of_nearest_source(document, &path))
    }

    /// The key of the source that gave the value at `path`, or else the nearest map around it. Empty if none did.
    pub(super) fn key_of_nearest_source(&self, document: &Value, path: &Path) -> String {
        let mut keys = path.keys_before_any_list();
        loop {
            if let Some(source) = self.source_of(document, &keys) {
                return source.key_of(document);
            }
            if keys.pop().is_none() {
                return String::new();
            }
        }
    }
}

impl<'a> Origin<'a> {
    /// What it adds to the list at `path`.
    pub fn items(&self, path: &[&str]) -> &'a [Value] {
        let list = value_at(self.step.document(), path).and_then(Value::as_array);
        list.map_or(&[], Vec::as_slice)
    }

    /// Whether it sets or deletes anything at `path` in `document`.
    fn sets(&self, document: &Value, path: &[&str]) -> bool {
        match self.step {
            Step::Delete { deletion, .. } => deletion.keys.iter().take(path.len()).eq(path),
            Step::Merge(given) | Step::Operate { document: given, .. } => match value_at(given, path) {
                Some(Value::Object(_) | Value::Array(_)) => true,
                // A pool key may have changed a value of the pool's own config.
                Some(single) => !self.is_own || value_at(document, path) == Some(single),
                None => false,
            },
        }
    }
}

fn value_at<'a>(document: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(document, |value, key| value.get(key))
}
