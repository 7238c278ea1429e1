//! The part of Talos's validation that `tables/talos-rules.yaml` repeats.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::types::Table;
use super::{MAIN_KIND, Mistake, Path, formats, kind_of};
use crate::{settings, yaml};

static DATA: LazyLock<Data> = LazyLock::new(|| yaml::embedded(include_str!("../../tables/talos-rules.yaml")));

/// Stands in a rule for the whole config, whose settings may have either form.
const WHOLE_CONFIG: &str = "config";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Data {
    identities: HashMap<String, Identity>,
    rules: Vec<Rule>,
}

/// What makes two items of a list one, in the few lists to which a patch does not simply append.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    /// The first of these that the patch's item has must be equal.
    keys: Vec<String>,
    /// An item that has this value is like no other, since Talos compares the value's address in memory.
    unless: Option<String>,
    /// The patch's item takes the other's place, and is not merged into it.
    #[serde(default)]
    pub replace: bool,
}

impl Identity {
    /// Whether Talos takes the patch's item `new` for another version of `old`.
    pub fn joins(&self, old: &Value, new: &Value) -> bool {
        if self.unless.as_ref().is_some_and(|keys| !value_at(new, keys).is_null()) {
            return false;
        }
        let key = self.keys.iter().find(|key| !new[key].is_null());
        key.is_some_and(|key| old[key] == new[key])
    }
}

/// The file's head says what each field means.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Rule {
    #[serde(rename = "in")]
    kinds: Vec<String>,
    since: u32,
    until: Option<u32>,
    at: String,
    when: BTreeMap<String, Vec<Value>>,
    needs: Vec<String>,
    forbids: Vec<String>,
    exclusive: Vec<String>,
    conflicts_with: Vec<String>,
    distinct: BTreeMap<String, String>,
    ascending: Vec<String>,
    choices: BTreeMap<String, Vec<String>>,
    formats: BTreeMap<String, String>,
    key_formats: BTreeMap<String, String>,
    problem: Option<String>,
    fix: Option<String>,
}

/// How the items of a list of this struct are told apart, if they are.
pub fn identity_of(struct_name: &str) -> Option<&'static Identity> {
    DATA.identities.get(struct_name)
}

/// What a node with this table would refuse in one of a config's `documents`.
pub fn broken_by(document: &Value, documents: &[Value], table: &Table) -> Vec<Mistake> {
    let kind = kind_of(document);
    if table
        .control_plane_only
        .iter()
        .any(|of_control_plane| of_control_plane == kind)
    {
        return vec![Mistake::new(
            &Path::default(),
            "is only allowed on a control plane, and not on a worker",
            "remove it",
        )];
    }
    let mut mistakes = Vec::from_iter(conflict(kind, &documents[0], table));
    for rule in &DATA.rules {
        let minors = rule.since..=rule.until.unwrap_or(u32::MAX);
        let is_for = |wanted: &str| minors.contains(&table.minor()) && rule.kinds.iter().any(|kind| kind == wanted);
        if kind == MAIN_KIND && is_for(WHOLE_CONFIG) {
            rule.check_settings(documents, &mut mistakes);
        }
        if !is_for(kind) {
            continue;
        }
        for (path, place) in find(document, &Path::default(), &rule.at) {
            if rule.applies_to(|keys| value_at(place, keys)) {
                rule.check_needs(|keys| value_at(place, keys), &path, &mut mistakes);
                rule.check_presence(place, &path, &documents[0], &mut mistakes);
                rule.check_distinct(place, &path, &mut mistakes);
                rule.check_ascending(place, &path, &mut mistakes);
                rule.check_values(place, &path, &mut mistakes);
            }
        }
    }
    mistakes
}

/// The mistake of a document beside the old fields that it replaces.
fn conflict(kind: &str, main: &Value, table: &Table) -> Option<Mistake> {
    let mut rivals = Vec::new();
    for field in table.conflicts.get(kind)? {
        match field.strip_suffix(" true") {
            Some(switch) if *value_at(main, switch) == true => rivals.push(switch),
            None if !value_at(main, field).is_null() => rivals.push(field),
            _ => {}
        }
    }
    let problem = format!("conflicts with {}", rivals.join(" and "));
    let fix = "set those, by their pool keys if they have any, or `$patch: delete` them";
    (!rivals.is_empty()).then(|| Mistake::new(&Path::default(), problem, fix))
}

impl Rule {
    fn check_settings(&self, documents: &[Value], mistakes: &mut Vec<Mistake>) {
        let setting = |path: &str| settings::get(documents, &settings::keys(path));
        if self.applies_to(setting) {
            self.check_needs(setting, &Path::default(), mistakes);
        }
    }

    fn applies_to<'a>(&self, value_of: impl Fn(&str) -> &'a Value) -> bool {
        self.when.iter().all(|(keys, allowed)| {
            let value = value_of(keys);
            allowed.contains(value) || (is_set(value) && allowed.contains(&"set".into()))
        })
    }

    fn mistake(&self, path: &Path, problem: &str, fix: &str) -> Mistake {
        Mistake::new(
            path,
            self.problem.as_deref().unwrap_or(problem),
            self.fix.as_deref().unwrap_or(fix),
        )
    }

    fn check_needs<'a>(&self, value_of: impl Fn(&str) -> &'a Value, path: &Path, mistakes: &mut Vec<Mistake>) {
        for needed in &self.needs {
            if !needed.split(" or ").any(|keys| is_set(value_of(keys))) {
                mistakes.push(self.mistake(path, &format!("needs {needed}"), "add it"));
            }
        }
    }

    fn check_presence(&self, place: &Value, path: &Path, main: &Value, mistakes: &mut Vec<Mistake>) {
        for forbidden in &self.forbids {
            for (path, value) in find(place, path, forbidden) {
                if is_set(value) {
                    mistakes.push(self.mistake(&path, "is not allowed here", "remove it"));
                }
            }
        }
        let mut together: Vec<&str> = self.exclusive.iter().map(String::as_str).collect();
        together.retain(|keys| is_set(value_at(place, keys)));
        if together.len() > 1 {
            let problem = format!("has both {}", together.join(" and "));
            mistakes.push(self.mistake(path, &problem, "keep one"));
        }
        if let Some(rival) = self.conflicts_with.iter().find(|keys| is_set(value_at(main, keys))) {
            mistakes.push(self.mistake(path, &format!("conflicts with {rival}"), "keep one of them"));
        }
    }

    fn check_distinct(&self, place: &Value, path: &Path, mistakes: &mut Vec<Mistake>) {
        for (list, key) in &self.distinct {
            let mut seen = Vec::new();
            for (path, item) in find(place, path, list) {
                if seen.contains(&&item[key]) {
                    let problem = format!("has the same {key} as an earlier item");
                    mistakes.push(self.mistake(&path, &problem, "keep one, and note that a patch appends to a list"));
                }
                seen.push(&item[key]);
            }
        }
    }

    fn check_ascending(&self, place: &Value, path: &Path, mistakes: &mut Vec<Mistake>) {
        let bytes = |key: &str| formats::bytes(place[key].as_str()?).filter(|bytes| *bytes > 0.0);
        for pair in self.ascending.windows(2) {
            if let (Some(lower), Some(upper)) = (bytes(&pair[0]), bytes(&pair[1]))
                && lower > upper
            {
                let problem = format!("has a {} above its {}", pair[0], pair[1]);
                mistakes.push(self.mistake(path, &problem, "change one of them"));
            }
        }
    }

    fn check_values(&self, place: &Value, path: &Path, mistakes: &mut Vec<Mistake>) {
        for (keys, choices) in &self.choices {
            for (path, value) in find(place, path, keys) {
                if !choices.iter().any(|choice| value == choice) {
                    let fix = format!("give one of {}", choices.join(", "));
                    mistakes.push(self.mistake(&path, "is not one of its choices", &fix));
                }
            }
        }
        let mut check_format = |path: &Path, text: &str, format: &str| {
            if let Err(expected) = formats::check(format, text) {
                mistakes.push(self.mistake(path, "has the wrong form", &format!("give {expected}")));
            }
        };
        for (keys, format) in &self.formats {
            for (path, value) in find(place, path, keys) {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                check_format(&path, &text, format);
            }
        }
        for (keys, format) in &self.key_formats {
            for (path, map) in find(place, path, keys) {
                for key in map.as_object().into_iter().flat_map(serde_json::Map::keys) {
                    check_format(&path.key(key), key, format);
                }
            }
        }
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && *value != false && *value != ""
}

/// The value at dotted `keys`, or null.
fn value_at<'a>(place: &'a Value, keys: &str) -> &'a Value {
    keys.split('.').fold(place, |value, key| &value[key])
}

/// Each value at dotted `keys`, with its path. A list stands for each of its items, and `*` for each value of a map.
fn find<'a>(value: &'a Value, path: &Path, keys: &str) -> Vec<(Path, &'a Value)> {
    let (key, rest) = keys.split_once('.').unwrap_or((keys, ""));
    let mut found = Vec::new();
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                found.extend(find(item, &path.index(index), keys));
            }
        }
        _ if keys.is_empty() => found.push((path.clone(), value)),
        Value::Object(entries) => {
            for (name, entry) in entries {
                if key == "*" || key == name {
                    found.extend(find(entry, &path.key(name), rest));
                }
            }
        }
        _ => {}
    }
    found
}
