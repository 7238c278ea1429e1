//! The way to one apiserver: the connection that all requests share, and the credentials that they carry.

mod client_certificate;
mod connection;
mod credential;
mod dialer;
mod login;
mod plugin;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use connection::Connection;
pub use connection::LastConnection;
pub use credential::Credential;
use dialer::Dialer;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::Config;
use kube::client::Body;
use login::Login;

use super::error::innermost_cause;
use crate::support::failure::{Failure, Reason};

/// Carries requests to one apiserver.
pub struct Transport {
    /// Gives the credential for each request.
    pub(super) login: Login,
    dialer: Dialer,
    connection: RefCell<Option<Rc<Connection>>>,
    last_date: Cell<Option<Timestamp>>,
    has_http2: Cell<bool>,
}

impl Transport {
    /// Sends nothing yet, and runs no credential plugin. Fails if the kubeconfig's settings or files are unusable.
    pub fn new(config: &Config) -> Result<Self, Failure> {
        let dialer = Dialer::new(config).map_err(unusable)?;
        Ok(Self {
            login: Login::new(&config.auth_info, dialer.key_provider())?,
            dialer,
            connection: RefCell::default(),
            last_date: Cell::new(None),
            has_http2: Cell::new(false),
        })
    }

    /// Sends one request, once, and notes in `last_connection` which way it went.
    pub(super) async fn send(
        &self,
        mut request: http::Request<Body>,
        credential: &Credential,
        last_connection: &LastConnection,
    ) -> kube::Result<http::Response<Body>> {
        if let Some(token) = &credential.token {
            request
                .headers_mut()
                .insert(http::header::AUTHORIZATION, token.header());
        }
        let connection = self.connection_for(credential);
        last_connection.set(&connection);
        let response = connection.send(request).await?;
        self.last_date.set(date_of(&response));
        self.has_http2.set(response.version() == http::Version::HTTP_2);
        Ok(response)
    }

    /// Connects and makes the TLS handshake, and sends nothing. Fails with the cause.
    pub(super) async fn shake_hands(&self) -> Result<(), String> {
        let handshake = self.dialer.shake_hands().await;
        handshake.map_err(|error| innermost_cause(&*error))
    }

    /// The connection in use, or a new one if that has hung or shows another certificate.
    fn connection_for(&self, credential: &Credential) -> Rc<Connection> {
        let mut current = self.connection.borrow_mut();
        if let Some(connection) = &*current {
            if connection.serves(credential) {
                return Rc::clone(connection);
            }
            connection.abandon();
        }
        let certificate = credential.certificate.clone();
        let connection = Connection::new(self.dialer.client(certificate.as_ref()), certificate);
        Rc::clone(current.insert(Rc::new(connection)))
    }

    /// Whether the last answer came over HTTP/2.
    pub(super) fn has_http2(&self) -> bool {
        self.has_http2.get()
    }

    /// The `Date` of the last answer, if it had one.
    pub fn last_date(&self) -> Option<Timestamp> {
        self.last_date.get()
    }
}

fn date_of(response: &http::Response<Body>) -> Option<Timestamp> {
    let header = response.headers().get(http::header::DATE)?;
    DateTimeParser::new().parse_timestamp(header.as_bytes()).ok()
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    let problem = format!("the kubeconfig is unusable: {cause}");
    Reason::BadUsage.because(problem, "check that kubectl works with it")
}
