//! Reads the cluster's objects, and turns them into the inputs of a render and the [`Live`] state of a plan.
//!
//! Nothing here writes.

pub mod cluster;
mod cluster_dns;
mod credentials;
mod deployment;
mod facts;
mod from_files;
mod inherited;

mod live;
mod network;

pub mod ownership;
mod pause;
mod port;
mod read;
mod skew;
#[cfg(test)]
mod tests;
pub mod trustd;

pub use credentials::{signing_key, talos_ca};
pub use deployment::MACHINE_VERSION;
pub use facts::Facts;
pub use from_files::ObjectFiles;
pub use live::{Live, LiveTemplate, read_stored_spec};
pub use network::{KAMAJI_SUBNETS, apiserver_address, declared_subnets, network};
pub use pause::{is_paused, pauses};
pub use port::DEFAULT_PORT;
pub use read::{read, targets};
pub use skew::KUBELET_LAG;

use crate::kube::Objects;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;

/// The fix for a missing object that Kamaji makes.
pub const FROM_KAMAJI: &str = "Kamaji creates it, so check the control plane's status";

/// The failure for a value in an object that no worker could use.
fn unusable(target: &Target, value: &str, why: &str) -> Failure {
    Reason::UnusableInput.because(format!("{target}: {value:?} {why}"), "")
}
