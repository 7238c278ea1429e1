//! Decides when a credential is fetched again, and lets all requests share one fetch.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{self, AbortHandle, LocalBoxFuture, Shared};
use jiff::Timestamp;
use kube::config::AuthInfo;
use rustls::crypto::KeyProvider;
use tokio::time::Instant;

use super::credential::{Credential, Token};
use super::plugin::Plugin;
use super::unusable;
use crate::support::failure::Failure;

/// Keeps a plugin that fails, or whose answer has expired already, from being run for every request.
const SHORTEST_USE: Duration = Duration::from_secs(2);
/// Keeps a plugin whose every answer is refused from being run for every retry.
const PAUSE_BETWEEN_REFUSALS: Duration = Duration::from_secs(10);
/// A `watch` would otherwise grow by every token that it was ever given.
const TOKENS_TO_SCRUB: usize = 8;

/// How one fetch ended, and when.
#[derive(Clone)]
struct Fetched {
    outcome: Result<Rc<Credential>, Failure>,
    at: Instant,
}

impl Fetched {
    fn now(outcome: Result<Credential, Failure>) -> Self {
        Self {
            outcome: outcome.map(Rc::new),
            at: Instant::now(),
        }
    }

    fn is_stale(&self) -> bool {
        let is_spent = match &self.outcome {
            Ok(credential) => credential.expires.is_some_and(|expiry| expiry <= Timestamp::now()),
            Err(_) => true,
        };
        is_spent && self.at.elapsed() >= SHORTEST_USE
    }
}

/// Any request that waits for it drives it on, so it outlives the attempt that began it.
type Fetch = Shared<LocalBoxFuture<'static, Fetched>>;

/// The credentials of one kubeconfig user.
pub struct Login {
    user: AuthInfo,
    plugin: Option<Rc<Plugin>>,
    keys: &'static dyn KeyProvider,
    /// `None` until a plugin is first needed.
    fetch: RefCell<Option<Fetch>>,
    stop_plugin: Cell<Option<AbortHandle>>,
    last_refusal: Cell<Option<Instant>>,
    scrubbed_tokens: RefCell<VecDeque<Token>>,
}

impl Login {
    /// Reads the user's files, but runs no plugin. Fails if what they hold is unusable.
    pub fn new(user: &AuthInfo, keys: &'static dyn KeyProvider) -> Result<Self, Failure> {
        let own = Credential::read(user, keys).map_err(unusable)?;
        // As in kubectl, a plugin is only for a user who has nothing else.
        let has_other_login = user.username.is_some() || user.auth_provider.is_some();
        let needs_plugin = own.token.is_none() && own.certificate.is_none() && !has_other_login;
        let exec = user.exec.clone().filter(|_| needs_plugin);
        let plugin = exec.map(Plugin::new).transpose()?;
        let fetch = plugin.is_none().then(|| finished(Ok(own)));
        Ok(Self {
            user: user.clone(),
            plugin: plugin.map(Rc::new),
            keys,
            fetch: RefCell::new(fetch),
            stop_plugin: Cell::default(),
            last_refusal: Cell::default(),
            scrubbed_tokens: RefCell::default(),
        })
    }

    /// The credential for the next request. Waits for as long as a plugin takes, and fails if that does.
    pub async fn credential(&self) -> Result<Rc<Credential>, Failure> {
        if self.fetched().is_some_and(|fetched| fetched.is_stale()) {
            self.fetch_again();
        }
        let fetch = self.fetch.borrow_mut().get_or_insert_with(|| self.start(None)).clone();
        fetch.await.outcome
    }

    /// Asks for a successor to a credential that got a 401, unless another request has done so.
    pub fn note_refusal(&self, refused: &Rc<Credential>) {
        let is_current = self.current().is_some_and(|current| Rc::ptr_eq(&current, refused));
        let last_refusal = self.last_refusal.get();
        let is_too_soon = last_refusal.is_some_and(|last| last.elapsed() < PAUSE_BETWEEN_REFUSALS);
        // Reading a file again costs nothing.
        if is_current && (self.plugin.is_none() || !is_too_soon) {
            self.last_refusal.set(Some(Instant::now()));
            self.fetch_again();
        }
    }

    /// The credential that was fetched last, unless that failed or is still under way.
    pub fn current(&self) -> Option<Rc<Credential>> {
        self.fetched()?.outcome.ok()
    }

    /// Ends a plugin that is still running, and returns the failure that all who wait for it get.
    pub async fn give_up(&self) -> Option<Failure> {
        let fetch = self.fetch.borrow().clone()?;
        self.stop_plugin.take()?.abort();
        fetch.await.outcome.err()
    }

    fn fetched(&self) -> Option<Fetched> {
        self.fetch.borrow().as_ref()?.peek().cloned()
    }

    fn fetch_again(&self) {
        let last = self.current();
        if let Some(token) = last.as_ref().and_then(|last| last.token.as_ref()) {
            self.retire(token);
        }
        self.fetch.replace(Some(self.start(last.as_deref())));
    }

    fn start(&self, last: Option<&Credential>) -> Fetch {
        let keys = self.keys;
        let Some(plugin) = self.plugin.clone() else {
            // A file may be half written just now, or have been removed on purpose.
            let outcome = match (Credential::read(&self.user, keys), last) {
                (Err(_), Some(last)) => Ok(last.clone().until_next_read()),
                (read, _) => read.map_err(unusable),
            };
            return finished(outcome);
        };
        let (stop, stopped) = AbortHandle::new_pair();
        self.stop_plugin.set(Some(stop));
        let run = async move {
            let outcome = future::Abortable::new(plugin.run(keys), stopped).await;
            Fetched::now(outcome.unwrap_or_else(|_| Err(plugin.too_slow())))
        };
        run.boxed_local().shared()
    }

    fn retire(&self, token: &Token) {
        let mut tokens = self.scrubbed_tokens.borrow_mut();
        tokens.retain(|earlier| earlier != token);
        tokens.push_back(token.clone());
        if tokens.len() > TOKENS_TO_SCRUB
            && let Some(oldest) = tokens.pop_front()
        {
            oldest.forget();
        }
    }
}

fn finished(outcome: Result<Credential, Failure>) -> Fetch {
    future::ready(Fetched::now(outcome)).boxed_local().shared()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::transport::Transport;
    use crate::support::secrets::scrub;

    #[tokio::test]
    async fn a_token_file_is_followed_and_only_its_latest_tokens_stay_registered() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let token = |number: usize| format!("rotated-token-{number:02}");
        std::fs::write(&file, token(0)).unwrap();
        let user = AuthInfo {
            token_file: Some(file.path().display().to_string()),
            ..AuthInfo::default()
        };
        let mut config = kube::Config::new("https://127.0.0.1".parse().unwrap());
        config.root_cert = Some(Vec::new());
        config.auth_info = user;
        let login = Transport::new(&config).unwrap().login;

        let last = TOKENS_TO_SCRUB + 1;
        for number in 1..=last {
            std::fs::write(&file, token(number)).unwrap();
            login.note_refusal(&login.credential().await.unwrap());
        }
        // The last good content outlasts the file.
        file.close().unwrap();
        let before = login.credential().await.unwrap();
        login.note_refusal(&before);

        assert!(!login.credential().await.unwrap().differs_from(&before));
        assert_eq!(scrub(&token(0)), token(0));
        assert_eq!(scrub(&token(last - 1)), "***");
        assert_eq!(scrub(&token(last)), "***");
    }

    #[tokio::test]
    async fn a_token_that_is_renewed_during_a_walk_through_the_fleet_stays_scrubbed() {
        let renew = async { Token::new("renewed-during-a-walk", "token").unwrap() };
        let _token = crate::support::secrets::forgetting_after(renew).await;
        assert_eq!(scrub("renewed-during-a-walk"), "***");
    }
}
