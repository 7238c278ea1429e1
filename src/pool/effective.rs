//! The value in force where several keys, or a default, could give it.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use talos_config::known::Releases;
use talos_config::reservations::NodeSize;
use talos_config::version::{TABLES, Version};

use super::file::{ImageSource, Mirror, PoolFile, Tls};
use crate::pool::scalars::{Device, Domain};

const DEFAULT_INSTALL_DISK: &str = "/dev/vda";
const DEFAULT_MANAGEMENT_DOMAIN: &str = "cozy.local";

impl PoolFile {
    /// Whichever half of `osImage` is set.
    pub(super) fn image_source(&self) -> Option<&ImageSource> {
        self.os_image.builtin.as_ref().or(self.os_image.factory.as_ref())
    }

    /// The Talos release: that of `osImage`, else `talos.version`, else the default.
    pub fn talos_version(&self) -> &Version {
        self.own_talos_version().unwrap_or(&TABLES.defaults.talos)
    }

    /// Those that will read the pool's config.
    pub fn releases(&self) -> Releases {
        Releases {
            talos: self.talos_version().clone(),
            is_talos_known: true,
            cabpt_minor: self.cabpt_talos_minor(),
            kubelet: self.version.as_ref().map(|version| version.as_ref().clone()),
        }
    }

    /// The Talos release, if a key gives it.
    pub fn own_talos_version(&self) -> Option<&Version> {
        let of_os_image = self.image_source().and_then(|image| image.version.as_ref());
        of_os_image.or(self.talos.version.as_ref()).map(AsRef::as_ref)
    }

    /// The Talos minor that CABPT embeds: that of `talos.cabptVersion`, else the default.
    pub fn cabpt_talos_minor(&self) -> u32 {
        match &self.talos.cabpt_version {
            Some(version) => version.as_ref().minor,
            None => TABLES.cabpt_talos_minor,
        }
    }

    /// Whether both the workers and CABPT know the registry documents.
    pub fn can_have_registry_documents(&self) -> bool {
        self.talos_version().minor.min(self.cabpt_talos_minor()) >= TABLES.registry_documents_since_minor
    }

    /// Whether NVIDIA's modules are loaded for want of a list of the pool's own.
    pub fn has_default_modules(&self) -> bool {
        let has_own_list = self.kernel_modules.is_some() || self.machine_config.is_some();
        !has_own_list && self.gpus.iter().any(|gpu| gpu.name.starts_with("nvidia.com/"))
    }

    /// The disk that Talos installs to.
    pub fn install_disk(&self) -> &str {
        let own = self.install_disk.as_ref();
        own.map_or(DEFAULT_INSTALL_DISK, Device::as_ref)
    }

    /// The management cluster's DNS domain and cluster.local, with and without `svc.`.
    pub fn default_search_domains(&self) -> IndexSet<String> {
        let own = self.platform.cluster_domain.as_ref();
        let mut domains = IndexSet::new();
        for domain in [own.map_or(DEFAULT_MANAGEMENT_DOMAIN, Domain::as_ref), "cluster.local"] {
            domains.insert(format!("svc.{domain}"));
            domains.insert(domain.to_owned());
        }
        domains
    }

    /// Whether the config has any use for what this placeholder stands for. The built-in one uses all.
    pub fn needs(&self, placeholder: &str) -> bool {
        self.machine_config.is_none() || self.placeholders.contains(&placeholder)
    }

    /// The key that gives the mirrors in force, and those mirrors by registry host.
    pub fn mirrors(&self) -> (&'static str, &BTreeMap<String, Mirror>) {
        let own = &self.talos.registry_mirrors;
        if !own.is_empty() {
            return ("talos.registryMirrors", own);
        }
        let platform = &self.platform.kubernetes_registries.mirrors;
        ("_cluster.kubernetes-registries.mirrors", platform)
    }

    /// TLS settings by registry host. For each host, the pool's own replace the platform's.
    pub fn registry_tls(&self) -> BTreeMap<&str, &Tls> {
        let mut by_host = BTreeMap::new();
        for (host, registry) in &self.platform.kubernetes_registries.config {
            if let Some(tls) = &registry.tls {
                by_host.insert(host.as_str(), tls);
            }
        }
        for (host, registry) in &self.talos.registry_config {
            if let Some(tls) = &registry.tls {
                by_host.insert(host.as_str(), tls);
            }
        }
        by_host
    }

    /// The node's size, if `resources` gives both halves of it.
    pub fn size(&self) -> Option<NodeSize> {
        let cpu = self.resources.cpu.as_ref()?;
        let memory = self.resources.memory.as_ref()?;
        Some(NodeSize {
            cpu: cpu.as_ref().clone(),
            memory: memory.as_ref().clone(),
        })
    }

    /// Whether `resources` gives either half of the node's size.
    pub(super) fn has_resources(&self) -> bool {
        self.resources.cpu.is_some() || self.resources.memory.is_some()
    }

    /// Whether the deployment is woken when its missing template has been created.
    pub fn wakes_deployment(&self) -> bool {
        self.wake_deployment.unwrap_or(true)
    }

    /// Whether either proxy URL is set.
    pub fn has_proxy(&self) -> bool {
        self.proxy.http.is_some() || self.proxy.https.is_some()
    }
}
