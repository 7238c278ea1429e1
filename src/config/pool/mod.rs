//! Pool files in, a checked [`Pool`] out.

mod choices;
mod effective;
pub mod file;
mod images;
pub mod machine_config;
mod names;
pub mod patches;
pub mod reservations;
mod rules;
pub mod schema;
mod secret_keys;
mod source;
mod substrate;
#[cfg(test)]
mod tests;
mod values;

use file::{PoolFile, Substrate};
pub use images::Kubelet;
use machine_config::MachineConfig;
pub use names::{AdminKubeconfig, ClusterLookup, ClusterNames, Names, Overrides};
pub use secret_keys::SecretKey;
pub use source::Source;
pub use substrate::SubstrateDefaults;
pub use values::HELM_RELEASE_PREFIX;

use crate::config::problems::{Places, Problems};
use crate::config::talos::Patch;

use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// A worker pool whose files have passed every check that needs no cluster.
#[derive(Debug)]
pub struct Pool {
    /// All of its files, merged.
    pub file: PoolFile,
    pub names: Names,
    /// Its own config, if it does not use the built-in one.
    pub machine_config: Option<MachineConfig>,
    /// Its Talos patches, in the order in which CABPT merges them.
    pub patches: Vec<Patch>,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<Advice>,
    places: Places,
    /// What its Secret or ConfigMap must still hold for anything to be written. `None` for a pool from files.
    pub expected_file: Option<Source>,
}

/// Everything that is wrong with a pool's files.
#[derive(Debug)]
pub struct InvalidPool {
    /// One line each.
    pub errors: Vec<String>,
    /// Known if the mistakes lie elsewhere than in the names.
    pub template: Option<Target>,
}

impl InvalidPool {
    /// All the errors as one failure. Each line carries its own fix.
    pub fn failure(&self) -> Failure {
        Reason::InvalidPool.because(self.errors.join("\n"), "")
    }
}

impl From<Problems> for InvalidPool {
    fn from(problems: Problems) -> Self {
        Self {
            errors: problems.errors,
            template: None,
        }
    }
}

/// A pool as it was read, with the mistakes that have been found so far.
pub struct Draft {
    pub file: PoolFile,
    pub machine_config: Option<MachineConfig>,
    pub patches: Vec<Patch>,
    pub problems: Problems,
    names: Option<Names>,
    expected_file: Option<Source>,
}

/// Merges the files, and checks their keys. Fails only where the files are not fit to be checked any further.
pub fn read(
    sources: &[Source],
    flags: &Overrides,
    default_namespace: &dyn Fn(&str) -> String,
) -> Result<Draft, InvalidPool> {
    let mut flags = flags.clone();
    if flags.pool.is_none() {
        flags.pool = sources.iter().find_map(|source| source.pool_name.clone());
    }
    let mut problems = Problems::default();
    let Some(mut values) = values::merge(sources, flags.cluster.as_deref(), &mut problems) else {
        return Err(problems.into());
    };
    if let Err(why) = values.select_group(flags.pool.as_deref()) {
        problems.error("pool", why);
        return Err(problems.into());
    }

    let mut file: PoolFile = schema::read(&values.entries, schema::generated(), &mut problems);
    file.has_gpus_of_node_group = values.has_gpus_of_node_group;
    let machine_config = machine_config::read(&file, "machineConfig", &mut problems);
    if let Some(own) = &machine_config {
        file.placeholders = own.placeholders();
    }
    let names = Names::resolve(&file, &values, &flags, default_namespace, &mut problems);
    rules::check(&file, &mut problems);
    let patches = patches::read(&file, "talos.patches", &mut problems);
    if let Some(own) = &machine_config {
        rules::check_own_versions(&file, own, &mut problems);
    }
    Ok(Draft {
        file,
        machine_config,
        patches,
        problems,
        names,
        expected_file: sources.iter().find(|source| source.holder.is_some()).cloned(),
    })
}

/// Reads from a pool's files, or from its parent's values, only which cluster they mean.
pub fn read_cluster(
    sources: &[Source],
    flags: &Overrides,
    default_namespace: &dyn Fn(&str) -> String,
) -> Result<ClusterNames, InvalidPool> {
    let mut problems = Problems::default();
    let Some(mut values) = values::merge(sources, flags.cluster.as_deref(), &mut problems) else {
        return Err(problems.into());
    };
    if let Err(why) = values.take_groups() {
        problems.error("pool", why);
    }
    let file: PoolFile = schema::read(&values.entries, schema::generated(), &mut problems);
    match ClusterNames::resolve(&file, &values, flags, default_namespace, &mut problems) {
        Some(names) if problems.errors.is_empty() => Ok(names),
        _ => Err(problems.into()),
    }
}

impl Draft {
    /// Fails if any mistake was found.
    pub fn into_pool(self) -> Result<Pool, InvalidPool> {
        match self.names {
            Some(names) if self.problems.errors.is_empty() => Ok(Pool {
                file: self.file,
                names,
                machine_config: self.machine_config,
                patches: self.patches,
                places: self.problems.places(),
                warnings: self.problems.warnings,
                expected_file: self.expected_file,
            }),
            names => Err(InvalidPool {
                errors: self.problems.errors,
                template: names.map(|names| names.template),
            }),
        }
    }
}

impl Pool {
    /// For what is found only once the config is rendered, with the same places in the pool's files.
    pub fn new_problems(&self) -> Problems {
        Problems::at(self.places.clone())
    }

    /// Fails if the file lacks what workers need on a `substrate` that it does not name itself.
    pub fn check_substrate(&self, substrate: Substrate) -> Result<(), Failure> {
        let mut problems = self.new_problems();
        rules::check_substrate(&self.file, substrate, &mut problems);
        if problems.errors.is_empty() {
            return Ok(());
        }
        Err(InvalidPool::from(problems).failure())
    }

    /// Everything that a reconcile may read by name, each once.
    pub fn targets(&self) -> Vec<&Target> {
        // KubeVirt's workers need the most.
        let mut targets = self.targets_on(Some(self.file.substrate.unwrap_or(Substrate::Kubevirt)));
        targets.push(&self.names.control_plane_pods);
        targets
    }

    /// What a reconcile reads by name for workers on this substrate, or while that is not known.
    pub fn targets_on(&self, substrate: Option<Substrate>) -> Vec<&Target> {
        let mut targets = self.names.targets(&self.file, substrate);
        targets.extend(self.holder());
        targets
    }

    /// The Secret or ConfigMap that holds its file, if it came from one.
    pub fn holder(&self) -> Option<&Target> {
        self.expected_file.as_ref()?.holder.as_ref()
    }

    /// The file in this state of the pool's [`Pool::holder`], if that file supersedes the pool's own.
    pub fn newer_file(&self, holder: Option<&Object>) -> Option<Source> {
        let file = Source::from_object(self.holder()?, holder?)?;
        (self.expected_file.as_ref() != Some(&file)).then_some(file)
    }
}
