//! The value in force where several keys, or a default, could give it.

use std::collections::BTreeMap;

use super::file::{ImageSource, Mirror, PoolFile, Tls};
use super::reservations::NodeSize;
use crate::config::scalars::{Address, Device, Domain, Repository, Schematic};
use crate::config::version::{TABLES, Version};

const DEFAULT_INSTALL_DISK: &str = "/dev/vda";
const DEFAULT_MANAGEMENT_DOMAIN: &str = "cozy.local";

impl PoolFile {
    /// Whichever half of `osImage` is set.
    pub(super) fn image_source(&self) -> Option<&ImageSource> {
        self.os_image.builtin.as_ref().or(self.os_image.factory.as_ref())
    }

    /// The kubelet's full version: `version`, else the default.
    pub fn kubelet_version(&self) -> &Version {
        match &self.version {
            Some(version) => version.as_ref(),
            None => &TABLES.defaults.kubernetes,
        }
    }

    /// The kubelet's image, with the version of the image that is `present` in a config, else the pool's.
    pub fn kubelet_image(&self, present: Option<&str>) -> String {
        let repository: &str = match &self.kubelet.image_repository {
            Some(own) => own.as_ref(),
            None => &TABLES.defaults.kubelet_repository,
        };
        let version = present.and_then(Version::of_image);
        let version = version.as_ref().unwrap_or(self.kubelet_version());
        format!("{repository}:{version}")
    }

    /// The Talos release: that of `osImage`, else `talos.version`, else the default.
    pub fn talos_version(&self) -> &Version {
        if let Some(image) = self.image_source()
            && let Some(version) = &image.version
        {
            return version.as_ref();
        }
        match &self.talos.version {
            Some(version) => version.as_ref(),
            None => &TABLES.defaults.talos,
        }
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

    /// Whether any key gives a part of the installer's image. `talos.version` alone only says who judges a config.
    pub fn chooses_installer(&self) -> bool {
        let image = self.image_source();
        let has_os_image = image.is_some_and(|image| image.version.is_some() || image.schematic_id.is_some());
        has_os_image || self.talos.schematic_id.is_some() || self.talos.installer_repository.is_some()
    }

    /// The Talos installer's image. Each part is the pool's, else that of the image `present` in a config, else ours.
    pub fn installer_image(&self, present: Option<&str>) -> String {
        let defaults = &TABLES.defaults;
        let present = present.and_then(repository_and_schematic);
        let (repository, schematic) = present.unwrap_or((&defaults.installer_repository, &defaults.schematic));

        let own_repository = self.talos.installer_repository.as_ref();
        let of_os_image = self.image_source().and_then(|image| image.schematic_id.as_ref());
        let own_schematic = of_os_image.or(self.talos.schematic_id.as_ref());
        let repository = own_repository.map_or(repository, Repository::as_ref);
        let schematic = own_schematic.map_or(schematic, Schematic::as_ref);
        let version = self.talos_version();
        format!("{repository}/{schematic}:{version}")
    }

    /// The disk that Talos installs to.
    pub fn install_disk(&self) -> &str {
        let own = self.install_disk.as_ref();
        own.map_or(DEFAULT_INSTALL_DISK, Device::as_ref)
    }

    /// The management cluster's DNS domain.
    pub fn management_domain(&self) -> &str {
        let own = self.platform.cluster_domain.as_ref();
        own.map_or(DEFAULT_MANAGEMENT_DOMAIN, Domain::as_ref)
    }

    /// `network.nameservers`, else those under the substrate's own key. Empty if neither lists any.
    pub fn listed_nameservers(&self) -> &[Address] {
        if !self.network.nameservers.is_empty() {
            return &self.network.nameservers;
        }
        match self.substrate_facts().nameservers {
            Some(list) => list.addresses,
            None => &[],
        }
    }

    /// Whether the config has any use for a nameserver that the agent supplies.
    pub(super) fn needs_nameserver(&self) -> bool {
        let own = self.machine_config.as_ref();
        own.is_none_or(|text| text.contains("${COREDNS_IP}"))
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

/// The first two parts of `<repository>/<schematic>:<version>`, if `image` is an Image Factory's.
fn repository_and_schematic(image: &str) -> Option<(&str, &str)> {
    let (repository, last_step) = image.rsplit_once('/')?;
    let (schematic, _version) = last_step.split_once(':')?;
    let is_schematic = schematic.chars().all(|letter| letter.is_ascii_hexdigit());
    is_schematic.then_some((repository, schematic))
}
