//! What Talos's own validation passes, and yet makes no working Node. `docs/node-rules.md` lists the rules.
//!
//! Each rule judges the merged config, so it does not matter whether a pool key or a patch gave a value.
//! No message quotes a value that could be a secret.

mod config;
mod endpoint;
mod fields;
mod files;
mod flags;
mod gates;
mod identity;
mod join;
mod kubelet_table;
mod labels;
mod mounts;
mod nameservers;
mod node_ip;
mod registries;
mod reservations;
mod resource_maps;
mod restrictions;
mod shared;
mod shutdown;
mod taints;
mod value_types;
mod version;
mod well_formed;

pub use config::NodeConfig;
pub use identity::{Comparison, Difference, compare};
pub use join::{Join, TrustdBy};

use crate::known::Known;
use crate::problems::Problems;

/// Adds to `problems` every rule that the merged config breaks.
pub fn check(config: &NodeConfig<'_>, known: &Known<'_>, problems: &mut Problems) {
    version::check(config, problems);
    flags::check(config, problems);
    fields::check(config, problems);
    gates::check(config, problems);
    shutdown::check(config, problems);
    resource_maps::check(config, problems);
    labels::check(config, problems);
    taints::check(config, problems);
    registries::check(config, problems);
    files::check(config, problems);
    mounts::check(config, problems);
    node_ip::check(config, problems);
    shared::check(config, problems);
    if let Some(size) = known.size {
        reservations::check(config, size, problems);
    }
    if let Some(network) = known.network {
        nameservers::check(config, network, problems);
    }
}
