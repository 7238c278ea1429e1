//! `bootstrap.pki`: the tokens, the Talos CA and trustd's certificate.

use std::collections::BTreeSet;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::MANAGED_BY_LABEL;
use super::issue::{self, SecretData};
use crate::api::{Api, ApiError, Expect, Fields, MANAGER, Object, Target};
use crate::certificate::{self, Certificate};
use crate::execute::{Change, Executor};
use crate::failure::{Advice, Failure, Reason};
use crate::gather::{self, Network, Objects};
use crate::pool::{Names, Pool};
use crate::render::CLUSTER_LABEL;

const TLS: &str = "kubernetes.io/tls";
/// Each lost race is another pool's success, so a few more tries settle them all.
const MOST_RACES: usize = 20;

/// Whether our write was stored, or somebody else's came first.
#[derive(PartialEq, Eq)]
enum Race {
    Won,
    Lost,
}

/// Creates the tokens and the Talos CA where they are missing, and puts them in `objects`.
///
/// Fails if one is missing but was in use, since a new one would split the cluster.
pub async fn create_missing(
    api: &Api,
    executor: &mut Executor<'_>,
    pool: &Pool,
    objects: &mut Objects,
) -> Result<(), Failure> {
    let names = &pool.names;
    // An object that could not be read might be the one that says "paused".
    Network::of(pool, objects)?;
    objects.optional(&names.control_plane)?;
    refuse_if_lost(api, names, objects, &names.talos_secrets).await?;
    refuse_if_lost(api, names, objects, &names.talos_ca).await?;
    refuse_other_layout(pool, objects)?;

    if objects.optional(&names.talos_secrets)?.is_none() {
        let body = secret_body(names, "Opaque", issue::tokens());
        store(api, executor, objects, &names.talos_secrets, body).await?;
    }
    if objects.optional(&names.talos_ca)?.is_none() {
        let data = issue::authority(&names.release, Timestamp::now());
        let data = data.map_err(|error| cannot_issue(&names.talos_ca, &error))?;
        store(api, executor, objects, &names.talos_ca, secret_body(names, TLS, data)).await?;
    }
    Ok(())
}

/// What the agent creates has the default keys, and one Secret for each job. It is never overwritten.
fn refuse_other_layout(pool: &Pool, objects: &Objects) -> Result<(), Failure> {
    let names = &pool.names;
    let keys = &pool.file.sources.keys;
    let token_is_with_ca = names.talos_token == names.talos_ca;
    let rest_is_with_ca = names.talos_secrets == names.talos_ca;
    let token_is_apart = names.talos_token != names.talos_secrets;
    let renames_token = !token_is_apart && !keys.token().is_default();
    let renames_rest = [keys.bootstrap_token(), keys.cluster_id(), keys.cluster_secret()]
        .iter()
        .any(|key| !key.is_default());
    let renames_ca = !keys.talos_ca().is_default() || !keys.talos_ca_private_key().is_default();

    let layouts = [
        (&names.talos_secrets, renames_token || renames_rest),
        (&names.talos_ca, renames_ca || token_is_with_ca || rest_is_with_ca),
        (&names.talos_token, token_is_apart),
    ];
    for (target, is_other_layout) in layouts {
        if is_other_layout && objects.optional(target)?.is_none() {
            let problem =
                format!("{target} does not exist, and bootstrap.pki cannot create it as `sources` describes it");
            let fix = "create it yourself, or remove what `sources` says of its keys and its token";
            return Err(Reason::UnusableInput.because(problem, fix));
        }
    }
    Ok(())
}

async fn refuse_if_lost(api: &Api, names: &Names, objects: &mut Objects, secret: &Target) -> Result<(), Failure> {
    if objects.optional(secret)?.is_some() {
        return Ok(());
    }
    let evidence = if objects.optional(&names.template)?.is_some() {
        &names.template
    } else if objects.optional(&names.trustd)?.is_some() {
        &names.trustd
    } else {
        return Ok(());
    };
    // Another pool may have made both between our two reads.
    let Some(made_meanwhile) = api.get(secret).await? else {
        return Err(Reason::UnusableInput.because(
            format!("{secret} is gone, but {evidence} shows that it was in use, and a new one would split the cluster"),
            "restore it from a backup, or to start afresh delete the trustd Secret and every pool's template \
             and replace all workers",
        ));
    };
    objects.set(secret, Some(made_meanwhile));
    Ok(())
}

/// Issues trustd's certificate if it is missing, or is ours and no longer good. Fails without the CA's key.
pub async fn ensure_trustd(
    api: &Api,
    executor: &mut Executor<'_>,
    pool: &Pool,
    objects: &mut Objects,
) -> Result<(), Failure> {
    let target = &pool.names.trustd;
    // The winner of a race may be a pool with another address, so its certificate is judged in turn.
    for _ in 0..MOST_RACES {
        let Some(data) = new_trustd(pool, objects)? else {
            return Ok(());
        };
        let body = secret_body(&pool.names, TLS, data);
        let is_renewal = objects.present(target).is_some();
        if store(api, executor, objects, target, body).await? == Race::Lost {
            continue;
        }
        if is_renewal {
            let problem = format!("a running trustd keeps the old certificate of {target}");
            executor.warn(Advice::new(problem, "restart the control plane's Pods"));
        }
        return Ok(());
    }
    let problem = format!("{target} keeps changing");
    Err(Reason::Conflict.because(problem, "stop whatever else writes it"))
}

/// A new certificate for trustd, or `None` if the stored one is to stay.
fn new_trustd(pool: &Pool, objects: &Objects) -> Result<Option<SecretData>, Failure> {
    let names = &pool.names;
    let keys = &pool.file.sources.keys;
    let now = Timestamp::now();
    let live = objects.optional(&names.trustd)?;
    if live.is_some_and(|secret| !is_ours(secret)) {
        return Ok(None);
    }
    let ca_secret = objects.required(&names.talos_ca, "")?;
    let ca = gather::authority(&names.talos_ca, ca_secret, &keys.talos_ca(), now)?;
    let hosts = names.host_aliases(&Network::of(pool, objects)?.dns_domain);
    // The control plane mounts this Secret, so it cannot wait for that control plane's address.
    let address = gather::apiserver_address(pool, objects).ok();
    let chain = live.map(stored_chain).unwrap_or_default();
    if is_still_good(&chain, &hosts, address, &ca.certificates, now) {
        return Ok(None);
    }

    // Other pools, and workers that have yet to be rolled, may dial the addresses that it has.
    let mut addresses = BTreeSet::from_iter(address);
    if let Some(leaf) = chain.first() {
        addresses.extend(&leaf.addresses);
    }
    let mut covered = hosts.to_vec();
    covered.extend(addresses.iter().map(IpAddr::to_string));

    let (_, ca_key) = keys.talos_ca_private_key().find_in(ca_secret).unwrap_or_default();
    let issued = issue::server(&covered, &ca.certificates, &ca_key, now);
    let mut data = issued.map_err(|error| cannot_issue(&names.trustd, &error))?;
    data.push(("ca.crt", ca.pem));
    Ok(Some(data))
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

fn is_still_good(
    chain: &[Certificate],
    hosts: &[String],
    address: Option<IpAddr>,
    roots: &[Certificate],
    now: Timestamp,
) -> bool {
    let Some(leaf) = chain.first() else {
        return false;
    };
    let has_names = leaf.dns_names == hosts;
    let has_address = address.is_none_or(|address| leaf.addresses.contains(&address));
    has_names && has_address && !leaf.ends_soon(now) && certificate::chains_to(chain, roots)
}

fn cannot_issue(target: &Target, error: &rcgen::Error) -> Failure {
    Reason::UnusableInput.because(
        format!("cannot issue {target}: {error}"),
        "the Talos CA's Secret needs the matching PKCS #8 key in tls.key, or under the name in \
         sources.keys.talosCaPrivateKey; or else issue this certificate where that key is kept",
    )
}

/// It has no owner, since a recreated control plane needs the same CA.
fn secret_body(names: &Names, secret_type: &str, data: SecretData) -> Value {
    let mut body = json!({
        "metadata": {
            "labels": {
                MANAGED_BY_LABEL: MANAGER,
                CLUSTER_LABEL: names.cluster.name,
                // Without an owner, only this makes `clusterctl move` take it along.
                "clusterctl.cluster.x-k8s.io/move": "",
            },
        },
        "type": secret_type,
    });
    for (key, value) in data {
        body["data"][key] = BASE64_STANDARD.encode(value).into();
    }
    body
}

/// Writes only over what was read. The loser of a race takes the winner's Secret.
async fn store(
    api: &Api,
    executor: &mut Executor<'_>,
    objects: &mut Objects,
    target: &Target,
    body: Value,
) -> Result<Race, Failure> {
    let (expect, change) = match objects.present(target) {
        Some(live) => (Expect::Unchanged(live), Change::RenewSecret(target.clone())),
        None => (Expect::Absent, Change::CreateSecret(target.clone())),
    };
    let (secret, race) = match executor.apply(target, &body, expect).await {
        Ok(stored) => {
            executor.record(change);
            // A dry run that the server did not check goes on with what it would have sent.
            let secret = stored.or_else(|| serde_json::from_value(body).ok());
            (secret, Race::Won)
        }
        Err(ApiError::Conflict(_)) => (api.get(target).await?, Race::Lost),
        Err(error) => return Err(error.into()),
    };
    objects.set(target, secret);
    Ok(race)
}
