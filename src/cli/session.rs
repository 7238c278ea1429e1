//! What every command starts from: the pool files, the credentials and the signals.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::args::Common;
use crate::api::{Api, Deadline, connect};
use crate::failure::Failure;
use crate::pool::{InvalidPool, Pool, Source};

/// The default for `apply`, which may have to wait for a whole control plane.
pub const WAITING_TIMEOUT: Duration = Duration::from_mins(10);
/// The default where somebody is watching, and there is nothing to wait for.
pub const INTERACTIVE_TIMEOUT: Duration = Duration::from_secs(30);

/// The common flags, with the files that they name read.
pub struct Session<'a> {
    common: &'a Common,
    /// The pool files, in the order in which they are merged.
    pub sources: Vec<Source>,
    /// An error matters only to a command that connects.
    config: Result<kube::Config, Failure>,
}

impl<'a> Session<'a> {
    /// Reads the pool files and the kubeconfig, and keeps any error for whoever needs them.
    pub async fn new(common: &'a Common) -> Self {
        Self {
            common,
            sources: common.files.iter().map(|path| Source::read(path)).collect(),
            config: connect::config(common.kubeconfig.as_deref(), common.context.as_deref()).await,
        }
    }

    /// The namespace that kubectl would use.
    pub fn default_namespace(&self) -> String {
        match &self.config {
            Ok(config) => config.default_namespace.clone(),
            Err(_) => "default".to_owned(),
        }
    }

    /// Makes a pool of these files and the flags.
    pub fn load(&self, sources: &[Source]) -> Result<Pool, InvalidPool> {
        Pool::load(sources, &self.common.overrides(), &|_| self.default_namespace())
    }

    /// The pool that the command line describes.
    pub fn pool(&self) -> Result<Pool, Failure> {
        self.load(&self.sources).map_err(|invalid| invalid.failure())
    }

    /// For a command that writes, and so must choose its own moment to stop.
    pub fn writer(&self, default_timeout: Duration) -> Result<Api, Failure> {
        let transport = connect::transport(self.config.clone()?)?;
        let timeout = self.common.timeout.unwrap_or(default_timeout);
        Ok(Api::new(transport, Deadline::after(timeout, trap_signals()), false))
    }

    /// For a command that stores nothing. No Role of its own was just created, so a refusal is final.
    pub fn reader(&self) -> Result<Api, Failure> {
        let transport = connect::transport(self.config.clone()?)?;
        let timeout = self.common.timeout.unwrap_or(INTERACTIVE_TIMEOUT);
        let (_, never_signalled) = watch::channel(false);
        let deadline = Deadline::after(timeout, never_signalled).without_rbac_grace();
        Ok(Api::new(transport, deadline, true))
    }
}

/// Further signals change nothing: every step that ignores the first one is short and bounded.
fn trap_signals() -> watch::Receiver<bool> {
    let (sender, signalled) = watch::channel(false);
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let Ok(mut signals) = signal(kind) else {
            continue;
        };
        let sender = sender.clone();
        tokio::spawn(async move {
            signals.recv().await;
            sender.send_replace(true);
        });
    }
    signalled
}
