//! A pure function from a pool and its inputs to the template that should exist.

mod machineconfig;

use std::collections::BTreeMap;
use std::net::IpAddr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Value, json};

use crate::api::{Fields, Target, kinds};
use crate::failure::{Failure, Reason};
use crate::gather::Inputs;
use crate::pool::{Names, Pool};
use crate::yaml;

pub const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
pub const POOL_LABEL: &str = "talos-reconcile/pool";
/// etcd stores 1.5 MiB at most, and each Machine's bootstrap Secret 1 MiB.
const LARGEST_SPEC: usize = 1_000_000;

pub struct Desired {
    pub target: Target,
    pub labels: BTreeMap<String, String>,
    pub owner: OwnerReference,
    /// The template's `spec.template.spec`.
    pub spec: Value,
    /// `spec.data` before it became text.
    pub config: Value,
    pub aliases: [String; 2],
    pub address: IpAddr,
}

pub fn labels(names: &Names) -> BTreeMap<String, String> {
    [
        (CLUSTER_LABEL.to_owned(), names.cluster.name.clone()),
        (POOL_LABEL.to_owned(), names.pool.clone()),
    ]
    .into()
}

pub fn render(pool: &Pool, inputs: &Inputs) -> Result<Desired, Failure> {
    let names = &pool.names;
    let config = machineconfig::build(pool, inputs);
    let mut spec = json!({
        "generateType": "none",
        "talosVersion": pool.file.talos_version().to_string(),
        "data": yaml::to_config(&config),
    });
    let documents = pool
        .patches
        .iter()
        .flat_map(|patch| yaml::parse_documents(patch).unwrap_or_default());
    if let Some(path) = documents
        .filter(|document| document["kind"].is_null())
        .find_map(|patch| clash(&config, &patch))
    {
        let problem = format!(
            "talos.patches: {} has another shape than in the config, so Talos cannot merge it",
            &path[1..]
        );
        return Err(Reason::InvalidPool.because(problem, "give a map for a map, and a list for a list"));
    }
    if !pool.patches.is_empty() {
        spec["strategicPatches"] = json!(pool.patches);
    }
    let size = spec.to_string().len();
    if size > LARGEST_SPEC {
        let problem =
            format!("the rendered template has {size} bytes, and the apiserver can be trusted with {LARGEST_SPEC}");
        return Err(Reason::InvalidPool.because(problem, "use fewer or smaller mirrors, CAs and patches"));
    }
    let owner = OwnerReference {
        api_version: inputs.control_plane.api_version().to_owned(),
        kind: kinds::CONTROL_PLANE.name.to_owned(),
        name: names.control_plane.name.clone(),
        uid: inputs.control_plane.metadata.uid.clone().unwrap_or_default(),
        controller: Some(true),
        block_owner_deletion: Some(true),
    };
    let aliases = names.host_aliases(&inputs.network.dns_domain);
    Ok(Desired {
        target: names.template.clone(),
        labels: labels(names),
        owner,
        spec,
        config,
        aliases,
        address: inputs.address,
    })
}

/// The first path at which `patch` is not the map or the list that `config` has there.
fn clash(config: &Value, patch: &Value) -> Option<String> {
    match (config, patch) {
        (Value::Object(_), Value::Object(fields)) => fields
            .iter()
            .find_map(|(key, value)| Some(format!(".{key}{}", clash(&config[key], value)?))),
        (_, Value::Null) | (Value::Array(_), Value::Array(_)) => None,
        (Value::Object(_) | Value::Array(_), _) if patch.get("$patch").is_none() => Some(String::new()),
        _ => None,
    }
}

impl Desired {
    /// The whole object, as `render` prints it.
    pub fn manifest(&self, version: &str) -> Value {
        // A hand-written control plane has no UID, and a reference without one is invalid.
        let owners: Vec<&OwnerReference> = [&self.owner]
            .into_iter()
            .filter(|owner| !owner.uid.is_empty())
            .collect();
        json!({
            "apiVersion": kinds::TEMPLATE.api_version(version),
            "kind": kinds::TEMPLATE.name,
            "metadata": {
                "name": self.target.name,
                "namespace": self.target.namespace,
                "labels": self.labels,
                "ownerReferences": owners,
            },
            "spec": {"template": {"spec": self.spec}},
        })
    }
}
