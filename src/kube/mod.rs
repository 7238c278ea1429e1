//! The way to an apiserver: the connection, the few verbs that the agent uses, and the store of what they read.

mod client_certificate;
pub mod connect;
mod deadline;
mod decision;
mod dialer;
mod error;
mod follow;
mod login;
mod objects;
mod proxy;
mod request;
mod retry;
mod transport;
mod verbs;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

pub use deadline::Deadline;
pub use decision::Decision;
pub use error::{ApiError, CABPT_WEBHOOK, describe_rule, is_about_certificate};
pub use follow::Metadata;
use jiff::Timestamp;
pub use objects::{Objects, Query};
pub use retry::backoff;
use transport::Transport;
pub use verbs::{Edit, Expect};

use crate::support::kinds::Kind;

/// The agent's name as a field manager, and as the source of its Events.
pub const MANAGER: &str = "talos-reconcile";

/// A client for one apiserver. Clones share the connection, and it knows nothing of any pool.
#[derive(Clone)]
pub struct Api {
    transport: Rc<Transport>,
    /// The version that last served each kind.
    versions: Rc<RefCell<HashMap<&'static Kind, String>>>,
    /// If set, a request is sent only once, and may take this long.
    single_attempt: Option<Duration>,
    /// When requests and their retries give up.
    pub deadline: Deadline,
    /// Makes every write a server-side dry run.
    pub dry_run: bool,
}

impl Api {
    /// A client that has not connected yet.
    pub fn new(transport: Transport, deadline: Deadline, dry_run: bool) -> Self {
        Self {
            transport: Rc::new(transport),
            versions: Rc::default(),
            single_attempt: None,
            deadline,
            dry_run,
        }
    }

    /// The same client under another deadline.
    pub fn with_deadline(&self, deadline: Deadline) -> Self {
        Self {
            deadline,
            ..self.clone()
        }
    }

    /// The same client with this long from now. A signal still stops it.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.with_deadline(self.deadline.restarted(timeout))
    }

    /// The same client with this long from now, unless its own time is up sooner.
    pub fn within(&self, limit: Duration) -> Self {
        self.with_deadline(self.deadline.within(limit))
    }

    /// The same client, which repeats no request, and cuts each off after `limit`.
    pub fn once(&self, limit: Duration) -> Self {
        Self {
            single_attempt: Some(limit),
            ..self.clone()
        }
    }

    /// The same client, whose writes the server checks but does not store.
    pub fn as_dry_run(&self) -> Self {
        Self {
            dry_run: true,
            ..self.clone()
        }
    }

    /// The whole second in which the apiserver last answered, by its own clock. Ours may be off.
    pub fn server_time(&self) -> Timestamp {
        self.transport.last_answer().date.unwrap_or_else(Timestamp::now)
    }

    /// The version that last served this kind, else another of its provider's, else the first that will be tried.
    pub fn version(&self, kind: &'static Kind) -> String {
        let versions = self.versions.borrow();
        let mut siblings = versions.iter().filter(|(other, _)| other.provider == kind.provider);
        let served = versions.get(kind).or(siblings.next().map(|(_, version)| version));
        served.map_or(kind.versions[0], String::as_str).to_owned()
    }

    /// Connects and makes the TLS handshake, once, and sends nothing. Fails with the cause.
    pub async fn shake_hands(&self) -> Result<(), String> {
        match self.deadline.run(self.transport.shake_hands()).await {
            Ok(Some(outcome)) => outcome,
            Ok(None) | Err(_) => Err("no answer in time".to_owned()),
        }
    }
}
