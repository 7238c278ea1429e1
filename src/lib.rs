//! Keeps a Talos worker pool's `TalosConfigTemplate` in step with its Kamaji control plane.
//!
//! The product is the `talos-reconcile` command, and [`run`] is the library's only export.
//! Data flows one way: `pool` and `gather` feed `render`, then `plan`, then `execute`.

#![warn(clippy::pedantic, clippy::unwrap_used)]
#![allow(clippy::struct_field_names)] // fields mirror the pool file's keys
#![cfg_attr(test, allow(clippy::unwrap_used))] // a panic is how a test fails

mod api;
mod bootstrap;
mod certificate;
mod check;
mod cli;
mod execute;
mod failure;
#[cfg(test)]
mod fixtures;
mod fleet;
mod gather;
mod logging;
mod node_rules;
mod parsed_spec;
mod permissions;
mod plan;
mod pool;
mod reconcile;
mod registries;
mod render;
mod report;
mod secrets;
mod spelling;
mod talos;
mod volumes;
mod watch;
mod yaml;

pub use cli::run;
