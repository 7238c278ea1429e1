//! The tests that run a real kubelet, and the machines that they run it on.

mod boots;
mod container;
mod join;
mod management;
mod node;
mod pods;
mod product;
mod refusals;
mod registry;
mod release;
mod sandbox;
mod signer;
mod talos;
mod talos_node;
mod tenant;
mod trial;
mod worker;
