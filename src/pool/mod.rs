//! Pool files in, a checked [`Pool`] out.

mod choices;
mod effective;
pub mod file;
mod names;
mod patches;
mod problems;
pub mod quantity;
pub mod reservations;
mod rules;
pub mod scalars;
pub mod schema;
mod secret_keys;
mod source;
mod substrate;
mod values;
pub mod version;

use file::PoolFile;
pub use names::{Names, Overrides};
use problems::Places;
pub use problems::Problems;
pub use secret_keys::SecretKey;
pub use source::Source;
pub use values::HELM_RELEASE_PREFIX;
use version::Version;

use crate::api::{Object, Target};
use crate::failure::{Advice, Failure, Reason};
use crate::render;
use crate::talos::Patch;

/// A worker pool whose files have passed every check that needs no cluster.
#[derive(Debug)]
pub struct Pool {
    /// All of its files, merged.
    pub file: PoolFile,
    pub names: Names,
    /// Its Talos patches, in the order in which CABPT merges them.
    pub patches: Vec<Patch>,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<Advice>,
    places: Places,
    /// What its `ConfigMap` must still hold for anything to be written. `None` for a pool from files.
    expected_file: Option<Source>,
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

impl Pool {
    /// Merges and checks the files.
    ///
    /// `default_namespace` is given the control plane's name, and asked only if nothing names a namespace.
    /// Fails if a file is unreadable or breaks a rule, with every mistake at once.
    pub fn load(
        sources: &[Source],
        flags: &Overrides,
        default_namespace: &dyn Fn(&str) -> String,
    ) -> Result<Self, InvalidPool> {
        let mut flags = flags.clone();
        if flags.pool.is_none() {
            flags.pool = sources.iter().find_map(|source| source.pool_name.clone());
        }

        let mut problems = Problems::default();
        let Some(values) = values::merge(sources, &flags, &mut problems) else {
            return Err(InvalidPool {
                errors: problems.errors,
                template: None,
            });
        };

        let mut file: PoolFile = schema::read(&values.entries, schema::generated(), &mut problems);
        file.is_from_parent = values.is_from_parent;
        let names = Names::resolve(&file, &values, &flags, default_namespace, &mut problems);
        // Its memory is needed for the patches.
        drop(values);
        if !flags.needs_no_pool {
            rules::check(&file, &mut problems);
        }
        let patches = patches::read(&file, &mut problems);
        render::judge_without_inputs(&file, &patches, &mut problems);

        match names {
            Some(names) if problems.errors.is_empty() => Ok(Self {
                file,
                names,
                patches,
                places: problems.places(),
                warnings: problems.warnings,
                expected_file: in_config_map(sources),
            }),
            names => Err(InvalidPool {
                errors: problems.errors,
                template: names.map(|names| names.template),
            }),
        }
    }

    /// For what is found only once the config is rendered, with the same places in the pool's files.
    pub fn new_problems(&self) -> Problems {
        Problems::at(self.places.clone())
    }

    /// The version of the kubelet that workers run: that of the last patch that names an image, else the file's.
    pub fn kubelet_version(&self) -> Version {
        kubelet_version(&self.file, &self.patches)
    }

    /// Everything that a reconcile reads by name, each once.
    pub fn targets(&self) -> Vec<&Target> {
        let mut targets = self.names.targets(&self.file);
        targets.extend(self.config_map());
        targets
    }

    /// The `ConfigMap` that holds its file, if it came from one.
    pub fn config_map(&self) -> Option<&Target> {
        self.expected_file.as_ref()?.config_map()
    }

    /// The file in this state of the pool's `ConfigMap`, if that file supersedes the pool's own.
    pub fn newer_file(&self, config_map: Option<&Object>) -> Option<Source> {
        let file = Source::from_config_map(self.config_map()?, config_map?)?;
        (self.expected_file.as_ref() != Some(&file)).then_some(file)
    }

    /// Keeps this pool in force although its file has become `invalid`. Any further edit supersedes it.
    pub fn stand_in_for(&mut self, invalid: &[Source]) {
        self.expected_file = in_config_map(invalid);
    }
}

fn in_config_map(sources: &[Source]) -> Option<Source> {
    sources.iter().find(|source| source.config_map().is_some()).cloned()
}

/// As [`Pool::kubelet_version`], while the pool is still being checked.
pub fn kubelet_version(file: &PoolFile, patches: &[Patch]) -> Version {
    let mut documents = patches.iter().flat_map(Patch::documents).rev();
    let patched_image = documents.find_map(|document| document["machine"]["kubelet"]["image"].as_str());
    let of_image = patched_image.and_then(Version::of_image);
    of_image.unwrap_or_else(|| file.kubelet_version().clone())
}
