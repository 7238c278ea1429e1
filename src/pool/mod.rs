//! Pool files in, a checked [`Pool`] out.

mod effective;
pub mod file;
mod names;
mod patches;
mod problems;
pub mod quantity;
pub mod reservations;
mod restrictions;
mod rules;
pub mod scalars;
pub mod schema;
mod source;
mod substrate;
mod values;
pub mod version;

use file::PoolFile;
pub use names::{Names, Overrides};
use problems::Problems;
pub use source::Source;
pub use values::HELM_RELEASE_PREFIX;

use crate::api::Target;
use crate::failure::{Advice, Failure, Reason};

/// A worker pool whose files have passed every check that needs no cluster.
#[derive(Debug)]
pub struct Pool {
    /// All of its files, merged.
    pub file: PoolFile,
    pub names: Names,
    /// The text of each Talos patch, as the template will hold it.
    pub patches: Vec<String>,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<Advice>,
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
        let mut problems = Problems::default();
        let Some(values) = values::merge(sources, &mut problems) else {
            return Err(InvalidPool {
                errors: problems.errors,
                template: None,
            });
        };

        let file: PoolFile = schema::read(&values.entries, &mut problems);
        let names = Names::resolve(&file, &values, flags, default_namespace, &mut problems);
        rules::check(&file, &mut problems);
        let patches = patches::read(&file, &mut problems);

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

    /// Everything that a reconcile reads by name, each once.
    pub fn targets(&self) -> Vec<&Target> {
        self.names.targets(&self.file)
    }
}
