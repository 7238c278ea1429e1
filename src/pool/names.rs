//! The name of every object that a pool reads or writes.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use talos_config::problems::Problems;
use talos_config::text::syntax;

use super::file::{PoolFile, Substrate};
use super::values::Values;
use crate::pool::scalars::Label;
use crate::support::kinds::{self, Kind, Target};

const PREFLIGHT_SUFFIX: &str = ".preflight";
const DEFAULT_ADMIN_KUBECONFIG_KEY: &str = "super-admin.svc";
const DEFAULT_DNS_NAMESPACE: &str = "kube-system";
const DEFAULT_DNS_SERVICE: &str = "kube-dns";
const DEFAULT_INSTANCE_TYPE: &str = "u1.medium";

/// The flags that win over the pool file.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub cluster: Option<String>,
    pub pool: Option<String>,
    pub namespace: Option<String>,
    pub template_name: Option<String>,
}

/// The names that all pools of a cluster share.
pub struct ClusterNames {
    /// As the pool file's `cluster` gives it.
    name: String,
    release: String,
    pub cluster: ClusterLookup,
    pub control_plane: Target,
    pub admin_kubeconfig: AdminKubeconfig,
}

/// How the Cluster is found. `agent/gather/cluster.rs` does that.
#[derive(Debug)]
pub struct ClusterLookup {
    /// The control plane whose owner it is. `None` if the pool file names the Cluster itself.
    pub owner_of: Option<Target>,
    /// What counts where no owner does.
    pub by_name: Target,
}

/// Where the kubeconfig is that reaches the tenant cluster.
#[derive(Debug)]
pub struct AdminKubeconfig {
    pub secret: Target,
    pub key: String,
}

impl ClusterNames {
    /// Gives `None`, with the reason in `problems`, if a name is missing or invalid.
    pub(super) fn resolve(
        file: &PoolFile,
        values: &Values,
        flags: &Overrides,
        default_namespace: &dyn Fn(&str) -> String,
        problems: &mut Problems,
    ) -> Option<Self> {
        let sources = &file.sources;
        let name = cluster_name(file, problems)?;
        let release = name_or(file.cluster_release_name.as_ref(), &format!("kubernetes-{name}"));
        let control_plane = name_or(sources.control_plane.as_ref(), &release);
        let namespace = given_namespace(file, values, flags).unwrap_or_else(|| default_namespace(&control_plane));
        check_name("namespace", &namespace, syntax::label, problems)?;
        check_name("cluster", &release, syntax::label, problems)?;

        let parent = Parent {
            namespace: &namespace,
            release: &release,
        };
        let control_plane = kinds::CONTROL_PLANE.named(&namespace, &control_plane);
        Some(Self {
            cluster: ClusterLookup {
                owner_of: sources.cluster.is_none().then(|| control_plane.clone()),
                by_name: parent.object(&kinds::CLUSTER, sources.cluster.as_ref(), ""),
            },
            control_plane,
            admin_kubeconfig: AdminKubeconfig {
                secret: parent.secret(sources.admin_kubeconfig_secret.as_ref(), "-admin-kubeconfig"),
                key: name_or(sources.admin_kubeconfig_key.as_ref(), DEFAULT_ADMIN_KUBECONFIG_KEY),
            },
            name,
            release,
        })
    }
}

/// A pool's names and objects. An `Option` is `None` where the pool file makes the object unnecessary.
#[derive(Debug)]
pub struct Names {
    /// The parent cluster, as the pool file's `cluster` gives it.
    pub cluster_name: String,
    /// The name of the parent's objects, and the stem of every other default name.
    pub release: String,
    pub pool: String,
    pub namespace: String,
    pub template: Target,
    pub control_plane: Target,
    /// The Deployment in which Kamaji runs that control plane, and trustd with it.
    pub control_plane_pods: Target,
    pub cluster: ClusterLookup,
    pub machine_deployment: Target,
    /// The Service in front of the tenant's apiserver.
    pub service: Target,
    /// That Service, if it gives the address.
    pub apiserver: Option<Target>,
    /// The management cluster's DNS Service, which only some pools read.
    pub dns: Target,
    /// Read only where it gives the node's size.
    pub instance_type: Target,
    pub talos_ca: Target,
    pub kubernetes_ca: Target,
    /// The Secret that holds the tokens.
    pub talos_secrets: Target,
    /// The Secret that holds the Talos token. Usually the same one.
    pub talos_token: Target,
    /// The Secret that holds trustd's certificate.
    pub trustd: Target,
    pub admin_kubeconfig: AdminKubeconfig,
    /// The Secrets that hold registry logins, by registry host.
    pub registry_secrets: BTreeMap<String, Target>,
}

impl Names {
    /// Takes each name from the flags, else the file, else a wrapper, else its default.
    ///
    /// Gives `None`, with the reason in `problems`, if a name is missing or invalid.
    pub(super) fn resolve(
        file: &PoolFile,
        values: &Values,
        flags: &Overrides,
        default_namespace: &dyn Fn(&str) -> String,
        problems: &mut Problems,
    ) -> Option<Self> {
        // Both are looked for before either is given up on, so that both are reported.
        let shared = ClusterNames::resolve(file, values, flags, default_namespace, problems);
        let pool = pool_name(file, values, flags, problems);
        let shared = shared?;
        let pool = pool?;
        check_name("pool", &pool, syntax::label, problems)?;

        let sources = &file.sources;
        let namespace = shared.control_plane.namespace.clone();
        let parent = Parent {
            namespace: &namespace,
            release: &shared.release,
        };
        let pool_suffix = format!("-{pool}");
        let template = match &flags.template_name {
            Some(name) => kinds::TEMPLATE.named(&namespace, name),
            None => parent.object(&kinds::TEMPLATE, file.template.name.as_ref(), &pool_suffix),
        };
        let machine_deployment = parent.object(
            &kinds::MACHINE_DEPLOYMENT,
            sources.machine_deployment.as_ref(),
            &pool_suffix,
        );
        let service = parent.object(&kinds::SERVICE, sources.apiserver_service.as_ref(), "");
        let talos_secrets = parent.secret(sources.talos_secrets.as_ref(), "-talos-secrets");
        let talos_token = name_or(sources.talos_token_secret.as_ref(), &talos_secrets.name);
        let names = Self {
            template,
            control_plane_pods: kinds::DEPLOYMENT.named(&namespace, &shared.control_plane.name),
            control_plane: shared.control_plane,
            cluster: shared.cluster,
            machine_deployment,
            apiserver: file.network.apiserver_address.is_none().then(|| service.clone()),
            service,
            dns: dns_service(file),
            instance_type: kinds::INSTANCE_TYPE.named("", &name_or(file.instance_type.as_ref(), DEFAULT_INSTANCE_TYPE)),
            talos_ca: parent.secret(sources.talos_ca_secret.as_ref(), "-talos-ca"),
            kubernetes_ca: parent.secret(sources.kubernetes_ca_secret.as_ref(), "-ca"),
            talos_secrets,
            talos_token: kinds::SECRET.named(&namespace, &talos_token),
            trustd: parent.secret(sources.trustd_secret.as_ref(), "-talos-tls-cert"),
            admin_kubeconfig: shared.admin_kubeconfig,
            registry_secrets: registry_secrets(file, &namespace),
            cluster_name: shared.name,
            release: shared.release,
            pool,
            namespace,
        };

        if file.reads_instance_type(file.substrate.unwrap_or(Substrate::Kubevirt)) {
            check_name("instanceType", &names.instance_type.name, syntax::object_name, problems)?;
        }
        check_name("template.name", &names.template.name, syntax::object_name, problems)?;
        check_name("template.name", &names.preflight().name, syntax::object_name, problems)?;
        Some(names)
    }

    /// The second name, under which a create is rehearsed. Nothing is ever stored there.
    pub fn preflight(&self) -> Target {
        let name = format!("{}{PREFLIGHT_SUFFIX}", self.template.name);
        kinds::TEMPLATE.named(&self.namespace, &name)
    }

    /// Selects the deployment's `MachineSets` and Machines.
    pub fn machine_selector(&self) -> String {
        format!("{}={}", kinds::DEPLOYMENT_NAME_LABEL, self.machine_deployment.name)
    }

    /// The Secrets that `bootstrap.pki` makes.
    pub fn pki(&self) -> [&Target; 3] {
        [&self.talos_secrets, &self.talos_ca, &self.trustd]
    }

    /// Whether the apiserver's Service is the one that Kamaji makes.
    pub fn is_service_kamajis(&self) -> bool {
        self.service.name == self.control_plane.name
    }

    /// The name by which workers dial the apiserver and trustd.
    pub fn host(&self) -> String {
        format!("{}.{}.svc", self.release, self.namespace)
    }

    /// That name, without and with the tenant's DNS domain.
    pub fn host_aliases(&self, dns_domain: &str) -> [String; 2] {
        let short = self.host();
        let full = format!("{short}.{dns_domain}");
        [short, full]
    }

    /// Everything that a reconcile reads by name, each once.
    pub(super) fn targets(&self, file: &PoolFile, substrate: Option<Substrate>) -> Vec<&Target> {
        let mut targets = IndexSet::from([
            &self.template,
            &self.control_plane,
            &self.cluster.by_name,
            &self.machine_deployment,
            &self.talos_ca,
            &self.kubernetes_ca,
            &self.talos_secrets,
            &self.talos_token,
            &self.trustd,
        ]);
        targets.extend(&self.apiserver);
        if substrate.is_some_and(|substrate| file.reads_dns_service(substrate)) {
            targets.insert(&self.dns);
        }
        if substrate.is_some_and(|substrate| file.reads_instance_type(substrate)) {
            targets.insert(&self.instance_type);
        }

        if file.bootstrap.tenant {
            targets.insert(&self.admin_kubeconfig.secret);
        }
        targets.extend(self.registry_secrets.values());
        targets.into_iter().collect()
    }
}

/// Where the parent cluster's objects are, and what their names start with.
struct Parent<'a> {
    namespace: &'a str,
    release: &'a str,
}

impl Parent<'_> {
    /// The object that the pool file names, else `<release><suffix>`.
    fn object(&self, kind: &'static Kind, own_name: Option<&impl ToString>, suffix: &str) -> Target {
        let default = format!("{}{suffix}", self.release);
        kind.named(self.namespace, &name_or(own_name, &default))
    }

    fn secret(&self, own_name: Option<&impl ToString>, suffix: &str) -> Target {
        self.object(&kinds::SECRET, own_name, suffix)
    }
}

fn name_or(own_name: Option<&impl ToString>, default: &str) -> String {
    match own_name {
        Some(name) => name.to_string(),
        None => default.to_owned(),
    }
}

/// For a name that was derived, or that came from a flag or a wrapper. Later names are built from it.
fn check_name(key: &str, name: &str, parse: fn(&str) -> Result<String, String>, problems: &mut Problems) -> Option<()> {
    if let Err(why) = parse(name) {
        problems.error(key, format!("{name:?} {why}"));
        return None;
    }
    Some(())
}

fn cluster_name(file: &PoolFile, problems: &mut Problems) -> Option<String> {
    if file.cluster.is_none() && !problems.any_rejected(&["cluster"]) {
        problems.error(
            "cluster",
            "is required; set it to the parent cluster's name, or pass --cluster",
        );
    }
    file.cluster.as_ref().map(Label::to_string)
}

fn pool_name(file: &PoolFile, values: &Values, flags: &Overrides, problems: &mut Problems) -> Option<String> {
    if let Some(pool) = &flags.pool {
        return Some(pool.clone());
    }
    if let Some(pool) = &file.pool {
        return Some(pool.to_string());
    }
    let Some(wrapper_name) = &values.wrapper_name else {
        if !problems.any_rejected(&["pool"]) {
            problems.error("pool", "is required; pass --pool or set it in the file");
        }
        return None;
    };
    let cluster = file.cluster.as_ref()?;
    let Some(pool) = wrapper_name.strip_prefix(&format!("{cluster}-")) else {
        let message = format!("the wrapper's name {wrapper_name:?} is not {cluster}-<pool>; rename it or pass --pool");
        problems.error("pool", message);
        return None;
    };
    Some(pool.to_owned())
}

fn given_namespace(file: &PoolFile, values: &Values, flags: &Overrides) -> Option<String> {
    if let Some(namespace) = &flags.namespace {
        return Some(namespace.clone());
    }
    if let Some(namespace) = &file.namespace {
        return Some(namespace.to_string());
    }
    values.wrapper_namespace.clone()
}

fn dns_service(file: &PoolFile) -> Target {
    let namespace = name_or(file.sources.dns_namespace.as_ref(), DEFAULT_DNS_NAMESPACE);
    let name = name_or(file.sources.dns_service.as_ref(), DEFAULT_DNS_SERVICE);
    kinds::SERVICE.named(&namespace, &name)
}

fn registry_secrets(file: &PoolFile, namespace: &str) -> BTreeMap<String, Target> {
    let mut secrets = BTreeMap::new();
    for (host, registry) in &file.talos.registry_config {
        if let Some(name) = &registry.auth_secret_name {
            secrets.insert(host.clone(), kinds::SECRET.named(namespace, name.as_ref()));
        }
    }
    secrets
}
