//! Where the tenant's Pods find their DNS Service.

use std::net::IpAddr;

use talos_config::text::syntax;

use super::unusable;
use crate::support::failure::Failure;
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// The addresses that the control plane names. Empty if it leaves them to the service subnet.
///
/// Fails if one is malformed.
pub fn declared(target: &Target, control_plane: &Object) -> Result<Vec<IpAddr>, Failure> {
    // The addon's list wins even when it is empty, as in Kamaji's provider.
    let has_addon = control_plane.at("/spec/addons/coreDNS").is_object();
    let pointer = if has_addon {
        "/spec/addons/coreDNS/dnsServiceIPs"
    } else {
        "/spec/network/dnsServiceIPs"
    };

    let mut addresses = Vec::new();
    for text in control_plane.texts(pointer) {
        let address = syntax::address(text).map_err(|why| unusable(target, text, &format!("at {pointer} {why}")))?;
        addresses.push(address);
    }
    Ok(addresses)
}
