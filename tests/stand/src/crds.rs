//! Small CRDs of the stand's own, or the published ones from a folder.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::client::plural;

const CORE: &str = "cluster.x-k8s.io";
const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
const KUBEVIRT: &str = "instancetype.kubevirt.io";

/// Which CRDs a stand serves. The default is the stand's own, at today's versions.
#[derive(Clone, Default)]
pub struct Crds {
    /// The providers' coming API versions instead of today's.
    pub next: bool,
    /// Keeps CABPT at today's versions in spite of `next`.
    pub old_cabpt: bool,
    /// CRDs as JSON files, which replace the stand's own of the same name.
    pub published: Option<PathBuf>,
}

/// A group, a kind and its served versions, of which the first is stored.
type CustomKind = (&'static str, &'static str, &'static [&'static str]);

impl Crds {
    /// The `apiVersion` to write an object of this kind with. An unknown kind counts as a core one.
    pub fn api_version(&self, kind: &str) -> String {
        for (group, custom_kind, versions) in self.custom_kinds() {
            if custom_kind == kind {
                return format!("{group}/{}", versions[0]);
            }
        }
        let api_version = match kind {
            "HelmRelease" => "helm.toolkit.fluxcd.io/v2",
            "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding" => "rbac.authorization.k8s.io/v1",
            "StandCluster" | "StandMachine" | "StandMachineTemplate" => "infrastructure.cluster.x-k8s.io/v1alpha1",
            "Job" => "batch/v1",
            "Deployment" => "apps/v1",
            _ => "v1",
        };
        api_version.to_owned()
    }

    /// Every CRD to install. Panics if `published` names a folder without the template's CRD.
    pub fn definitions(&self) -> Vec<Value> {
        if let Some(folder) = &self.published {
            let template = self.published_definition("TalosConfigTemplate");
            assert!(template.is_some(), "no CRDs in {}", folder.display());
        }
        let mut definitions = Vec::new();
        for (group, kind, versions) in self.custom_kinds() {
            let published = self.published_definition(kind);
            definitions.push(published.unwrap_or_else(|| schemaless(group, kind, versions)));
        }
        definitions
    }

    fn published_definition(&self, kind: &str) -> Option<Value> {
        let folder = self.published.as_ref()?;
        let file = folder.join(format!("{}.json", plural(kind)));
        let bytes = std::fs::read(file).ok()?;
        Some(serde_json::from_slice(&bytes).unwrap())
    }

    fn custom_kinds(&self) -> Vec<CustomKind> {
        let core: &[&str] = if self.next { &["v1beta2"] } else { &["v1beta1"] };
        let talos: &[&str] = if self.next && !self.old_cabpt {
            &["v1beta1"]
        } else {
            &["v1alpha3", "v1alpha2"]
        };
        let kamaji: &[&str] = if self.next { &["v1alpha2"] } else { &["v1alpha1"] };
        vec![
            (BOOTSTRAP, "TalosConfigTemplate", talos),
            (BOOTSTRAP, "TalosConfig", talos),
            (CONTROL_PLANE, "KamajiControlPlane", kamaji),
            (CONTROL_PLANE, "TalosControlPlane", &["v1alpha3"]),
            // kubeadm's providers make each shared group prefer a version without our kinds.
            (BOOTSTRAP, "KubeadmConfig", &["v1beta2"]),
            (CONTROL_PLANE, "KubeadmControlPlane", &["v1beta2"]),
            (KUBEVIRT, "VirtualMachineClusterInstancetype", &["v1beta1"]),
            (INFRASTRUCTURE, "KubevirtMachineTemplate", &["v1alpha1"]),
            (CORE, "Cluster", core),
            (CORE, "MachineDeployment", core),
            (CORE, "MachineSet", core),
            (CORE, "Machine", core),
        ]
    }
}

/// What a cluster needs beside the CRDs that the real Cluster API and CABPT bring.
pub(crate) fn of_played_providers(crds: &Crds) -> Vec<Value> {
    let kamaji = if crds.next {
        of_provider(CONTROL_PLANE, "KamajiControlPlane", "v1alpha2", "v1beta2")
    } else {
        of_provider(CONTROL_PLANE, "KamajiControlPlane", "v1alpha1", "v1beta1")
    };
    let mut definitions = vec![
        kamaji,
        of_provider(CONTROL_PLANE, "TalosControlPlane", "v1alpha3", "v1beta1"),
        schemaless(KUBEVIRT, "VirtualMachineClusterInstancetype", &["v1beta1"]),
    ];
    for kind in ["StandCluster", "StandMachine", "StandMachineTemplate"] {
        definitions.push(of_provider(INFRASTRUCTURE, kind, "v1alpha1", "v1beta1"));
    }
    definitions
}

/// The label tells Cluster API which `version` of the kind it may use, and by which `contract` to read its status.
fn of_provider(group: &str, kind: &str, version: &str, contract: &str) -> Value {
    let mut definition = schemaless(group, kind, &[version]);
    definition["metadata"]["labels"] = json!({format!("{CORE}/{contract}"): version});
    definition
}

/// A CRD that accepts any fields. The first of `versions` is the stored one.
pub fn schemaless(group: &str, kind: &str, versions: &[&str]) -> Value {
    let mut served = Vec::new();
    for version in versions {
        served.push(json!({
            "name": version,
            "served": true,
            "storage": *version == versions[0],
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            "subresources": {"status": {}},
        }));
    }
    let is_cluster_wide = kind.ends_with("ClusterInstancetype");
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", plural(kind))},
        "spec": {
            "group": group,
            "scope": if is_cluster_wide { "Cluster" } else { "Namespaced" },
            "names": {"kind": kind, "plural": plural(kind)},
            "versions": served,
        },
    })
}

/// The API path that lists a CRD's objects at its stored version.
pub(crate) fn collection_path(definition: &Value) -> String {
    let spec = &definition["spec"];
    let versions = spec["versions"].as_array().unwrap();
    let stored = versions.iter().find(|version| version["storage"] == true).unwrap();
    let group = spec["group"].as_str().unwrap();
    let version = stored["name"].as_str().unwrap();
    let plural = spec["names"]["plural"].as_str().unwrap();
    format!("/apis/{group}/{version}/{plural}")
}
