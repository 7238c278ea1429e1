//! The keys of the pool file. The schema, and with it all checking of shape, comes from these types.
//!
//! Doc comments become the descriptions that editors show. These keywords of our own steer the reading:
//!
//! - `x-ignored` lists chart keys that mean nothing here, and `x-open` ignores every other key.
//! - `x-keep-empty` makes `""` a value. Elsewhere it means "not set", as in Helm.
//! - `x-comma-separated` lets one string stand for a list.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::choices::{CertSans, RegistryForm, Rollout, Substrate};
use crate::pool::scalars::{
    Address, Amount, Base64Pem, Device, Domain, Eviction, GoDuration, Host, KubeletVersion, Label, LabelKey,
    LabelValue, Minor, ObjectName, ProxyUrl, Repository, Schematic, Subnet, TalosVersion, Word,
};

/// One Talos worker pool: the values of Cozystack's kubernetes-nodes chart, and more.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-ignored" = [
    "storageClass", "minReplicas", "maxReplicas", "diskSize", "ephemeralStorage", "roles", "podCpuLimit",
    "podCpuRequest", "logSerialConsole", "maxUnhealthy", "nodeStartupTimeout", "readyUnknownTimeout",
    "readyFalseTimeout", "maxNodeProvisionTime", "images", "_namespace",
]))]
pub struct PoolFile {
    /// The parent cluster. Required, here or as --cluster.
    pub cluster: Option<Label>,
    /// The name of the parent's objects. Default: `kubernetes-<cluster>`.
    pub cluster_release_name: Option<Label>,
    /// The pool's name. Required, here or as --pool.
    pub pool: Option<Label>,
    /// The pool's namespace. Default: kubectl's.
    pub namespace: Option<Label>,
    /// The kubelet's version. A minor stands for one patch release. Default: the deployment's, else the control plane's.
    pub version: Option<KubeletVersion>,
    /// A machineconfig of your own, as text with placeholders, in place of the built-in one.
    pub machine_config: Option<String>,
    pub talos: Talos,
    /// Overrides the Talos version and schematic.
    pub os_image: OsImage,
    /// Values that the Cozystack platform passes to every chart.
    #[serde(rename = "_cluster")]
    pub platform: Platform,
    /// The node's size. Wins over `instanceType`.
    pub resources: Resources,
    /// Sizes the node unless `resources` does, or "" for none. Default: u1.medium on KubeVirt, unless `machineConfig`.
    #[schemars(extend("x-keep-empty" = true))]
    pub instance_type: Option<String>,
    pub kubelet: Kubelet,
    /// Any GPU labels the node gpu=on.
    pub gpus: Vec<Gpu>,
    /// Modules to load, in order. An empty list turns the NVIDIA default off.
    pub kernel_modules: Option<Vec<KernelModule>>,
    /// What the workers run on. Default: told from the deployment's infrastructure kind.
    #[schemars(with = "Substrate")]
    pub substrate: Option<Substrate>,
    pub proxmox: Proxmox,
    pub template: Template,
    /// Default: onUpgrade.
    pub rollout: Rollout,
    /// Hold a rollout until the apiserver and trustd answer as a new worker needs. Default: false.
    pub probe: bool,
    /// End the deployment's wait after creating its missing template. Default: true.
    pub wake_deployment: Option<bool>,
    /// What the agent adds to the control plane's list. It removes nothing. Default: auto.
    #[serde(rename = "certSANs")]
    pub cert_sans: CertSans,
    /// Replaces what would be gathered or derived.
    pub network: Network,
    /// Labels for each Node.
    #[schemars(extend("x-keep-empty" = true))]
    pub node_labels: BTreeMap<String, LabelValue>,
    /// Taints that each Node registers with.
    pub node_taints: Vec<Taint>,
    /// Kernel parameters.
    pub sysctls: BTreeMap<String, String>,
    pub time: Time,
    pub proxy: Proxy,
    /// The disk that Talos installs to. Default: /dev/vda.
    pub install_disk: Option<Device>,
    /// Other names for the objects that the agent reads.
    pub sources: Sources,
    pub bootstrap: Bootstrap,
    /// No key: the placeholders that `machineConfig` uses, outside its comments.
    #[serde(skip)]
    pub placeholders: Vec<&'static str>,
    /// No key: the GPUs are those of a group in the parent chart's values.
    #[serde(skip)]
    pub has_gpus_of_node_group: bool,
}

/// The Talos release, where its images come from, and patches to its config.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Talos {
    /// The Talos release. Default: v1.13.6.
    pub version: Option<TalosVersion>,
    /// The Image Factory schematic. Default: Cozystack's.
    #[serde(rename = "schematicID")]
    pub schematic_id: Option<Schematic>,
    /// The installer is `<repository>/<schematic>:<version>`. Default: factory.talos.dev/installer.
    pub installer_repository: Option<Repository>,
    /// Mirrors by registry host. Replaces the platform's whole.
    pub registry_mirrors: BTreeMap<String, Mirror>,
    /// TLS settings and credentials by registry host.
    pub registry_config: BTreeMap<String, Registry>,
    /// How a new template spells its registries. An existing one keeps its form. Default: inline.
    pub registry_form: RegistryForm,
    /// Talos strategic merge patches, as objects or strings.
    pub patches: Vec<serde_json::Value>,
    /// The Talos minor that your CABPT embeds. Default: v1.13.
    pub cabpt_version: Option<Minor>,
}

/// The chart's choice of boot image. Set one of the two.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OsImage {
    pub builtin: Option<ImageSource>,
    pub factory: Option<ImageSource>,
}

/// The Talos version and schematic of a boot image.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ImageSource {
    /// Overrides `talos.version`.
    pub version: Option<TalosVersion>,
    /// Overrides `talos.schematicID`.
    #[serde(rename = "schematicID")]
    pub schematic_id: Option<Schematic>,
}

/// Values that the Cozystack platform passes to every chart.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(extend("x-open" = true))]
pub struct Platform {
    /// The management cluster's DNS domain. Default: cozy.local.
    pub cluster_domain: Option<Domain>,
    pub kubernetes_registries: PlatformRegistries,
}

/// The platform's registry settings, which a pool's own replace.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-open" = true))]
pub struct PlatformRegistries {
    pub mirrors: BTreeMap<String, Mirror>,
    pub config: BTreeMap<String, PlatformRegistry>,
}

/// The platform's settings for one registry host.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(extend("x-open" = true))]
pub struct PlatformRegistry {
    pub tls: Option<Tls>,
}

/// Where to pull one registry's images from.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Mirror {
    /// URLs to try in order, kept exactly as typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoints: Option<Vec<String>>,
    /// Use each URL's path as it is, without /v2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub override_path: Option<bool>,
    /// Never fall back to the registry itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_fallback: Option<bool>,
}

/// How to connect to one registry host.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    pub tls: Option<Tls>,
    /// A dockerconfigjson or basic-auth Secret. Its login ends up in the template, so make it pull-only.
    pub auth_secret_name: Option<ObjectName>,
}

/// How to verify a registry's certificate.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tls {
    /// The registry's CA, as PEM or base64 of PEM.
    pub ca: Option<Base64Pem>,
    /// Accept any certificate.
    pub insecure_skip_verify: Option<bool>,
}

/// A node's size. Set both or neither.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Resources {
    /// A node's CPUs. Set both this and the memory, or neither.
    pub cpu: Option<Amount>,
    /// A node's memory.
    pub memory: Option<Amount>,
}

/// The kubelet's image and flags, and what it holds back from Pods.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Kubelet {
    /// CPU for the operating system. Default: 5% of the node, from 50m to 500m.
    pub system_reserved_cpu: Option<Amount>,
    /// Memory for the operating system. Default: 5% of the node, from 256Mi to 1Gi.
    pub system_reserved_memory: Option<Amount>,
    /// CPU for the kubelet and the container runtime. Default: as for the system.
    pub kube_reserved_cpu: Option<Amount>,
    /// Memory for the kubelet and the container runtime. Default: as for the system.
    pub kube_reserved_memory: Option<Amount>,
    /// A percentage or a quantity, below the soft one. Default: 7%.
    pub eviction_hard_memory: Option<Eviction>,
    /// Of the same form as the hard one. Default: 10%.
    pub eviction_soft_memory: Option<Eviction>,
    /// Without a tag. Default: ghcr.io/siderolabs/kubelet.
    pub image_repository: Option<Repository>,
    /// Kubelet flags, without their dashes.
    #[schemars(extend("x-keep-empty" = true))]
    pub extra_args: BTreeMap<String, String>,
}

/// A GPU that each node has.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Gpu {
    /// Any GPU labels the Node `gpu=on`. One under nvidia.com/ loads NVIDIA's modules by default.
    pub name: String,
}

/// A kernel module to load at boot.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct KernelModule {
    /// Loaded in order. An empty list turns the NVIDIA default off.
    pub name: Word,
    /// The module's parameters.
    pub parameters: Option<Vec<String>>,
}

/// Settings for workers on Proxmox.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-open" = true))]
pub struct Proxmox {
    /// The workers' nameservers. Required on Proxmox.
    pub dns_servers: Vec<Address>,
}

/// The `TalosConfigTemplate` that the agent writes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Template {
    /// Default: `RELEASE-<pool>`.
    pub name: Option<ObjectName>,
    /// Delete this pool's superseded templates. Default: false.
    pub prune: bool,
}

/// Addresses and domains that replace what would be gathered or derived.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Network {
    /// Default: the Cluster's.
    pub pod_subnets: Vec<Subnet>,
    /// Default: the Cluster's.
    pub service_subnets: Vec<Subnet>,
    /// Default: the Cluster's, else cluster.local.
    pub dns_domain: Option<Domain>,
    /// Default: the DNS Service's address on KubeVirt, `proxmox.dnsServers` on Proxmox, and elsewhere none.
    pub nameservers: Vec<Address>,
    /// Default on KubeVirt and Proxmox: the management domain and cluster.local, with and without `svc.`.
    pub search_domains: Option<Vec<Domain>>,
    /// Where workers reach the apiserver. Default: its Service's cluster IP on KubeVirt, else its load balancer's.
    pub apiserver_address: Option<Address>,
    /// Set it where a load balancer maps the port. Default: the Cluster's, else 6443.
    #[schemars(range(min = 1))]
    pub apiserver_port: Option<u16>,
}

/// A taint that each Node registers with.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Taint {
    /// No two taints may share key and effect.
    pub key: LabelKey,
    /// Optional.
    pub value: Option<LabelValue>,
    /// Required.
    pub effect: TaintEffect,
}

/// What a taint does to Pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
pub enum TaintEffect {
    /// No new Pods are scheduled on the Node.
    NoSchedule,
    /// New Pods go elsewhere if they can.
    PreferNoSchedule,
    /// No new Pods are scheduled, and running ones are evicted.
    NoExecute,
}

/// How the nodes set their clocks.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Time {
    /// NTP servers. Default: Talos's.
    pub servers: Vec<Host>,
    /// Without it, a worker that cannot reach NTP never starts its kubelet.
    pub boot_timeout: Option<GoDuration>,
}

/// The proxy through which the nodes reach the outside.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Proxy {
    /// The nodes' proxy for HTTP.
    pub http: Option<ProxyUrl>,
    /// The nodes' proxy for HTTPS.
    pub https: Option<ProxyUrl>,
    /// A list, or comma-separated text. Loopback, the apiserver and the subnets are always added.
    #[schemars(extend("x-comma-separated" = true))]
    pub no_proxy: Vec<Word>,
}

/// Other names for the objects that the agent reads.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sources {
    /// Default: RELEASE.
    pub apiserver_service: Option<Label>,
    /// The management cluster's DNS Service. Default: kube-dns.
    pub dns_service: Option<Label>,
    /// Default: kube-system.
    pub dns_namespace: Option<Label>,
    /// Default: `RELEASE-talos-ca`.
    pub talos_ca_secret: Option<ObjectName>,
    /// Default: `RELEASE-ca`.
    pub kubernetes_ca_secret: Option<ObjectName>,
    /// Holds the tokens. Default: `RELEASE-talos-secrets`.
    pub talos_secrets: Option<ObjectName>,
    /// Holds the Talos token, where that is kept apart.
    pub talos_token_secret: Option<ObjectName>,
    /// Holds trustd's certificate. Default: `RELEASE-talos-tls-cert`.
    pub trustd_secret: Option<ObjectName>,
    /// Default: `RELEASE-admin-kubeconfig`.
    pub admin_kubeconfig_secret: Option<ObjectName>,
    /// Default: super-admin.svc. From outside the management cluster, use super-admin.conf.
    pub admin_kubeconfig_key: Option<Word>,
    /// Default: RELEASE.
    pub control_plane: Option<ObjectName>,
    /// Default: the control plane's owner, else RELEASE.
    pub cluster: Option<Label>,
    /// Default: `RELEASE-<pool>`.
    pub machine_deployment: Option<ObjectName>,
    #[serde(default)]
    pub keys: SecretKeys,
}

/// Other names for the keys inside the Secrets.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretKeys {
    /// Default: tls.crt.
    pub talos_ca: Option<Word>,
    /// Default: tls.key.
    pub talos_ca_private_key: Option<Word>,
    /// Default: ca.crt, else tls.crt.
    pub kubernetes_ca: Option<Word>,
    /// Default: token.
    pub token: Option<Word>,
    /// Default: bootstrapToken.
    pub bootstrap_token: Option<Word>,
    /// Default: clusterId.
    pub cluster_id: Option<Word>,
    /// Default: clusterSecret.
    pub cluster_secret: Option<Word>,
}

/// What the agent sets up where no parent chart does.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Bootstrap {
    /// Create the tokens, the Talos CA and trustd's certificate where they are absent.
    pub pki: bool,
    /// Apply the bootstrap token and the endpoint Role inside the tenant cluster.
    pub tenant: bool,
}
