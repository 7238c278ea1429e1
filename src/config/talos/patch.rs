//! One entry of `talos.patches`, as CABPT loads and applies it. A document of `machineConfig` is loaded as one too.

use serde_json::{Value, json};

use super::delete::{self, Deletion};
use super::types::{Decoder, Table};
use super::{MAIN_KIND, Mistake, Path, decode, is_same_document, kind_of, merge};
use crate::config::problems::Problems;
use crate::support::yaml::{self, Node, NodeValue};

const MERGE_KEY: &str = "<<";

/// A patch that CABPT can decode.
#[derive(Debug)]
pub struct Patch {
    /// Its key in the pool file, such as `talos.patches[1]`.
    pub key: String,
    /// As the template stores it.
    pub text: String,
    steps: Vec<Step>,
}

#[derive(Debug)]
enum Step {
    /// `document` holds only the `kind` and `name` of the one to delete in.
    Delete {
        document: Value,
        deletion: Deletion,
    },
    Merge(Value),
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
        patch.refuse_merge_keys(cabpt, problems);
        if patch.steps.is_empty() && problems.errors.len() == errors_before {
            problems.error(&patch.key, "sets nothing, which CABPT refuses; remove it");
        }
        patch
    }

    /// Talos looks for unknown keys before it merges, so `<<` works only in a map that takes any key.
    fn refuse_merge_keys(&self, cabpt: &Decoder, problems: &mut Problems) {
        if !self.text.contains(MERGE_KEY) {
            return;
        }
        for node in yaml::parse_unmerged(&self.text).unwrap_or_default() {
            for mistake in decode::mistakes_in(cabpt, &node) {
                if mistake.path.ends_with(MERGE_KEY) && mistake.problem.starts_with("unknown key") {
                    let problem = "is a merge key, which Talos takes for an unknown key";
                    let fix = "write the keys out, or give the patch as a map and not as a string";
                    Mistake::new(&mistake.path, problem, fix).report(&self.key, problems);
                }
            }
        }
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
        if !has_more || says_nothing(&node) {
            return;
        }

        let Some(document) = decode::document(cabpt, &node, &self.key, problems) else {
            return;
        };
        if self.documents().any(|earlier| is_same_document(earlier, &document)) {
            let message = "has two documents of the same kind and name; make them separate patches";
            return problems.error(&self.key, message);
        }
        self.steps.push(Step::Merge(document));
    }

    /// The documents that it merges or adds, decoded.
    pub fn documents(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.steps.iter().filter_map(|step| match step {
            Step::Merge(document) => Some(document),
            Step::Delete { .. } => None,
        })
    }

    /// Whether it sets or deletes anything at `path` in `document`.
    pub(super) fn sets(&self, document: &Value, path: &[&str]) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Merge(own) => is_same_document(own, document) && value_at(own, path).is_some(),
            Step::Delete {
                document: own,
                deletion,
            } => is_same_document(own, document) && deletion.keys.iter().take(path.len()).eq(path),
        })
    }

    /// Whether it sets anything at `path` in `document`, other than a single value that a pool key has changed since.
    pub(super) fn still_holds(&self, document: &Value, path: &[&str]) -> bool {
        let own = self.documents().find(|own| is_same_document(own, document));
        match own.and_then(|own| value_at(own, path)) {
            Some(Value::Object(_) | Value::Array(_)) => true,
            Some(single) => value_at(document, path) == Some(single),
            None => false,
        }
    }

    /// The pool file's key for this patch, with the kind of `document` unless that is the main one.
    pub fn key_of(&self, document: &Value) -> String {
        match kind_of(document) {
            MAIN_KIND => self.key.clone(),
            kind => format!("{}.{kind}", self.key),
        }
    }

    /// Applies it to a config's documents. What would make CABPT's merge fail goes to `problems`.
    pub(super) fn apply(&self, table: &Table, documents: &mut Vec<Value>, problems: &mut Problems) {
        for step in &self.steps {
            let (document, applied) = match step {
                Step::Merge(document) => (document, merge_or_add(table, documents, document)),
                Step::Delete { document, deletion } => (document, delete_in(table, documents, document, deletion)),
            };
            if let Err(mistake) = applied {
                mistake.report(&self.key_of(document), problems);
            }
        }
    }
}

fn value_at<'a>(document: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(document, |value, key| value.get(key))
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

fn merge_or_add(table: &Table, documents: &mut Vec<Value>, patch: &Value) -> Result<(), Mistake> {
    if let Some(document) = documents.iter_mut().find(|document| is_same_document(document, patch)) {
        return merge::document(table, document, patch);
    }
    let rivals = table.rivals.get(kind_of(patch)).map_or(&[][..], Vec::as_slice);
    for other in documents.iter() {
        let other_kind = kind_of(other);
        if other["name"] == patch["name"] && rivals.iter().any(|rival| rival == other_kind) {
            let problem = format!("conflicts with the {other_kind} of the same name");
            return Err(Mistake::new(&Path::default(), problem, "keep one of them"));
        }
    }
    documents.push(patch.clone());
    Ok(())
}

fn delete_in(table: &Table, documents: &mut Vec<Value>, identity: &Value, deletion: &Deletion) -> Result<(), Mistake> {
    let root = Path::default();
    let kind = kind_of(identity);
    let Some(position) = documents
        .iter()
        .position(|document| is_same_document(document, identity))
    else {
        let problem = "`$patch: delete` names a document that the config does not have";
        return Err(Mistake::new(
            &root,
            problem,
            "remove it; `render -o merged` shows what is there",
        ));
    };
    if !deletion.keys.is_empty() {
        return deletion.apply(table, table.type_of_kind(kind), &mut documents[position]);
    }
    if kind == MAIN_KIND {
        return Err(Mistake::new(
            &root,
            "`$patch: delete` names no document",
            "give its apiVersion and kind",
        ));
    }
    documents.remove(position);
    Ok(())
}
