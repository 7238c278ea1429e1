//! Turns the values of Cozystack's parent chart, which serves several pools, into those of one.

use serde_json::json;
use talos_config::yaml::{Entries, Node, NodeValue};

use super::{HELM_RELEASE_PREFIX, Values, overlay};

/// Cozystack names a cluster's `HelmRelease` with this, then the cluster.
pub const RELEASE_PREFIX: &str = "kubernetes-";
/// Its keys that say nothing of a worker's config.
const OTHER_KEYS: [&str; 5] = ["addons", "controlPlane", "host", "nodeHealthCheck", "oidc"];
/// The pool that it makes when no group is listed.
const DEFAULT_GROUP: &str = "md0";

/// Whether this `HelmRelease` is a cluster's, and not a pool's.
pub fn is_parents_release(release: &Node) -> bool {
    let name = release
        .get("metadata")
        .and_then(|metadata| metadata.get("name")?.text());
    let name = name.unwrap_or_default();
    let values = release.get("spec").and_then(|spec| spec.get("values"));
    let has_key = |key: &str| values.is_some_and(|values| values.get(key).is_some());
    // A cluster may well be called nodes-a.
    let is_pools = has_key("cluster") || (name.starts_with(HELM_RELEASE_PREFIX) && !has_key("nodeGroups"));
    name.starts_with(RELEASE_PREFIX) && !is_pools
}

impl Values {
    /// If these are the parent's values, lifts the keys of one group to the top. Fails unless a group is named.
    pub fn select_group(&mut self, pool: Option<&str>) -> Result<(), String> {
        let Some(mut groups) = self.take_groups()? else {
            return Ok(());
        };
        let names: Vec<&str> = groups.keys().map(String::as_str).collect();
        let names = names.join(", ");
        let Some(name) = pool.or_else(|| self.entries.get("pool")?.text()) else {
            return Err(format!("is required; pass --pool with one of these groups: {names}"));
        };
        let group = match groups.shift_remove(name).map(|group| group.value) {
            Some(NodeValue::Map(group)) => group,
            Some(NodeValue::Null) => Entries::default(),
            Some(_) => {
                return Err(format!(
                    "nodeGroups.{name} is not a map; give it keys such as instanceType"
                ));
            }
            None => {
                return Err(format!(
                    "{name:?} is not in nodeGroups; pass --pool with one of these groups: {names}"
                ));
            }
        };
        self.lift(group);
        Ok(())
    }

    /// Removes every key that only the parent has, and returns its groups. `None` for a pool's own values.
    pub fn take_groups(&mut self) -> Result<Option<Entries>, String> {
        let listed = self.entries.shift_remove("nodeGroups").map(|groups| groups.value);
        if listed.is_none() && self.parent_name.is_none() {
            return Ok(None);
        }
        for key in OTHER_KEYS {
            self.entries.shift_remove(key);
        }
        if let Some(cluster) = self.parent_name.clone()
            && !self.entries.contains_key("cluster")
        {
            self.set("cluster", &cluster);
        }
        match listed {
            Some(NodeValue::Map(groups)) if !groups.is_empty() => Ok(Some(groups)),
            Some(NodeValue::Map(_) | NodeValue::Null) | None => {
                Ok(Some(Entries::from([(DEFAULT_GROUP.to_owned(), Node::of(json!({})))])))
            }
            Some(_) => Err("nodeGroups is not a map; give each group under its name".to_owned()),
        }
    }

    fn lift(&mut self, mut group: Entries) {
        if let Some(schematic) = group.shift_remove("schematicID")
            && schematic.text().is_some()
        {
            let talos = Node {
                place: schematic.place.clone(),
                value: NodeValue::Map(Entries::from([("schematicID".to_owned(), schematic)])),
            };
            group.insert("talos".to_owned(), talos);
        }
        self.has_gpus_of_node_group = group.contains_key("gpus");
        overlay(&mut self.entries, group);
    }
}
