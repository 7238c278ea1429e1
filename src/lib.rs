//! Keeps a Talos worker pool's `TalosConfigTemplate` in step with its Kamaji control plane.
//!
//! The product is the `talos-reconcile` command, and [`run`] is the library's only export.
//!
//! Each module imports only those after it in this list: `cli`, `diagnose` and `volumes`, `agent`, `pool`, `kube`,
//! `support`. To learn what the agent does to a cluster, read `agent`.

#![warn(clippy::pedantic, clippy::unwrap_used)]
#![allow(clippy::struct_field_names)] // fields mirror the pool file's keys
#![cfg_attr(test, allow(clippy::unwrap_used))] // a panic is how a test fails

mod agent;
mod cli;
mod diagnose;
#[cfg(test)]
mod fixtures;
mod kube;
mod pool;
mod support;
mod volumes;

pub use cli::run;
