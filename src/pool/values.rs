//! Unwraps pool files and merges them into one set of values.
//!
//! A wrapper is a `KubernetesNodes` or a `HelmRelease`, which holds the values and names the pool.

use super::problems::Problems;
use super::source::Source;
use crate::yaml::{self, Entries, Node, NodeValue};

/// The first line of what `helm get values` prints.
const HELM_HEADINGS: [&str; 2] = ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:"];
/// Cozystack names a pool's `HelmRelease` with this, then `<cluster>-<pool>`.
pub const HELM_RELEASE_PREFIX: &str = "kubernetes-nodes-";

/// The merged values of all of a pool's files, not yet checked.
#[derive(Default)]
pub struct Values {
    pub entries: Entries,
    /// From a wrapper: `<cluster>-<pool>`.
    pub wrapper_name: Option<String>,
    pub wrapper_namespace: Option<String>,
}

/// Merges the files in order, so that a later one wins.
///
/// Gives `None` if any could not be parsed, which would make every further error a guess.
pub fn merge(sources: &[Source], problems: &mut Problems) -> Option<Values> {
    let mut values = Values::default();
    let mut all_parsed = true;
    for source in sources {
        if let Err(why) = values.add_file(source, problems) {
            let name = source.name();
            problems.errors.push(format!("{name}: {why}"));
            all_parsed = false;
        }
    }
    if all_parsed { Some(values) } else { None }
}

impl Values {
    fn add_file(&mut self, source: &Source, problems: &mut Problems) -> Result<(), String> {
        let text = without_helm_heading(source.text.as_ref()?);
        let documents = yaml::parse_nodes(&source.name(), text, &mut problems.errors)
            .map_err(|why| format!("cannot be read as YAML: {why}"))?;
        self.add_documents(&documents, problems)
    }

    fn add_documents(&mut self, documents: &[Node], problems: &mut Problems) -> Result<(), String> {
        for document in documents {
            self.add_document(document, problems)?;
        }
        Ok(())
    }

    fn add_document(&mut self, document: &Node, problems: &mut Problems) -> Result<(), String> {
        let Some(kind) = document.get("kind").and_then(Node::text) else {
            return self.add_values(document);
        };
        if let Some(items) = document.get("items").and_then(Node::items) {
            return self.add_documents(items, problems);
        }
        let values = match kind {
            "KubernetesNodes" => {
                self.take_names_from(document, "")?;
                document.get("spec")
            }
            "HelmRelease" => {
                self.take_names_from(document, HELM_RELEASE_PREFIX)?;
                helm_release_values(document, problems)
            }
            _ => {
                return Err(format!(
                    "is a {kind}; give chart values, a KubernetesNodes or a HelmRelease"
                ));
            }
        };
        match values {
            Some(values) => self.add_values(values),
            None => Ok(()),
        }
    }

    fn add_values(&mut self, values: &Node) -> Result<(), String> {
        match &values.value {
            NodeValue::Map(entries) => overlay(&mut self.entries, entries),
            NodeValue::Null => {}
            _ => return Err("is not a map; a pool file has lines such as `cluster: demo`".to_owned()),
        }
        Ok(())
    }

    /// Fails if an earlier wrapper named another pool.
    fn take_names_from(&mut self, wrapper: &Node, name_prefix: &str) -> Result<(), String> {
        let Some(metadata) = wrapper.get("metadata") else {
            return Ok(());
        };
        if let Some(name) = metadata.get("name").and_then(Node::text) {
            let name = name.strip_prefix(name_prefix).unwrap_or(name);
            let earlier = self.wrapper_name.replace(name.to_owned());
            if let Some(earlier) = earlier
                && earlier != name
            {
                return Err(format!("describes both {earlier} and {name}; give one pool at a time"));
            }
        }
        if let Some(namespace) = metadata.get("namespace").and_then(Node::text) {
            self.wrapper_namespace = Some(namespace.to_owned());
        }
        Ok(())
    }
}

fn without_helm_heading(text: &str) -> &str {
    for heading in HELM_HEADINGS {
        if let Some(rest) = text.strip_prefix(heading) {
            return rest;
        }
    }
    text
}

/// The values that stand in the release itself, with a warning if it refers to more.
fn helm_release_values<'a>(release: &'a Node, problems: &mut Problems) -> Option<&'a Node> {
    let spec = release.get("spec")?;
    if let Some(references) = spec.get("valuesFrom") {
        let fix = "pass those values with an earlier -f, or use the output of `helm get values`";
        problems.set_place("spec.valuesFrom", &references.place);
        problems.warn("spec.valuesFrom", "is not followed", fix);
    }
    spec.get("values")
}

/// As in Helm: maps merge, and anything else replaces.
fn overlay(base: &mut Entries, later: &Entries) {
    for (key, later_node) in later {
        if let Some(base_node) = base.get_mut(key)
            && let NodeValue::Map(base_map) = &mut base_node.value
            && let NodeValue::Map(later_map) = &later_node.value
        {
            overlay(base_map, later_map);
        } else {
            base.insert(key.clone(), later_node.clone());
        }
    }
}
