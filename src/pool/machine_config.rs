//! Reads `machineConfig`, the pool's own config, and fills in its placeholders.

use regex_lite::{Captures, Regex};
use serde_json::Value;
use talos_config::credentials;
use talos_config::documents::{self, Decoded, LARGEST_SPEC};
use talos_config::known::Releases;
use talos_config::problems::Problems;
use talos_config::settings;
use talos_config::talos::Decoder;
use talos_config::yaml::Node;

use crate::support::certificate::sha256_hex;
use crate::support::secrets;

const KEY: &str = "machineConfig";

/// Each placeholder's name, and a value of its kind, with which a config is judged before any cluster is read.
pub const STAND_INS: [(&str, &str); 11] = [
    ("SVC_IP", "192.0.2.1"),
    ("COREDNS_IP", "192.0.2.2"),
    ("TALOS_TOKEN", "talos.token"),
    ("TALOS_CA_B64", "Q0E="),
    ("K8S_CA_B64", "Q0E="),
    ("K8S_CA_PEM", "CA"),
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
    /// The main document comes first.
    documents: Vec<Node>,
    /// Stands before and after each placeholder in those documents.
    fence: String,
    pub kubelet_image: Option<String>,
    pub installer_image: Option<String>,
}

/// `None` for a config with a mistake, which goes to `problems`.
pub fn read(text: &str, releases: &Releases, problems: &mut Problems) -> Option<MachineConfig> {
    let errors_before = problems.errors.len();
    // No text can spell its own digest, so nothing else can pass for a placeholder. YAML has no escape `\q`.
    let fence = format!("q{:.16}", sha256_hex(text.as_bytes()));
    let mut config = MachineConfig {
        documents: documents::parse(KEY, &fenced(text, &fence, problems), problems),
        fence,
        kubelet_image: None,
        installer_image: None,
    };
    for document in &config.documents {
        secrets::register_all(credentials::in_config(&document.to_spelt_json()));
    }
    let filled = config.fill(&STAND_INS, releases, problems);
    let text_of = |path: &str| {
        settings::get(&filled.documents, &settings::keys(path))
            .as_str()
            .map(str::to_owned)
    };
    config.kubelet_image = text_of("machine.kubelet.image");
    config.installer_image = text_of("machine.install.image");
    (problems.errors.len() == errors_before).then_some(config)
}

/// `text` with `$$` as a dollar sign, and each `${NAME}` as `<fence><line>-NAME<fence>`.
///
/// That is plain text to YAML wherever it stands, which braces are not inside `[...]`.
fn fenced(text: &str, fence: &str, problems: &mut Problems) -> String {
    let dollar = Regex::new(r"\$\$|\$\{(?<name>\w+)\}|\$\{?(?<bare>\w+)").expect("the pattern is valid");
    let mut result = String::new();
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let number = index + 1;
        result += &dollar.replace_all(line, |found: &Captures<'_>| {
            match (found.name("name"), found.name("bare")) {
                (Some(name), _) => format!("{fence}{number}-{}{fence}", name.as_str()),
                (None, Some(bare)) => {
                    warn_if_known(&format!("{KEY}:{number}"), bare.as_str(), problems);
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
    pub fn fill(&self, values: Values<'_>, releases: &Releases, problems: &mut Problems) -> Decoded {
        // Aliases can repeat a placeholder so often that the result would not fit in memory.
        let mut bytes = 0;
        let mut fill_text = |text: &str| {
            let parts = self.parts_of(text, values, problems);
            bytes += parts.iter().map(|part| part.len()).sum::<usize>();
            if bytes > LARGEST_SPEC {
                String::new()
            } else {
                parts.concat()
            }
        };
        let filled: Vec<Node> = self
            .documents
            .iter()
            .map(|document| document.with_texts(&mut fill_text))
            .collect();
        if bytes > LARGEST_SPEC {
            let message =
                format!("comes to {bytes} bytes once it is filled in, and a template holds {LARGEST_SPEC}; shorten it");
            problems.error(KEY, message);
            return Decoded::default();
        }
        if filled
            .iter()
            .zip(&self.documents)
            .any(|(after, before)| after.count() < before.count())
        {
            problems.error(KEY, "has a duplicate key once its placeholders are filled in; keep one");
        }
        documents::decode(KEY, filled, &Decoder::of_cabpt(releases), problems)
    }

    /// The pieces of `text`, with the value of each placeholder in its place.
    fn parts_of<'a>(&self, text: &'a str, values: Values<'a>, problems: &mut Problems) -> Vec<&'a str> {
        let mut result = Vec::new();
        for (index, part) in text.split(&self.fence).enumerate() {
            let is_between_fences = index % 2 == 1;
            let Some((line, name)) = part.split_once('-').filter(|_| is_between_fences) else {
                result.push(part);
                continue;
            };
            match values.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => result.push(value),
                None => problems.error(&format!("{KEY}:{line}"), unknown_name(name)),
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
