//! `bootstrap.pki`: the tokens, the Talos CA and trustd's certificate.

mod cluster;
mod trustd;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::MANAGED_BY_LABEL;
use super::issue::{self, SecretData};
use crate::agent::execute::{Change, Writer};
use crate::agent::gather::{self, IfMissing, Objects};
use crate::client::{Api, Expect, MANAGER, Stop};
use crate::config::pool::{Names, Pool};
use crate::config::render::CLUSTER_LABEL;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;

const TLS: &str = "kubernetes.io/tls";

/// Creates what is missing, renews trustd's certificate, and puts each Secret that it writes in `objects`.
///
/// The template does not need trustd's certificate, so a failure of that is returned, to be reported later.
pub async fn ensure(
    writer: &mut Writer<'_>,
    pool: &Pool,
    objects: &mut Objects,
    if_missing: IfMissing,
    is_first_read: bool,
) -> Result<Option<Failure>, Stop> {
    cluster::require_cluster(writer.api, pool, objects, if_missing, is_first_read).await?;
    if gather::is_paused(pool, objects) {
        return Ok(None);
    }
    create_missing(writer, pool, objects).await?;
    match trustd::ensure(writer, pool, objects).await {
        Ok(()) => Ok(None),
        Err(Stop::Failed(failure)) => Ok(Some(failure)),
        Err(read_again) => Err(read_again),
    }
}

/// Creates the tokens and the Talos CA. Fails if one is missing but was in use, since a new one would split the cluster.
async fn create_missing(writer: &mut Writer<'_>, pool: &Pool, objects: &mut Objects) -> Result<(), Stop> {
    let api = writer.api;
    let names = &pool.names;

    refuse_if_lost(api, names, objects, &names.talos_secrets).await?;
    refuse_if_lost(api, names, objects, &names.talos_ca).await?;
    refuse_other_layout(pool, objects)?;

    if objects.optional(&names.talos_secrets)?.is_none() {
        let body = secret_body(names, objects, "Opaque", issue::tokens());
        store(writer, objects, &names.talos_secrets, body).await?;
    }
    if objects.optional(&names.talos_ca)?.is_none() {
        let data = issue::authority(&names.release, Timestamp::now());
        let data = data.map_err(|error| cannot_issue(&names.talos_ca, &error))?;
        let body = secret_body(names, objects, TLS, data);
        store(writer, objects, &names.talos_ca, body).await?;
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

fn cannot_issue(target: &Target, error: &rcgen::Error) -> Failure {
    let problem = format!("cannot issue {target}: {error}");
    Reason::UnusableInput.because(problem, "check this machine's clock, or create that Secret yourself")
}

/// It has no owner, since a recreated control plane needs the same CA.
fn secret_body(names: &Names, objects: &Objects, secret_type: &str, data: SecretData) -> Value {
    let mut body = json!({
        "metadata": {
            "labels": {
                MANAGED_BY_LABEL: MANAGER,
                CLUSTER_LABEL: gather::cluster::target(&names.cluster, objects).name,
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

/// Writes only over what was read. The loser of a race gets a conflict, and its next read finds the winner's Secret.
async fn store(writer: &mut Writer<'_>, objects: &mut Objects, target: &Target, body: Value) -> Result<(), Stop> {
    let (expect, change) = match objects.present(target) {
        Some(live) => (Expect::Unchanged(live), Change::RenewSecret(target.clone())),
        None => (Expect::Absent, Change::CreateSecret(target.clone())),
    };
    let apply = async |api: &Api| api.apply(target, &body, expect).await;
    let stored = writer.store(target, apply).await??;
    writer.record(change);
    // A dry run that the server did not check goes on with what it would have sent.
    objects.set(target, stored.or_else(|| serde_json::from_value(body).ok()));
    Ok(())
}
