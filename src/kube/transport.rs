//! The connection that all requests to one apiserver share, and when it is made anew.
//!
//! A request that gets no answer gives up the connection, since what silences one request has usually silenced all.
//! A 401 gives up the login too, and so does a minute if its credentials are files.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use kube::{Client, Config};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::Instant;

use super::ApiError;
use super::dialer::{Dialer, LastAnswer};
use super::error::innermost_cause;
use super::login::{Login, unusable};
use crate::support::failure::{Failure, Reason};

/// The kubelet replaces a Pod's token well before it expires.
const READ_FILES_AGAIN_AFTER: Duration = Duration::from_mins(1);
/// Keeps a plugin that fails from being run for every request.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);
/// Keeps a plugin whose every answer is refused from being run for every retry.
const PAUSE_AFTER_RENEWAL: Duration = Duration::from_secs(10);

/// Carries requests to one apiserver.
pub struct Transport {
    config: Config,
    dialer: Dialer,
    current: RefCell<Option<Rc<Connection>>>,
    /// Held while logging in, so that all requests share one run of a plugin.
    logging_in: tokio::sync::Mutex<LoggingIn>,
    last_answer: Arc<Mutex<LastAnswer>>,
}

#[derive(Default)]
struct LoggingIn {
    /// A plugin that is still running. It outlasts a request whose deadline ends the wait for it.
    plugin: Option<JoinHandle<Result<Login, Failure>>>,
    last_failure: Option<(Instant, Failure)>,
}

/// One HTTP/2 connection, or a pool of them where the server speaks only HTTP/1.
pub struct Connection {
    requests: Client,
    watches: Client,
    login: Rc<Login>,
    logged_in: Instant,
    /// Whether a new login could differ from this one.
    may_change: bool,
    /// Before this, a 401 does not lead to a new login.
    may_renew_from: Instant,
    is_silent: Cell<bool>,
    is_refused: Cell<bool>,
}

impl Connection {
    pub fn for_requests(&self) -> Client {
        self.requests.clone()
    }

    /// A client that gives up soon on an answer that does not begin, since a watcher has no limit of its own for that.
    pub fn for_watches(&self) -> Client {
        self.watches.clone()
    }

    /// Takes note of what `error` says of this connection. Requests under way on it may still finish.
    pub fn note(&self, error: ApiError) -> ApiError {
        match error {
            ApiError::Unanswered(_) => self.is_silent.set(true),
            ApiError::Unauthorized if self.may_change && self.may_renew_from <= Instant::now() => {
                self.is_refused.set(true);
            }
            _ => {}
        }
        error
    }

    /// Whether the next request will log in anew, because this login was refused.
    pub fn is_to_log_in_again(&self) -> bool {
        self.is_refused.get()
    }

    fn has_old_files(&self) -> bool {
        self.login.is_from_files && self.logged_in.elapsed() >= READ_FILES_AGAIN_AFTER
    }
}

impl Transport {
    /// Sends nothing yet, and runs no credential plugin. An answer of more than `largest_answer` bytes is an error.
    ///
    /// Fails if the kubeconfig's settings or files are unusable.
    pub fn new(config: Config, largest_answer: usize) -> Result<Self, Failure> {
        let last_answer = Arc::default();
        let transport = Self {
            dialer: Dialer::new(&config, largest_answer, Arc::clone(&last_answer)).map_err(unusable)?,
            config,
            current: RefCell::default(),
            logging_in: tokio::sync::Mutex::default(),

            last_answer,
        };
        if Login::program_of(&transport.config).is_none() {
            let login = Login::new(transport.config.clone())?;
            transport.open(Rc::new(login), Instant::now(), Instant::now());
        }
        Ok(transport)
    }

    /// The connection for the next request. Waits for as long as a plugin takes, and fails if that does.
    pub(super) async fn connection(&self) -> Result<Rc<Connection>, Failure> {
        let mut logging_in = self.logging_in.lock().await;
        let current = self.current.borrow().clone();
        if let Some(current) = current
            .as_ref()
            .filter(|current| !current.is_refused.get() && !current.has_old_files())
        {
            if current.is_silent.get() {
                return Ok(self.open(Rc::clone(&current.login), current.logged_in, current.may_renew_from));
            }
            return Ok(Rc::clone(current));
        }
        if let Some((at, failure)) = &logging_in.last_failure
            && at.elapsed() < PAUSE_AFTER_FAILURE
        {
            return Err(failure.clone());
        }

        let was_refused = current.as_ref().is_some_and(|current| current.is_refused.get());
        let login = match (self.log_in(&mut logging_in).await, current) {
            (Ok(login), _) => Rc::new(login),
            // A file may be half written just now, or have been removed on purpose.
            (Err(_), Some(current)) if current.login.is_from_files => Rc::clone(&current.login),
            (Err(failure), _) => {
                logging_in.last_failure = Some((Instant::now(), failure.clone()));
                return Err(failure);
            }
        };
        let pause = if was_refused {
            PAUSE_AFTER_RENEWAL
        } else {
            Duration::ZERO
        };
        Ok(self.open(login, Instant::now(), Instant::now() + pause))
    }

    async fn log_in(&self, logging_in: &mut LoggingIn) -> Result<Login, Failure> {
        let config = self.config.clone();
        if Login::program_of(&config).is_none() {
            return Login::new(config);
        }
        let plugin = logging_in
            .plugin
            .get_or_insert_with(|| spawn_blocking(|| Login::new(config)));
        let login = plugin.await;
        logging_in.plugin = None;
        // kube panics on a token that no header can hold.
        login.map_err(|_| unusable("its credential plugin gave a token that cannot be sent"))?
    }

    fn open(&self, login: Rc<Login>, logged_in: Instant, may_renew_from: Instant) -> Rc<Connection> {
        let may_change = login.is_from_files || Login::program_of(&self.config).is_some();
        let (requests, watches) = self.dialer.clients(&login);
        let connection = Rc::new(Connection {
            requests,
            watches,
            login,
            logged_in,
            may_change,
            may_renew_from,
            is_silent: Cell::new(false),
            is_refused: Cell::new(false),
        });
        self.current.replace(Some(Rc::clone(&connection)));
        connection
    }

    /// The failure for a credential plugin that has yet to answer, if there is one.
    pub(super) fn plugin_under_way(&self) -> Option<Failure> {
        // Whoever holds the lock for longer than a moment is waiting for the plugin.
        let is_running = self
            .logging_in
            .try_lock()
            .map_or(true, |logging_in| logging_in.plugin.is_some());
        let program = Login::program_of(&self.config).filter(|_| is_running)?;
        let problem = format!("the credential plugin {program} gave no answer in time");
        Some(Reason::Unavailable.because(problem, "check that kubectl works with it, or raise --timeout"))
    }

    /// The kubeconfig's own client certificate, in words.
    pub(super) fn certificate(&self) -> Option<String> {
        let current = self.current.borrow();
        Some(current.as_ref()?.login.certificate.as_ref()?.to_string())
    }

    /// Connects and makes the TLS handshake, and sends nothing. Fails with the cause.
    pub(super) async fn shake_hands(&self) -> Result<(), String> {
        let connection = self.connection().await.map_err(|failure| failure.problem.cause)?;
        let handshake = self.dialer.shake_hands(&connection.login).await;
        handshake.map_err(|error| innermost_cause(&*error).to_string())
    }

    pub(super) fn last_answer(&self) -> LastAnswer {
        *self.last_answer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
