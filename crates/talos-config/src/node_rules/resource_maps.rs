//! The kubelet's maps of reservations and eviction thresholds, each of which a flag or a config field can give.

use super::NodeConfig;
use super::config::{Flag, entries};
use super::kubelet_table::KUBELET;
use super::value_types::FlagType;
use crate::problems::Problems;
use crate::reservations::MILLI_PER_MIB;
use crate::text::quantity::Quantity;

/// One entry of such a map, as the kubelet gets it.
pub struct Entry<'a> {
    /// A resource or an eviction signal.
    pub name: &'a str,
    pub value: &'a str,
    /// What messages call it.
    pub key: String,
    /// Neither a flag, a patch nor the user's own config gave it.
    pub is_rendered: bool,
}

/// The entries of the flag that replaces `field`, if that is given, and otherwise the field's own.
pub fn in_force<'a>(config: &NodeConfig<'a>, field: &str) -> Vec<Entry<'a>> {
    match flag_that_replaces(config, field) {
        Some(flag) => entries_of_flag(&flag),
        None => entries_of_field(config, field),
    }
}

fn flag_that_replaces<'a>(config: &NodeConfig<'a>, field: &str) -> Option<Flag<'a>> {
    let (name, _) = KUBELET
        .replaced_fields
        .iter()
        .find(|(_, replaced)| *replaced == field)?;
    config.flag(name)
}

fn entries_of_flag<'a>(flag: &Flag<'a>) -> Vec<Entry<'a>> {
    let has_thresholds = KUBELET.flags.type_of(&flag.name) == Some(FlagType::Thresholds);
    let separator = if has_thresholds { '<' } else { '=' };
    let mut found: Vec<Entry<'a>> = Vec::new();
    for (name, value) in flag.pairs(separator) {
        // The last of a name wins.
        found.retain(|earlier| earlier.name != name);
        found.push(Entry {
            name,
            value,
            key: flag.key.clone(),
            is_rendered: false,
        });
    }
    found
}

fn entries_of_field<'a>(config: &NodeConfig<'a>, field: &str) -> Vec<Entry<'a>> {
    let mut found = Vec::new();
    for (name, value) in entries(config.kubelet_field(field)) {
        let path = ["machine", "kubelet", "extraConfig", field, name];
        found.push(Entry {
            name,
            value: value.as_str().unwrap_or_default(),
            is_rendered: config.patch_key(&path).is_none(),
            key: config.key_of(&path),
        });
    }
    found
}

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    for field in KUBELET.replaced_fields.values() {
        warn_of_lost_entries(config, field, problems);
    }
    for entry in ["systemReserved", "kubeReserved"]
        .iter()
        .flat_map(|field| in_force(config, field))
    {
        check_name(&entry, &KUBELET.resources, problems);
        check_amount(&entry, problems);
    }
    for entry in ["evictionHard", "evictionSoft"]
        .iter()
        .flat_map(|field| in_force(config, field))
    {
        check_name(&entry, &KUBELET.signals, problems);
        check_threshold(&entry, problems);
    }
    check_grace_periods(config, problems);
}

fn warn_of_lost_entries(config: &NodeConfig<'_>, field: &str, problems: &mut Problems) {
    let Some(flag) = flag_that_replaces(config, field) else {
        return;
    };
    let kept = entries_of_flag(&flag);
    let mut lost = Vec::new();
    for entry in entries_of_field(config, field) {
        if !kept.iter().any(|other| other.name == entry.name) {
            lost.push(entry.name);
        }
    }
    if !lost.is_empty() {
        let problem = format!("replaces the whole of {field}, and so drops its {}", lost.join(", "));
        let fix = format!("list those too, or patch machine.kubelet.extraConfig.{field} instead");
        problems.warn(&flag.key, &problem, &fix);
    }
}

fn check_name(entry: &Entry<'_>, known: &[String], problems: &mut Problems) {
    // An entry without a value is left to the check of the flag's or the field's type.
    if !entry.value.is_empty() && !known.iter().any(|name| name == entry.name) {
        problems.error(
            &entry.key,
            format!(
                "has an unknown name, so the kubelet would exit; use one of {}",
                known.join(", ")
            ),
        );
    }
}

fn check_threshold(entry: &Entry<'_>, problems: &mut Problems) {
    let is_usable = match entry.value.strip_suffix('%') {
        Some(number) => number
            .trim_end_matches('%')
            .parse()
            .is_ok_and(|percent: f64| (0.0..=100.0).contains(&percent)),
        None if entry.value.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0) => false,
        None => return check_amount(entry, problems),
    };
    if !is_usable {
        problems.error(
            &entry.key,
            "has a threshold on which the kubelet would exit; give 0% to 100%, or an amount above 0",
        );
    }
}

fn check_amount(entry: &Entry<'_>, problems: &mut Problems) {
    // An empty value is left to the check of the flag's or the field's type.
    if entry.value.is_empty() {
        return;
    }
    if !Quantity::is_well_formed(entry.value) || entry.value.starts_with('-') {
        let message = "has an amount that is not a quantity, so the kubelet would exit; write it like 500m, 2 or 4Gi";
        return problems.error(&entry.key, message);
    }
    if entry.name.starts_with("memory")
        && let Some(number) = entry.value.strip_suffix('m')
        && entry
            .value
            .parse()
            .is_ok_and(|amount: Quantity| amount.milli < MILLI_PER_MIB)
    {
        let problem = format!("memory of {number}m is next to nothing, since m means thousandths of a byte");
        problems.warn(&entry.key, &problem, &format!("write {number}Mi"));
    }
}

/// A flag or a deletion can leave a soft threshold without the grace period that it needs.
fn check_grace_periods(config: &NodeConfig<'_>, problems: &mut Problems) {
    let field = "evictionSoftGracePeriod";
    let periods = in_force(config, field);
    for threshold in in_force(config, "evictionSoft") {
        let is_off = threshold.value.is_empty() || turns_eviction_off(threshold.value);
        if is_off || periods.iter().any(|period| period.name == threshold.name) {
            continue;
        }
        let key = match flag_that_replaces(config, field) {
            Some(flag) => flag.key,
            None if threshold.is_rendered => config.key_of(&["machine", "kubelet", "extraConfig", field]),
            None => threshold.key,
        };
        let message = format!(
            "leaves the soft threshold {} without a grace period, so the kubelet would exit; give it one",
            threshold.name
        );
        problems.error(&key, message);
    }
}

/// The kubelet reads these two as no threshold at all.
pub fn turns_eviction_off(threshold: &str) -> bool {
    matches!(threshold, "0%" | "100%")
}
