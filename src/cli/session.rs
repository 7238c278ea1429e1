//! What every command starts from: the pool files, the credentials and the signals.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::args::Common;
use crate::agent::driver::{Seen, Waiter};
use crate::agent::managed::OwnFile;
use crate::diagnose::{Subject, fleet};
use crate::kube::{Api, Deadline, Objects, connect};
use crate::pool;
use crate::pool::{InvalidPool, Pool, Source};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};

/// The default for `apply`, which may have to wait for a whole control plane.
pub const WAITING_TIMEOUT: Duration = Duration::from_mins(10);
/// The default where somebody is watching, and there is nothing to wait for.
pub const INTERACTIVE_TIMEOUT: Duration = Duration::from_secs(30);

/// The common flags, with the files that they name read.
pub struct Session<'a> {
    common: &'a Common,
    /// The pool files, in the order in which they are merged. Empty until a stored one is read.
    pub sources: Vec<Source>,
    /// The Secret or ConfigMap that holds the pool file, if one does.
    pub holder: Option<Target>,
    /// An error matters only to a command that connects.
    config: Result<kube::Config, Failure>,
}

impl<'a> Session<'a> {
    /// Reads the pool files and the kubeconfig, and keeps any error for whoever needs them.
    pub async fn new(common: &'a Common) -> Self {
        let connection = &common.connection;
        let mut session = Self {
            common,
            sources: common.given.files.iter().map(|path| Source::read(path)).collect(),
            holder: None,
            config: connect::config(connection.kubeconfig.as_deref(), connection.context.as_deref()).await,
        };
        let namespace = session.namespace();
        let secret = common
            .given
            .secret
            .as_ref()
            .map(|name| kinds::SECRET.named(&namespace, name));
        let config_map = common
            .given
            .config_map
            .as_ref()
            .map(|name| kinds::CONFIG_MAP.named(&namespace, name));
        session.holder = secret.or(config_map);
        session
    }

    /// Takes the pool file that our chart has stored for this deployment, as if a flag had named it.
    ///
    /// For a labelled deployment that has none, returns its pool instead.
    pub async fn find(&mut self, api: &Api, deployment: &str) -> Result<Option<Subject>, Failure> {
        let namespace = self.namespace();
        if self.sources.is_empty() {
            self.holder = fleet::find_holder(api, &namespace, deployment).await?;
        }
        if self.holder.is_some() {
            return Ok(None);
        }
        let subject = fleet::find(api, &namespace, deployment, self.own_file().as_ref()).await?;
        Failure::join(&subject.errors).map_or(Ok(Some(subject)), Err)
    }

    /// The files, where they stand for the own pool file of a fleet's agent.
    pub fn own_file(&self) -> Option<OwnFile> {
        (!self.sources.is_empty()).then(|| OwnFile::Given(self.sources.clone()))
    }

    /// Reads a pool file that is stored in the cluster. For any other, an error in `api` does not matter yet.
    pub async fn read_stored_file(&mut self, api: &Result<Api, Failure>, waits: bool) -> Result<(), Failure> {
        let Some(target) = &self.holder else {
            return Ok(());
        };
        let api = api.as_ref().map_err(Failure::clone)?;
        let mut waiter = Waiter::new(waits);
        loop {
            let mut objects = Objects::default();
            objects.read(api, [target.clone()]).await;
            let failure = match pool_file_in(target, &objects) {
                Ok(file) => {
                    self.sources = vec![file];
                    return Ok(());
                }
                Err(failure) => failure,
            };
            let mut seen = Seen::default();
            seen.add(&objects);
            waiter.after(api, failure, &seen).await?;
        }
    }

    /// The namespace to look in, where no pool file names one.
    pub fn namespace(&self) -> String {
        match &self.common.connection.namespace {
            Some(namespace) => namespace.clone(),
            None => self.default_namespace(),
        }
    }

    /// Where a walk through the fleet looks. Empty means everywhere.
    pub fn namespace_unless(&self, all_namespaces: bool) -> String {
        if all_namespaces {
            String::new()
        } else {
            self.namespace()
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
    pub fn load(&self, sources: &[Source]) -> Result<Pool, Box<InvalidPool>> {
        pool::load(sources, &self.common.overrides(), &|_| self.default_namespace())
    }

    /// The pool that the command line describes.
    pub fn pool(&self) -> Result<Pool, Failure> {
        Ok(self.load(&self.sources)?)
    }

    /// The pool, wherever its file is, and a [`Session::reader`].
    pub async fn pool_and_reader(&mut self) -> Result<(Pool, Api), Failure> {
        let api = self.reader();
        self.read_stored_file(&api, false).await?;
        Ok((self.pool()?, api?))
    }

    /// For a command that writes, and so must choose its own moment to stop.
    pub fn writer(&self, default_timeout: Duration) -> Result<Api, Failure> {
        let transport = connect::transport(self.config.clone()?, usize::MAX)?;
        let timeout = self.common.connection.timeout.unwrap_or(default_timeout);
        Ok(Api::new(transport, Deadline::after(timeout, trap_signals()), false))
    }

    /// For a command that stores nothing. No Role of its own was just created, so a refusal is final.
    pub fn reader(&self) -> Result<Api, Failure> {
        let transport = connect::transport(self.config.clone()?, usize::MAX)?;
        let timeout = self.common.connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT);
        let (_, never_signalled) = watch::channel(false);
        let deadline = Deadline::after(timeout, never_signalled).without_rbac_grace();
        Ok(Api::new(transport, deadline, true))
    }
}

fn pool_file_in(holder: &Target, objects: &Objects) -> Result<Source, Failure> {
    let fix = "install the pool's release, or correct its name and --namespace";
    let file = Source::from_object(holder, objects.required(holder, fix)?);
    file.ok_or_else(|| Reason::Waiting.because(format!("{holder} is being deleted"), fix))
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
