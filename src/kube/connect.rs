//! Finds credentials as kubectl does, and connects.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{Cluster, KubeConfigOptions, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

use super::proxy::proxy_for;
use super::transport::Transport;
use crate::support::failure::{Failure, Reason};

/// Reads the given kubeconfig, else kubectl's, else the Pod's account. Fails if none is usable.
pub async fn config(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Config, Failure> {
    let paths = match kubeconfig {
        Some(path) => vec![path.to_owned()],
        None => default_paths(),
    };
    let config = if paths.is_empty() && context.is_none() {
        pod_config().map_err(|error| format!("found no kubeconfig, and no Pod credentials ({error})"))
    } else {
        let config = merged_config(&paths, context).await;
        config.map_err(|error| format!("the kubeconfig is unusable: {}", explain(&error)))
    };
    let fix = "pass a working kubeconfig with --kubeconfig or KUBECONFIG";
    config.map_err(|problem| Reason::BadUsage.because(problem, fix))
}

fn default_paths() -> Vec<PathBuf> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let mut paths = Vec::new();
    if !listed.is_empty() {
        paths.extend(std::env::split_paths(&listed));
    } else if let Some(home) = std::env::home_dir() {
        paths.push(home.join(".kube/config"));
    }
    paths.retain(|path| path.exists());
    paths
}

fn pod_config() -> Result<Config, kube::config::InClusterError> {
    let mut config = Config::incluster()?;
    config.proxy_url = proxy_for(&config.cluster_url);
    Ok(config)
}

async fn merged_config(paths: &[PathBuf], context: Option<&str>) -> Result<Config, KubeconfigError> {
    let mut merged = Kubeconfig::default();
    for path in paths {
        let mut next = Kubeconfig::read_from(path)?;
        // kubectl writes an empty one into each new file, where it must not hide that of a later file.
        next.current_context.take_if(|name| name.is_empty());
        merged = merged.merge(next)?;
    }
    select(merged, context).await
}

/// The settings of one context, by default the current one. Reads the CA's file, but runs nothing.
pub async fn select(mut kubeconfig: Kubeconfig, context: Option<&str>) -> Result<Config, KubeconfigError> {
    for cluster in kubeconfig
        .clusters
        .iter_mut()
        .filter_map(|named| named.cluster.as_mut())
    {
        respell(cluster);
    }
    let options = KubeConfigOptions {
        context: context.filter(|name| !name.is_empty()).map(str::to_owned),
        ..KubeConfigOptions::default()
    };
    let has_own_proxy = own_proxy(&kubeconfig, options.context.as_ref()).is_some_and(|url| !url.is_empty());
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await?;
    if !has_own_proxy {
        config.proxy_url = proxy_for(&config.cluster_url);
    }
    if config.default_namespace.is_empty() {
        "default".clone_into(&mut config.default_namespace);
    }
    Ok(config)
}

/// The `proxy-url` of a context's cluster. It wins over the environment, `NO_PROXY` included.
fn own_proxy<'a>(kubeconfig: &'a Kubeconfig, context: Option<&String>) -> Option<&'a String> {
    let context_name = context.or(kubeconfig.current_context.as_ref())?;
    let context = kubeconfig.contexts.iter().find(|named| named.name == *context_name)?;
    let cluster_name = &context.context.as_ref()?.cluster;
    let cluster = kubeconfig.clusters.iter().find(|named| named.name == *cluster_name)?;
    cluster.cluster.as_ref()?.proxy_url.as_ref()
}

/// Rewrites what kubectl accepts and kube does not.
fn respell(cluster: &mut Cluster) {
    if let Some(data) = &mut cluster.certificate_authority_data {
        data.retain(|character| !character.is_whitespace());
    }
    cluster.certificate_authority_data.take_if(|data| data.is_empty());
}

/// Words a kubeconfig's error. A parse error would quote the lines around it, credentials included.
pub fn explain(error: &KubeconfigError) -> String {
    let KubeconfigError::Parse(parse_error) = error else {
        return error.to_string();
    };
    match parse_error.location() {
        Some(location) => format!("it is not valid YAML of that kind at line {}", location.line()),
        None => "it is not valid YAML of that kind".to_owned(),
    }
}

/// Prepares the connections for `config`, which read no answer beyond `largest_answer` bytes.
///
/// Fails if its credentials or certificates cannot be loaded.
pub fn transport(mut config: Config, largest_answer: usize) -> Result<Transport, Failure> {
    // To kubectl, an empty field is an absent one.
    let user = &mut config.auth_info;
    for secret in [&mut user.token, &mut user.client_key_data, &mut user.password] {
        secret.take_if(|secret| secret.expose_secret().is_empty());
    }
    for text in [
        &mut user.client_certificate_data,
        &mut user.username,
        &mut user.impersonate,
    ] {
        text.take_if(|text| text.is_empty());
    }
    config.tls_server_name.take_if(|name| name.is_empty());
    Transport::new(config, largest_answer)
}
