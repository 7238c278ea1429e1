//! Unwraps pool files and merges them into one set of values.
//!
//! A wrapper is a `KubernetesNodes`, a `Kubernetes` or a `HelmRelease`. It holds the values, and names the pool or its cluster.

mod parent;

use talos_config::problems::{Problem, Problems};
use talos_config::yaml::{self, Entries, Node, NodeValue};

use super::source::Source;

/// The first line of what `helm get values` prints.
const HELM_HEADINGS: [&str; 2] = ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:"];
/// Cozystack names a pool's `HelmRelease` with this, then `<cluster>-<pool>`.
pub const HELM_RELEASE_PREFIX: &str = "kubernetes-nodes-";

/// What Helm puts into a chart's values for its dependencies, and our chart's settings in Cozystack's.
const SUBCHART_KEYS: [&str; 4] = ["cozy-lib", "global", "talos-reconcile", "_talosReconcile"];

/// The merged values of all of a pool's files, not yet checked.
#[derive(Default)]
pub struct Values {
    pub entries: Entries,
    /// From a wrapper: `<cluster>-<pool>`.
    pub wrapper_name: Option<String>,
    pub wrapper_namespace: Option<String>,
    /// The GPUs are those of a group in the parent chart's values.
    pub has_gpus_of_node_group: bool,
    /// From a wrapper of the parent chart's values: the cluster.
    parent_name: Option<String>,
}

/// Merges the files in order, so that a later one wins.
///
/// Gives `None` if any could not be parsed, which would make every further error a guess.
pub fn merge(sources: &[Source], cluster: Option<&str>, problems: &mut Problems) -> Option<Values> {
    let mut values = Values::default();
    let mut all_parsed = true;
    for source in sources {
        if let Err(why) = values.add_file(source, problems) {
            let name = &source.name;
            problems.errors.push(Problem::new(format!("{name}: {why}"), ""));
            all_parsed = false;
        }
    }
    if !all_parsed {
        return None;
    }
    for key in SUBCHART_KEYS {
        values.entries.shift_remove(key);
    }
    if let Some(cluster) = cluster {
        values.set("cluster", cluster);
    }
    Some(values)
}

impl Values {
    fn add_file(&mut self, source: &Source, problems: &mut Problems) -> Result<(), String> {
        let text = yaml::without_byte_order_marks(source.text.as_ref()?);
        let text = without_helm_heading(&text);
        let documents = yaml::parse_nodes(&source.name, text, &mut problems.errors)
            .map_err(|why| format!("cannot be read as YAML: {why}"))?;
        self.add_documents(documents, problems)
    }

    fn add_documents(&mut self, documents: Vec<Node>, problems: &mut Problems) -> Result<(), String> {
        for document in documents {
            self.add_document(document, problems)?;
        }
        Ok(())
    }

    fn add_document(&mut self, mut document: Node, problems: &mut Problems) -> Result<(), String> {
        let is_talos_document = document.get("apiVersion").and_then(Node::text) == Some("v1alpha1");
        if is_talos_document
            || document
                .get("machine")
                .is_some_and(|machine| matches!(machine.value, NodeValue::Map(_)))
        {
            return Err("is Talos's own config; put its text under `machineConfig` in a pool file, or a patch under `talos.patches`".to_owned());
        }
        let Some(kind) = short_text(&document, "kind") else {
            return self.add_values(document);
        };
        if let Some(NodeValue::List(items)) = document.take("items").map(|items| items.value) {
            return self.add_documents(items, problems);
        }
        let values = match kind.as_str() {
            "KubernetesNodes" => {
                self.take_names_from(&document, "")?;
                document.take("spec")
            }
            "Kubernetes" => {
                self.take_names_from(&document, "")?;
                self.parent_name.clone_from(&self.wrapper_name);
                document.take("spec")
            }
            "HelmRelease" if parent::is_parents_release(&document) => {
                self.take_names_from(&document, parent::RELEASE_PREFIX)?;
                self.parent_name.clone_from(&self.wrapper_name);
                self.helm_release_values(document, problems)
            }
            "HelmRelease" => {
                self.take_names_from(&document, HELM_RELEASE_PREFIX)?;
                self.helm_release_values(document, problems)
            }
            _ => {
                return Err(format!(
                    "is a {kind}; give chart values, a KubernetesNodes, a Kubernetes or a HelmRelease"
                ));
            }
        };
        match values {
            Some(values) => self.add_values(values),
            None => Ok(()),
        }
    }

    /// The values that stand in the release itself. Those that it refers to must have come in an earlier file.
    fn helm_release_values(&self, mut release: Node, problems: &mut Problems) -> Option<Node> {
        let mut spec = release.take("spec")?;
        if let Some(references) = spec.get("valuesFrom")
            && !yaml::is_blank(&references.to_json())
            && self.entries.is_empty()
        {
            let message =
                "is not followed; pass those values with an earlier -f, or use the output of `helm get values`";
            problems.set_place("spec.valuesFrom", &references.place);
            problems.error("spec.valuesFrom", message);
        }
        spec.take("values")
    }

    fn add_values(&mut self, values: Node) -> Result<(), String> {
        match values.value {
            NodeValue::Map(entries) => overlay(&mut self.entries, entries),
            NodeValue::Null => {}
            _ => return Err("is not a map; a pool file has lines such as `cluster: demo`".to_owned()),
        }
        Ok(())
    }

    fn set(&mut self, key: &str, text: &str) {
        self.entries.insert(key.to_owned(), Node::of(text.into()));
    }

    /// Fails if an earlier wrapper named another pool.
    fn take_names_from(&mut self, wrapper: &Node, name_prefix: &str) -> Result<(), String> {
        let Some(metadata) = wrapper.get("metadata") else {
            return Ok(());
        };
        if let Some(name) = short_text(metadata, "name") {
            let name = name.strip_prefix(name_prefix).unwrap_or(&name);
            let earlier = self.wrapper_name.replace(name.to_owned());
            if let Some(earlier) = earlier
                && earlier != name
            {
                return Err(format!("describes both {earlier} and {name}; give one pool at a time"));
            }
        }
        if let Some(namespace) = short_text(metadata, "namespace") {
            self.wrapper_namespace = Some(namespace);
        }
        Ok(())
    }
}

/// The text under `key`, cut off beyond the length of any name, since messages quote it.
fn short_text(map: &Node, key: &str) -> Option<String> {
    let text = map.get(key)?.text()?;
    Some(format!("{text:.300}"))
}

fn without_helm_heading(text: &str) -> &str {
    for heading in HELM_HEADINGS {
        if let Some(rest) = text.strip_prefix(heading) {
            return rest;
        }
    }
    text
}

/// As in Helm: maps merge, and anything else replaces.
fn overlay(base: &mut Entries, later: Entries) {
    for (key, mut later_node) in later {
        if let Some(base_node) = base.get_mut(&key)
            && let NodeValue::Map(base_map) = &mut base_node.value
            && let NodeValue::Map(later_map) = &mut later_node.value
        {
            overlay(base_map, std::mem::take(later_map));
        } else {
            base.insert(key, later_node);
        }
    }
}
