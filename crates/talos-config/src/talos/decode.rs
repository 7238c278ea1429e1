//! Reads one document as Talos's strict decoder does.
//!
//! In the result, a field that Go could not tell from an absent one is absent, and a scalar has its field's type.

use serde_json::{Map, Value};

use super::types::{Choices, Decoder, Fields, Type};
use super::{MAIN_KIND, Mistake, Path, formats};
use crate::problems::{KEY_WITHOUT_VALUE, KEY_WITHOUT_VALUE_FIX, Problems};
use crate::text::spelling::likely_meant;
use crate::yaml::{Entries, Node, NodeValue};

/// The one scalar that may also be a list. Its forerunner in Talos 1.13.0, which CABPT embeds, still refuses that.
const FLAG_VALUE: &str = "meta.ArgValue";

/// Decodes a document, and reports its mistakes under `key`. Gives `None` if there is an error among them.
pub fn document(decoder: &Decoder, node: &Node, key: &str, problems: &mut Problems) -> Option<Value> {
    let mut reading = Reading::by(decoder);
    let document = reading.document(node);
    for mistake in &reading.mistakes {
        mistake.report(key, problems);
    }
    let is_accepted = reading.mistakes.iter().all(|mistake| mistake.is_warning);
    document.filter(|_| is_accepted)
}

/// What `decoder` would refuse in a document.
pub fn mistakes_in(decoder: &Decoder, node: &Node) -> Vec<Mistake> {
    let mut reading = Reading::by(decoder);
    reading.document(node);
    reading.mistakes
}

struct Reading<'a> {
    decoder: &'a Decoder,
    mistakes: Vec<Mistake>,
}

impl<'a> Reading<'a> {
    fn by(decoder: &'a Decoder) -> Self {
        Self {
            decoder,
            mistakes: Vec::new(),
        }
    }

    fn refuse(&mut self, path: &Path, problem: impl Into<String>, fix: impl Into<String>) -> Option<Value> {
        self.mistakes.push(Mistake::new(path, problem, fix));
        None
    }

    fn document(&mut self, node: &Node) -> Option<Value> {
        let table = self.decoder.table;
        let root = Path::default();
        let Some(kind) = node.get("kind").and_then(Node::text) else {
            return self.value(node, table.type_of_kind(MAIN_KIND), &root);
        };
        if node.get("machine").is_some() || node.get("cluster").is_some() {
            let problem = format!("has {kind} and machine or cluster in one document");
            return self.refuse(&root, problem, "put a line with `---` between them");
        }
        if !table.kinds.contains_key(kind) {
            self.unknown_kind(kind);
        } else if node.get("apiVersion").and_then(Node::text) != Some("v1alpha1") {
            return self.refuse(&root, format!("{kind} needs `apiVersion: v1alpha1`"), "set that");
        }
        self.value(node, table.type_of_kind(kind), &root)
    }

    fn unknown_kind(&mut self, kind: &str) {
        let Decoder {
            table, runs, upgrade, ..
        } = self.decoder;
        let root = Path::default();
        let mut mistake = if let Some(since) = table.first_later_with(|later| later.kinds.contains_key(kind)) {
            let problem = format!("{kind} needs Talos 1.{since}, and {runs}");
            Mistake::new(&root, problem, format!("use the machine.* form, or {upgrade}"))
        } else {
            let kinds: Vec<&str> = table.kinds.keys().map(String::as_str).collect();
            let fix = match likely_meant(kind, &kinds) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "use the machine.* form".to_owned(),
            };
            let problem = format!(
                "{kind:?} is not a document kind of Talos 1.{}, and {runs}",
                table.minor()
            );
            Mistake::new(&root, problem, self.decoder.fix_for_unknown(fix))
        };
        mistake.is_warning = self.decoder.is_newer_minor;
        self.mistakes.push(mistake);
    }

    /// `None` for null, and after a mistake.
    fn value(&mut self, node: &Node, type_name: &str, path: &Path) -> Option<Value> {
        match (self.decoder.table.resolve(type_name), &node.value) {
            (_, NodeValue::Null) => None,
            (Type::Optional(inner), _) => self.value(node, inner, path),
            (Type::Any, _) => Some(node.to_json()),
            (Type::Struct(fields), NodeValue::Map(entries)) => Some(self.fields(entries, type_name, fields, path)),
            (Type::Map(value_type), NodeValue::Map(entries)) => Some(self.map(entries, value_type, path)),
            (Type::List(item_type), NodeValue::List(items)) => Some(self.list(items, item_type, path)),
            (Type::Scalar(FLAG_VALUE), NodeValue::List(items)) => Some(self.list(items, "string", path)),
            (Type::Enum(choices), NodeValue::Scalar { text, .. }) => self.choice(text, choices, path),
            (Type::Scalar(name), NodeValue::Scalar { text, .. }) => {
                match formats::read_scalar(name, text, &node.to_json()) {
                    Ok(value) => Some(value),
                    Err(expected) => self.refuse(path, "has the wrong type or form", format!("give {expected}")),
                }
            }
            (expected, _) => {
                let problem = "has another shape than Talos takes there";
                self.refuse(path, problem, format!("give {}", shape_of(expected)))
            }
        }
    }

    fn fields(&mut self, entries: &Entries, struct_name: &str, fields: &Fields, path: &Path) -> Value {
        let mut decoded = Map::new();
        for (key, node) in entries {
            let Some(field) = fields.get(key) else {
                self.unknown_key(key, node, struct_name, fields, path);
                // It matters only if the mistake is a warning.
                decoded.insert(key.clone(), node.to_json());
                continue;
            };
            if let Some(value) = self.value(node, field.type_name(), &path.key(key))
                && !is_unset(self.decoder.table.resolve(field.type_name()), &value)
            {
                decoded.insert(key.clone(), value);
            }
        }
        decoded.into()
    }

    fn unknown_key(&mut self, key: &str, node: &Node, struct_name: &str, fields: &Fields, parent: &Path) {
        let Decoder {
            table, runs, upgrade, ..
        } = self.decoder;
        let path = parent.key(key);
        if let Some(since) = table.first_later_with(|later| later.has_field(struct_name, key)) {
            let problem = format!("needs Talos 1.{since}, and {runs}");
            let mut mistake = Mistake::new(&path, problem, format!("remove it, or {upgrade}"));
            mistake.is_warning = self.decoder.is_newer_release;
            self.mistakes.push(mistake);
            return;
        }
        let known: Vec<&str> = fields.keys().map(String::as_str).collect();
        let is_in_main_document = struct_name == table.type_of_kind(MAIN_KIND);
        let fix = match likely_meant(key, &known) {
            Some(meant) => format!("did you mean {meant}?"),
            None if node.is_null() => {
                let mut mistake = Mistake::new(parent, KEY_WITHOUT_VALUE, KEY_WITHOUT_VALUE_FIX);
                mistake.is_warning = self.decoder.is_newer_minor;
                return self.mistakes.push(mistake);
            }
            None if is_in_main_document => "nest it under machine or cluster, or give apiVersion and kind".to_owned(),
            None if known.is_empty() => "leave this map empty".to_owned(),
            None => format!("the keys here are {}", known.join(", ")),
        };
        let fix = self.decoder.fix_for_unknown(fix);
        let mut mistake = Mistake::new(&path, format!("unknown key in Talos 1.{}", table.minor()), fix);
        mistake.is_unknown_key = true;
        mistake.is_warning = self.decoder.is_newer_minor;
        self.mistakes.push(mistake);
    }

    fn map(&mut self, entries: &Entries, value_type: &str, path: &Path) -> Value {
        let mut decoded = Map::new();
        for (key, node) in entries {
            let value = self.value(node, value_type, &path.key(key));
            let when_null = match self.decoder.table.resolve(value_type) {
                Type::Scalar("bool") => false.into(),
                Type::Scalar(_) => "".into(),
                _ => Value::Null,
            };
            decoded.insert(key.clone(), value.unwrap_or(when_null));
        }
        decoded.into()
    }

    fn list(&mut self, items: &[Node], item_type: &str, path: &Path) -> Value {
        let mut decoded = Vec::new();
        for (index, item) in items.iter().enumerate() {
            // Talos drops any other null item, but keeps this one and trips over it later.
            if item.is_null() && item_type.starts_with('*') {
                self.refuse(&path.index(index), "is empty", "remove it");
            }
            decoded.extend(self.value(item, item_type, &path.index(index)));
        }
        Value::Array(decoded)
    }

    fn choice(&mut self, text: &str, choices: &Choices, path: &Path) -> Option<Value> {
        if let Some(name) = choices.keys().find(|name| name.eq_ignore_ascii_case(text)) {
            return Some(name.as_str().into());
        }
        // Routing tables have a name for each of 256 numbers.
        let mut names: Vec<&str> = choices.keys().map(String::as_str).collect();
        names.retain(|name| name.parse::<u32>().is_err());
        let or_number = if names.len() < choices.len() {
            ", or a number"
        } else {
            ""
        };
        let problem = if text.is_empty() {
            "is required"
        } else {
            "is not one of its choices"
        };
        self.refuse(path, problem, format!("give one of {}{or_number}", names.join(", ")))
    }
}

/// Whether Go holds this value of a field just as it holds an absent one. An empty list or map is not such a value.
pub fn is_unset(field_type: Type<'_>, value: &Value) -> bool {
    match field_type {
        Type::Struct(_) => value.as_object().is_some_and(Map::is_empty),
        Type::Enum(choices) => value.as_str().and_then(|name| choices.get(name)) == Some(&0),
        Type::Scalar(name) => formats::is_zero(name, value),
        Type::Optional(_) | Type::List(_) | Type::Map(_) | Type::Any => false,
    }
}

fn shape_of(expected: Type<'_>) -> String {
    match expected {
        Type::List(_) => "a list".to_owned(),
        Type::Struct(fields) => match fields.keys().next() {
            Some(key) => format!("a map, such as {{{key}: ...}}"),
            None => "an empty map".to_owned(),
        },
        Type::Map(_) => "a map of `key: value` lines".to_owned(),
        Type::Optional(_) | Type::Enum(_) | Type::Any | Type::Scalar(_) => "a single value".to_owned(),
    }
}
