//! A pure function from a pool and its inputs to the template that should exist.

mod machineconfig;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::net::IpAddr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Value, json};

use crate::api::{Fields, Object, Target, kinds};
use crate::failure::{Failure, Reason};
use crate::gather::{Inputs, Network};
use crate::parsed_spec::ParsedSpec;
use crate::pool::file::Rollout;
use crate::pool::{Names, Pool};
use crate::yaml;

/// Cluster API's label for the objects of one cluster.
pub const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
/// Marks a template as one pool's, whatever its name.
pub const POOL_LABEL: &str = "talos-reconcile/pool";
/// etcd stores 1.5 MiB at most, and each Machine's bootstrap Secret 1 MiB.
const LARGEST_SPEC: usize = 1_000_000;

/// All that should be true of a pool's objects.
pub struct Desired {
    /// The template.
    pub target: Target,
    /// The template's labels.
    pub labels: BTreeMap<String, String>,
    /// The control plane, with which the template is deleted.
    pub owner: OwnerReference,
    /// The template's `spec.template.spec`, as it is stored.
    pub spec: Value,
    /// The same spec, as it is compared.
    pub parsed_spec: ParsedSpec,
    /// What the control plane's certificate should cover.
    pub cert_sans: NeededSans,
    /// The pool's `MachineDeployment`.
    pub deployment: Target,
    /// Whether that rolls when the config changes.
    pub rollout: Rollout,
    /// Whether that is woken when its missing template has been created.
    pub wakes_deployment: bool,
}

/// The names and the address by which one pool's workers dial the apiserver.
pub struct NeededSans {
    pub pool: String,
    pub names: [String; 2],
    pub address: IpAddr,
}

impl NeededSans {
    /// Needs only these two inputs, so `check` can judge the certSANs while others are missing.
    pub fn new(names: &Names, network: &Network, address: IpAddr) -> Self {
        Self {
            pool: names.pool.clone(),
            names: names.host_aliases(&network.dns_domain),
            address,
        }
    }
}

/// Fails if a patch cannot be merged onto the config, or if the template is too large to store.
pub fn render(pool: &Pool, inputs: &Inputs) -> Result<Desired, Failure> {
    let names = &pool.names;
    let config = machineconfig::build(pool, inputs);
    refuse_clashing_patches(&config, &pool.patches)?;

    let mut spec = json!({
        "generateType": "none",
        "talosVersion": pool.file.talos_version().to_string(),
        "data": yaml::to_config(&config),
    });
    if !pool.patches.is_empty() {
        spec["strategicPatches"] = json!(pool.patches);
    }
    refuse_oversized(&spec)?;

    Ok(Desired {
        target: names.template.clone(),
        labels: BTreeMap::from([
            (CLUSTER_LABEL.to_owned(), names.cluster.name.clone()),
            (POOL_LABEL.to_owned(), names.pool.clone()),
        ]),
        owner: owner_reference(&names.control_plane, &inputs.control_plane),
        parsed_spec: ParsedSpec::with_config(&spec, config),
        spec,
        cert_sans: NeededSans::new(names, &inputs.network, inputs.address),
        deployment: names.machine_deployment.clone(),
        rollout: pool.file.rollout,
        wakes_deployment: pool.file.wakes_deployment(),
    })
}

fn owner_reference(target: &Target, control_plane: &Object) -> OwnerReference {
    OwnerReference {
        api_version: control_plane.api_version().to_owned(),
        kind: target.kind.name.to_owned(),
        name: target.name.clone(),
        uid: control_plane.metadata.uid.clone().unwrap_or_default(),
        controller: Some(true),
        block_owner_deletion: Some(true),
    }
}

fn refuse_oversized(spec: &Value) -> Result<(), Failure> {
    let size = spec.to_string().len();
    if size <= LARGEST_SPEC {
        return Ok(());
    }
    let problem =
        format!("the rendered template has {size} bytes, and the apiserver can be trusted with {LARGEST_SPEC}");
    Err(Reason::InvalidPool.because(problem, "use fewer or smaller mirrors, CAs and patches"))
}

fn refuse_clashing_patches(config: &Value, patches: &[String]) -> Result<(), Failure> {
    for patch in patches {
        for document in yaml::parse_documents(patch).unwrap_or_default() {
            // A document with a kind is added beside the config, and not merged into it.
            if document["kind"].is_null()
                && let Some(keys) = first_clash(config, &document)
            {
                let path = keys.join(".");
                let problem =
                    format!("talos.patches: {path} has another shape than in the config, so Talos cannot merge it");
                return Err(Reason::InvalidPool.because(problem, "give a map for a map, and a list for a list"));
            }
        }
    }
    Ok(())
}

/// The keys down to where `patch` is not the map or the list that `config` has there.
fn first_clash<'a>(config: &Value, patch: &'a Value) -> Option<Vec<&'a str>> {
    match (config, patch) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                if let Some(mut keys) = first_clash(&config[key], value) {
                    keys.insert(0, key);
                    return Some(keys);
                }
            }
            None
        }
        (_, Value::Null) | (Value::Array(_), Value::Array(_)) => None,
        (Value::Object(_) | Value::Array(_), _) if patch.get("$patch").is_none() => Some(Vec::new()),
        _ => None,
    }
}

impl Desired {
    /// The whole template at one API version, as `render` prints it.
    pub fn manifest(&self, version: &str) -> Value {
        // A hand-written control plane has no UID, and a reference without one is invalid.
        let owners = if self.owner.uid.is_empty() {
            vec![]
        } else {
            vec![&self.owner]
        };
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
