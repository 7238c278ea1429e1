//! `bootstrap.pki`: the tokens, the Talos CA and trustd's certificate.

mod cluster;
mod trustd;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::issue::{self, SecretData};
use crate::agent::execute::{Change, Writer};
use crate::agent::gather;
use crate::agent::gather::ownership::{self, MANAGED_BY_LABEL};
use crate::kube::{Api, Edit, Expect, MANAGER, Objects};
use crate::pool::render::CLUSTER_LABEL;
use crate::pool::{Names, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

const TLS: &str = "kubernetes.io/tls";

/// Creates what is missing, renews trustd's certificate, and puts each Secret that it writes in `objects`.
///
/// The template needs neither that certificate nor an owner on the Secrets, so a failure of those is returned.
pub async fn ensure(
    writer: &mut Writer<'_>,
    pool: &Pool,
    objects: &mut Objects,
    may_precede_control_plane: bool,
) -> Result<Option<Failure>, Failure> {
    cluster::require_cluster(writer.api, pool, objects, may_precede_control_plane).await?;
    if gather::is_paused(pool, objects) {
        return Ok(None);
    }
    create_missing(writer, pool, objects).await?;
    let finished = async {
        trustd::ensure(writer, pool, objects).await?;
        give_owner(writer, &pool.names, objects).await
    };
    match finished.await {
        Err(failure) if failure.is_to_read_again() => Err(failure),
        finished => Ok(finished.err()),
    }
}

/// Makes the Cluster an owner of those Secrets of ours that an earlier release made, or that a restore brought back.
async fn give_owner(writer: &mut Writer<'_>, names: &Names, objects: &Objects) -> Result<(), Failure> {
    let cluster = gather::cluster::required(&names.cluster, objects)?;
    for target in names.pki() {
        if let Some(secret) = objects.present(target)
            && let Some(patch) = ownership::patch(secret, cluster)
        {
            writer
                .store(target, &Edit::Merge(patch), Expect::Unchanged(secret))
                .await?
                .accepted()?;
            writer.record(Change::OwnSecret(target.clone()));
        }
    }
    Ok(())
}

/// Creates the tokens and the Talos CA. Fails if one is missing but was in use, since a new one would split the cluster.
async fn create_missing(writer: &mut Writer<'_>, pool: &Pool, objects: &mut Objects) -> Result<(), Failure> {
    let api = writer.api;
    let names = &pool.names;

    refuse_if_lost(api, names, objects, &names.talos_secrets).await?;
    refuse_if_lost(api, names, objects, &names.talos_ca).await?;
    refuse_other_layout(pool, objects)?;

    if objects.optional(&names.talos_secrets)?.is_none() {
        let body = secret_body(names, objects, "Opaque", issue::tokens())?;
        store(writer, objects, &names.talos_secrets, body).await?;
    }
    if objects.optional(&names.talos_ca)?.is_none() {
        let data = issue::authority(&names.release, Timestamp::now());
        let data = data.map_err(|error| cannot_issue(&names.talos_ca, &error))?;
        let body = secret_body(names, objects, TLS, data)?;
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
    let Some(evidence) = evidence_of_use(api, names, objects).await? else {
        return Ok(());
    };
    // Another pool may have made both between our two reads.
    let Some(made_meanwhile) = api.get(secret).await? else {
        return Err(Reason::UnusableInput.because(
            format!("{secret} is gone, but {evidence} shows that it was in use, and a new one would split the cluster"),
            "restore it from a backup, or to start afresh delete the trustd Secret, every pool's template and every Talos Machine",
        ));
    };
    objects.set(secret, Some(made_meanwhile));
    Ok(())
}

/// An object that would not exist if the cluster had never had its credentials.
async fn evidence_of_use(api: &Api, names: &Names, objects: &Objects) -> Result<Option<Target>, Failure> {
    for target in [&names.template, &names.trustd] {
        if objects.optional(target)?.is_some() {
            return Ok(Some(target.clone()));
        }
    }
    // The Machines of every pool count, since all pools share the credentials.
    let cluster = gather::cluster::target(&names.cluster, objects);
    let if_worker = |machine: &Object| {
        let is_talos = machine.text("/spec/bootstrap/configRef/kind") == Some(kinds::TALOS_CONFIG.name);
        let is_clusters = machine.text("/spec/clusterName") == Some(&cluster.name);
        let counts = is_talos && is_clusters && !machine.is_terminating();
        counts.then(|| kinds::MACHINE.named(&names.namespace, &machine.name_any()))
    };
    let mut workers = api
        .list(&kinds::MACHINE.all_in(&names.namespace), "", if_worker)
        .await?;
    Ok(workers.pop())
}

fn cannot_issue(target: &Target, error: &rcgen::Error) -> Failure {
    let problem = format!("cannot issue {target}: {error}");
    Reason::UnusableInput.because(problem, "check this machine's clock, or create that Secret yourself")
}

fn secret_body(names: &Names, objects: &Objects, secret_type: &str, data: SecretData) -> Result<Value, Failure> {
    let cluster = gather::cluster::required(&names.cluster, objects)?;
    let mut body = json!({
        "metadata": {
            "labels": {
                MANAGED_BY_LABEL: MANAGER,
                CLUSTER_LABEL: cluster.name_any(),
                // `clusterctl move` then takes it along even while a restore has left it without its owner.
                "clusterctl.cluster.x-k8s.io/move": "",
            },
            "ownerReferences": [ownership::reference_to(cluster)],
        },
        "type": secret_type,
    });
    for (key, value) in data {
        body["data"][key] = BASE64_STANDARD.encode(value).into();
    }
    Ok(body)
}

/// Writes only over what was read. The loser of a race gets a conflict, and its next read finds the winner's Secret.
async fn store(writer: &mut Writer<'_>, objects: &mut Objects, target: &Target, body: Value) -> Result<(), Failure> {
    let (expect, change) = match objects.present(target) {
        Some(live) => (Expect::Unchanged(live), Change::RenewSecret(target.clone())),
        None => (Expect::Absent, Change::CreateSecret(target.clone())),
    };
    let stored = writer
        .store(target, &Edit::Apply(body.clone()), expect)
        .await?
        .accepted()?;
    writer.record(change);
    // A dry run that the server did not check goes on with what it would have sent.
    objects.set(target, stored.or_else(|| serde_json::from_value(body).ok()));
    Ok(())
}
