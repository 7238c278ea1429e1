//! All that the agent does to a cluster. Start at `reconcile.rs`, which runs the other parts in order.

pub mod bootstrap;
pub mod execute;
pub mod gather;
pub mod permissions;
pub mod plan;
pub mod probe;
pub mod reconcile;
pub mod report;
