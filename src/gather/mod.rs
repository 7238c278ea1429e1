//! Reads the cluster's objects, and turns them into the [`Inputs`] of a render and the [`Live`] state of a plan.

mod cluster_dns;
mod credentials;
mod form;
mod from_files;
mod inputs;
mod live;
mod network;
mod objects;
mod pause;
mod port;
mod skew;
mod wait;

pub use credentials::{Tokens, authority, tokens};
pub use form::{Form, NO_MODULES_ANNOTATION};
pub use from_files::ObjectFiles;
pub use inputs::{Inputs, Survey};
pub use live::{Live, read_stored_spec};
pub use network::{KAMAJI_SUBNETS, Network, apiserver_address};
pub use objects::Objects;
pub use pause::{is_paused, pauses};
pub use port::apiserver_port;
pub use wait::{IfMissing, until_usable};

use crate::api::Target;
use crate::failure::{Failure, Reason};

/// The fix for a missing object that Kamaji makes.
pub const FROM_KAMAJI: &str = "Kamaji creates it, so check the control plane's status";

/// The failure for a value in an object that no worker could use.
fn unusable(target: &Target, value: &str, why: &str) -> Failure {
    Reason::UnusableInput.because(format!("{target}: {value:?} {why}"), "")
}
