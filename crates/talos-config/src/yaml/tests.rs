//! What the parser keeps of a file, and what it refuses.

use serde_json::json;
use stand::table::{assert_rows, each_row};

use super::*;

fn nodes(text: &str) -> Result<Vec<Node>, String> {
    parse_nodes("a.yaml", text, &mut Vec::new())
}

#[test]
fn a_scalar_keeps_its_spelling_and_its_line() {
    let rows = [
        ("1.30", json!(1.3)),
        ("0644", json!(0o644)),
        ("true", json!(true)),
        ("on", json!("on")),
        ("no", json!("no")),
    ];
    each_row(rows, |(text, value)| {
        let documents = nodes(&format!("# é\r\na: {text}\r\n")).unwrap();

        let node = documents[0].get("a").unwrap();
        assert_eq!(node.text(), Some(text));
        assert_eq!(node.to_json(), value);
        assert_eq!(node.place.to_string(), "a.yaml:2");
    });
}

#[test]
fn each_repeated_key_is_reported() {
    let rows = [
        ("a: 1\nb: 2", 0),
        ("a: 1\na: 2\na: 3", 2),
        ("a: 1\n---\na: 2", 0),
        ("<<: {a: 1}\na: 2", 0),
    ];
    assert_rows(rows.map(|(text, expected)| {
        let mut duplicates = Vec::new();
        parse_nodes("a.yaml", text, &mut duplicates).unwrap();
        (text, duplicates.len(), expected)
    }));
}

/// A small file whose aliases, nine to a level, expand to billions of values.
fn billion_laughs() -> String {
    let mut text = String::from("a0: &a0 x\n");
    for level in 1..12 {
        let aliases = format!("*a{}, ", level - 1).repeat(9);
        text = format!("{text}a{level}: &a{level} [{aliases}]\n");
    }
    text
}

#[test]
fn files_past_the_limits_are_refused() {
    let repeated_megabyte = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(5000));
    let deep = format!("a: {}{}", "[".repeat(100), "]".repeat(100));
    let never_closed = format!("a: {}", "[".repeat(100_000));
    let rows = [
        ("nested aliases", "limit", billion_laughs()),
        ("aliases of a megabyte", "limit", repeated_megabyte),
        ("deep lists", "limit of 64 levels", deep),
        ("lists that never close", "limit", never_closed),
    ];
    each_row(rows, |(_, words, text)| {
        // Unoptimised, deep nesting needs a main thread's stack, and a test's is smaller.
        let thread = std::thread::Builder::new().stack_size(8 * 1024 * 1024);
        let parsing = thread.spawn(move || nodes(&text).err()).unwrap();

        let why = parsing.join().unwrap().unwrap();
        assert!(why.contains(words), "{why}");
    });
}

#[test]
#[ignore = "slow: parses a million values"]
fn a_pool_file_may_have_250_000_keys_and_values() {
    let numbered: Vec<String> = (0..124_000).map(|number| format!("{number}: v")).collect();
    let numbered = numbered.join(", ");
    // The list itself counts as one.
    let list_of = |count: usize| format!("[{}]", "x, ".repeat(count - 1));
    let rows = [
        ("at the limit", list_of(250_000)),
        ("numbers for keys", format!("{{{numbered}}}")),
        ("a merge key", format!("<<: {{{numbered}}}")),
    ];
    assert_rows(rows.map(|(name, text)| (name, nodes(&text).err(), None)));

    let why = nodes(&list_of(250_001)).err().unwrap();
    assert!(why.contains("limit of 250000 keys and values"), "{why}");
}
