//! A pure function from a pool and its inputs to the template that should exist.

mod machineconfig;
mod placeholders;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use machineconfig::Config;
use serde_json::{Value, json};
use talos_config::documents::{Decoded, LARGEST_SPEC};
use talos_config::judge::{Case, Comparison, Difference, Join};
use talos_config::known::Known;
use talos_config::problems::Problems;
use talos_config::talos::Patch;
use talos_config::yaml;

use crate::pool::file::{CertSans, PoolFile};
use crate::pool::inputs::Inputs;
use crate::pool::machine_config::{MachineConfig, STAND_INS};
use crate::pool::parsed_spec::ParsedSpec;
use crate::pool::{Kubelet, Pool};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// Cluster API's label for the objects of one cluster.
pub const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
/// Marks a template as one pool's, whatever its name.
pub const POOL_LABEL: &str = "talos-reconcile/pool";
/// Marks a GPU pool's template that is to stay without the default kernel modules.
pub const NO_MODULES_ANNOTATION: &str = "talos-reconcile/no-default-modules";

/// Marks a template whose kubelet followed every setting, which one from a release up to 0.2.0 may not have.
pub const FOLLOWS_VERSION_ANNOTATION: &str = "talos-reconcile/follows-version";

/// All that should be true of a pool's objects.
pub struct Desired {
    /// The template.
    pub target: Target,
    /// The template's labels.
    pub labels: BTreeMap<String, String>,
    /// The template's annotations.
    pub annotations: BTreeMap<String, String>,
    /// The control plane, with which the template is deleted.
    pub owner: OwnerReference,
    /// The template's `spec.template.spec`, as it is stored.
    pub spec: Value,
    /// The same spec, as it is compared.
    pub parsed_spec: ParsedSpec,
    /// What a worker from it will dial, trust and log in with.
    pub join: Join,
    /// Whether the cluster is known to answer there already.
    pub is_endpoint_known: bool,
    pub kubelet: Kubelet,
    /// What the control plane's certificate should cover.
    pub cert_sans: NeededSans,
    /// What is doubtful in the config that a node will get.
    pub warnings: Vec<Problem>,
}

/// What one pool asks of the control plane's certSANs.
pub struct NeededSans {
    /// Whether they may be written.
    pub policy: CertSans,
    /// What workers dial and the certificate does not cover. Usually nothing, since Kamaji adds its Service's names.
    pub essential: Option<String>,
    /// The apiserver's two names and its address, which `always` adds.
    pub optional: Vec<String>,
}

/// Fails if no node could be made from the config and its patches, or if the template is too large to store.
pub fn render(pool: &Pool, inputs: &Inputs) -> Result<Desired, Failure> {
    let names = &pool.names;
    let (config, own) = documents(pool, inputs)?;
    let mut spec = json!({
        "generateType": "none",
        "talosVersion": pool.file.talos_version().to_string(),
    });
    spec["data"] = yaml::to_documents(&config).into();
    if !pool.patches.is_empty() {
        spec["strategicPatches"] = pool.patches.iter().map(|patch| patch.text.as_str()).collect();
    }
    refuse_oversized(&spec)?;
    let parsed_spec = ParsedSpec::new(&spec);
    let Judged {
        comparison, warnings, ..
    } = judge(pool, inputs, config, &own)?;
    let mut optional_sans = names.host_aliases(&inputs.network.dns_domain).to_vec();
    optional_sans.push(inputs.address.to_string());

    Ok(Desired {
        target: names.template.clone(),
        labels: BTreeMap::from([
            (CLUSTER_LABEL.to_owned(), inputs.cluster_name.clone()),
            (POOL_LABEL.to_owned(), names.pool.clone()),
        ]),
        annotations: annotations(inputs),
        owner: owner_reference(&names.control_plane, &inputs.control_plane),
        parsed_spec,
        spec,
        cert_sans: NeededSans {
            policy: pool.file.cert_sans,
            essential: comparison.missing_cert_san,
            optional: optional_sans,
        },
        join: comparison.join,
        is_endpoint_known: comparison.is_endpoint_known,
        kubelet: inputs.kubelet.clone(),

        warnings,
    })
}

/// The documents of the template's `data`, and what the pool's own config gave of them.
fn documents(pool: &Pool, inputs: &Inputs) -> Result<(Vec<Value>, Vec<Patch>), Failure> {
    let own = placeholders::filled_config(pool, inputs)?;
    let mut config = Config::new(own.documents);
    machineconfig::build(&mut config, pool, inputs);
    Ok((config.documents, own.sources))
}

fn annotations(inputs: &Inputs) -> BTreeMap<String, String> {
    let mut annotations = BTreeMap::from([(FOLLOWS_VERSION_ANNOTATION.to_owned(), "true".to_owned())]);
    if inputs.inherited.skips_default_modules {
        annotations.insert(NO_MODULES_ANNOTATION.to_owned(), "true".to_owned());
    }
    annotations
}

/// The documents that a node will get, once CABPT has merged the patches. Fails as [`render`] does.
pub fn merged_documents(pool: &Pool, inputs: &Inputs) -> Result<Vec<Value>, Failure> {
    let (config, own) = documents(pool, inputs)?;
    Ok(judge(pool, inputs, config, &own)?.merged)
}

/// Judges what the file alone renders to, so that a mistake is refused before anything is awaited or created.
pub(super) fn judge_without_inputs(
    file: &PoolFile,
    machine_config: Option<&MachineConfig>,
    patches: &[Patch],
    problems: &mut Problems,
) {
    let mut releases = file.releases();
    releases.is_talos_known = !problems.any_rejected(&["version", "talos.version", "osImage"]);
    let own = match machine_config {
        // Reading it has reported its mistakes.
        Some(own) => own.fill(&STAND_INS, &releases, &mut Problems::default()),
        None => Decoded::default(),
    };
    let mut config = Config::new(own.documents);
    machineconfig::build_without_inputs(&mut config, file);
    let case = Case {
        releases: &releases,
        documents: config.documents,
        own: &own.sources,
        patches,
    };
    let size = file.size();
    let known = Known {
        size: size.as_ref(),
        ..Known::default()
    };
    case.judge_incomplete(&known, problems);
}

/// A config that the judge has passed.
struct Judged {
    /// The documents that a node gets.
    merged: Vec<Value>,
    comparison: Comparison,
    /// Those that loading the pool has not given yet.
    warnings: Vec<Problem>,
}

fn judge(pool: &Pool, inputs: &Inputs, documents: Vec<Value>, own: &[Patch]) -> Result<Judged, Failure> {
    let mut problems = pool.new_problems();
    let case = Case {
        releases: &pool.file.releases(),
        documents,
        own,
        patches: &pool.patches,
    };
    let (merged, comparison) = case.judge(&inputs.known(&pool.names), &mut problems);
    for difference in &comparison.differences {
        report(difference, &mut problems);
    }
    refuse_unresolvable(pool, inputs, &comparison.join, &mut problems);
    Reason::InvalidPool.unless_none(problems.errors)?;
    problems.warnings.retain(|warning| !pool.warnings.contains(warning));
    Ok(Judged {
        merged,
        comparison,
        warnings: problems.warnings,
    })
}

fn report(difference: &Difference, problems: &mut Problems) {
    let problem = format!("does not give the cluster's {}", difference.part);
    let fix = difference.fix;
    if difference.is_fatal {
        problems.error(&difference.key, format!("{problem}, so no worker could join; {fix}"));
    } else {
        problems.warn(&difference.key, &problem, fix);
    }
}

/// Only the management cluster's DNS knows a Service's name, and it answers with a cluster IP.
fn refuse_unresolvable(pool: &Pool, inputs: &Inputs, join: &Join, problems: &mut Problems) {
    let is_left_to_dns = join.address.is_none() && join.name() == Some(&pool.names.host());
    if is_left_to_dns && !inputs.substrate.reaches_cluster_ips() {
        let message = format!(
            "nothing in the config resolves {}, so no worker could join; add a host entry with the ip ${{SVC_IP}}",
            pool.names.host()
        );
        problems.error("cluster.controlPlane.endpoint", message);
    }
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
