//! The tests that run a real kubelet, bare or under Talos, and the machines that they run it on.

mod boots;
mod container;
mod management;
mod newcomer;
mod node;
mod pods;
mod product;
mod refusals;
mod registry;
mod release;
mod rotation;
mod sandbox;
mod signer;
mod talos_node;
mod tenant;
mod trial;

mod worker;
