//! The writes that carry out a plan. `reconcile.rs` gives their order.
//!
//! A dry run sends the same writes for the server to check, but cannot delete and then create.

mod change;
pub mod deployment;
pub mod mutation;
pub mod prune;
mod replace;
pub mod rollout;
pub mod template;
mod writer;

pub use change::{Action, Change, TemplateChange};
pub use writer::{Outcome, Wake, Writer};
