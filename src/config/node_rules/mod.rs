//! What Talos's own validation passes, and yet makes no working Node. `docs/node-rules.md` lists the rules.
//!
//! Each rule judges the merged config, so it does not matter whether a pool key or a patch gave a value.
//! Each runs once: when the pool is loaded if it needs nothing from the cluster, and otherwise at the render.
//! No message quotes a value that could be a secret.

mod config;
mod fields;
mod files;
mod flags;
mod identity;
mod kubelet_table;
mod labels;
mod mirrors;
mod nameservers;
mod reservations;
mod resource_maps;
mod restrictions;
mod taints;
#[cfg(test)]
mod tests;
mod value_types;
mod version;

pub use config::NodeConfig;

use crate::config::inputs::Inputs;
use crate::config::problems::Problems;

/// The rules that need no cluster. They may read only what `machineconfig::build_without_inputs` sets, and patches.
pub fn check_without_inputs(config: &NodeConfig<'_>, problems: &mut Problems) {
    version::check(config, problems);
    flags::check(config, problems);
    fields::check(config, problems);
    resource_maps::check(config, problems);
    labels::check(config, problems);
    taints::check(config, problems);
    mirrors::check(config, problems);
    files::check(config, problems);
    if let Some(size) = config.file.size() {
        reservations::check(config, &size, problems);
    }
}

/// The rules that need something from the cluster.
pub fn check_with_inputs(config: &NodeConfig<'_>, inputs: &Inputs, problems: &mut Problems) {
    if config.file.machine_config.is_some() {
        identity::check(config, inputs, problems);
    }
    nameservers::check(config, inputs, problems);
    let is_sized_by_instance_type = config.file.size().is_none();
    if is_sized_by_instance_type && let Some(size) = &inputs.size {
        reservations::check(config, size, problems);
    }
}
