//! Repeats what CABPT and a node do with a config and its patches, to give their verdict before anything is stored.
//!
//! CABPT decodes each patch, merges it onto the config and encodes the result. The node decodes that with its own
//! release, and validates it. `docs/node-rules.md` lists what is not repeated here. All of it is pure.

mod decode;
mod delete;
mod encode;
mod formats;
mod merge;
mod operations;
mod origins;
mod patch;
mod path;
mod rules;
mod types;

use indexmap::IndexMap;
use origins::Origins;
pub use patch::{Patch, refuse_merge_keys};
use path::Path;
use serde_json::Value;
pub use types::Decoder;

use crate::known::Releases;
use crate::problems::Problems;
use crate::yaml::Node;

/// What the tables call the one document that has no `kind`, and holds `machine` and `cluster`.
const MAIN_KIND: &str = "v1alpha1";

/// The config that a node gets.
pub struct Merged<'a> {
    documents: Vec<Value>,
    pub origins: Origins<'a>,
}

impl<'a> Merged<'a> {
    /// Merges `patches` onto the documents of the rendered `config`, and has a node judge the result.
    ///
    /// `own` has the documents of the pool's own config, if it has one. Whatever CABPT or the node would refuse goes to
    /// `problems`, and the result then means little.
    pub fn new(
        config: Vec<Value>,
        own: &'a [Patch],
        patches: &'a [Patch],
        releases: &Releases,
        problems: &mut Problems,
    ) -> Self {
        let mut merged = Self {
            documents: config,
            origins: Origins::new(own, patches),
        };
        // The built-in config alone is valid.
        if own.is_empty() && patches.is_empty() {
            return merged;
        }
        let cabpt = Decoder::of_cabpt(releases);
        let warnings_before = problems.warnings.len();
        let mut documents = Vec::new();
        for document in std::mem::take(&mut merged.documents) {
            let key = merged.origins.key_of_nearest_source(&document, &Path::default());
            documents.extend(decode::document(&cabpt, &Node::of(document), &key, problems));
        }
        // Loading the pool's own config has already given these.
        problems.warnings.truncate(warnings_before);
        let mut documents = by_id(documents);
        for patch in patches {
            patch.apply(&cabpt, &mut documents, problems);
        }
        for document in documents.values_mut() {
            encode::drop_empty_fields(cabpt.table, document);
        }
        merged.documents = documents.into_values().collect();
        if problems.errors.is_empty() {
            merged.judge_as_node(&cabpt, &Decoder::of_node(&releases.talos), problems);
        }
        merged
    }

    fn judge_as_node(&self, cabpt: &Decoder, node: &Decoder, problems: &mut Problems) {
        for document in &self.documents {
            let encoded = encode::with_fields_always_written(cabpt.table, document);
            let mut mistakes = decode::mistakes_in(node, &Node::of(encoded));
            // Loading the patch has already warned of the same.
            if cabpt.is_newer_minor && node.is_newer_minor {
                mistakes.retain(|mistake| !mistake.is_warning);
            }
            if mistakes.iter().all(|mistake| mistake.is_warning) {
                mistakes.extend(rules::broken_by(document, self.documents(), node.table));
            }
            for mistake in mistakes {
                mistake.report(&self.origins.key_of_nearest_source(document, &mistake.path), problems);
            }
        }
    }

    /// Every document, the main one first.
    pub fn documents(&self) -> &[Value] {
        &self.documents
    }

    /// As [`Self::documents`], to keep.
    pub fn into_documents(self) -> Vec<Value> {
        self.documents
    }
}

/// The kind of a decoded document.
fn kind_of(document: &Value) -> &str {
    document["kind"].as_str().unwrap_or(MAIN_KIND)
}

/// A patch's document is merged into the one with the same kind and name, and otherwise added.
#[derive(PartialEq, Eq, Hash)]
pub struct DocumentId {
    kind: String,
    name: Value,
}

impl DocumentId {
    fn of(document: &Value) -> Self {
        Self {
            kind: kind_of(document).to_owned(),
            name: document["name"].clone(),
        }
    }
}

/// A config's documents, in their order.
pub type Documents = IndexMap<DocumentId, Value>;

/// A later document takes the place of an earlier one with the same kind and name.
pub fn by_id(documents: impl IntoIterator<Item = Value>) -> Documents {
    let with_id = |document: Value| (DocumentId::of(&document), document);
    documents.into_iter().map(with_id).collect()
}

/// Something that Talos refuses. It never quotes a value, which may be a secret.
#[derive(Debug)]
struct Mistake {
    path: Path,
    problem: String,
    fix: String,
    /// The release is newer than our table, so it may well accept this.
    is_warning: bool,
    is_unknown_key: bool,
}

impl Mistake {
    fn new(path: &Path, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            path: path.clone(),
            problem: problem.into(),
            fix: fix.into(),
            is_warning: false,
            is_unknown_key: false,
        }
    }

    fn report(&self, document_key: &str, problems: &mut Problems) {
        let key = self.path.under(document_key);
        if self.is_warning {
            problems.warn(&key, &self.problem, &self.fix);
        } else {
            problems.error(&key, format!("{}; {}", self.problem, self.fix));
        }
    }
}
