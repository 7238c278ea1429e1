//! From a pool's files and inputs to a judged machineconfig. Nothing here does I/O or reads a clock.

pub mod inputs;
pub mod judge;
mod node_rules;
pub mod parsed_spec;
pub mod pool;
pub mod problems;
pub mod quantity;
pub mod registries;
pub mod render;
pub mod scalars;
mod talos;
pub mod version;

use pool::{InvalidPool, Overrides, Pool, Source};

/// Merges and checks a pool's files, as far as that needs no cluster.
///
/// `default_namespace` is given the control plane's name, and asked only if nothing names a namespace.
/// Fails if a file is unreadable or breaks a rule, with every mistake at once.
pub fn load(
    sources: &[Source],
    flags: &Overrides,
    default_namespace: &dyn Fn(&str) -> String,
) -> Result<Pool, InvalidPool> {
    let mut draft = pool::read(sources, flags, default_namespace)?;
    render::judge_without_inputs(&mut draft);
    draft.into_pool()
}
