//! Finds credentials as kubectl does, and connects.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use secrecy::ExposeSecret;

use super::transport::Transport;
use crate::failure::{Failure, Reason};
use crate::secrets;

pub async fn config(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Config, Failure> {
    let unusable = |problem: String| {
        Reason::BadUsage.because(problem, "pass a working kubeconfig with --kubeconfig or KUBECONFIG")
    };
    let paths = kubeconfig.map_or_else(default_paths, |path| vec![path.to_owned()]);
    if paths.is_empty() && context.is_none() {
        let mut config = Config::incluster()
            .map_err(|error| unusable(format!("found no kubeconfig, and no Pod credentials ({error})")))?;
        if let Some(namespace) = std::env::var("POD_NAMESPACE")
            .ok()
            .filter(|namespace| !namespace.is_empty())
        {
            config.default_namespace = namespace;
        }
        return Ok(config);
    }
    let merged = paths.iter().try_fold(Kubeconfig::default(), |merged, path| {
        merged.merge(Kubeconfig::read_from(path)?)
    });
    let options = KubeConfigOptions {
        context: context.map(str::to_owned),
        ..KubeConfigOptions::default()
    };
    let config = async { Config::from_custom_kubeconfig(merged?, &options).await };
    config
        .await
        .map_err(|error| unusable(format!("the kubeconfig is unusable: {}", explain(&error))))
}

fn default_paths() -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => std::env::home_dir()
            .map(|home| home.join(".kube/config"))
            .into_iter()
            .collect(),
    };
    paths.retain(|path| path.exists());
    paths
}

/// A parse error would quote the lines around it, credentials included.
pub fn explain(error: &KubeconfigError) -> String {
    match error {
        KubeconfigError::Parse(error) => {
            format!(
                "it is not valid YAML of that kind{}",
                error
                    .location()
                    .map(|at| format!(" at line {}", at.line()))
                    .unwrap_or_default()
            )
        }
        other => other.to_string(),
    }
}

pub fn transport(config: Config) -> Result<Transport, Failure> {
    config
        .auth_info
        .token
        .iter()
        .for_each(|token| drop(secrets::register(token.expose_secret())));
    Transport::new(config).map_err(|error| {
        let cause = match error {
            // This one would quote what the plugin printed.
            kube::Error::Auth(_) => "its token file or credential plugin gave no credentials".to_owned(),
            other => secrets::server_message(&other.to_string()),
        };
        Reason::BadUsage.because(
            format!("the kubeconfig is unusable: {cause}"),
            "check that kubectl works with it",
        )
    })
}
