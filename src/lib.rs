//! Keeps a Talos worker pool's `TalosConfigTemplate` in step with its Kamaji control plane.
//!
//! The product is the `talos-reconcile` command, and [`run`] is the library's only export.
//!
//! The source has five floors, and each imports only those below it: `commands`, `agent`, `client`, `config` and
//! `support`. To learn what the agent does to a cluster, read `agent`.

#![warn(clippy::pedantic, clippy::unwrap_used)]
#![allow(clippy::struct_field_names)] // fields mirror the pool file's keys
#![cfg_attr(test, allow(clippy::unwrap_used))] // a panic is how a test fails

mod agent;
mod client;
mod commands;
mod config;
#[cfg(test)]
mod fixtures;
mod support;

pub use commands::cli::run;
