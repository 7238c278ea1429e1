//! Whatever is typed must come out of Talos's own parser as that text, in that place.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRng, TestRunner};
use serde_json::{Value, json};
use talos_config::yaml;

use crate::fixtures::*;

/// Pieces of text that mean something to YAML or to a shell.
const FRAGMENTS: &[&str] = &[
    "\n",
    "\r",
    "\t",
    " ",
    ": ",
    " #",
    "- ",
    "---",
    "...",
    "'",
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    "&a",
    "*a",
    "!!str",
    "|",
    ">",
    "%",
    "@",
    "`",
    "$(id)",
    "${HOME}",
    "<<",
    "?",
    "~",
    "null",
    "on",
    "no",
    "1_000",
    "0x1F",
    "1e3",
    "1:20",
    "2001-01-01",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "\u{1b}",
    "é",
    "😀",
    "\nmachine:\n  type: controlplane",
];

/// Registry hosts, each with the URL of its mirror.
type Mirrors = BTreeMap<String, String>;

fn awkward_text() -> impl Strategy<Value = String> {
    vec(select(FRAGMENTS), 1..5).prop_map(|fragments| fragments.concat())
}

/// A YAML string with every character escaped, so that the pool file itself is beyond doubt.
fn escaped(text: &str) -> String {
    let escape = |character: char| format!("\\U{:08x}", u32::from(character));
    let escapes: String = text.chars().map(escape).collect();
    format!("\"{escapes}\"")
}

/// A pool file with these mirrors, and with each URL as a sysctl's value too.
fn pool_file_with(mirrors: &Mirrors) -> String {
    let mut values = String::from("talos:\n registryMirrors:\n");
    for (host, url) in mirrors {
        writeln!(values, "  {}: {{endpoints: [{}]}}", escaped(host), escaped(url)).unwrap();
    }
    values += "sysctls:\n";
    for (index, url) in mirrors.values().enumerate() {
        writeln!(values, "  f.{index}: {}", escaped(url)).unwrap();
    }
    values
}

/// What [`pool_file_with`] should make of the default config.
fn config_with(mirrors: &Mirrors, default_config: &Value) -> Value {
    let mut config = default_config.clone();
    for (index, (host, url)) in mirrors.iter().enumerate() {
        config["machine"]["registries"]["mirrors"][host] = json!({"endpoints": [url]});
        config["machine"]["sysctls"][format!("f.{index}")] = json!(url);
    }
    config
}

/// Talos reads such text, but its own encoder, which shows us what it read, writes it wrongly.
fn is_miswritten_by_talos(text: &str) -> bool {
    let is_indented_block = text.starts_with(char::is_whitespace) && text.contains('\n');
    is_indented_block || text.contains('\u{2028}')
}

fn seeded_runner() -> TestRunner {
    let config = Config {
        cases: 8,
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let rng = TestRng::deterministic_rng(config.rng_algorithm);
    TestRunner::new_with_rng(config, rng)
}

#[test]
fn no_value_can_change_the_configs_structure() {
    let default_config = parse(data_of(&DEFAULT_TEMPLATE));
    let default_in_talos = talos_reads(&DEFAULT_TEMPLATE).remove(0);
    let awkward_mirrors = btree_map(awkward_text(), awkward_text(), 40);

    let verdict = seeded_runner().run(&awkward_mirrors, |mut mirrors| {
        let values = pool_file_with(&mirrors);
        let from_json = rendered(&values);
        let from_yaml = parse(&yaml::to_readable(&from_json));
        prop_assert_eq!(parse(data_of(&from_json)), config_with(&mirrors, &default_config));
        prop_assert_eq!(from_yaml, from_json);

        mirrors.retain(|host, url| !is_miswritten_by_talos(host) && !is_miswritten_by_talos(url));
        let documents = talos_reads(&rendered(&pool_file_with(&mirrors)));
        prop_assert_eq!(documents, [config_with(&mirrors, &default_in_talos)]);
        Ok(())
    });

    verdict.unwrap();
}
