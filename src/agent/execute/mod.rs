//! The writes that carry out a plan. `pass.rs` gives their order.
//!
//! A dry run sends the same writes for the server to check. It differs only where a write that is not stored cannot
//! do the real one's work: it rehearses a replace's create and delete apart, waits for no finalizer and no rollout,
//! renders with throwaway Secrets under `bootstrap.pki`, and only warns of a tenant that does not answer.

mod change;

pub mod mutation;
pub mod prune;
mod replace;
pub mod restart;
pub mod rollout;
pub mod template;
pub mod wake;
mod writer;

pub use change::{Action, Change, TemplateChange};
pub use writer::{Memory, Outcome, Progress, Sent, Writer};
