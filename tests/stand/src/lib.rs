//! A real etcd and kube-apiserver on loopback, with a webhook that answers as CABPT's does.
//!
//! The interface is blocking and panics on failure, since its callers are tests.

#![warn(missing_docs)]

pub mod agent;
mod audit;
pub mod client;
pub mod controllers;
pub mod crds;
pub mod download;
mod finished;
mod fixtures;
mod parallel;
pub mod pki;
mod played;
pub mod process;
pub mod programs;
pub mod proxy;
pub mod relay;
mod serve;
mod server;
mod site;
mod stand;
pub mod table;
pub mod talosctl;
pub mod text;
mod wait;
pub mod webhook;

pub use crds::Crds;
pub use fixtures::{RELEASE, TEMPLATE, TOKENS};
pub use parallel::in_parallel;
pub use server::Server;
pub use site::Site;
pub use stand::Stand;
pub use wait::{eventually, until};
