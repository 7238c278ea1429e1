//! Takes values from the parser with their lines and spellings.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Span, Spanned};

/// A value with its line, which in a map is that of its key.
pub struct Located {
    pub line: u64,
    pub raw: Raw,
}

/// A value as the parser gives it. A map is a list of pairs, so that repeated keys survive.
pub enum Raw {
    Null,
    Text(String),
    /// A number or a boolean, and the bytes of the file that spell it.
    Literal(Value, Range<usize>),
    List(Vec<Located>),
    Map(Vec<(String, Located)>),
}

impl Raw {
    /// Only [`Located`] learns the spelling.
    fn literal(value: impl Into<Value>) -> Self {
        Self::Literal(value.into(), 0..0)
    }
}

impl<'de> Deserialize<'de> for Located {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut spanned = Spanned::<Raw>::deserialize(deserializer)?;
        if let Raw::Literal(_, spelling) = &mut spanned.value {
            *spelling = bytes_of(spanned.defined.span()).unwrap_or_default();
        }
        Ok(Self {
            line: spanned.referenced.line(),
            raw: spanned.value,
        })
    }
}

fn bytes_of(span: Span) -> Option<Range<usize>> {
    let start = usize::try_from(span.byte_offset()?).ok()?;
    let length = usize::try_from(span.byte_len()?).ok()?;
    Some(start..start + length)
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
        Ok(Raw::literal(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Raw, E> {
        Ok(Raw::literal(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Raw, E> {
        Ok(Raw::literal(value))
    }

    // serde's own refusal would quote the number, which may be a password. Only its spelling is exact.
    #[expect(clippy::cast_precision_loss, reason = "Go reads such a number as a float too")]
    fn visit_i128<E>(self, value: i128) -> Result<Raw, E> {
        Ok(Raw::literal(value as f64))
    }

    #[expect(clippy::cast_precision_loss, reason = "Go reads such a number as a float too")]
    fn visit_u128<E>(self, value: u128) -> Result<Raw, E> {
        Ok(Raw::literal(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Raw, E> {
        Ok(Raw::literal(value))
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
        while let Some((key, Located { raw, .. })) = access.next_entry::<Spanned<String>, _>()? {
            let line = key.referenced.line();
            pairs.push((key.value, Located { line, raw }));
        }
        Ok(Raw::Map(pairs))
    }
}
