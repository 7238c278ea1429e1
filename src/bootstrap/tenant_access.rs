//! Connects to the tenant cluster with a kubeconfig that is treated as data.

use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::api::{Api, Fields, connect};
use crate::failure::{Failure, Reason};
use crate::gather::{FROM_KAMAJI, Objects};
use crate::pool::Pool;

pub fn kubeconfig_text(pool: &Pool, objects: &Objects) -> Result<String, Failure> {
    let target = &pool.names.admin_kubeconfig;
    let key = pool.file.admin_kubeconfig_key();
    let text = objects.required(target, FROM_KAMAJI)?.secret_text(key);
    text.filter(|text| !text.is_empty()).ok_or_else(|| {
        Reason::Waiting.because(
            format!("{target} has no key {key}"),
            "wait for Kamaji, or name another in sources.adminKubeconfigKey",
        )
    })
}

/// A client for the tenant, under the same limit and dry-run setting as `management`.
pub async fn connect(management: &Api, pool: &Pool, objects: &Objects) -> Result<Api, Failure> {
    let unusable = |why: &str| {
        Reason::UnusableInput.because(
            format!("the kubeconfig in {} is refused: {why}", pool.names.admin_kubeconfig),
            "use one with its CA and credentials inline, as Kamaji writes it",
        )
    };
    let kubeconfig =
        Kubeconfig::from_yaml(&kubeconfig_text(pool, objects)?).map_err(|error| unusable(&connect::explain(&error)))?;
    if let Some(field) = reaches_outside(&kubeconfig) {
        return Err(unusable(&format!(
            "it has {field}, which would run a program or read a file in this Pod"
        )));
    }
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
    let transport = connect::transport(config.map_err(|error| unusable(&connect::explain(&error)))?);
    Ok(Api::new(
        transport.map_err(|failure| unusable(&failure.advice.problem))?,
        management.limit.clone(),
        management.dry_run,
    ))
}

/// Whoever can write that Secret must not gain our Pod's files or processes by it.
fn reaches_outside(kubeconfig: &Kubeconfig) -> Option<&'static str> {
    let users = kubeconfig
        .auth_infos
        .iter()
        .filter_map(|named| named.auth_info.as_ref())
        .flat_map(|user| {
            [
                ("exec", user.exec.is_some()),
                ("auth-provider", user.auth_provider.is_some()),
                ("tokenFile", user.token_file.is_some()),
                ("client-certificate", user.client_certificate.is_some()),
                ("client-key", user.client_key.is_some()),
            ]
        });
    let clusters = kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref());
    let mut fields =
        users.chain(clusters.map(|cluster| ("certificate-authority", cluster.certificate_authority.is_some())));
    fields.find(|(_, is_set)| *is_set).map(|(field, _)| field)
}
