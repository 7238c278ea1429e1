//! A YAML tree that remembers where each value stood and how it was typed.

use std::fmt;
use std::rc::Rc;

use indexmap::IndexMap;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Spanned};

pub type Entries = IndexMap<String, Node>;

#[derive(Clone, Debug)]
pub struct Node {
    /// `file:line`, of the key where there is one.
    pub place: Rc<str>,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Null,
    /// `typed` tells `1.30` from `1.3`, which `value` cannot.
    Scalar {
        typed: String,
        value: Value,
    },
    List(Vec<Node>),
    Map(Entries),
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.content {
            Content::Map(entries) => entries.get(key),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { typed, .. } if !typed.is_empty() => Some(typed),
            _ => None,
        }
    }
}

/// Parses every document, and adds each repeated key to `duplicates` rather than stop at the first.
pub fn parse_nodes(file: &str, text: &str, duplicates: &mut Vec<String>) -> Result<Vec<Node>, String> {
    let mut options = super::options(super::POOL_FILE);
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
    let documents: Vec<Spanned<Raw>> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| super::explain(&error, text))?;
    let mut builder = Builder { file, text, duplicates };
    Ok(documents.into_iter().map(|raw| builder.node(raw, None)).collect())
}

struct Builder<'a> {
    file: &'a str,
    text: &'a str,
    duplicates: &'a mut Vec<String>,
}

impl Builder<'_> {
    fn node(&mut self, raw: Spanned<Raw>, key_line: Option<u64>) -> Node {
        let place = format!("{}:{}", self.file, key_line.unwrap_or(raw.referenced.line())).into();
        let content = match raw.value {
            Raw::Null => Content::Null,
            Raw::Text(text) => Content::Scalar {
                value: text.as_str().into(),
                typed: text,
            },
            Raw::Literal(value) => {
                let typed = self
                    .source(raw.defined.span())
                    .map_or_else(|| value.to_string(), str::to_owned);
                Content::Scalar { typed, value }
            }
            Raw::List(items) => Content::List(items.into_iter().map(|item| self.node(item, None)).collect()),
            Raw::Map(pairs) => Content::Map(self.entries(pairs)),
        };
        Node { place, content }
    }

    fn entries(&mut self, pairs: Vec<(Spanned<String>, Spanned<Raw>)>) -> Entries {
        let mut entries = Entries::new();
        for (key, raw) in pairs {
            let node = self.node(raw, Some(key.referenced.line()));
            if let Some(first) = entries.get(&key.value) {
                let (again, name, first) = (&node.place, &key.value, &first.place);
                self.duplicates.push(format!(
                    "{again}: {name}: duplicate key, first set at {first}; keep one of them"
                ));
            }
            entries.insert(key.value, node);
        }
        entries
    }

    fn source(&self, span: serde_saphyr::Span) -> Option<&str> {
        let start = usize::try_from(span.byte_offset()?).ok()?;
        self.text.get(start..start + usize::try_from(span.byte_len()?).ok()?)
    }
}

enum Raw {
    Null,
    Text(String),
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
        std::iter::from_fn(|| access.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| access.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::Map)
    }
}
