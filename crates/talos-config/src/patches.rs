//! Reads a list of patches, and has each decoded as CABPT will.

use serde_json::Value;

use crate::documents::LARGEST_SPEC;
use crate::known::Releases;
use crate::problems::Problems;
use crate::talos::{Decoder, Patch};
use crate::yaml::{self, Node, POOL_FILE};

/// All the patches of a stored template's spec, JSON patches too, in the order in which CABPT applies them.
pub fn of_spec(spec: &Value, releases: &Releases, problems: &mut Problems) -> Vec<Patch> {
    let mut patches = Vec::new();
    if !yaml::is_blank(&spec["configPatches"]) {
        patches.extend(Patch::of_operations(
            "configPatches".to_owned(),
            spec["configPatches"].clone(),
            problems,
        ));
    }
    let entries = spec["strategicPatches"].as_array().map_or(&[][..], Vec::as_slice);
    patches.extend(read(
        entries,
        "strategicPatches",
        JsonPatches::Applied,
        releases,
        problems,
    ));
    patches
}

/// What becomes of a JSON6902 patch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JsonPatches {
    Applied,
    /// As in a pool file, where any further document would break it.
    Refused,
}

/// Each of the `entries` that says anything. What CABPT could not decode goes to `problems`, under `list_key`.
pub fn read(
    entries: &[Value],
    list_key: &str,
    json: JsonPatches,
    releases: &Releases,
    problems: &mut Problems,
) -> Vec<Patch> {
    if entries.is_empty() {
        // Spared the parsing of Talos's tables.
        return Vec::new();
    }
    let cabpt = Decoder::of_cabpt(releases);
    let mut patches = Vec::new();
    let mut nodes = 0;
    let mut bytes = 0;
    for (index, entry) in entries.iter().enumerate() {
        let key = format!("{list_key}[{index}]");
        if json == JsonPatches::Applied
            && let Some(list) = as_json_patch(entry)
        {
            patches.extend(Patch::of_operations(key, list, problems));
            continue;
        }
        let text = match text_to_store(entry) {
            Ok(Some(text)) => text,
            Ok(None) => continue,
            Err(why) => {
                problems.error(&key, why);
                continue;
            }
        };
        // Before they are decoded, which takes many times their size in memory.
        bytes += text.len();
        if bytes > LARGEST_SPEC {
            let message = format!("takes the patches past the {LARGEST_SPEC} bytes of a template; remove some");
            problems.error(&key, message);
            break;
        }
        // From the stored text, since that is what CABPT reads, with each scalar as it is spelt there.
        let documents = match yaml::parse_nodes(&key, &text, &mut problems.errors) {
            Ok(documents) => documents,
            Err(why) => {
                problems.error(&key, format!("is not valid YAML: {why}"));
                continue;
            }
        };
        // To the file's own limit, a patch that is written as a string is one value.
        nodes += documents.iter().map(Node::count).sum::<usize>();
        if nodes > POOL_FILE.nodes {
            let limit = POOL_FILE.nodes;
            problems.error(
                &key,
                format!("takes the patches past the limit of {limit} keys and values; remove some"),
            );
            break;
        }
        patches.push(Patch::load(key, text, documents, &cabpt, problems));
    }
    patches
}

/// The operations, if the entry's text is a list.
fn as_json_patch(entry: &Value) -> Option<Value> {
    let documents = yaml::parse_documents(entry.as_str()?).ok()?;
    documents.into_iter().next().filter(Value::is_array)
}

/// `None` for a patch that is empty. Fails for what is no strategic merge patch at all.
fn text_to_store(entry: &Value) -> Result<Option<String>, String> {
    // A patch is one document, or a string that holds any number of them.
    let (mut documents, as_written) = match entry {
        Value::String(text) => {
            let documents = yaml::parse_documents(text).map_err(|why| format!("is not valid YAML: {why}"))?;
            (documents, Some(text.clone()))
        }
        document => (vec![document.clone()], None),
    };
    let had_empty_document = documents.iter().any(is_empty);
    documents.retain(|document| !is_empty(document));
    if documents.is_empty() {
        return Ok(None);
    }
    for document in &documents {
        check_is_strategic(document)?;
    }

    // A string stays as it was written, unless a document has to be left out of it.
    if let Some(text) = as_written {
        if !had_empty_document {
            return Ok(Some(text));
        }
        let nodes = yaml::parse_nodes("", &text, &mut Vec::new())?;
        if nodes.iter().any(|node| node.to_spelt_json() != node.to_json()) {
            return Err("has an empty document, and leaving that out would respell a number; remove it".to_owned());
        }
    }
    Ok(Some(yaml::to_documents(&documents)))
}

fn is_empty(document: &Value) -> bool {
    match document {
        Value::Null => true,
        Value::Object(fields) => fields.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

fn check_is_strategic(document: &Value) -> Result<(), &'static str> {
    if document.is_array() || document.get("op").is_some() {
        return Err(
            "is a JSON6902 patch, which Talos cannot apply to several documents; write a strategic merge patch",
        );
    }
    if !document.is_object() {
        return Err("is not a patch; write a map such as `machine: {...}`, not a file name");
    }
    Ok(())
}
