//! Runs the agent as a user would. Tests import all of it, with `use crate::harness::*`.
//!
//! `Invocation::run` and `run_intercepted` search the output for secrets. `Invocation::run` and `offline` have
//! talosctl validate the config. A process from `Invocation::start` gets neither unless its test asks.

mod accounts;
mod arrange;
mod example;
mod files;
mod inspect;
mod intercept;
mod invocation;
mod labelled;
mod leaks;
mod names;
mod offline;
mod snapshot;
mod stands;
mod tenants;
mod values;
mod writes;

pub use serde_json::{Value, json};
pub use stand::agent::{Finished, Running, run, signal};
pub use stand::pki::{Identity, decode, encode};
pub use stand::proxy::{Call, Fault, Proxy};
pub use stand::table::*;
pub use stand::talosctl::*;
pub use stand::text::*;
pub use stand::webhook::{CABPT, POLICY, Verdict};
pub use stand::{Crds, RELEASE, Site, Stand, TEMPLATE, TOKENS, eventually, programs, until};

pub use self::accounts::*;
pub use self::arrange::*;
pub use self::example::*;
pub use self::files::*;
pub use self::inspect::*;
pub use self::intercept::*;
pub use self::invocation::*;
pub use self::labelled::*;
pub use self::leaks::*;
pub use self::names::*;
pub use self::offline::*;
pub use self::snapshot::*;
pub use self::stands::*;
pub use self::tenants::*;
pub use self::values::*;
pub use self::writes::*;
