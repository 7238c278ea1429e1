//! Connections that are given up together, because what silences one has usually silenced them all.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use kube::Client;
use kube::client::Body;
use tokio::sync::SetOnce;
use tokio::time::timeout;

use super::client_certificate::ClientCertificate;
use super::credential::Credential;

/// Three round trips to a distant server. Beyond this, the first request may simply be slow.
const HEAD_START: Duration = Duration::from_millis(500);

/// One HTTP/2 connection, or a pool of them where the server speaks only HTTP/1.
pub struct Connection {
    client: Client,
    certificate: Option<ClientCertificate>,
    is_unused: Cell<bool>,
    opened: SetOnce<()>,
    abandoned: SetOnce<()>,
}

impl Connection {
    /// `certificate` is the one that `client` shows.
    pub fn new(client: Client, certificate: Option<ClientCertificate>) -> Self {
        Self {
            client,
            certificate,
            is_unused: Cell::new(true),
            opened: SetOnce::new(),
            abandoned: SetOnce::new(),
        }
    }

    /// Whether a further request with this credential may go this way.
    pub fn serves(&self, credential: &Credential) -> bool {
        !self.abandoned.initialized() && self.certificate == credential.certificate
    }

    /// The first request opens the connection, which others sent at the same moment could not share.
    pub async fn send(&self, request: http::Request<Body>) -> kube::Result<http::Response<Body>> {
        let is_first = self.is_unused.replace(false);
        if !is_first {
            let _ = timeout(HEAD_START, self.opened.wait()).await;
        }
        let response = self.client.send(request).await;
        let _ = self.opened.set(());
        response
    }

    /// Requests under way may still finish, since the connection may only be slow. Watches leave it at once.
    pub fn abandon(&self) {
        let _ = self.abandoned.set(());
    }
}

/// The connection that one caller used last. Its hang says nothing of a newer connection that another caller has opened since.
#[derive(Default)]
pub struct LastConnection(RefCell<Option<Rc<Connection>>>);

impl LastConnection {
    pub(super) fn set(&self, connection: &Rc<Connection>) {
        self.0.replace(Some(Rc::clone(connection)));
    }

    /// Makes the next request of every caller open a new connection.
    pub fn abandon(&self) {
        if let Some(connection) = self.0.take() {
            connection.abandon();
        }
    }

    /// Returns once any caller has abandoned the connection.
    pub async fn abandoned(&self) {
        let connection = self.0.borrow().clone();
        if let Some(connection) = connection {
            connection.abandoned.wait().await;
        }
    }
}
