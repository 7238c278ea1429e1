//! Generates the two reference pages, and holds the committed ones to them. `UPDATE_DOCS=1` rewrites those.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, CommandFactory};
use indexmap::IndexMap;
use serde_json::Value;

use crate::cli::args::Cli;
use crate::pool::schema;

#[track_caller]
fn assert_page(name: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, generated).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(
        committed == generated,
        "docs/{name} is out of date: run this with UPDATE_DOCS=1"
    );
}

#[test]
fn the_page_of_flags_is_what_help_says() {
    let program = Cli::command();
    let mut page = "# Commands and flags\n\nGenerated from `--help`.\n\n| Command | Does |\n| --- | --- |\n".to_owned();
    let mut commands_by_flag: IndexMap<(String, String), Vec<&str>> = IndexMap::new();
    for command in program.get_subcommands() {
        writeln!(page, "| `{}` | {} |", command.get_name(), command.get_about().unwrap()).unwrap();
        for flag in command.get_arguments().filter(|flag| !flag.is_hide_set()) {
            commands_by_flag
                .entry(describe(flag))
                .or_default()
                .push(command.get_name());
        }
    }
    for flag in program.get_arguments() {
        commands_by_flag.insert(describe(flag), vec!["all"]);
    }
    let long_name = |spelling: &str| spelling.split_once("--").map(|(_, name)| name.to_owned());
    commands_by_flag.sort_by_cached_key(|(spelling, _), _| long_name(spelling));

    page += "\n| Flag | Of | Meaning |\n| --- | --- | --- |\n";
    for ((spelling, meaning), commands) in commands_by_flag {
        let commands = if commands.len() > 4 {
            "most".to_owned()
        } else {
            commands.join(", ")
        };
        writeln!(page, "| `{spelling}` | {commands} | {meaning} |").unwrap();
    }
    assert_page("flags.md", &page);
}

/// How a flag is spelt, and what it means.
fn describe(flag: &Arg) -> (String, String) {
    let spelling = match (flag.get_short(), flag.get_long()) {
        (Some(short), Some(long)) => format!("-{short}, --{long}"),
        (_, Some(long)) => format!("--{long}"),
        _ => flag.get_id().as_str().to_uppercase(),
    };
    let mut meaning = flag.get_help().expect("every flag has its help").to_string();
    let values = flag.get_possible_values();
    if !values.is_empty() && flag.get_action().takes_values() {
        let names: Vec<&str> = values.iter().map(clap::builder::PossibleValue::get_name).collect();
        write!(meaning, " [{}]", names.join(", ")).unwrap();
    }
    if let [default] = flag.get_default_values() {
        write!(meaning, " [default: {}]", default.display()).unwrap();
    }
    (spelling, meaning)
}

#[test]
fn the_page_of_pool_keys_is_what_the_schema_says() {
    let schema = schema::published();
    let mut page =
        "# Pool keys\n\nGenerated from `talos-reconcile schema`. [The pool file](pool-file.md) has the rules \
                    that span several keys. RELEASE is `clusterReleaseName`.\n\n| Key | Meaning |\n| --- | --- |\n"
            .to_owned();
    add_keys("", &schema, &mut page);

    let ignored = schema["x-ignored"].as_array().unwrap().iter();
    let ignored: Vec<String> = ignored.map(|key| format!("`{}`", key.as_str().unwrap())).collect();
    writeln!(page, "\nThese keys of Cozystack's are ignored: {}.", ignored.join(", ")).unwrap();
    assert_page("pool-keys.md", &page);
}

/// Adds a row for each key that holds no further ones.
fn add_keys(path: &str, schema: &Value, page: &mut String) {
    if let Some(properties) = schema["properties"].as_object() {
        for (key, property) in properties {
            add_keys(format!("{path}.{key}").trim_start_matches('.'), property, page);
        }
    } else if schema["items"]["properties"].is_object() {
        add_keys(&format!("{path}[]"), &schema["items"], page);
    } else if schema["additionalProperties"]["properties"].is_object() {
        add_keys(&format!("{path}.*"), &schema["additionalProperties"], page);
    } else {
        let description = schema["description"].as_str();
        let mut meaning = description
            .unwrap_or_else(|| panic!("{path} needs a doc comment"))
            .replace('\n', " ");
        let choices = schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let descriptions = schema["enumDescriptions"].as_array().into_iter().flatten();
        for (choice, description) in choices.zip(descriptions) {
            write!(meaning, " `{choice}`: {}", description.as_str().unwrap()).unwrap();
        }
        writeln!(page, "| `{path}` | {meaning} |").unwrap();
    }
}
