//! What every command starts from: the pool files, the credentials and the signals.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::args::Common;
use crate::api::{Api, Limit, connect};
use crate::failure::Failure;
use crate::pool::{InvalidPool, Pool, Source};

pub const WAITING_TIMEOUT: Duration = Duration::from_mins(10);
/// Somebody is watching these commands, and there is nothing for them to wait for.
pub const INTERACTIVE_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Session<'a> {
    common: &'a Common,
    pub sources: Vec<Source>,
    /// An error matters only to a command that connects.
    config: Result<kube::Config, Failure>,
}

impl<'a> Session<'a> {
    pub async fn new(common: &'a Common) -> Self {
        let sources = common.files.iter().map(|path| Source::read(path)).collect();
        Self {
            common,
            sources,
            config: connect::config(common.kubeconfig.as_deref(), common.context.as_deref()).await,
        }
    }

    pub fn default_namespace(&self) -> String {
        self.config
            .as_ref()
            .map_or("default", |config| &config.default_namespace)
            .to_owned()
    }

    pub fn load(&self, sources: &[Source]) -> Result<Pool, InvalidPool> {
        Pool::load(sources, &self.common.overrides(), &|_| self.default_namespace())
    }

    pub fn pool(&self) -> Result<Pool, Failure> {
        self.load(&self.sources).map_err(|invalid| invalid.failure())
    }

    /// For a command that writes, and so must choose its own moment to stop.
    pub fn writer(&self, default_timeout: Duration) -> Result<Api, Failure> {
        let transport = connect::transport(self.config.clone()?)?;
        Ok(Api::new(
            transport,
            Limit::new(self.common.timeout.unwrap_or(default_timeout), trap_signals()),
            false,
        ))
    }

    /// For a command that stores nothing. No Role of its own was just created, so a refusal is final.
    pub fn reader(&self) -> Result<Api, Failure> {
        let limit = Limit::new(
            self.common.timeout.unwrap_or(INTERACTIVE_TIMEOUT),
            watch::channel(false).1,
        );
        Ok(Api::new(
            connect::transport(self.config.clone()?)?,
            limit.without_grace(),
            true,
        ))
    }
}

/// Further signals change nothing: every step that ignores the first one is short and bounded.
fn trap_signals() -> watch::Receiver<bool> {
    let (stop, stopped) = watch::channel(false);
    for mut signals in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()]
        .into_iter()
        .flat_map(signal)
    {
        let stop = stop.clone();
        tokio::spawn(async move {
            signals.recv().await;
            stop.send_replace(true);
        });
    }
    stopped
}
