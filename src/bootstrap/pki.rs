//! `bootstrap.pki`: the tokens, the Talos CA and trustd's certificate.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::MANAGED_BY_LABEL;
use super::issue::{self, SecretData};
use crate::api::{Api, ApiError, Expect, Fields, MANAGER, Object, Target};
use crate::certificate::{self, Certificate};
use crate::execute::{Change, Executor};
use crate::failure::{Failure, Reason};
use crate::gather::{self, Network, Objects};
use crate::pool::{Names, Pool};
use crate::render::CLUSTER_LABEL;

const TLS: &str = "kubernetes.io/tls";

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
    let names = &pool.names;
    let now = Timestamp::now();
    let live = objects.optional(&names.trustd)?;
    if live.is_some_and(|secret| !is_ours(secret)) {
        return Ok(());
    }
    let ca_secret = objects.required(&names.talos_ca, "")?;
    let ca = gather::authority(&names.talos_ca, ca_secret, &["tls.crt"], now)?;
    let hosts = names.host_aliases(&Network::of(pool, objects)?.dns_domain);
    if live.is_some_and(|secret| is_still_good(secret, &hosts, &ca.certificates, now)) {
        return Ok(());
    }

    let ca_key = ca_secret.secret_bytes("tls.key").unwrap_or_default();
    let issued = issue::server(&hosts, &ca.certificates, &ca_key, now);
    let mut data = issued.map_err(|error| cannot_issue(&names.trustd, &error))?;
    data.push(("ca.crt", ca_secret.secret_text("tls.crt").unwrap_or_default()));
    store(api, executor, objects, &names.trustd, secret_body(names, TLS, data)).await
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

fn is_still_good(secret: &Object, hosts: &[String], roots: &[Certificate], now: Timestamp) -> bool {
    let pem = secret.secret_bytes("tls.crt").unwrap_or_default();
    let Ok(chain) = certificate::parse_bundle(&pem) else {
        return false;
    };
    let leaf = &chain[0];
    leaf.dns_names == hosts && !leaf.ends_soon(now) && certificate::chains_to(&chain, roots)
}

fn cannot_issue(target: &Target, error: &rcgen::Error) -> Failure {
    Reason::UnusableInput.because(
        format!("cannot issue {target}: {error}"),
        "the Talos CA's Secret needs the matching PKCS #8 key in tls.key, or else issue this \
         certificate where that key is kept",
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
) -> Result<(), Failure> {
    let (expect, change) = match objects.present(target) {
        Some(live) => (Expect::Unchanged(live), Change::RenewSecret(target.clone())),
        None => (Expect::Absent, Change::CreateSecret(target.clone())),
    };
    let secret = match executor.apply(target, &body, expect).await {
        Ok(stored) => {
            executor.record(change);
            // A dry run that the server did not check goes on with what it would have sent.
            stored.or_else(|| serde_json::from_value(body).ok())
        }
        Err(ApiError::Conflict(_)) => api.get(target).await?,
        Err(error) => return Err(error.into()),
    };
    objects.set(target, secret);
    Ok(())
}
