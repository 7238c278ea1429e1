//! Integers and documented enums, on a type of their own. `every_node` covers the pool file's.

mod every_node;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{generate, publish, read};
use crate::config::problems::Problems;
use crate::support::yaml::{self, Entries, NodeValue};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Sample {
    port: Option<u16>,
    count: u32,
    offset: i32,
    bytes: u64,
    #[schemars(range(min = 1, max = 10))]
    replicas: u8,
    ports: Vec<u16>,
    /// How fast to go.
    speed: Speed,
    fallback_speed: Option<Speed>,
    half_documented: Option<HalfDocumented>,
    undocumented: Option<Undocumented>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
enum Speed {
    /// One at a time.
    #[default]
    Slow,
    /// All at once.
    Fast,
}

#[derive(Deserialize, Serialize, JsonSchema)]
enum HalfDocumented {
    Bare,
    /// Has a comment.
    Described,
}

#[derive(Deserialize, Serialize, JsonSchema)]
enum Undocumented {
    Left,
    Right,
}

/// Parses a map as if it were the file `test`.
fn entries(text: &str) -> Entries {
    let mut documents = yaml::parse_nodes("test", text, &mut Vec::new()).unwrap();
    match documents.remove(0).value {
        NodeValue::Map(entries) => entries,
        other => panic!("not a map: {other:?}"),
    }
}

/// What a [`Sample`] holds at `key` after reading `key: written`, and the errors.
fn read_sample(key: &str, written: &str) -> (Value, Vec<String>) {
    let mut problems = Problems::default();
    let schema = super::generate::schema_of::<Sample>();
    let sample: Sample = read(&entries(&format!("{key}: {written}")), &schema, &mut problems);
    (json!(sample)[key].take(), problems.errors)
}

#[test]
fn integers_and_choices_are_read_in_helms_spellings() {
    let rows = [
        ("port", "6443", json!(6443)),
        ("port", "'6443'", json!(6443)),
        ("port", "6443.0", json!(6443)),
        ("port", "0", json!(0)),
        ("port", "65535", json!(65535)),
        ("port", "''", Value::Null),
        ("port", "null", Value::Null),
        ("count", "4294967295", json!(u32::MAX)),
        ("offset", "'-5'", json!(-5)),
        ("bytes", "18446744073709551615", json!(u64::MAX)),
        ("ports", "[80, '443', '']", json!([80, 443])),
        ("speed", "Fast", json!("Fast")),
        ("speed", "''", json!("Slow")),
        ("fallback_speed", "Fast", json!("Fast")),
        ("fallback_speed", "null", Value::Null),
        ("half_documented", "Bare", json!("Bare")),
        ("half_documented", "Described", json!("Described")),
    ];
    let mut failures = Vec::new();
    for (key, written, expected) in rows {
        let (value, errors) = read_sample(key, written);
        if value != expected || !errors.is_empty() {
            failures.push(format!("{key}: {written} gave {value} and {errors:?}"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_bad_integer_or_choice_is_one_error_with_its_fix() {
    let not_whole = "is not a plain whole number; write it in decimal digits, without leading zeros";
    let not_a_port = "is out of range; use a number from 0 to 65535";
    let beyond_any_type = "9".repeat(50);
    let rows = [
        ("port", "https", not_whole),
        ("port", "64.5", not_whole),
        ("port", "true", not_whole),
        ("port", "0443", not_whole),
        ("port", "0x50", not_whole),
        ("port", "'-'", not_whole),
        ("port", "65536", not_a_port),
        ("port", "'-1'", not_a_port),
        ("port", &beyond_any_type, not_a_port),
        ("port", "[80]", "must be a single value, not a list or a map"),
        ("count", "4294967296", "from 0 to 4294967295"),
        ("offset", "-2147483649", "from -2147483648 to 2147483647"),
        ("replicas", "0", "from 1 to 10"),
        ("replicas", "11", "from 1 to 10"),
        ("speed", "Warp", "\"Warp\" is not one of Slow, Fast"),
        ("fallback_speed", "1", "\"1\" is not one of Slow, Fast"),
        ("half_documented", "x", "\"x\" is not one of Bare, Described"),
    ];
    let mut failures = Vec::new();
    for (key, written, ending) in rows {
        let (_, errors) = read_sample(key, written);
        if !is_one_error_about(key, &errors) || !errors[0].ends_with(ending) {
            failures.push(format!("{key}: {written} gave {errors:?}"));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

fn is_one_error_about(key: &str, errors: &[String]) -> bool {
    errors.len() == 1 && errors[0].starts_with(&format!("test:1: {key}: "))
}

fn published_property(key: &str) -> Value {
    let mut schema = generate::schema_of::<Sample>();
    publish::widen(&mut schema);
    schema["properties"][key].take()
}

#[test]
fn editors_accept_a_quoted_integer_and_know_its_bounds() {
    let port = published_property("port");
    assert_eq!(port["type"], json!(["integer", "string", "null"]));
    assert_eq!(port["pattern"], r"^(|(0|-?[1-9][0-9]*)(\.0)?)$");
    assert_eq!(port["minimum"], 0);
    assert_eq!(port["maximum"], 65535);
}

#[test]
fn editors_are_offered_each_choice_with_its_description() {
    let speed = published_property("speed");
    assert_eq!(speed["description"], "How fast to go.");
    assert_eq!(speed["enum"], json!(["Slow", "Fast", "", null]));
    assert_eq!(speed["enumDescriptions"], json!(["One at a time.", "All at once."]));
}

#[test]
fn an_optional_enum_offers_each_choice_once() {
    let documented = published_property("fallback_speed");
    assert_eq!(documented["enum"], json!(["Slow", "Fast", "", null]));
    let undocumented = published_property("undocumented");
    assert_eq!(undocumented["enum"], json!(["Left", "Right", "", null]));
}
