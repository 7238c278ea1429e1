//! Keeps trustd's certificate in step with the Talos CA, and says when the sidecar must restart.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::slice;

use jiff::Timestamp;
use kube::ResourceExt;
use secrecy::ExposeSecret;

use super::{TLS, cannot_issue, secret_body, store};
use crate::agent::bootstrap::MANAGED_BY_LABEL;
use crate::agent::bootstrap::issue::{self, SecretData};
use crate::agent::execute::Writer;
use crate::agent::gather::{self, Objects};
use crate::client::{MANAGER, Stop};
use crate::config::parsed_spec::TEMPLATE_SPEC;
use crate::config::pool::Pool;
use crate::support::certificate::{self, Certificate, PrivateKey};
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Issues trustd's certificate if it is missing, or is ours and no longer good. Fails without the CA's key.
pub async fn ensure(writer: &mut Writer<'_>, pool: &Pool, objects: &mut Objects) -> Result<(), Stop> {
    let names = &pool.names;
    warn_of_new_ca_or_token(writer, pool, objects);
    let Some(data) = new_trustd(pool, objects)? else {
        return Ok(());
    };
    // Before the write: if its reply is lost, the next read finds nothing left to renew.
    let may_be_running = objects.present(&names.trustd).is_some() || objects.present(&names.template).is_some();
    if may_be_running {
        writer.warn(restart_advice("certificate", &names.trustd));
    }
    let body = secret_body(names, objects, TLS, data);
    store(writer, objects, &names.trustd, body).await
}

/// The sidecar reads its certificate, the CA and the token once, when it starts.
fn restart_advice(credential: &str, secret: &Target) -> Advice {
    let problem = format!("a running trustd keeps the old {credential} of {secret}");
    Advice::new(problem, "restart the control plane's Pods")
}

/// The stored template shows which CA and token were in use until now.
fn warn_of_new_ca_or_token(writer: &mut Writer<'_>, pool: &Pool, objects: &Objects) {
    let names = &pool.names;
    let Some(template) = objects.present(&names.template) else {
        return;
    };
    let spec = gather::read_stored_spec(template.at(TEMPLATE_SPEC));
    let machine = &spec.as_json()["data"]["machine"];

    if let Some(old) = machine["ca"]["crt"].as_str()
        && let Some(secret) = objects.present(&names.talos_ca)
        && let Ok(ca) = gather::authority(
            &names.talos_ca,
            secret,
            &pool.file.sources.keys.talos_ca(),
            Timestamp::now(),
        )
        && ca.base64 != old
    {
        writer.warn(restart_advice("CA", &names.talos_ca));
    }
    if let Some(old) = machine["token"].as_str()
        && let Ok(tokens) = gather::tokens(pool, objects, "")
        && tokens.machine.expose_secret() != old
    {
        writer.warn(restart_advice("token", &names.talos_token));
    }
}

/// A new certificate for trustd, or `None` if the stored one is to stay.
fn new_trustd(pool: &Pool, objects: &Objects) -> Result<Option<SecretData>, Failure> {
    let names = &pool.names;
    let now = Timestamp::now();
    let live = objects.optional(&names.trustd)?;
    if live.is_some_and(|secret| !is_ours(secret)) {
        return Ok(None);
    }
    let ca_secret = objects.required(&names.talos_ca, "")?;
    let ca = gather::authority(&names.talos_ca, ca_secret, &pool.file.sources.keys.talos_ca(), now)?;
    let signer = &ca.certificates[0];
    let hosts = names.host_aliases(&gather::network(pool, objects)?.dns_domain);
    // The control plane mounts this Secret, so it cannot wait for that control plane's address.
    let address = gather::apiserver_address(pool, objects).ok();
    let chain = live.map(stored_chain).unwrap_or_default();
    if is_still_good(&chain, &hosts, address, signer, now) {
        return Ok(None);
    }

    // Other pools, and workers that have yet to be rolled, may dial the addresses that it has.
    let mut addresses = BTreeSet::from_iter(address);
    if let Some(leaf) = chain.first() {
        addresses.extend(&leaf.addresses);
    }
    let mut covered = hosts.to_vec();
    covered.extend(addresses.iter().map(IpAddr::to_string));

    let key = signing_key(pool, ca_secret, signer, now)?;
    let issued = issue::server(&covered, signer, &key, now);
    let mut data = issued.map_err(|error| cannot_issue(&names.trustd, &error))?;
    data.push(("ca.crt", ca.pem));
    Ok(Some(data))
}

/// Reading the CA has already shown that a key which can be parsed is the signer's.
fn signing_key(pool: &Pool, ca_secret: &Object, signer: &Certificate, now: Timestamp) -> Result<PrivateKey, Failure> {
    let names = &pool.names;
    let refuse = |why: String, fix: String| {
        let problem = format!("cannot issue {}: {why}", names.trustd);
        Reason::UnusableInput.because(problem, fix)
    };
    if !signer.is_in_date(now) {
        let why = format!("the first certificate of {} is not in date", names.talos_ca);
        return Err(refuse(
            why,
            "put one that is in date first, and store its key".to_owned(),
        ));
    }
    let place = pool.file.sources.keys.talos_ca_private_key();
    let (_, pem) = place.find_in(ca_secret).unwrap_or_default();
    PrivateKey::parse(&pem).ok_or_else(|| {
        let why = format!("{} has no key in {place} that the agent can sign with", names.talos_ca);
        let fix = format!(
            "store an unencrypted Ed25519, P-256, P-384 or RSA (2048 to 4096 bits) key there, or name another entry \
             in {}; or else issue this certificate where the key is kept",
            place.setting()
        );
        refuse(why, fix)
    })
}

fn is_ours(secret: &Object) -> bool {
    let has_controller = secret
        .owner_references()
        .iter()
        .any(|owner| owner.controller == Some(true));
    // cert-manager keeps a Secret's labels when it takes one over.
    let is_cert_managers = secret.annotation("cert-manager.io/certificate-name").is_some();
    secret.label(MANAGED_BY_LABEL) == Some(MANAGER) && !is_cert_managers && !has_controller
}

/// The certificates in a TLS Secret, leaf first. Empty if they are damaged.
fn stored_chain(secret: &Object) -> Vec<Certificate> {
    let pem = secret.secret_bytes("tls.crt").unwrap_or_default();
    certificate::parse_bundle(&pem).unwrap_or_default()
}

/// A certificate from another CA of the bundle would fail as soon as that one is dropped.
fn is_still_good(
    chain: &[Certificate],
    hosts: &[String],
    address: Option<IpAddr>,
    signer: &Certificate,
    now: Timestamp,
) -> bool {
    let Some(leaf) = chain.first() else {
        return false;
    };
    let has_names = leaf.dns_names == hosts;
    let has_address = address.is_none_or(|address| leaf.addresses.contains(&address));
    let is_signers = certificate::chains_to(chain, slice::from_ref(signer));
    has_names && has_address && is_signers && !leaf.ends_soon(now)
}
