//! Pool files in, a checked [`Pool`] out.

pub mod file;
mod names;
mod patches;
mod problems;
pub mod quantity;
pub mod reservations;
mod rules;
pub mod scalars;
pub mod schema;
mod values;
pub mod version;

use std::collections::BTreeMap;

use file::{ImageSource, Mirror, PoolFile};
pub use names::{Names, Overrides};
use problems::Problems;
use reservations::NodeSize;
pub use values::{HELM_RELEASE_PREFIX, Source};
use version::{TABLES, Version};

use crate::api::Target;
use crate::failure::{Advice, Failure, Reason};

#[derive(Debug)]
pub struct Pool {
    pub file: PoolFile,
    pub names: Names,
    pub patches: Vec<String>,
    pub warnings: Vec<Advice>,
}

#[derive(Debug)]
pub struct InvalidPool {
    /// One line each.
    pub errors: Vec<String>,
    /// Known if the mistakes lie elsewhere than in the names.
    pub template: Option<Target>,
}

impl InvalidPool {
    pub fn failure(&self) -> Failure {
        Reason::InvalidPool.because(self.errors.join("\n"), "")
    }
}

impl Pool {
    pub fn load(
        sources: &[Source],
        flags: &Overrides,
        default_namespace: &dyn Fn(&str) -> String,
    ) -> Result<Self, InvalidPool> {
        let mut problems = Problems::default();
        let values = values::merge(sources, &mut problems);
        if !values.complete {
            return Err(InvalidPool {
                errors: problems.errors,
                template: None,
            });
        }
        let file = schema::read(&values.entries, &mut problems);
        let names = Names::resolve(&file, &values, flags, default_namespace, &mut problems);
        rules::check(&file, &mut problems);
        let patches = patches::texts(&file, &mut problems);
        match names {
            Some(names) if problems.errors.is_empty() => Ok(Self {
                file,
                names,
                patches,
                warnings: problems.warnings,
            }),
            names => Err(InvalidPool {
                errors: problems.errors,
                template: names.map(|names| names.template),
            }),
        }
    }

    /// Everything that a reconcile reads by name.
    pub fn targets(&self) -> Vec<&Target> {
        self.names.read_by(&self.file)
    }
}

/// Which key wins where several could give a value.
impl PoolFile {
    fn image_source(&self) -> Option<&ImageSource> {
        self.os_image.builtin.as_ref().or(self.os_image.factory.as_ref())
    }

    pub fn kubelet_version(&self) -> &Version {
        &self.version.as_ref().unwrap_or(&TABLES.defaults.kubernetes).0
    }

    pub fn talos_version(&self) -> &Version {
        let pinned = self.image_source().and_then(|image| image.version.as_ref());
        &pinned
            .or(self.talos.version.as_ref())
            .unwrap_or(&TABLES.defaults.talos)
            .0
    }

    pub fn schematic(&self) -> &str {
        let pinned = self.image_source().and_then(|image| image.schematic_id.as_ref());
        pinned
            .or(self.talos.schematic_id.as_ref())
            .map_or(&TABLES.defaults.schematic, |id| &id.0)
    }

    /// The mirrors in force, and the key that gave them.
    pub fn mirrors(&self) -> (&'static str, &BTreeMap<String, Mirror>) {
        if self.talos.registry_mirrors.is_empty() {
            (
                "_cluster.kubernetes-registries.mirrors",
                &self.platform.kubernetes_registries.mirrors,
            )
        } else {
            ("talos.registryMirrors", &self.talos.registry_mirrors)
        }
    }

    pub fn size(&self) -> Option<NodeSize> {
        Some(NodeSize {
            cpu: self.resources.cpu.clone()?.0,
            memory: self.resources.memory.clone()?.0,
        })
    }

    pub fn admin_kubeconfig_key(&self) -> &str {
        let own = self.sources.admin_kubeconfig_key.as_ref();
        own.map_or("super-admin.svc", |key| &key.0)
    }

    pub fn has_proxy(&self) -> bool {
        self.proxy.http.is_some() || self.proxy.https.is_some()
    }
}
