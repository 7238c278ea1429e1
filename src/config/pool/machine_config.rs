//! Reads `machineConfig`, the pool's own config, and fills in its placeholders.

use std::collections::HashSet;

use regex_lite::{Captures, Regex};
use serde_json::Value;

use super::file::PoolFile;
use crate::config::problems::Problems;
use crate::config::talos::{Decoder, Patch};
use crate::support::certificate::sha256_hex;
use crate::support::secrets;
use crate::support::yaml::{self, Node, NodeValue};

/// Each placeholder's name, and a value of its kind, with which a config is judged before any cluster is read.
pub const STAND_INS: [(&str, &str); 10] = [
    ("SVC_IP", "192.0.2.1"),
    ("COREDNS_IP", "192.0.2.2"),
    ("TALOS_TOKEN", "talos.token"),
    ("TALOS_CA_B64", "Q0E="),
    ("K8S_CA_B64", "Q0E="),
    ("CLUSTER_ID", "id"),
    ("CLUSTER_SECRET", "c2VjcmV0"),
    ("BOOTSTRAP_TOKEN", "bootstrap.token"),
    ("RELEASE", "release"),
    ("NS", "namespace"),
];

/// A value for each placeholder, by name.
pub type Values<'a> = &'a [(&'a str, &'a str)];

/// The pool's own config, parsed, with its placeholders still open.
#[derive(Debug)]
pub struct MachineConfig {
    /// What messages call it.
    key: &'static str,
    /// The main document comes first.
    documents: Vec<Node>,
    /// Stands before and after each placeholder in those documents.
    fence: String,
    pub kubelet_image: Option<String>,
    pub installer_image: Option<String>,
}

/// The pool's own config with a value for each placeholder.
#[derive(Default)]
pub struct Filled {
    /// As they are to be stored.
    pub documents: Vec<Value>,
    /// The same as Talos decodes them, to tell which values they gave.
    pub sources: Vec<Patch>,
}

/// `None` if the pool has no config of its own, or one with a mistake, which goes to `problems` under `key`.
pub fn read(file: &PoolFile, key: &'static str, problems: &mut Problems) -> Option<MachineConfig> {
    let text = yaml::without_byte_order_marks(file.machine_config.as_ref()?);
    let errors_before = problems.errors.len();

    // No text can spell its own digest, so nothing else can pass for a placeholder. YAML has no escape `\q`.
    let fence = format!("q{:.16}", sha256_hex(text.as_bytes()));
    let text = fenced(key, &text, &fence, problems);
    let mut documents = match yaml::parse_nodes(key, &text, &mut problems.errors) {
        Ok(documents) => documents,
        Err(why) => {
            problems.error(key, format!("is not valid YAML: {why}"));
            return None;
        }
    };
    documents.retain(|document| !yaml::is_blank(&document.to_json()));
    documents.sort_by_key(|document| document.get("kind").is_some());
    if documents.first().is_none_or(|main| main.get("machine").is_none()) {
        problems.error(
            key,
            "has no document with `machine`; give the text of a worker's machineconfig",
        );
        return None;
    }

    let mut config = MachineConfig {
        key,
        documents,
        fence,
        kubelet_image: None,
        installer_image: None,
    };
    for (index, document) in config.documents.iter().enumerate() {
        secrets::register_config(&document.to_spelt_json());
        note_places(&config.key_of_document(index), document, problems);
    }
    let filled = config.fill(&STAND_INS, file, problems);
    refuse_repeats(&config, &filled.documents, problems);
    let image_of = |part: &str| {
        filled.documents[0]["machine"][part]["image"]
            .as_str()
            .map(str::to_owned)
    };
    config.kubelet_image = image_of("kubelet");
    config.installer_image = image_of("install");
    (problems.errors.len() == errors_before).then_some(config)
}

/// `text` with `$$` as a dollar sign, and each `${NAME}` as `<fence><line>-NAME<fence>`.
///
/// That is plain text to YAML wherever it stands, which braces are not inside `[...]`.
fn fenced(key: &str, text: &str, fence: &str, problems: &mut Problems) -> String {
    let dollar = Regex::new(r"\$\$|\$\{(?<name>\w+)\}|\$\{?(?<bare>\w+)").expect("the pattern is valid");
    let mut result = String::new();
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let number = index + 1;
        result += &dollar.replace_all(line, |found: &Captures<'_>| {
            match (found.name("name"), found.name("bare")) {
                (Some(name), _) => format!("{fence}{number}-{}{fence}", name.as_str()),
                (None, Some(bare)) => {
                    warn_if_known(&format!("{key}:{number}"), bare.as_str(), problems);
                    found[0].to_owned()
                }
                (None, None) => "$".to_owned(),
            }
        });
    }
    result
}

/// A shell would fill in `$NS` and `${NS:-a}` too.
fn warn_if_known(place: &str, name: &str, problems: &mut Problems) {
    if STAND_INS.iter().any(|(known, _)| *known == name) {
        let fix = format!("write ${{{name}}}, or $$ for a dollar sign");
        problems.warn(place, &format!("{name} is not filled in"), &fix);
    }
}

/// Some messages name the document's kind in the key, and some do not.
fn note_places(key: &str, document: &Node, problems: &mut Problems) {
    problems.set_places_under(key, document);
    if let Some(kind) = document.get("kind").and_then(Node::text) {
        problems.set_place(key, &document.place);
        problems.set_places_under(&format!("{key}.{kind}"), document);
    }
}

fn refuse_repeats(config: &MachineConfig, documents: &[Value], problems: &mut Problems) {
    let mut seen = HashSet::new();
    for (index, document) in documents.iter().enumerate() {
        if !seen.insert((&document["kind"], &document["name"])) {
            let message = "has the same kind and name as an earlier document; merge the two";
            problems.error(&config.key_of_document(index), message);
        }
    }
}

impl MachineConfig {
    /// The names of the placeholders in its documents. One in a comment is not among them.
    pub fn placeholders(&self) -> Vec<&'static str> {
        let documents: Value = self.documents.iter().map(Node::to_json).collect();
        let text = documents.to_string();
        let mut names = STAND_INS.map(|(name, _)| name).to_vec();
        names.retain(|name| text.contains(&format!("-{name}{}", self.fence)));
        names
    }

    /// Puts `values` into the parsed documents. An unknown name, and what CABPT could not decode, go to `problems`.
    pub fn fill(&self, values: Values<'_>, file: &PoolFile, problems: &mut Problems) -> Filled {
        let cabpt = Decoder::of_cabpt(file.cabpt_talos_minor(), file.talos_version());
        let mut filled = Filled::default();
        for (index, document) in self.documents.iter().enumerate() {
            let node = document.with_texts(&mut |text| self.fill_text(text, values, problems));
            let source = Patch::load(
                self.key_of_document(index),
                String::new(),
                vec![node.clone()],
                &cabpt,
                problems,
            );
            let decoded = source.documents().next().unwrap_or(&Value::Null);
            filled.documents.push(to_store(&node, decoded));
            filled.sources.push(source);
        }
        filled
    }

    fn key_of_document(&self, index: usize) -> String {
        match index {
            0 => self.key.to_owned(),
            _ => format!("{}[{index}]", self.key),
        }
    }

    fn fill_text(&self, text: &str, values: Values<'_>, problems: &mut Problems) -> String {
        let mut result = String::new();
        for (index, part) in text.split(&self.fence).enumerate() {
            let is_between_fences = index % 2 == 1;
            let Some((line, name)) = part.split_once('-').filter(|_| is_between_fences) else {
                result += part;
                continue;
            };
            match values.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => result += value,
                None => problems.error(&format!("{}:{line}", self.key), unknown_name(name)),
            }
        }
        result
    }
}

fn unknown_name(name: &str) -> String {
    let known = STAND_INS.map(|(known, _)| format!("${{{known}}}")).join(", ");
    // Anything else may be part of a password.
    let looks_like_one = name.chars().all(|c| c.is_ascii_uppercase() || "_64".contains(c));
    let shown = if looks_like_one { name } else { "..." };
    format!("${{{shown:.100}}} is unknown; write $$ for a dollar sign, or use one of {known}")
}

/// The value as YAML reads it, unless that would respell what Talos reads as text, such as 1.10.
fn to_store(node: &Node, decoded: &Value) -> Value {
    match &node.value {
        NodeValue::Map(entries) => {
            let entries = entries.iter();
            entries
                .map(|(key, child)| (key.clone(), to_store(child, &decoded[key])))
                .collect()
        }
        NodeValue::List(items) => {
            let items = items.iter().enumerate();
            items.map(|(index, item)| to_store(item, &decoded[index])).collect()
        }
        NodeValue::Scalar {
            text,
            literal: Some(literal),
        } if decoded.is_string() && literal.to_string().as_str() != text => text.as_str().into(),
        NodeValue::Scalar { .. } | NodeValue::Null => node.to_json(),
    }
}
