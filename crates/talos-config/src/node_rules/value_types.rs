//! The values that the kubelet's flags and config fields take.
//!
//! These follow Go's parsers, which take more than the pool file's own: what a kubelet reads must not be refused.

use std::net::IpAddr;

use serde::Deserialize;
use serde_json::Value;

use super::config::{comma_separated, entries, items};
use crate::text::duration;

const TRUE_SPELLINGS: [&str; 6] = ["1", "t", "T", "true", "True", "TRUE"];
const FALSE_SPELLINGS: [&str; 6] = ["0", "f", "F", "false", "False", "FALSE"];

/// The type of a flag's value, which is always written as text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FlagType {
    Switch,
    Int32,
    Int64,
    Level,
    Duration,
    Address,
    Pairs,
    Switches,
    Thresholds,
    Unchecked,
}

impl FlagType {
    /// Fails with what was expected, for a message.
    pub fn check(self, value: &str) -> Result<(), &'static str> {
        let mut entries = comma_separated(value);
        let (is_valid, expected) = match self {
            Self::Switch => (is_switch(value), "true or false"),
            Self::Int32 => (is_integer::<i32>(value), "a whole number of 32 bits"),
            Self::Int64 => (is_integer::<i64>(value), "a whole number"),
            Self::Level => (is_level(value), "a whole number from 0"),
            Self::Duration => (is_duration(value), "a duration such as 90s"),
            Self::Address => (is_address(value), "an IP address"),
            Self::Pairs => (entries.all(|entry| entry.contains('=')), "a list such as a=1,b=2"),
            Self::Switches => (entries.all(is_named_switch), "a list such as A=true,B=false"),
            Self::Thresholds => (
                entries.all(|entry| entry.contains('<')),
                "a list such as memory.available<5%",
            ),
            Self::Unchecked => return Ok(()),
        };
        if is_valid { Ok(()) } else { Err(expected) }
    }
}

/// The type of a field of `extraConfig`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldType {
    Switch,
    Integer,
    Number,
    Text,
    Duration,
    TextList,
    List,
    TextMap,
    SwitchMap,
    Map,
}

impl FieldType {
    /// Fails with what was expected, for a message.
    pub fn check(self, value: &Value) -> Result<(), &'static str> {
        let (is_valid, expected) = match self {
            Self::Switch => (value.is_boolean(), "true or false, without quotes"),
            Self::Integer => (is_whole_number(value), "a whole number, without quotes"),
            Self::Number => (value.is_number(), "a number, without quotes"),
            Self::Text => (value.is_string(), "text"),
            Self::Duration => (value.as_str().is_some_and(is_duration), "a duration such as 90s"),
            Self::TextList => (is_list_of(value, Value::is_string), "a list of text"),
            Self::List => (value.is_array(), "a list"),
            Self::TextMap => (
                is_map_of(value, Value::is_string),
                "a map of text, with numbers in quotes",
            ),
            Self::SwitchMap => (
                is_map_of(value, Value::is_boolean),
                "a map of true or false, without quotes",
            ),
            Self::Map => (value.is_object(), "a map"),
        };
        // Go reads null as any type's zero.
        if is_valid || value.is_null() {
            Ok(())
        } else {
            Err(expected)
        }
    }
}

/// Whether a switch with this value is on.
pub fn is_true(text: &str) -> bool {
    TRUE_SPELLINGS.contains(&text)
}

fn is_switch(text: &str) -> bool {
    is_true(text) || FALSE_SPELLINGS.contains(&text)
}

fn is_named_switch(entry: &str) -> bool {
    entry.split_once('=').is_some_and(|(_, value)| is_switch(value.trim()))
}

fn is_integer<Size: TryFrom<i128>>(text: &str) -> bool {
    integer(text).is_some_and(|number| Size::try_from(number).is_ok())
}

/// Go also reads `0x1f`, `0o17`, `0b11`, `017` and `1_000`.
fn integer(text: &str) -> Option<i128> {
    let plain = without_sign(text).replace('_', "").to_lowercase();
    let (radix, digits) = match plain.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ if plain.starts_with('0') => (8, plain.as_str()),
        _ => (10, plain.as_str()),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -size } else { size })
}

fn is_level(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<i32>().is_ok()
}

fn is_duration(text: &str) -> bool {
    duration::parse(text).is_some()
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The kubelet takes an empty address as none, and lets an IPv4 address have leading zeros.
fn is_address(text: &str) -> bool {
    let parts: Vec<&str> = text.trim().split('.').collect();
    let is_ipv4 = parts.len() == 4 && parts.iter().all(|part| part.parse::<u8>().is_ok());
    text.is_empty() || is_ipv4 || text.trim().parse::<IpAddr>().is_ok()
}

fn is_whole_number(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

fn is_list_of(list: &Value, is_valid: fn(&Value) -> bool) -> bool {
    list.is_array() && items(list).iter().all(|item| item.is_null() || is_valid(item))
}

fn is_map_of(map: &Value, is_valid: fn(&Value) -> bool) -> bool {
    map.is_object() && entries(map).all(|(_, value)| value.is_null() || is_valid(value))
}
