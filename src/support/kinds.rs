//! The kinds that the agent knows, and the address of one object.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::api::{ApiResource, GroupVersionKind};
use sha2::{Digest, Sha256};

/// A kind of object, apart from the version at which a cluster serves it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    /// Empty for the core group.
    pub group: &'static str,
    /// As in an object's `kind`.
    pub name: &'static str,
    /// As in URLs and RBAC rules.
    pub plural: &'static str,
    /// Tried in order, before the group is asked what it serves.
    pub versions: &'static [&'static str],
    /// What to install if no version is served.
    pub provider: &'static str,
}

const fn built_in(group: &'static str, name: &'static str, plural: &'static str) -> Kind {
    Kind {
        group,
        name,
        plural,
        versions: &["v1"],
        provider: "Kubernetes",
    }
}

const fn cluster_api(name: &'static str, plural: &'static str) -> Kind {
    Kind {
        group: "cluster.x-k8s.io",
        name,
        plural,
        // Read as v1beta1 from Cluster API 1.11 on, an object's annotations change with its status.
        versions: &["v1beta2", "v1beta1"],
        provider: "Cluster API",
    }
}

const fn cabpt(name: &'static str, plural: &'static str) -> Kind {
    let provider = "the Cluster API bootstrap provider for Talos (CABPT)";
    Kind {
        group: "bootstrap.cluster.x-k8s.io",
        name,
        plural,
        // v1alpha3 hides the fields of the community fork.
        versions: &["v1beta1", "v1alpha3"],
        provider,
    }
}

/// Cluster API puts the deployment's name in this label of its `MachineSets` and Machines.
pub const DEPLOYMENT_NAME_LABEL: &str = "cluster.x-k8s.io/deployment-name";

/// The version of the template that every CABPT serves.
pub const COMMON_TEMPLATE_VERSION: &str = "v1alpha3";

/// Gives the apiserver's address, and the nameserver's.
pub static SERVICE: Kind = built_in("", "Service", "services");
/// Holds the CAs, the tokens, registry logins and the chart's pool file.
pub static SECRET: Kind = built_in("", "Secret", "secrets");
/// Holds the pool file, under `--config-map`.
pub static CONFIG_MAP: Kind = built_in("", "ConfigMap", "configmaps");
/// Listed where deployments may be read only namespace by namespace. One that is being deleted takes no Machine.
pub static NAMESPACE: Kind = built_in("", "Namespace", "namespaces");
/// What a tenant's new Node asks for first.
pub static SIGNING_REQUEST: Kind = built_in(
    "certificates.k8s.io",
    "CertificateSigningRequest",
    "certificatesigningrequests",
);
/// A tenant's disk.
pub static VOLUME: Kind = built_in("", "PersistentVolume", "persistentvolumes");
/// Keeps a tenant's disk.
pub static CLAIM: Kind = built_in("", "PersistentVolumeClaim", "persistentvolumeclaims");
/// Keeps a claim in a tenant.
pub static POD: Kind = built_in("", "Pod", "pods");
/// Makes new disks in a tenant.
pub static STORAGE_CLASS: Kind = built_in("storage.k8s.io", "StorageClass", "storageclasses");
/// A worker, as its tenant knows it.
pub static NODE: Kind = built_in("", "Node", "nodes");
/// Runs a control plane's Pods.
pub static DEPLOYMENT: Kind = built_in("apps", "Deployment", "deployments");
/// One run of the agent.
pub static JOB: Kind = built_in("batch", "Job", "jobs");
/// Records what a run changed, or why it failed.
pub static EVENT: Kind = built_in("", "Event", "events");
/// Lets a tenant's Nodes find their apiserver.
pub static ROLE: Kind = built_in("rbac.authorization.k8s.io", "Role", "roles");
/// Gives that Role to the Nodes.
pub static ROLE_BINDING: Kind = built_in("rbac.authorization.k8s.io", "RoleBinding", "rolebindings");
/// Asks what we may do.
pub static SELF_REVIEW: Kind = built_in(
    "authorization.k8s.io",
    "SelfSubjectAccessReview",
    "selfsubjectaccessreviews",
);
/// Asks what another account may do.
pub static SUBJECT_REVIEW: Kind = built_in("authorization.k8s.io", "SubjectAccessReview", "subjectaccessreviews");
/// Shows whether CABPT's webhook is registered.
pub static WEBHOOKS: Kind = built_in(
    "admissionregistration.k8s.io",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
);
/// Gives the tenant's subnets, and says whether it is paused.
pub static CLUSTER: Kind = cluster_api("Cluster", "clusters");
/// The pool, as Cluster API knows it.
pub static MACHINE_DEPLOYMENT: Kind = cluster_api("MachineDeployment", "machinedeployments");
/// One revision of a pool, which may still need an older template.
pub static MACHINE_SET: Kind = cluster_api("MachineSet", "machinesets");
/// One worker.
pub static MACHINE: Kind = cluster_api("Machine", "machines");
/// What the agent exists to write.
pub static TEMPLATE: Kind = cabpt("TalosConfigTemplate", "talosconfigtemplates");
/// One Machine's copy of the template.
pub static TALOS_CONFIG: Kind = cabpt("TalosConfig", "talosconfigs");
/// Owns the template, and holds the certSANs and the Kubernetes version.
pub static CONTROL_PLANE: Kind = Kind {
    group: "controlplane.cluster.x-k8s.io",
    name: "KamajiControlPlane",
    plural: "kamajicontrolplanes",
    versions: &["v1alpha1", "v1alpha2"],
    provider: "the Cluster API control plane provider for Kamaji",
};
/// Gives a KubeVirt worker's size.
pub static INSTANCE_TYPE: Kind = Kind {
    group: "instancetype.kubevirt.io",
    name: "VirtualMachineClusterInstancetype",
    plural: "virtualmachineclusterinstancetypes",
    versions: &["v1beta1"],
    provider: "KubeVirt, or size the pool with resources.cpu and resources.memory",
};
/// Shows how Flux fared with the pool's chart.
pub static HELM_RELEASE: Kind = Kind {
    group: "helm.toolkit.fluxcd.io",
    name: "HelmRelease",
    plural: "helmreleases",
    versions: &["v2"],
    provider: "Flux",
};
/// Stands for every infrastructure provider's kinds, in a rule.
pub static ANY_INFRASTRUCTURE: Kind = Kind {
    group: "infrastructure.cluster.x-k8s.io",
    name: "infrastructure",
    plural: "*",
    versions: &[],
    provider: "the infrastructure provider",
};

/// Stands for every control plane provider's kinds, in a rule.
pub static ANY_CONTROL_PLANE: Kind = Kind {
    group: "controlplane.cluster.x-k8s.io",
    name: "control plane",
    plural: "*",
    versions: &[],
    provider: "the control plane provider",
};

/// The kind that a reference to some provider's object names. Each is made once, and lives as long as the process.
pub fn referred(group: &str, version: &str, name: &str) -> &'static Kind {
    static KNOWN: Mutex<Vec<&'static Kind>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(kind) = known.iter().find(|kind| kind.group == group && kind.name == name) {
        return kind;
    }
    let keep = |text: &str| -> &'static str { text.to_owned().leak() };
    let kind = Box::leak(Box::new(Kind {
        group: keep(group),
        name: keep(name),
        plural: keep(&format!("{}s", name.to_lowercase())),
        versions: vec![keep(version)].leak(),
        provider: keep(&format!("the provider of {name}")),
    }));
    known.push(kind);
    kind
}

impl Kind {
    /// One object of this kind. An empty namespace means cluster scope.
    pub fn named(&'static self, namespace: &str, name: &str) -> Target {
        Target {
            kind: self,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    /// Every object of this kind in a namespace, or with an empty one in the cluster.
    pub fn all_in(&'static self, namespace: &str) -> Target {
        self.named(namespace, "")
    }

    /// This kind at one version, as kube describes it.
    pub fn at_version(&self, version: &str) -> ApiResource {
        let kind = GroupVersionKind::gvk(self.group, version, self.name);
        ApiResource::from_gvk_with_plural(&kind, self.plural)
    }

    /// As in an object's `apiVersion`.
    pub fn api_version(&self, version: &str) -> String {
        self.at_version(version).api_version
    }

    /// What discovery says of this kind, if it is stored at `version`.
    pub fn storage_hash(&self, version: &str) -> String {
        let digest = Sha256::digest(format!("{}/{version}/{}", self.group, self.name));
        BASE64_STANDARD.encode(&digest[..8])
    }

    /// As kubectl and RBAC errors spell it.
    pub fn resource(&self) -> String {
        if self.group.is_empty() {
            self.plural.to_owned()
        } else {
            format!("{}.{}", self.plural, self.group)
        }
    }

    /// CABPT's v1alpha2 has no `talosVersion`, and would drop it silently.
    pub fn is_usable_at(&self, version: &str) -> bool {
        self.group != TEMPLATE.group || version != "v1alpha2"
    }
}

/// The address of one object, or of a collection.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub kind: &'static Kind,
    /// Empty at cluster scope.
    pub namespace: String,
    /// Empty for the whole collection.
    pub name: String,
}

impl Target {
    /// The namespace, or `None` at cluster scope.
    pub fn scope(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.namespace.as_str(), self.name.as_str()) {
            (_, "") => f.write_str(self.kind.plural),
            ("", name) => write!(f, "{} {name}", self.kind.name),
            (namespace, name) => write!(f, "{} {namespace}/{name}", self.kind.name),
        }
    }
}
