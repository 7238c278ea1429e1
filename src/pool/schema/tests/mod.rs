//! Integers and choices. `every_node` covers the rest of the pool file.

mod every_node;

use serde_json::json;
use talos_config::problems::Problems;
use talos_config::yaml::{self, Entries, NodeValue};

use super::{generated, published, read};
use crate::fixtures::each_row;
use crate::pool::file::PoolFile;
use crate::support::failure::Problem;

/// Parses a map as if it were the file `test`.
fn entries(text: &str) -> Entries {
    let mut documents = yaml::parse_nodes("test", text, &mut Vec::new()).unwrap();
    match documents.remove(0).value {
        NodeValue::Map(entries) => entries,
        other => panic!("not a map: {other:?}"),
    }
}

fn is_one_error_about(key: &str, errors: &[Problem]) -> bool {
    errors.len() == 1 && errors[0].cause.starts_with(&format!("test:1: {key}: "))
}

/// The port that is read from this spelling, and the errors.
fn read_port(written: &str) -> (Option<u16>, Vec<Problem>) {
    let mut problems = Problems::default();
    let values = entries(&format!("network: {{apiserverPort: {written}}}"));
    let file: PoolFile = read(&values, generated(), &mut problems);
    (file.network.apiserver_port, problems.errors)
}

#[test]
fn an_integer_is_read_in_helms_spellings() {
    let rows = [
        ("6443", Some(6443)),
        ("'6443'", Some(6443)),
        ("6443.0", Some(6443)),
        ("65535", Some(65535)),
        ("''", None),
        ("null", None),
    ];
    each_row(rows, |(written, port)| assert_eq!(read_port(written), (port, vec![])));
}

#[test]
fn a_bad_integer_is_one_error_with_its_fix() {
    let not_whole = "is not a plain whole number; write it in decimal digits, without leading zeros";
    let not_a_port = "is out of range; use a number from 1 to 65535";
    let beyond_any_type = "9".repeat(50);
    let rows = [
        ("https", not_whole),
        ("64.5", not_whole),
        ("true", not_whole),
        ("0443", not_whole),
        ("0x50", not_whole),
        ("'-'", not_whole),
        ("0", not_a_port),
        ("65536", not_a_port),
        ("'-1'", not_a_port),
        (&beyond_any_type, not_a_port),
        ("[80]", "must be a single value, not a list or a map"),
    ];
    each_row(rows, |(written, ending)| {
        let (_, errors) = read_port(written);

        assert!(is_one_error_about("network.apiserverPort", &errors), "{errors:?}");
        assert!(errors[0].cause.ends_with(ending), "{errors:?}");
    });
}

#[test]
fn a_bad_choice_is_told_the_good_ones() {
    let mut problems = Problems::default();

    let _: PoolFile = read(&entries("rollout: 1"), generated(), &mut problems);

    assert_eq!(
        problems.errors,
        [Problem::new(
            r#"test:1: rollout: "1" is not one of never, onUpgrade, onChange"#,
            ""
        )]
    );
}

#[test]
fn editors_accept_a_quoted_integer_and_know_its_bounds() {
    let port = &published()["properties"]["network"]["properties"]["apiserverPort"];

    assert_eq!(port["type"], json!(["integer", "string", "null"]));
    assert_eq!(port["pattern"], r"^(|(0|-?[1-9][0-9]*)(\.0)?)$");
    assert_eq!((&port["minimum"], &port["maximum"]), (&json!(1), &json!(65535)));
}

#[test]
fn editors_are_offered_each_choice_with_its_description() {
    let rollout = &published()["properties"]["rollout"];

    assert_eq!(rollout["enum"], json!(["never", "onUpgrade", "onChange", "", null]));
    assert_eq!(
        rollout["enumDescriptions"][0],
        "Only new Machines get a changed config."
    );
}
