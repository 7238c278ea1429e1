//! Reads the text of a whole machineconfig.

use std::collections::HashSet;

use serde_json::Value;

use crate::problems::Problems;
use crate::talos::{Decoder, Patch};
use crate::yaml::{self, Node, NodeValue};

/// In bytes, for a config and its patches. etcd stores 1.5 MiB at most, and each Machine's bootstrap Secret 1 MiB.
pub const LARGEST_SPEC: usize = 1_000_000;

/// A config's documents, the main one first.
#[derive(Default)]
pub struct Decoded {
    /// As they are to be stored.
    pub documents: Vec<Value>,
    /// The same as Talos decodes them, to tell which values they gave.
    pub sources: Vec<Patch>,
}

/// The documents that say anything, the main one first. None if `text` is no config, which goes to `problems`.
pub fn parse(key: &str, text: &str, problems: &mut Problems) -> Vec<Node> {
    let mut documents = match yaml::parse_nodes(key, &yaml::without_byte_order_marks(text), &mut problems.errors) {
        Ok(documents) => documents,
        Err(why) => {
            problems.error(key, format!("is not valid YAML: {why}"));
            return Vec::new();
        }
    };
    documents.retain(|document| !yaml::is_blank(&document.to_json()));
    documents.sort_by_key(|document| document.get("kind").is_some());
    if documents.first().is_none_or(|main| main.get("machine").is_none()) {
        problems.error(
            key,
            "has no document with `machine`; give the text of a worker's machineconfig",
        );
        return Vec::new();
    }
    for (index, document) in documents.iter().enumerate() {
        note_places(&key_of_document(key, index), document, problems);
    }
    documents
}

/// Has `cabpt` decode the documents from [`parse`]. What it would refuse goes to `problems`.
pub fn decode(key: &str, documents: Vec<Node>, cabpt: &Decoder, problems: &mut Problems) -> Decoded {
    let mut config = Decoded::default();
    let mut seen = HashSet::new();
    for (index, node) in documents.into_iter().enumerate() {
        let key = key_of_document(key, index);
        let source = Patch::load(key, String::new(), vec![node.clone()], cabpt, problems);
        let document = to_store(&node, source.documents().next().unwrap_or(&Value::Null));
        if !seen.insert((document["kind"].clone(), document["name"].clone())) {
            problems.error(
                &source.key,
                "has the same kind and name as an earlier document; merge the two",
            );
        }
        config.documents.push(document);
        config.sources.push(source);
    }
    config
}

fn key_of_document(key: &str, index: usize) -> String {
    match index {
        0 => key.to_owned(),
        _ => format!("{key}[{index}]"),
    }
}

/// Some messages name the document's kind in the key, and some do not.
fn note_places(key: &str, document: &Node, problems: &mut Problems) {
    problems.set_places_under(key, document);
    if let Some(kind) = document.get("kind").and_then(Node::text) {
        problems.set_place(key, &document.place);
        problems.set_places_under(&format!("{key}.{kind}"), document);
    }
}

/// The value as YAML reads it, unless that would respell what Talos reads as text, such as 1.10.
fn to_store(node: &Node, decoded: &Value) -> Value {
    match &node.value {
        NodeValue::Map(entries) => {
            let entries = entries.iter();
            entries
                .map(|(key, child)| (key.clone(), to_store(child, &decoded[key])))
                .collect()
        }
        NodeValue::List(items) => {
            let items = items.iter().enumerate();
            items.map(|(index, item)| to_store(item, &decoded[index])).collect()
        }
        NodeValue::Scalar {
            text,
            literal: Some(literal),
        } if decoded.is_string() && literal.to_string().as_str() != text => text.as_str().into(),
        NodeValue::Scalar { .. } | NodeValue::Null => node.to_json(),
    }
}
