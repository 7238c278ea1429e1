//! The flags that several commands share: which pool, and which cluster.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use talos_config::text::syntax;

use crate::pool::Overrides;

/// The flags that give a pool file, and its cluster.
#[derive(Args, Clone, Default)]
#[command(group(ArgGroup::new("pool_file").args(POOL_FILE)))]
pub struct Given {
    /// A pool file, or - for stdin; several are merged as Helm merges values. For labelled pools it is the agent's own
    #[arg(short, long = "file", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// In place of --file, the Secret whose key pool.yaml holds the pool file; a run follows its changes
    #[arg(long, value_name = "NAME", value_parser = syntax::object_name)]
    pub secret: Option<String>,
    /// As --secret, for a ConfigMap
    #[arg(long, value_name = "NAME", value_parser = syntax::object_name)]
    pub config_map: Option<String>,
    /// The parent cluster's name, which wins over the file's
    #[arg(long, value_parser = syntax::label)]
    cluster: Option<String>,
}

impl Given {
    /// For a command that takes only files.
    pub fn of_files(files: &[PathBuf]) -> Self {
        Self {
            files: files.to_vec(),
            ..Self::default()
        }
    }
}

/// The flags that name a pool and its cluster.
#[derive(Args, Default)]
pub struct Common {
    #[command(flatten)]
    pub given: Given,

    /// The pool's name, which wins over the file's
    #[arg(long, value_parser = syntax::label)]
    pool: Option<String>,
    /// The template's name [default: RELEASE-POOL]
    #[arg(long, value_name = "NAME", value_parser = syntax::object_name)]
    template_name: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

/// The flags that say where to look.
#[derive(Args, Clone, Default)]
pub struct Connection {
    /// The namespace [default: the pool file's, else kubectl's; for permissions --fleet, all]
    #[arg(short, long, value_parser = syntax::label)]
    pub namespace: Option<String>,
    /// The management cluster's kubeconfig [default: as kubectl finds it]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long)]
    pub context: Option<String>,
    /// How long a run, a pass of watch or a read of status may take [default: 10m for apply and release-volumes, else
    /// 30s, as for a dry run, which waits for nothing unless this is given]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    pub timeout: Option<Duration>,
}

/// The flags that give a pool file.
const POOL_FILE: [&str; 3] = ["files", "secret", "config_map"];

/// The flags that cannot go with a deployment's name, or with a whole fleet.
pub(super) const NAMING_A_POOL: [&str; 6] = ["files", "secret", "config_map", "cluster", "pool", "template_name"];

/// The same without `--file`, which then stands for the own pool file of a fleet's agent.
pub(super) const NAMING_ONE_POOL: [&str; 5] = ["secret", "config_map", "cluster", "pool", "template_name"];

/// Requires a pool file, or one of the `alternatives`.
pub(super) fn pool_file_or(alternatives: &[&'static str]) -> ArgGroup {
    let group = ArgGroup::new("subject").required(true).multiple(true);
    group.args(POOL_FILE).args(alternatives)
}

impl Common {
    /// For a command that is about no single pool.
    pub fn without_pool(given: Given, connection: Connection) -> Self {
        Self {
            given,
            connection,
            ..Self::default()
        }
    }
    /// Whether the user gave a pool file.
    pub fn has_pool_file(&self) -> bool {
        !self.given.files.is_empty() || self.given.secret.is_some() || self.given.config_map.is_some()
    }

    /// The flags that win over the pool file.
    pub fn overrides(&self) -> Overrides {
        Overrides {
            cluster: self.given.cluster.clone(),
            pool: self.pool.clone(),
            namespace: self.connection.namespace.clone(),
            template_name: self.template_name.clone(),
        }
    }
}

pub(super) fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = syntax::duration(text)?;
    if duration.is_zero() {
        return Err("leaves no time; try 30s".to_owned());
    }
    Ok(duration)
}
