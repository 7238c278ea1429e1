//! A YAML tree that remembers where each value stood and how it was spelled.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, MergeKeyPolicy, NonFiniteFloatPolicy};

use super::raw::{Located, Raw};
use super::{POOL_FILE, explain, parser_options};
use crate::problems::Problem;

/// More would help nobody.
const MOST_DUPLICATES: usize = 100;

/// The keys and values of a map, in the file's order.
pub type Entries = IndexMap<String, Node>;

/// Where a value stood. It prints as `file:line`.
#[derive(Clone, Debug, Default)]
pub struct Place {
    file: Option<Rc<String>>,
    line: u64,
}

impl Place {
    /// False for a value that the agent made, from a flag or a wrapper's name.
    pub fn is_in_a_file(&self) -> bool {
        self.file.is_some()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_deref().map_or("", String::as_str);
        write!(f, "{file}:{}", self.line)
    }
}

/// A value, and where it stood.
#[derive(Clone, Debug)]
pub struct Node {
    /// That of the key, where there is one.
    pub place: Place,
    pub value: NodeValue,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug)]
pub enum NodeValue {
    Null,
    Scalar {
        /// As it was written. It tells `1.30` from `1.3`, which `literal` cannot.
        text: String,
        /// The number or boolean that YAML takes it for. `None` for a string.
        literal: Option<Value>,
    },
    List(Vec<Node>),
    Map(Entries),
}

impl NodeValue {
    /// A scalar that is a string, whatever it looks like.
    pub fn string(text: &str) -> Self {
        Self::Scalar {
            text: text.to_owned(),
            literal: None,
        }
    }
}

impl Node {
    /// A value that stood in no file.
    pub fn of(value: Value) -> Self {
        let value = match value {
            Value::Null => NodeValue::Null,
            Value::String(text) => NodeValue::Scalar { text, literal: None },
            Value::Bool(_) | Value::Number(_) => NodeValue::Scalar {
                text: value.to_string(),
                literal: Some(value),
            },
            Value::Array(items) => NodeValue::List(items.into_iter().map(Self::of).collect()),
            Value::Object(map) => {
                let entries = map.into_iter().map(|(key, child)| (key, Self::of(child)));
                NodeValue::Map(entries.collect())
            }
        };
        Self {
            place: Place::default(),
            value,
        }
    }

    /// Whether nothing was written for it, or null.
    pub fn is_null(&self) -> bool {
        matches!(self.value, NodeValue::Null)
    }

    /// How many keys and values it is made of.
    pub fn count(&self) -> usize {
        let inside: usize = match &self.value {
            NodeValue::Null | NodeValue::Scalar { .. } => 0,
            NodeValue::List(items) => items.iter().map(Self::count).sum(),
            NodeValue::Map(entries) => entries.values().map(|node| 1 + node.count()).sum(),
        };
        1 + inside
    }

    /// The value as YAML reads it, without places and spellings.
    pub fn to_json(&self) -> Value {
        match &self.value {
            NodeValue::Null => Value::Null,
            NodeValue::Scalar { text, literal: None } => text.as_str().into(),
            NodeValue::Scalar {
                literal: Some(literal), ..
            } => literal.clone(),
            NodeValue::List(items) => items.iter().map(Self::to_json).collect(),
            NodeValue::Map(entries) => entries
                .iter()
                .map(|(key, node)| (key.clone(), node.to_json()))
                .collect(),
        }
    }

    /// As [`Node::to_json`], except that a value such as `1.10`, which would lose its spelling, is text.
    pub fn to_spelt_json(&self) -> Value {
        match &self.value {
            NodeValue::Scalar {
                text,
                literal: Some(literal),
            } if literal.to_string().as_str() != text => text.as_str().into(),
            NodeValue::Null | NodeValue::Scalar { .. } => self.to_json(),
            NodeValue::List(items) => items.iter().map(Self::to_spelt_json).collect(),
            NodeValue::Map(entries) => entries
                .iter()
                .map(|(key, node)| (key.clone(), node.to_spelt_json()))
                .collect(),
        }
    }

    /// A copy in which each key and each string has gone through `change`.
    pub fn with_texts(&self, change: &mut dyn FnMut(&str) -> String) -> Self {
        let value = match &self.value {
            NodeValue::Scalar { text, literal: None } => NodeValue::string(&change(text)),
            NodeValue::List(items) => NodeValue::List(items.iter().map(|item| item.with_texts(change)).collect()),
            NodeValue::Map(entries) => {
                let entries = entries.iter().map(|(key, node)| (change(key), node.with_texts(change)));
                NodeValue::Map(entries.collect())
            }
            other => other.clone(),
        };
        let place = self.place.clone();
        Self { place, value }
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.value {
            NodeValue::Map(entries) => entries.get(key),
            _ => None,
        }
    }

    /// Takes out the value under `key`, if this is a map that has it.
    pub fn take(&mut self, key: &str) -> Option<Self> {
        match &mut self.value {
            NodeValue::Map(entries) => entries.shift_remove(key),
            _ => None,
        }
    }

    /// The text as it was written, if this is a scalar that is not empty.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            NodeValue::Scalar { text, .. } if !text.is_empty() => Some(text),
            _ => None,
        }
    }
}

/// Parses every document, and adds each repeated key to `duplicates` rather than stop at the first.
///
/// Fails if the text is not YAML or is over a size limit.
pub fn parse_nodes(file: &str, text: &str, duplicates: &mut Vec<Problem>) -> Result<Vec<Node>, String> {
    parse_with(MergeKeyPolicy::Merge, file, text, duplicates)
}

/// As [`parse_nodes`], with `<<` as a key like any other.
pub fn parse_unmerged(text: &str) -> Result<Vec<Node>, String> {
    parse_with(MergeKeyPolicy::AsOrdinary, "", text, &mut Vec::new())
}

fn parse_with(
    merge_keys: MergeKeyPolicy,
    file: &str,
    text: &str,
    duplicates: &mut Vec<Problem>,
) -> Result<Vec<Node>, String> {
    let mut options = parser_options(POOL_FILE);
    options.merge_keys = merge_keys;
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    let documents = serde_saphyr::from_multiple_with_options(text, options);
    let documents: Vec<Located> = documents.map_err(|error| explain(&error, text, POOL_FILE))?;

    let file = Rc::new(file.to_owned());
    let mut builder = Builder { file, text, duplicates };
    Ok(builder.nodes(documents))
}

/// Turns the parser's lines and spans into places and spellings.
struct Builder<'a> {
    file: Rc<String>,
    text: &'a str,
    duplicates: &'a mut Vec<Problem>,
}

impl Builder<'_> {
    fn node(&mut self, Located { line, raw }: Located) -> Node {
        let file = Some(Rc::clone(&self.file));
        let value = match raw {
            Raw::Null => NodeValue::Null,
            Raw::Text(text) => NodeValue::Scalar { text, literal: None },
            Raw::Literal(literal, span) => self.literal(literal, span),
            Raw::List(items) => NodeValue::List(self.nodes(items)),
            Raw::Map(pairs) => NodeValue::Map(self.entries(pairs)),
        };
        Node {
            place: Place { file, line },
            value,
        }
    }

    fn nodes(&mut self, items: Vec<Located>) -> Vec<Node> {
        items.into_iter().map(|item| self.node(item)).collect()
    }

    fn entries(&mut self, pairs: Vec<(String, Located)>) -> Entries {
        let mut entries = Entries::new();
        for (name, value) in pairs {
            let node = self.node(value);
            if let Some(first) = entries.get(&name)
                && self.duplicates.len() < MOST_DUPLICATES
            {
                let message = format!(
                    "{}: {name:.300}: duplicate key, first set at {}",
                    node.place, first.place
                );
                self.duplicates.push(Problem::new(message, "keep one of them"));
            }
            entries.insert(name, node);
        }
        entries
    }

    fn literal(&self, literal: Value, span: Range<usize>) -> NodeValue {
        let text = match self.text.get(span) {
            Some(text) if !text.is_empty() => text.to_owned(),
            _ => literal.to_string(),
        };
        NodeValue::Scalar {
            text,
            literal: Some(literal),
        }
    }
}
