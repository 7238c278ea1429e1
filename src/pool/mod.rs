//! From a pool's files to a checked [`Pool`], and from that and its inputs to the template that should exist.

mod choices;
mod effective;
pub mod file;
mod images;
pub mod inputs;
mod keys;
mod machine_config;
mod names;
pub mod parsed_spec;
pub mod render;
mod reservations;
mod rules;
pub mod scalars;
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
use talos_config::patches::JsonPatches;
use talos_config::problems::Problems;
use talos_config::talos::Patch;
use talos_config::{credentials, patches};
pub use values::HELM_RELEASE_PREFIX;

use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::Target;
use crate::support::object::Object;
use crate::support::secrets;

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
    pub warnings: Vec<Problem>,
    /// Knows where each key stands in the files.
    at_load: Problems,
    /// What its Secret or ConfigMap must still hold for anything to be written. `None` for a pool from files.
    pub expected_file: Option<Source>,
}

/// Everything that is wrong with a pool's files.
#[derive(Debug)]
pub struct InvalidPool {
    pub failure: Failure,
    /// Known if the mistakes lie elsewhere than in the names.
    pub template: Option<Target>,
}

impl InvalidPool {
    fn new(problems: Problems, template: Option<Target>) -> Box<Self> {
        let failure = Reason::InvalidPool
            .unless_none(problems.errors)
            .expect_err("a pool is invalid only for a reason");
        Box::new(Self { failure, template })
    }
}

impl From<Box<InvalidPool>> for Failure {
    fn from(invalid: Box<InvalidPool>) -> Self {
        invalid.failure
    }
}

/// Merges and checks a pool's files, as far as that needs no cluster.
///
/// `default_namespace` is given the control plane's name, and asked only if nothing names a namespace.
/// Fails if a file is unreadable or breaks a rule, with every mistake at once.
pub fn load(
    sources: &[Source],
    flags: &Overrides,
    default_namespace: &dyn Fn(&str) -> String,
) -> Result<Pool, Box<InvalidPool>> {
    let mut flags = flags.clone();
    if flags.pool.is_none() {
        flags.pool = sources.iter().find_map(|source| source.pool_name.clone());
    }
    let mut problems = Problems::default();
    let Some(mut values) = values::merge(sources, flags.cluster.as_deref(), &mut problems) else {
        return Err(InvalidPool::new(problems, None));
    };
    if let Err(why) = values.select_group(flags.pool.as_deref()) {
        problems.error("pool", why);
        return Err(InvalidPool::new(problems, None));
    }

    let mut file: PoolFile = schema::read(&values.entries, schema::generated(), &mut problems);
    file.has_gpus_of_node_group = values.has_gpus_of_node_group;
    problems.keys_of_paths = keys::of_paths(&file);
    let releases = file.releases();
    let machine_config = file
        .machine_config
        .as_ref()
        .and_then(|text| machine_config::read(text, &releases, &mut problems));
    if let Some(own) = &machine_config {
        file.placeholders = own.placeholders();
    }
    let names = Names::resolve(&file, &values, &flags, default_namespace, &mut problems);
    rules::check(&file, &mut problems);
    let patches = patches::read(
        &file.talos.patches,
        "talos.patches",
        JsonPatches::Refused,
        &releases,
        &mut problems,
    );
    for document in patches.iter().flat_map(Patch::documents) {
        secrets::register_all(credentials::in_config(document));
    }
    if let Some(own) = &machine_config {
        rules::check_own_versions(&file, own, &mut problems);
    }
    render::judge_without_inputs(&file, machine_config.as_ref(), &patches, &mut problems);

    match names {
        Some(names) if problems.errors.is_empty() => Ok(Pool {
            file,
            names,
            machine_config,
            patches,
            at_load: problems.for_same_files(),
            warnings: problems.warnings,
            expected_file: sources.iter().find(|source| source.holder.is_some()).cloned(),
        }),
        names => Err(InvalidPool::new(problems, names.map(|names| names.template))),
    }
}

/// Reads from a pool's files, or from its parent's values, only which cluster they mean.
pub fn read_cluster(
    sources: &[Source],
    flags: &Overrides,
    default_namespace: &dyn Fn(&str) -> String,
) -> Result<ClusterNames, Box<InvalidPool>> {
    let mut problems = Problems::default();
    let Some(mut values) = values::merge(sources, flags.cluster.as_deref(), &mut problems) else {
        return Err(InvalidPool::new(problems, None));
    };
    if let Err(why) = values.take_groups() {
        problems.error("pool", why);
    }
    let file: PoolFile = schema::read(&values.entries, schema::generated(), &mut problems);
    match ClusterNames::resolve(&file, &values, flags, default_namespace, &mut problems) {
        Some(names) if problems.errors.is_empty() => Ok(names),
        _ => Err(InvalidPool::new(problems, None)),
    }
}

impl Pool {
    /// For what is found only once the config is rendered, with the same places in the pool's files.
    pub fn new_problems(&self) -> Problems {
        self.at_load.for_same_files()
    }

    /// Fails if the file lacks what workers need on a `substrate` that it does not name itself.
    pub fn check_substrate(&self, substrate: Substrate) -> Result<(), Failure> {
        let mut problems = self.new_problems();
        rules::check_substrate(&self.file, substrate, &mut problems);
        Reason::InvalidPool.unless_none(problems.errors)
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
