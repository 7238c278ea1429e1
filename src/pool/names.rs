//! The name of every object that a pool reads or writes.

use std::collections::BTreeMap;

use super::file::{PoolFile, Rollout, Substrate};
use super::problems::Problems;
use super::scalars::{self, Label, ObjectName};
use super::values::Values;
use crate::api::{Kind, Target, kinds};

const PREFLIGHT_SUFFIX: &str = ".preflight";

/// The flags that win over the pool file.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub pool: Option<String>,
    pub namespace: Option<String>,
    pub template_name: Option<String>,
}

/// An `Option` is `None` where the pool file makes the object unnecessary.
#[derive(Debug)]
pub struct Names {
    pub cluster_name: String,
    pub release: String,
    pub pool: String,
    pub namespace: String,
    pub template: Target,
    pub control_plane: Target,
    pub cluster: Target,
    pub machine_deployment: Target,
    pub apiserver: Option<Target>,
    pub dns: Option<Target>,
    pub instance_type: Option<Target>,
    pub talos_ca: Target,
    pub kubernetes_ca: Target,
    pub talos_secrets: Target,
    pub trustd: Target,
    pub admin_kubeconfig: Target,
    /// By registry host.
    pub registry_secrets: BTreeMap<String, Target>,
}

impl Names {
    /// `default_namespace` is given the control plane's name, and asked only if nothing names a namespace.
    pub(super) fn resolve(
        file: &PoolFile,
        values: &Values,
        flags: &Overrides,
        default_namespace: &dyn Fn(&str) -> String,
        problems: &mut Problems,
    ) -> Option<Self> {
        let label = |name: &Option<Label>| name.as_ref().map(|name| name.0.clone());
        let object = |name: &Option<ObjectName>| name.as_ref().map(|name| name.0.clone());
        let (cluster_name, pool) = cluster_and_pool(file, values, flags, problems)?;
        let release = label(&file.cluster_release_name).unwrap_or_else(|| format!("kubernetes-{cluster_name}"));
        let sources = &file.sources;
        let control_plane = object(&sources.control_plane).unwrap_or_else(|| release.clone());
        let namespace = (flags
            .namespace
            .clone()
            .or(label(&file.namespace))
            .or(values.wrapper_namespace.clone()))
        .unwrap_or_else(|| default_namespace(&control_plane));
        let local = |kind: &'static Kind, name: Option<String>, suffix: &str| {
            kind.named(&namespace, &name.unwrap_or_else(|| format!("{release}{suffix}")))
        };
        let secret = |name: &Option<ObjectName>, suffix: &str| local(&kinds::SECRET, object(name), suffix);
        let on_kubevirt = file.substrate == Substrate::Kubevirt;
        let instance_type = file.instance_type.as_deref().unwrap_or("u1.medium");
        let has_resources = file.resources.cpu.is_some() || file.resources.memory.is_some();
        let names = Self {
            template: local(
                &kinds::TEMPLATE,
                flags.template_name.clone().or(object(&file.template.name)),
                &format!("-{pool}"),
            ),
            control_plane: kinds::CONTROL_PLANE.named(&namespace, &control_plane),
            cluster: local(&kinds::CLUSTER, label(&sources.cluster), ""),
            machine_deployment: local(
                &kinds::MACHINE_DEPLOYMENT,
                object(&sources.machine_deployment),
                &format!("-{pool}"),
            ),
            apiserver: file
                .network
                .apiserver_address
                .is_none()
                .then(|| local(&kinds::SERVICE, label(&sources.apiserver_service), "")),
            dns: (on_kubevirt && file.network.nameservers.is_empty()).then(|| {
                let namespace = label(&sources.dns_namespace).unwrap_or_else(|| "kube-system".to_owned());
                kinds::SERVICE.named(&namespace, label(&sources.dns_service).as_deref().unwrap_or("kube-dns"))
            }),
            instance_type: (on_kubevirt && !has_resources && !instance_type.is_empty())
                .then(|| kinds::INSTANCE_TYPE.named("", instance_type)),
            talos_ca: secret(&sources.talos_ca_secret, "-talos-ca"),
            kubernetes_ca: secret(&sources.kubernetes_ca_secret, "-ca"),
            talos_secrets: secret(&sources.talos_secrets, "-talos-secrets"),
            trustd: secret(&sources.trustd_secret, "-talos-tls-cert"),
            admin_kubeconfig: secret(&sources.admin_kubeconfig_secret, "-admin-kubeconfig"),
            registry_secrets: (file.talos.registry_config.iter())
                .filter(|(_, registry)| registry.auth_secret_name.is_some())
                .map(|(host, registry)| (host.clone(), secret(&registry.auth_secret_name, "")))
                .collect(),
            cluster_name,
            release,
            pool,
            namespace,
        };
        names.are_valid(problems).then_some(names)
    }

    /// Checks the names that were derived, or that came from flags and wrappers.
    fn are_valid(&self, problems: &mut Problems) -> bool {
        let (before, instance_type) = (
            problems.errors.len(),
            self.instance_type.as_ref().map_or("none", |target| &target.name),
        );
        let mut check = |key: &str, name: &str, rule: fn(&str) -> Result<String, String>| {
            if let (true, Err(why)) = (problems.errors.len() == before, rule(name)) {
                problems.error(key, format!("{name:?} {why}"));
            }
        };
        check("pool", &self.pool, scalars::label);
        check("namespace", &self.namespace, scalars::label);
        check("cluster", &self.release, scalars::label);
        check("instanceType", instance_type, scalars::object_name);
        check("template.name", &self.template.name, scalars::object_name);
        check("template.name", &self.preflight().name, scalars::object_name);
        problems.errors.len() == before
    }

    /// The second name, under which a create is rehearsed. Nothing is ever stored there.
    pub fn preflight(&self) -> Target {
        kinds::TEMPLATE.named(&self.namespace, &format!("{}{PREFLIGHT_SUFFIX}", self.template.name))
    }

    /// The name by which workers dial the apiserver and trustd.
    pub fn host(&self) -> String {
        format!("{}.{}.svc", self.release, self.namespace)
    }

    pub fn host_aliases(&self, dns_domain: &str) -> [String; 2] {
        [self.host(), format!("{}.{dns_domain}", self.host())]
    }

    /// Everything that a reconcile reads by name, each once.
    pub(super) fn read_by(&self, file: &PoolFile) -> Vec<&Target> {
        let always = [
            &self.template,
            &self.control_plane,
            &self.cluster,
            &self.talos_ca,
            &self.kubernetes_ca,
            &self.talos_secrets,
        ];
        let sometimes = [
            self.apiserver.as_ref(),
            self.dns.as_ref(),
            self.instance_type.as_ref(),
            (file.rollout == Rollout::OnChange || file.template.prune).then_some(&self.machine_deployment),
            file.bootstrap.pki.then_some(&self.trustd),
            file.bootstrap.tenant.then_some(&self.admin_kubeconfig),
        ];
        let all = always
            .into_iter()
            .chain(sometimes.into_iter().flatten())
            .chain(self.registry_secrets.values());
        all.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }
}

fn cluster_and_pool(
    file: &PoolFile,
    values: &Values,
    flags: &Overrides,
    problems: &mut Problems,
) -> Option<(String, String)> {
    let cluster = file.cluster.as_ref().map(|name| name.0.clone());
    if cluster.is_none() && problems.intact(&["cluster"]) {
        problems.error("cluster", "is required; set it to the parent cluster's name");
    }
    let from_wrapper = || {
        Some(
            values
                .wrapper_name
                .as_ref()?
                .strip_prefix(cluster.as_ref()?)?
                .strip_prefix('-')?
                .to_owned(),
        )
    };
    let pool = flags
        .pool
        .clone()
        .or_else(|| file.pool.as_ref().map(|name| name.0.clone()))
        .or_else(from_wrapper);
    match (&pool, &values.wrapper_name, &cluster) {
        (None, None, _) if problems.intact(&["pool"]) => {
            problems.error("pool", "is required; pass --pool or set it in the file")
        }
        (None, Some(name), Some(cluster)) => {
            problems.error(
                "pool",
                format!("the wrapper's name {name:?} is not {cluster}-<pool>; rename it or pass --pool"),
            );
        }
        _ => {}
    }
    cluster.zip(pool)
}
