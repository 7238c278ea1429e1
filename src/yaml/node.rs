//! A YAML tree that remembers where each value stood and how it was spelled.

use std::fmt;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Span, Spanned};

use super::{POOL_FILE, explain, parser_options};

/// The keys and values of a map, in the file's order.
pub type Entries = IndexMap<String, Node>;

/// A value, and where it stood.
#[derive(Clone, Debug)]
pub struct Node {
    /// `file:line`, of the key where there is one.
    pub place: Rc<str>,
    pub value: NodeValue,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug)]
pub enum NodeValue {
    Null,
    Scalar {
        /// As it was written. It tells `1.30` from `1.3`, which `parsed` cannot.
        text: String,
        /// The string, number or boolean that YAML takes it for.
        parsed: Value,
    },
    List(Vec<Node>),
    Map(Entries),
}

impl NodeValue {
    /// A scalar that is a string, whatever it looks like.
    pub fn string(text: &str) -> Self {
        Self::Scalar {
            text: text.to_owned(),
            parsed: text.into(),
        }
    }
}

impl Node {
    /// A value that stood in no file.
    pub fn of(value: &Value) -> Self {
        let value = match value {
            Value::Null => NodeValue::Null,
            Value::String(text) => NodeValue::string(text),
            Value::Bool(_) | Value::Number(_) => NodeValue::Scalar {
                text: value.to_string(),
                parsed: value.clone(),
            },
            Value::Array(items) => NodeValue::List(items.iter().map(Self::of).collect()),
            Value::Object(map) => {
                NodeValue::Map(map.iter().map(|(key, child)| (key.clone(), Self::of(child))).collect())
            }
        };
        Self {
            place: Rc::default(),
            value,
        }
    }

    /// The value as YAML reads it, without places and spellings.
    pub fn to_json(&self) -> Value {
        match &self.value {
            NodeValue::Null => Value::Null,
            NodeValue::Scalar { parsed, .. } => parsed.clone(),
            NodeValue::List(items) => items.iter().map(Self::to_json).collect(),
            NodeValue::Map(entries) => entries
                .iter()
                .map(|(key, node)| (key.clone(), node.to_json()))
                .collect(),
        }
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.value {
            NodeValue::Map(entries) => entries.get(key),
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

    /// The items, if this is a list.
    pub fn items(&self) -> Option<&[Self]> {
        match &self.value {
            NodeValue::List(items) => Some(items),
            _ => None,
        }
    }
}

/// Parses every document, and adds each repeated key to `duplicates` rather than stop at the first.
///
/// Fails if the text is not YAML or is over a size limit.
pub fn parse_nodes(file: &str, text: &str, duplicates: &mut Vec<String>) -> Result<Vec<Node>, String> {
    let mut options = parser_options(POOL_FILE);
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    let documents: Vec<Spanned<Raw>> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain(&error, text))?;
    let mut builder = Builder { file, text, duplicates };
    Ok(builder.nodes(documents))
}

/// Turns the parser's spans into places and spellings.
struct Builder<'a> {
    file: &'a str,
    text: &'a str,
    duplicates: &'a mut Vec<String>,
}

impl Builder<'_> {
    fn node(&mut self, raw: Spanned<Raw>, line: u64) -> Node {
        let place = format!("{}:{line}", self.file).into();
        let value = match raw.value {
            Raw::Null => NodeValue::Null,
            Raw::Text(text) => NodeValue::string(&text),
            Raw::Literal(parsed) => self.literal(parsed, raw.defined.span()),
            Raw::List(items) => NodeValue::List(self.nodes(items)),
            Raw::Map(pairs) => NodeValue::Map(self.entries(pairs)),
        };
        Node { place, value }
    }

    fn nodes(&mut self, items: Vec<Spanned<Raw>>) -> Vec<Node> {
        let mut nodes = Vec::new();
        for item in items {
            let line = item.referenced.line();
            nodes.push(self.node(item, line));
        }
        nodes
    }

    fn entries(&mut self, pairs: Vec<(Spanned<String>, Spanned<Raw>)>) -> Entries {
        let mut entries = Entries::new();
        for (key, raw) in pairs {
            let node = self.node(raw, key.referenced.line());
            let name = key.value;
            if let Some(first) = entries.get(&name) {
                let message = format!(
                    "{}: {name}: duplicate key, first set at {}; keep one of them",
                    node.place, first.place
                );
                self.duplicates.push(message);
            }
            entries.insert(name, node);
        }
        entries
    }

    fn literal(&self, parsed: Value, span: Span) -> NodeValue {
        let text = match self.text_at(span) {
            Some(text) => text.to_owned(),
            None => parsed.to_string(),
        };
        NodeValue::Scalar { text, parsed }
    }

    fn text_at(&self, span: Span) -> Option<&str> {
        let start = usize::try_from(span.byte_offset()?).ok()?;
        let length = usize::try_from(span.byte_len()?).ok()?;
        self.text.get(start..start + length)
    }
}

/// A value as the parser gives it. A map is a list of pairs, so that repeated keys survive.
enum Raw {
    Null,
    Text(String),
    /// A number or a boolean.
    Literal(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any YAML value")
    }

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Raw, E> {
        Ok(Raw::Literal(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Raw, E> {
        Ok(Raw::Literal(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Raw, E> {
        Ok(Raw::Literal(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Raw, E> {
        Ok(Raw::Literal(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Raw, E> {
        Ok(Raw::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Raw::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        let mut pairs = Vec::new();
        while let Some(pair) = access.next_entry()? {
            pairs.push(pair);
        }
        Ok(Raw::Map(pairs))
    }
}
