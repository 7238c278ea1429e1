//! `bootstrap.pki`: the tokens, the Talos CA and trustd's certificate.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::issue::{self, Data};
use crate::api::{ApiError, Expect, Fields, MANAGER, Object, Target};
use crate::certificate::{self, Certificate};
use crate::execute::Run;
use crate::failure::{Failure, Reason};
use crate::gather::{self, Network, Objects};
use crate::render::CLUSTER_LABEL;
use crate::report::Action;

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const TLS: &str = "kubernetes.io/tls";

/// Creates what is absent and puts it in `objects`.
///
/// The inner result is trustd's: the template does not need that certificate, so its failure can wait.
pub async fn ensure(run: &mut Run<'_>, objects: &mut Objects) -> Result<Result<(), Failure>, Failure> {
    let (pool, now) = (run.pool, Timestamp::now());
    let names = &pool.names;
    if !pool.file.bootstrap.pki || run.report.paused {
        return Ok(Ok(()));
    }
    // An object that could not be read might be the one that says "paused".
    Network::of(pool, objects)?;
    objects.optional(&names.control_plane)?;
    refuse_to_split(run, objects).await?;
    if objects.optional(&names.talos_secrets)?.is_none() {
        store(run, objects, &names.talos_secrets, "Opaque", issue::tokens()).await?;
    }
    if objects.optional(&names.talos_ca)?.is_none() {
        let data = issue::authority(&names.release, now).map_err(|error| cannot_issue(&names.talos_ca, &error))?;
        store(run, objects, &names.talos_ca, TLS, data).await?;
    }
    Ok(ensure_trustd(run, objects, now).await)
}

async fn refuse_to_split(run: &Run<'_>, objects: &mut Objects) -> Result<(), Failure> {
    let names = &run.pool.names;
    for target in [&names.talos_secrets, &names.talos_ca] {
        if objects.optional(target)?.is_some() {
            continue;
        }
        for sign in [&names.template, &names.trustd] {
            if objects.optional(sign)?.is_none() {
                continue;
            }
            // Another pool may have made both between our two reads.
            let again = run.api.get(target).await?.ok_or_else(|| {
                Reason::UnusableInput.because(
                    format!(
                        "{target} is gone, but {sign} shows that it was in use, and a new one would \
                             split the cluster"
                    ),
                    "restore it from a backup, or to start afresh delete the trustd Secret and every \
                     pool's template and replace all workers",
                )
            })?;
            objects.set(target, Some(again));
        }
    }
    Ok(())
}

async fn ensure_trustd(run: &mut Run<'_>, objects: &mut Objects, now: Timestamp) -> Result<(), Failure> {
    let names = &run.pool.names;
    let live = objects.optional(&names.trustd)?;
    if live.is_some_and(|secret| !is_ours(secret)) {
        return Ok(());
    }
    let ca_secret = objects.required(&names.talos_ca, "")?;
    let ca = gather::authority(&names.talos_ca, ca_secret, &["tls.crt"], now)?;
    let wanted = names.host_aliases(&Network::of(run.pool, objects)?.dns_domain);
    let is_good = |chain: Vec<Certificate>| {
        chain[0].dns_names == wanted && !chain[0].ends_soon(now) && certificate::chains_to(&chain, &ca.certificates)
    };
    if live
        .and_then(|secret| certificate::parse_bundle(&secret.secret_bytes("tls.crt")?).ok())
        .is_some_and(is_good)
    {
        return Ok(());
    }
    let ca_key = ca_secret.secret_bytes("tls.key").unwrap_or_default();
    let mut data =
        issue::server(&wanted, &ca.certificates, &ca_key, now).map_err(|error| cannot_issue(&names.trustd, &error))?;
    data.push(("ca.crt", ca_secret.secret_text("tls.crt").unwrap_or_default()));
    store(run, objects, &names.trustd, TLS, data).await
}

/// cert-manager keeps a Secret's labels when it takes one over.
fn is_ours(secret: &Object) -> bool {
    let has_controller = secret
        .metadata
        .owner_references
        .iter()
        .flatten()
        .any(|owner| owner.controller == Some(true));
    secret.label(MANAGED_BY) == Some(MANAGER)
        && secret.annotation("cert-manager.io/certificate-name").is_none()
        && !has_controller
}

fn cannot_issue(target: &Target, error: &rcgen::Error) -> Failure {
    Reason::UnusableInput.because(
        format!("cannot issue {target}: {error}"),
        "the Talos CA's Secret needs the matching PKCS #8 key in tls.key, or else issue this \
         certificate where that key is kept",
    )
}

/// Writes only over what was read. The loser of a race takes the winner's Secret.
async fn store(
    run: &mut Run<'_>,
    objects: &mut Objects,
    target: &Target,
    kind: &str,
    data: Data,
) -> Result<(), Failure> {
    let data: Value = data
        .into_iter()
        .map(|(key, value)| (key, BASE64_STANDARD.encode(value)))
        .collect();
    // No owner, since a recreated control plane needs the same CA. The last label makes `clusterctl move` take it.
    let labels = json!({
        MANAGED_BY: MANAGER,
        CLUSTER_LABEL: run.pool.names.cluster.name,
        "clusterctl.cluster.x-k8s.io/move": "",
    });
    let body = json!({"metadata": {"labels": labels}, "type": kind, "data": data});
    let (verb, expect) = objects
        .present(target)
        .map_or(("create", Expect::Absent), |live| ("renew", Expect::Unchanged(live)));
    let stored = match run.checked(run.api.apply(target, body.clone(), expect).await) {
        Err(ApiError::Conflict(_)) => run.api.get(target).await?,
        outcome => {
            let stored = outcome?.or_else(|| serde_json::from_value(body).ok());
            run.report.changed(Action::Configured, format!("{verb} {target}"));
            stored
        }
    };
    objects.set(target, stored);
    Ok(())
}
