//! One entry of `strategicPatches`, as CABPT loads and applies it. A document of the config is loaded as one too.

use std::collections::HashSet;

use json_patch::PatchOperation;
use serde_json::{Value, json};

use super::delete::{self, Deletion};
use super::types::{Decoder, Table};
use super::{DocumentId, Documents, MAIN_KIND, Mistake, Path, decode, kind_of, merge, operations};
use crate::problems::Problems;
use crate::version::TABLES;
use crate::yaml::{self, Node, NodeValue};

const MERGE_KEY: &str = "<<";

/// A patch that CABPT can decode.
#[derive(Debug)]
pub struct Patch {
    /// What messages call it, such as `talos.patches[1]`.
    pub key: String,
    /// As the template stores it.
    pub text: String,
    pub(super) steps: Vec<Step>,
}

#[derive(Debug)]
pub(super) enum Step {
    /// `document` holds only the `kind` and `name` of the one to delete in.
    Delete {
        document: Value,
        deletion: Deletion,
    },
    Merge(Value),
    /// A JSON patch. `document` holds the values that it gives.
    Operate {
        document: Value,
        operations: Vec<PatchOperation>,
    },
}

impl Step {
    pub(super) fn document(&self) -> &Value {
        let (Self::Delete { document, .. } | Self::Merge(document) | Self::Operate { document, .. }) = self;
        document
    }
}

impl Patch {
    /// Decodes the `documents` of `text`. What `cabpt` would refuse goes to `problems`, and is left out.
    pub fn load(key: String, text: String, documents: Vec<Node>, cabpt: &Decoder, problems: &mut Problems) -> Self {
        let errors_before = problems.errors.len();
        let mut patch = Self {
            key,
            text,
            steps: Vec::new(),
        };
        for document in documents {
            patch.load_document(document, cabpt, problems);
        }
        refuse_merge_keys(&patch.key, &patch.text, problems);
        let mut seen = HashSet::new();
        if is_strict(cabpt.table) && !patch.documents().all(|document| seen.insert(DocumentId::of(document))) {
            let message = "has two documents of the same kind and name; make them separate patches";
            problems.error(&patch.key, message);
        }
        if patch.steps.is_empty() && problems.errors.len() == errors_before {
            problems.error(&patch.key, "sets nothing, which CABPT refuses; remove it");
        }
        patch
    }

    /// A JSON patch. `None` if `list` is not one, which goes to `problems`.
    pub fn of_operations(key: String, list: Value, problems: &mut Problems) -> Option<Self> {
        let text = list.to_string();
        // serde's own message could quote a value.
        let Ok(operations) = serde_json::from_value::<Vec<PatchOperation>>(list) else {
            problems.error(
                &key,
                "is no JSON patch; give each operation an `op`, a `path` that starts with /, and its `value`",
            );
            return None;
        };
        let document = operations::given_by(&operations);
        let steps = vec![Step::Operate { document, operations }];
        Some(Self { key, text, steps })
    }

    fn load_document(&mut self, mut node: Node, cabpt: &Decoder, problems: &mut Problems) {
        let text_of = |key: &str| node.get(key).and_then(Node::text);
        let identity = json!({"kind": text_of("kind"), "name": text_of("name")});
        let has_api_version = text_of("apiVersion") == Some("v1alpha1");

        let mut deletions = Vec::new();
        let has_more = match delete::extract(&mut node, &mut deletions) {
            Ok(has_more) => has_more,
            Err(mistake) => return mistake.report(&self.key, problems),
        };
        if !deletions.is_empty() && identity["kind"].is_string() && !has_api_version {
            let kind = kind_of(&identity);
            return problems.error(&self.key, format!("{kind} needs `apiVersion: v1alpha1`; set that"));
        }
        for deletion in deletions {
            let document = identity.clone();
            self.steps.push(Step::Delete { document, deletion });
        }
        if has_more && !says_nothing(&node) {
            let document = decode::document(cabpt, &node, &self.key, problems);
            self.steps.extend(document.map(Step::Merge));
        }
    }

    /// The documents that it merges or adds, decoded.
    pub fn documents(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.steps.iter().filter_map(|step| match step {
            Step::Merge(document) => Some(document),
            Step::Delete { .. } | Step::Operate { .. } => None,
        })
    }

    /// Its key, with the kind of `document` unless that is the main one.
    pub fn key_of(&self, document: &Value) -> String {
        match kind_of(document) {
            MAIN_KIND => self.key.clone(),
            kind => format!("{}.{kind}", self.key),
        }
    }

    /// Applies it to a config's documents. What would make CABPT's merge fail goes to `problems`.
    pub(super) fn apply(&self, cabpt: &Decoder, documents: &mut Documents, problems: &mut Problems) {
        for step in &self.steps {
            let applied = match step {
                Step::Merge(document) => merge_or_add(cabpt.table, documents, document),
                Step::Delete { document, deletion } => delete_in(cabpt.table, documents, document, deletion),
                Step::Operate { operations, .. } => {
                    return operations::apply(&self.key, operations, cabpt, documents, problems);
                }
            };
            if let Err(mistake) = applied {
                mistake.report(&self.key_of(step.document()), problems);
            }
        }
    }
}

/// For `text` that is stored as it was typed.
///
/// Talos looks for unknown keys before it merges, so `<<` works only in a map that takes any key.
pub fn refuse_merge_keys(key: &str, text: &str, problems: &mut Problems) {
    if !text.contains(MERGE_KEY) {
        return;
    }
    let decoder = Decoder::newest();
    for node in yaml::parse_unmerged(text).unwrap_or_default() {
        for mistake in decode::mistakes_in(&decoder, &node) {
            if mistake.path.ends_with(MERGE_KEY) && mistake.is_unknown_key {
                let problem = "is a merge key, which Talos takes for an unknown key";
                Mistake::new(&mistake.path, problem, "write the keys out").report(key, problems);
            }
        }
    }
}

/// Whether this release refuses a patch that repeats a document, or deletes one that is not there.
fn is_strict(table: &Table) -> bool {
    table.minor() < TABLES.lenient_patches_since_minor
}

/// Talos skips such a document, which is what deletions leave of one.
fn says_nothing(document: &Node) -> bool {
    let NodeValue::Map(entries) = &document.value else {
        return false;
    };
    entries
        .keys()
        .all(|key| matches!(key.as_str(), "version" | "kind" | "name"))
}

fn merge_or_add(table: &Table, documents: &mut Documents, patch: &Value) -> Result<(), Mistake> {
    if let Some(document) = documents.get_mut(&DocumentId::of(patch)) {
        return merge::document(table, document, patch);
    }
    for rival in table.rivals.get(kind_of(patch)).into_iter().flatten() {
        let namesake = DocumentId {
            kind: rival.clone(),
            name: patch["name"].clone(),
        };
        if documents.contains_key(&namesake) {
            let problem = format!("conflicts with the {rival} of the same name");
            return Err(Mistake::new(&Path::default(), problem, "keep one of them"));
        }
    }
    documents.insert(DocumentId::of(patch), patch.clone());
    Ok(())
}

fn delete_in(table: &Table, documents: &mut Documents, identity: &Value, deletion: &Deletion) -> Result<(), Mistake> {
    let root = Path::default();
    let kind = kind_of(identity);
    let id = DocumentId::of(identity);
    let Some(document) = documents.get_mut(&id) else {
        if !is_strict(table) {
            return Ok(());
        }
        let problem = "`$patch: delete` names a document that the config does not have";
        return Err(Mistake::new(
            &root,
            problem,
            "remove it; `render -o merged` shows what is there",
        ));
    };
    if !deletion.keys.is_empty() {
        return deletion.apply(table, table.type_of_kind(kind), document);
    }
    if kind == MAIN_KIND {
        return Err(Mistake::new(
            &root,
            "`$patch: delete` names no document",
            "give its apiVersion and kind",
        ));
    }
    documents.shift_remove(&id);
    Ok(())
}
