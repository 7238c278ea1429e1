//! The kubelet exits on a feature gate that its version lacks, or has locked to the other value.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::NodeConfig;
use super::config::entries;
use super::value_types::is_true;
use crate::problems::Problems;
use crate::text::spelling;
use crate::yaml;

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::embedded(include_str!("../../tables/feature-gates.yaml")));

/// The contents of `tables/feature-gates.yaml`, which explains them.
#[derive(Deserialize)]
struct Table {
    minors: (u32, u32),
    gates: BTreeMap<String, Life>,
}

#[derive(Deserialize)]
struct Life {
    minors: (u32, u32),
    locked: Option<(u32, bool)>,
}

/// A gate that the config sets.
pub struct Gate<'a> {
    pub name: &'a str,
    pub is_on: bool,
    /// What messages call it.
    pub key: String,
}

/// Those of the config's field, and then those of the flag, which win.
pub fn in_force<'a>(config: &NodeConfig<'a>) -> BTreeMap<&'a str, Gate<'a>> {
    let mut gates = BTreeMap::new();
    for (name, value) in entries(config.kubelet_field("featureGates")) {
        let key = config.nearest_key(&["machine", "kubelet", "extraConfig", "featureGates", name]);
        let is_on = *value == true;
        gates.insert(name, Gate { name, is_on, key });
    }
    if let Some(flag) = config.flag("feature-gates") {
        // `flags` reports an entry without a value.
        for (name, value) in flag.pairs('=').filter(|(_, value)| !value.is_empty()) {
            let is_on = is_true(value);
            let key = flag.key.clone();
            gates.insert(name, Gate { name, is_on, key });
        }
    }
    gates
}

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for gate in in_force(config).values() {
        let (oldest, newest) = TABLE.minors;
        match config.kubelet_minor().filter(|minor| (oldest..=newest).contains(minor)) {
            Some(minor) => check_gate(gate, minor, problems),
            None if TABLE.gates.contains_key(gate.name) => {}
            None => {
                let name = gate.name;
                let problem = format!("{name:.100} is no gate of kubelets v1.{oldest} to v1.{newest}");
                problems.warn(&gate.key, &problem, "make sure that yours has it, or it exits");
            }
        }
    }
}

fn check_gate(gate: &Gate<'_>, minor: u32, problems: &mut Problems) {
    let name = gate.name;
    let (why, fix) = match TABLE.gates.get(name) {
        None => {
            let known: Vec<&str> = TABLE.gates.keys().map(String::as_str).collect();
            let fix = spelling::likely_meant(name, &known).map(|meant| format!("did you mean {meant}?"));
            ("is unknown".to_owned(), fix)
        }
        Some(life) if minor < life.minors.0 => (format!("comes only with v1.{}", life.minors.0), None),
        Some(life) if minor > life.minors.1 => (format!("was removed in v1.{}", life.minors.1 + 1), None),
        Some(Life {
            locked: Some((since, value)),
            ..
        }) if minor >= *since && gate.is_on != *value => (format!("is locked to {value}"), None),
        Some(_) => return,
    };
    let fix = fix.as_deref().unwrap_or("remove it");
    let message = format!("the feature gate {name:.100} {why}, so kubelet v1.{minor} would exit; {fix}");
    problems.error(&gate.key, message);
}
