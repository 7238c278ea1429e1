//! The kinds that the agent knows, and the address of one object.

use std::fmt;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub group: &'static str,
    pub name: &'static str,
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
        versions: &["v1beta1", "v1beta2"],
        provider: "Cluster API",
    }
}

const fn cabpt(name: &'static str, plural: &'static str) -> Kind {
    let provider = "the Cluster API bootstrap provider for Talos (CABPT)";
    Kind {
        group: "bootstrap.cluster.x-k8s.io",
        name,
        plural,
        versions: &["v1alpha3", "v1beta1"],
        provider,
    }
}

pub static SERVICE: Kind = built_in("", "Service", "services");
pub static SECRET: Kind = built_in("", "Secret", "secrets");
pub static EVENT: Kind = built_in("", "Event", "events");
pub static ROLE: Kind = built_in("rbac.authorization.k8s.io", "Role", "roles");
pub static ROLE_BINDING: Kind = built_in("rbac.authorization.k8s.io", "RoleBinding", "rolebindings");
pub static SELF_REVIEW: Kind = built_in(
    "authorization.k8s.io",
    "SelfSubjectAccessReview",
    "selfsubjectaccessreviews",
);
pub static SUBJECT_REVIEW: Kind = built_in("authorization.k8s.io", "SubjectAccessReview", "subjectaccessreviews");
pub static WEBHOOKS: Kind = built_in(
    "admissionregistration.k8s.io",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
);
pub static CLUSTER: Kind = cluster_api("Cluster", "clusters");
pub static MACHINE_DEPLOYMENT: Kind = cluster_api("MachineDeployment", "machinedeployments");
pub static MACHINE_SET: Kind = cluster_api("MachineSet", "machinesets");
pub static MACHINE: Kind = cluster_api("Machine", "machines");
pub static TEMPLATE: Kind = cabpt("TalosConfigTemplate", "talosconfigtemplates");
pub static TALOS_CONFIG: Kind = cabpt("TalosConfig", "talosconfigs");
pub static CONTROL_PLANE: Kind = Kind {
    group: "controlplane.cluster.x-k8s.io",
    name: "KamajiControlPlane",
    plural: "kamajicontrolplanes",
    versions: &["v1alpha1", "v1alpha2"],
    provider: "the Cluster API control plane provider for Kamaji",
};
pub static INSTANCE_TYPE: Kind = Kind {
    group: "instancetype.kubevirt.io",
    name: "VirtualMachineClusterInstancetype",
    plural: "virtualmachineclusterinstancetypes",
    versions: &["v1beta1"],
    provider: "KubeVirt, or size the pool with resources.cpu and resources.memory",
};
pub static HELM_RELEASE: Kind = Kind {
    group: "helm.toolkit.fluxcd.io",
    name: "HelmRelease",
    plural: "helmreleases",
    versions: &["v2"],
    provider: "Flux",
};

impl Kind {
    pub fn named(&'static self, namespace: &str, name: &str) -> Target {
        Target {
            kind: self,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn all_in(&'static self, namespace: &str) -> Target {
        self.named(namespace, "")
    }

    pub fn api_version(&self, version: &str) -> String {
        if self.group.is_empty() {
            version.to_owned()
        } else {
            format!("{}/{version}", self.group)
        }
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

/// An empty namespace means cluster scope, and an empty name the whole collection.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub kind: &'static Kind,
    pub namespace: String,
    pub name: String,
}

impl Target {
    pub(super) fn path(&self, version: &str) -> String {
        let root = if self.kind.group.is_empty() { "api" } else { "apis" };
        let namespace = if self.namespace.is_empty() {
            String::new()
        } else {
            format!("/namespaces/{}", self.namespace)
        };
        let name = if self.name.is_empty() {
            String::new()
        } else {
            format!("/{}", self.name)
        };
        format!(
            "/{root}/{}{namespace}/{}{name}",
            self.kind.api_version(version),
            self.kind.plural
        )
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
