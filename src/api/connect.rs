//! Finds credentials as kubectl does, and connects.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

use super::transport::Transport;
use crate::failure::{Failure, Reason};
use crate::secrets;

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
    let namespace = std::env::var("POD_NAMESPACE").unwrap_or_default();
    if !namespace.is_empty() {
        config.default_namespace = namespace;
    }
    Ok(config)
}

async fn merged_config(paths: &[PathBuf], context: Option<&str>) -> Result<Config, KubeconfigError> {
    let mut merged = Kubeconfig::default();
    for path in paths {
        merged = merged.merge(Kubeconfig::read_from(path)?)?;
    }
    let options = KubeConfigOptions {
        context: context.map(str::to_owned),
        ..KubeConfigOptions::default()
    };
    Config::from_custom_kubeconfig(merged, &options).await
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

/// Prepares the connections for `config`. Fails if its credentials or certificates cannot be loaded.
pub fn transport(config: Config) -> Result<Transport, Failure> {
    if let Some(token) = &config.auth_info.token {
        secrets::register(token.expose_secret());
    }
    Transport::new(config).map_err(|error| {
        let cause = match error {
            // This one would quote what the plugin printed.
            kube::Error::Auth(_) => "its token file or credential plugin gave no credentials".to_owned(),
            other => secrets::server_message(&other.to_string()),
        };
        let problem = format!("the kubeconfig is unusable: {cause}");
        Reason::BadUsage.because(problem, "check that kubectl works with it")
    })
}
