//! Unwraps pool files and merges them into one set of values.

use std::path::{Path, PathBuf};

use super::problems::Problems;
use crate::yaml::{self, Content, Entries, Node};

const HELM_HEADINGS: [&str; 2] = ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:"];
pub const HELM_RELEASE_PREFIX: &str = "kubernetes-nodes-";

/// A file's text, or why there is none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub path: PathBuf,
    pub text: Result<String, String>,
    is_file: bool,
}

impl Source {
    pub fn read(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            text: yaml::read_text(path, yaml::POOL_FILE),
            is_file: path != "-" && path.is_file(),
        }
    }

    /// Stdin or a pipe would now read as empty, so its first text stands.
    pub fn read_again(&self) -> Self {
        if self.is_file {
            Self {
                is_file: true,
                ..Self::read(&self.path)
            }
        } else {
            self.clone()
        }
    }
}

#[derive(Default)]
pub struct Values {
    pub entries: Entries,
    /// From a wrapper: `<cluster>-<pool>`.
    pub wrapper_name: Option<String>,
    pub wrapper_namespace: Option<String>,
    /// False if a file could not be parsed, which makes every further error a guess.
    pub complete: bool,
}

pub fn merge(sources: &[Source], problems: &mut Problems) -> Values {
    let mut values = Values {
        complete: true,
        ..Values::default()
    };
    for source in sources {
        let name = if source.path == Path::new("-") {
            "stdin".to_owned()
        } else {
            source.path.display().to_string()
        };
        if let Err(why) = values.add_file(&name, source, problems) {
            problems.errors.push(format!("{name}: {why}"));
            values.complete = false;
        }
    }
    values
}

impl Values {
    fn add_file(&mut self, name: &str, source: &Source, problems: &mut Problems) -> Result<(), String> {
        let text = source.text.as_ref()?.as_str();
        let text = HELM_HEADINGS
            .iter()
            .find_map(|heading| text.strip_prefix(heading))
            .unwrap_or(text);
        let documents = yaml::parse_nodes(name, text, &mut problems.errors)
            .map_err(|why| format!("cannot be read as YAML: {why}"))?;
        documents
            .iter()
            .try_for_each(|document| self.add_document(document, problems))
    }

    fn add_document(&mut self, document: &Node, problems: &mut Problems) -> Result<(), String> {
        let spec = document.get("spec");
        let values = match (
            document.get("kind").and_then(Node::text),
            document.get("items").map(|items| &items.content),
        ) {
            (None, _) => Some(document),
            (Some(_), Some(Content::List(items))) => {
                return items.iter().try_for_each(|item| self.add_document(item, problems));
            }
            (Some("KubernetesNodes"), _) => {
                self.name_from(document, "")?;
                spec
            }
            (Some("HelmRelease"), _) => {
                self.name_from(document, HELM_RELEASE_PREFIX)?;
                if let Some(references) = spec.and_then(|spec| spec.get("valuesFrom")) {
                    problems.locate("spec.valuesFrom", &references.place);
                    problems.warn(
                        "spec.valuesFrom",
                        "is not followed",
                        "pass those values with an earlier -f, or use the output of `helm get values`",
                    );
                }
                spec.and_then(|spec| spec.get("values"))
            }
            (Some(kind), _) => {
                return Err(format!(
                    "is a {kind}; give chart values, a KubernetesNodes or a HelmRelease"
                ));
            }
        };
        match values.map(|values| &values.content) {
            Some(Content::Map(entries)) => overlay(&mut self.entries, entries),
            Some(Content::Null) | None => {}
            Some(_) => return Err("is not a map; a pool file has lines such as `cluster: demo`".to_owned()),
        }
        Ok(())
    }

    fn name_from(&mut self, wrapper: &Node, prefix: &str) -> Result<(), String> {
        let field = |name: &str| wrapper.get("metadata")?.get(name)?.text();
        if let Some(name) = field("name") {
            let name = name.strip_prefix(prefix).unwrap_or(name);
            if let Some(other) = self.wrapper_name.replace(name.to_owned()).filter(|other| other != name) {
                return Err(format!("describes both {other} and {name}; give one pool at a time"));
            }
        }
        self.wrapper_namespace = field("namespace").map(str::to_owned).or(self.wrapper_namespace.take());
        Ok(())
    }
}

/// As in Helm: maps merge, and anything else replaces.
fn overlay(base: &mut Entries, later: &Entries) {
    for (key, node) in later {
        match (base.get_mut(key).map(|node| &mut node.content), &node.content) {
            (Some(Content::Map(base)), Content::Map(later)) => overlay(base, later),
            _ => drop(base.insert(key.clone(), node.clone())),
        }
    }
}
