//! All that the agent does to a cluster. Start at `pass.rs`, which runs the other parts in order.

pub mod bootstrap;
pub mod driver;
pub mod execute;
pub mod gather;
pub mod managed;
mod pass;
pub mod permissions;
pub mod plan;
pub mod probe;
pub mod report;
