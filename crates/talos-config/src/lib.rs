//! Decodes, merges and judges the machineconfig of a Talos worker, as CABPT and the node itself will.
//!
//! Start at [`judge`]. Nothing here does I/O or reads a clock, and no message quotes a value that could be a secret.
//! What is known of Talos and the kubelet is data under `tables/`.

#![warn(clippy::pedantic, clippy::unwrap_used)]
#![allow(clippy::must_use_candidate, clippy::return_self_not_must_use)] // nearly every function here is pure
#![allow(clippy::missing_errors_doc, clippy::missing_panics_doc)] // each comment says when its function fails
#![cfg_attr(test, allow(clippy::unwrap_used))] // a panic is how a test fails

pub mod certificate;
pub mod credentials;
pub mod documents;
mod generated;
pub mod judge;
pub mod known;
mod node_rules;
pub mod patches;
pub mod problems;
pub mod registries;
pub mod reservations;
pub mod settings;
pub mod talos;
pub mod text;
pub mod version;
pub mod yaml;
