//! `$patch: delete`: takes those marks out of a patch, and carries them out on a config.

use serde_json::{Map, Value};

use super::types::{Table, Type};
use super::{Mistake, Path};
use crate::yaml::{Entries, Node, NodeValue};

/// One `$patch: delete`.
#[derive(Debug)]
pub struct Deletion {
    /// The keys down to what goes. Without any, it is the whole document.
    pub keys: Vec<String>,
    /// If only one item of the list there goes: the key and the text by which it is found.
    item: Option<(String, String)>,
}

/// Takes every mark out of `document`, with whatever that leaves empty. Returns whether anything is left of it.
pub fn extract(document: &mut Node, deletions: &mut Vec<Deletion>) -> Result<bool, Mistake> {
    extract_at(document, &Path::default(), deletions)
}

fn extract_at(node: &mut Node, path: &Path, deletions: &mut Vec<Deletion>) -> Result<bool, Mistake> {
    match &mut node.value {
        NodeValue::Map(entries) if is_marked(entries) => {
            deletions.push(deletion_at(path, entries)?);
            Ok(false)
        }
        NodeValue::Map(entries) if !entries.is_empty() => {
            for (key, mut child) in std::mem::take(entries) {
                if extract_at(&mut child, &path.key(&key), deletions)? {
                    entries.insert(key, child);
                }
            }
            Ok(!entries.is_empty())
        }
        NodeValue::List(items) if !items.is_empty() => {
            for (index, mut item) in std::mem::take(items).into_iter().enumerate() {
                if extract_at(&mut item, &path.index(index), deletions)? {
                    items.push(item);
                }
            }
            Ok(!items.is_empty())
        }
        _ => Ok(true),
    }
}

fn is_marked(entries: &Entries) -> bool {
    entries.get("$patch").and_then(Node::text) == Some("delete")
}

fn deletion_at(path: &Path, marked: &Entries) -> Result<Deletion, Mistake> {
    let keys: Vec<String> = path.keys_before_any_list().into_iter().map(str::to_owned).collect();
    match path.depth() - keys.len() {
        0 => Ok(Deletion { keys, item: None }),
        1 => {
            let Some((key, value)) = marked.iter().find(|(key, _)| *key != "$patch") else {
                return Err(Mistake::new(
                    path,
                    "does not say which item to delete",
                    "add a key that the item has",
                ));
            };
            let item = Some((key.clone(), value.text().unwrap_or_default().to_owned()));
            Ok(Deletion { keys, item })
        }
        _ => {
            let problem = "deletes inside an item of a list, which Talos cannot do";
            Err(Mistake::new(path, problem, "delete the whole item, and add it again"))
        }
    }
}

impl Deletion {
    /// Deletes inside a document of this type. Fails if Talos would not find what is to go.
    pub fn apply(&self, table: &Table, type_name: &str, document: &mut Value) -> Result<(), Mistake> {
        if self.delete(table, type_name, document, &self.keys) {
            return Ok(());
        }
        let path = Path::of_keys(&self.keys);
        let what = if self.item.is_some() { "an item" } else { "a key" };
        let problem = format!("`$patch: delete` names {what} that the config does not have");
        Err(Mistake::new(
            &path,
            problem,
            "remove it; `render -o merged` shows what is there",
        ))
    }

    /// Returns whether the way there exists. A struct has each of its fields, set or not, but a map only its keys.
    fn delete(&self, table: &Table, type_name: &str, value: &mut Value, keys: &[String]) -> bool {
        let resolved = table.resolve(type_name);
        if let Type::Optional(inner) = resolved {
            return self.delete(table, inner, value, keys);
        }
        let Some((key, rest)) = keys.split_first() else {
            return self.delete_item(table, resolved, value);
        };
        let Some(entries) = value.as_object_mut() else {
            return false;
        };
        let child_type = match resolved {
            Type::Struct(fields) if fields.contains_key(key) => fields[key].type_name(),
            Type::Map(value_type) if entries.contains_key(key) => value_type,
            Type::Any if entries.contains_key(key) => "any",
            _ => return false,
        };
        if rest.is_empty() && self.item.is_none() {
            entries.shift_remove(key);
            return true;
        }
        match (entries.get_mut(key), table.resolve(child_type)) {
            (Some(child), _) => self.delete(table, child_type, child, rest),
            (None, Type::Struct(_)) => self.delete(table, child_type, &mut Map::new().into(), rest),
            (None, _) => false,
        }
    }

    /// Talos finds an item only in a list of structs, and only by a field that holds text.
    fn delete_item(&self, table: &Table, list_type: Type<'_>, list: &mut Value) -> bool {
        let (Type::List(item_type), Some(items), Some((key, text))) = (list_type, list.as_array_mut(), &self.item)
        else {
            return false;
        };
        let is_struct = matches!(table.resolve(item_type.trim_start_matches('*')), Type::Struct(_));
        let position = items.iter().position(|item| is_struct && item[key] == *text);
        position.map(|position| items.remove(position)).is_some()
    }
}
