//! A JSON6902 patch, which Talos applies only to a config of one document.

use json_patch::jsonptr::Pointer;
use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
use serde_json::{Value, json};

use super::types::Decoder;
use super::{Documents, by_id, decode, encode};
use crate::problems::Problems;
use crate::settings::place_of;
use crate::yaml::Node;

const FIX: &str = "write a strategic merge patch";

/// Applies the operations of the patch `key`. What would make CABPT fail goes to `problems`.
pub(super) fn apply(
    key: &str,
    operations: &[PatchOperation],
    cabpt: &Decoder,
    documents: &mut Documents,
    problems: &mut Problems,
) {
    let Some((_, main)) = documents.first().filter(|_| documents.len() == 1) else {
        let problem =
            "is a JSON patch, which Talos cannot apply to several documents, such as it generates from 1.12 on";
        return problems.error(key, format!("{problem}; {FIX}"));
    };
    let problem = "is a JSON patch, which stops working at Talos 1.12, where a generated config has several documents";
    problems.warn(key, problem, FIX);

    let mut config = encode::with_fields_always_written(cabpt.table, main);
    for (index, operation) in operations.iter().enumerate() {
        let operation = as_talos_applies(operation, &config);
        if let Err(error) = json_patch::patch(&mut config, &[operation]) {
            let problem = format!("does not apply at {}: {}", error.path, error.kind);
            let fix = "correct the path, or add its parent first";
            return problems.error(&format!("{key}[{index}]"), format!("{problem}; {fix}"));
        }
    }
    if let Some(decoded) = decode::document(cabpt, &Node::of(config), key, problems) {
        *documents = by_id([decoded]);
    }
}

/// Against the standard, Talos's library lets `replace` add a key to a map. Many published templates rely on that.
fn as_talos_applies(operation: &PatchOperation, config: &Value) -> PatchOperation {
    let is_map = |parent: &Pointer| parent.resolve(config).is_ok_and(Value::is_object);
    match operation.clone() {
        PatchOperation::Replace(ReplaceOperation { path, value }) if path.parent().is_some_and(is_map) => {
            PatchOperation::Add(AddOperation { path, value })
        }
        other => other,
    }
}

/// The values that the operations give, in the shape of a config, so that a message can name their patch.
pub(super) fn given_by(operations: &[PatchOperation]) -> Value {
    let mut given = json!({});
    for operation in operations {
        let (PatchOperation::Add(AddOperation { path, value })
        | PatchOperation::Replace(ReplaceOperation { path, value })) = operation
        else {
            continue;
        };
        let tokens = path.tokens().take_while(|token| token.to_index().is_err());
        let keys: Vec<String> = tokens.map(|token| token.decoded().into_owned()).collect();
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let is_in_a_list = keys.len() < path.count();
        *place_of(&mut given, &keys) = if is_in_a_list { json!([value]) } else { value.clone() };
    }
    given
}
