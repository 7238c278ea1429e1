//! Small CRDs of the stand's own, or the published ones from a folder.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::client::plural;

const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";

#[derive(Clone, Default)]
pub struct Crds {
    /// The providers' coming API versions instead of today's.
    pub next: bool,
    /// CRDs as JSON files, which replace the stand's own of the same name.
    pub published: Option<PathBuf>,
}

impl Crds {
    /// The first version of each kind is its storage version.
    fn kinds(&self) -> Vec<(&'static str, &'static str, &'static [&'static str])> {
        let [core, talos, kamaji]: [&[&str]; 3] = if self.next {
            [&["v1beta2"], &["v1beta1"], &["v1alpha2"]]
        } else {
            [&["v1beta1"], &["v1alpha3", "v1alpha2"], &["v1alpha1"]]
        };
        let mut kinds = vec![
            (BOOTSTRAP, "TalosConfigTemplate", talos),
            (BOOTSTRAP, "TalosConfig", talos),
            (CONTROL_PLANE, "KamajiControlPlane", kamaji),
            // kubeadm's providers make each shared group prefer a version without our kinds.
            (BOOTSTRAP, "KubeadmConfig", &["v1beta2"]),
            (CONTROL_PLANE, "KubeadmControlPlane", &["v1beta2"]),
            (
                "instancetype.kubevirt.io",
                "VirtualMachineClusterInstancetype",
                &["v1beta1"],
            ),
        ];
        kinds.extend(
            ["Cluster", "MachineDeployment", "MachineSet", "Machine"].map(|kind| ("cluster.x-k8s.io", kind, core)),
        );
        kinds
    }

    pub fn api_version(&self, kind: &str) -> String {
        match (self.kinds().into_iter().find(|(_, known, _)| *known == kind), kind) {
            (Some((group, _, versions)), _) => format!("{group}/{}", versions[0]),
            (_, "HelmRelease") => "helm.toolkit.fluxcd.io/v2".into(),
            (_, "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding") => "rbac.authorization.k8s.io/v1".into(),
            (_, "Job") => "batch/v1".into(),
            (_, "Deployment") => "apps/v1".into(),
            _ => "v1".into(),
        }
    }

    pub fn definitions(&self) -> Vec<Value> {
        let published =
            |kind: &str| std::fs::read(self.published.as_ref()?.join(format!("{}.json", plural(kind)))).ok();
        assert_eq!(
            published("TalosConfigTemplate").is_some(),
            self.published.is_some(),
            "no CRDs in {:?}",
            self.published
        );
        let pick = |(group, kind, versions): (&str, &str, &[&str])| {
            published(kind).map_or_else(
                || schemaless(group, kind, versions),
                |bytes| serde_json::from_slice(&bytes).unwrap(),
            )
        };
        self.kinds().into_iter().map(pick).collect()
    }
}

pub fn schemaless(group: &str, kind: &str, versions: &[&str]) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let served = |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema, "subresources": {"status": {}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{group}", plural(kind))},
        "spec": {
            "group": group,
            "scope": if kind.ends_with("ClusterInstancetype") { "Cluster" } else { "Namespaced" },
            "names": {"kind": kind, "plural": plural(kind)},
            "versions": versions.iter().map(served).collect::<Value>(),
        },
    })
}
