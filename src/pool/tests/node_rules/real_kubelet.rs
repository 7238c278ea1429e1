//! Holds `tables/kubelet.yaml`, and our reading of each type, to a real kubelet.

use std::collections::BTreeMap;

use stand::agent::run;
use stand::programs;

use super::extra_args;
use crate::fixtures::*;

/// The Kubernetes minor of the stand's kubelet.
const MINOR: u64 = 34;

/// The table's name for the type that `--help` shows.
fn type_in_table(flag: &str, type_in_help: &str) -> &'static str {
    match (flag, type_in_help) {
        // The help shows these as ordinary maps, and a word of its text as the last one's type.
        ("eviction-hard" | "eviction-soft", _) => "thresholds",
        ("node-labels" | "cpu-manager-policy-options", _) => "unchecked",
        ("seccomp-default", _) | (_, "") => "switch",
        (_, "int32") => "int32",
        (_, "int") => "int64",
        (_, "Level") => "level",
        (_, "duration") => "duration",
        (_, "ip") => "address",
        (_, "mapStringString") => "pairs",
        (_, "mapStringBool") => "switches",
        _ => "unchecked",
    }
}

fn flags_in_help() -> BTreeMap<String, String> {
    let help = run(programs::command("kubelet").arg("--help")).exits(0).stdout;
    let mut flags = BTreeMap::new();
    for line in help.lines() {
        if !line.starts_with("      --") && !line.starts_with("  -") {
            continue;
        }
        let (_, after_dashes) = line.split_once("--").unwrap();
        let usage = after_dashes.split("  ").next().unwrap();
        let (flag, type_in_help) = usage.split_once(' ').unwrap_or((usage, ""));
        flags.insert(flag.to_owned(), type_in_table(flag, type_in_help).to_owned());
    }
    flags
}

fn flags_in_table() -> BTreeMap<String, String> {
    let table = parse(&read(project("crates/talos-config/tables/kubelet.yaml")));
    let mut flags = BTreeMap::new();
    for (flag_type, names) in table["flags"].as_object().unwrap() {
        for name in names.as_array().unwrap() {
            let name = name.as_str().unwrap();
            let removed_in = table["removedIn"][name].as_u64();
            if removed_in.is_none_or(|removed_in| removed_in > MINOR) {
                flags.insert(name.to_owned(), flag_type.clone());
            }
        }
    }
    flags
}

#[test]
fn the_table_has_just_the_real_kubelets_flags() {
    run(programs::command("kubelet").arg("--version")).says(&format!("v1.{MINOR}."));

    assert_eq!(flags_in_table(), flags_in_help());
}

#[test]
fn a_value_is_refused_just_when_the_real_kubelet_cannot_read_it() {
    let samples: [(&str, &[&str]); 9] = [
        ("fail-swap-on", &["", "T", "0", "yes", "tRUE"]),
        (
            "max-pods",
            &["", "+1_0", "0x1F", "08", "1.0", "2147483648", "-2147483648"],
        ),
        ("max-open-files", &["2147483648", "1k"]),
        ("v", &["4", "-1", "0x1"]),
        ("sync-frequency", &["0", "5", "-.5s1.5h", "1d", "1m30"]),
        ("healthz-bind-address", &["", "::1", "127.0.0.01", "localhost"]),
        ("qos-reserved", &["", "memory=5%,", "memory"]),
        ("feature-gates", &["RotateKubeletServerCertificate= true", "A", "A=on"]),
        ("eviction-hard", &["memory.available<5%", "memory.available=5%"]),
    ];
    let mut rows = Vec::new();
    for (flag, values) in samples {
        rows.extend(values.iter().map(|value| (flag, value)));
    }

    each_row(rows, |(flag, value)| {
        // With --version the kubelet reads its flags, and ends before it does anything.
        let kubelet = run(programs::command("kubelet").args([&format!("--{flag}={value}"), "--version"]));

        // A later Talos would leave an empty value out.
        let versions = format!("version: v1.{MINOR}\ntalos: {{version: v1.12.6}}\n");
        let values = versions + &extra_args(&format!("{flag}: '{value}'"));
        if kubelet.code == Some(0) {
            outcome(&values).accepted();
        } else {
            outcome(&values).refused();
        }
    });
}

#[test]
fn each_feature_gate_in_its_help_is_accepted() {
    let help = run(programs::command("kubelet").arg("--help")).exits(0).stdout;
    let gates = help.lines().filter_map(|line| line.trim().split_once("=true|false "));
    let pairs: Vec<String> = gates
        .map(|(name, _)| format!("{}=true", name.trim_start_matches("kube:")))
        .collect();
    assert!(pairs.len() > 100);

    outcome(&format!(
        "version: v1.{MINOR}\nkubelet: {{extraArgs: {{feature-gates: '{}'}}}}",
        pairs.join(",")
    ))
    .accepted();
}
