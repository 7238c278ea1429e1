//! Keeps trustd's certificate in step with the Talos CA.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::slice;

use jiff::Timestamp;

use super::{TLS, cannot_issue, secret_body, store};
use crate::agent::bootstrap::issue::{self, SecretData};
use crate::agent::execute::Writer;
use crate::agent::gather;
use crate::agent::gather::ownership::is_ours;
use crate::agent::gather::trustd::CHANGED_ANNOTATION;
use crate::kube::Objects;
use crate::pool::Pool;
use crate::support::certificate::{self, Certificate};
use crate::support::failure::Failure;
use crate::support::object::{Fields, Object};

/// Issues trustd's certificate if it is missing, or is ours and no longer good. Fails without the CA's key.
pub async fn ensure(writer: &mut Writer<'_>, pool: &Pool, objects: &mut Objects) -> Result<(), Failure> {
    let names = &pool.names;
    let Some(data) = new_trustd(pool, objects)? else {
        return Ok(());
    };
    let mut body = secret_body(names, objects, TLS, data)?;
    let may_be_running = objects.present(&names.trustd).is_some() || objects.present(&names.template).is_some();
    if may_be_running {
        body["metadata"]["annotations"][CHANGED_ANNOTATION] = "true".into();
    }
    store(writer, objects, &names.trustd, body).await
}

/// A new certificate for trustd, or `None` if the stored one is to stay.
fn new_trustd(pool: &Pool, objects: &Objects) -> Result<Option<SecretData>, Failure> {
    let names = &pool.names;
    let now = Timestamp::now();
    let live = objects.optional(&names.trustd)?;
    if live.is_some_and(|secret| !is_ours(secret)) {
        return Ok(None);
    }
    let ca = gather::talos_ca(pool, objects, now)?;
    let signer = &ca.certificates[0];
    let hosts = names.host_aliases(&gather::network(pool, objects)?.dns_domain);
    // The control plane mounts this Secret, so it cannot wait for that control plane's address.
    let address = gather::apiserver_address(pool, objects).ok();
    let chain = live.map(stored_chain).unwrap_or_default();
    let key = live
        .and_then(|secret| secret.secret_bytes("tls.key"))
        .unwrap_or_default();
    if is_still_good(&chain, &hosts, address, signer) && certificate::has_key(&chain[0], &key) == Some(true) {
        return Ok(None);
    }

    // Other pools, and workers that have yet to be rolled, may dial the addresses that it has.
    let mut addresses = BTreeSet::from_iter(address);
    if let Some(leaf) = chain.first() {
        addresses.extend(&leaf.addresses);
    }
    let mut covered = hosts.to_vec();
    covered.extend(addresses.iter().map(IpAddr::to_string));

    let key = gather::signing_key(pool, objects, signer, now);
    let key = key.map_err(|failure| failure.context(format!("cannot issue {}", names.trustd)))?;
    let issued = issue::server(&covered, signer, &key, now);
    let mut data = issued.map_err(|error| cannot_issue(&names.trustd, &error))?;
    data.push(("ca.crt", ca.pem));
    Ok(Some(data))
}

/// The certificates in a TLS Secret, leaf first. Empty if they are damaged.
fn stored_chain(secret: &Object) -> Vec<Certificate> {
    let pem = secret.secret_bytes("tls.crt").unwrap_or_default();
    certificate::parse_bundle(&pem).unwrap_or_default()
}

/// A certificate from another CA of the bundle would fail as soon as that one is dropped.
fn is_still_good(chain: &[Certificate], hosts: &[String], address: Option<IpAddr>, signer: &Certificate) -> bool {
    let Some(leaf) = chain.first() else {
        return false;
    };
    let has_names = leaf.dns_names == hosts;
    let has_address = address.is_none_or(|address| leaf.addresses.contains(&address));
    let is_signers = certificate::chains_to(chain, slice::from_ref(signer));
    let lasts_as_long = leaf.not_after.as_second() >= signer.not_after.as_second();
    has_names && has_address && is_signers && lasts_as_long
}
