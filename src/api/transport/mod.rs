//! The way to one apiserver: the connection that all requests share, and the credentials that they carry.

mod client_certificate;
mod credential;
mod dialer;
mod link;
mod login;
mod plugin;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use credential::Credential;
use dialer::Dialer;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::Config;
use kube::client::Body;
pub use link::LastLink;
use link::Link;
use login::Login;

use crate::failure::{Failure, Reason};

/// Carries requests to one apiserver.
pub struct Transport {
    /// Gives the credential for each request.
    pub(super) login: Login,
    dialer: Dialer,
    link: RefCell<Option<Rc<Link>>>,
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
            link: RefCell::default(),
            last_date: Cell::new(None),
            has_http2: Cell::new(false),
        })
    }

    /// Sends one request, once, and notes in `last_link` which way it went.
    pub(super) async fn send(
        &self,
        mut request: http::Request<Body>,
        credential: &Credential,
        last_link: &LastLink,
    ) -> kube::Result<http::Response<Body>> {
        if let Some(token) = &credential.token {
            request
                .headers_mut()
                .insert(http::header::AUTHORIZATION, token.header());
        }
        let link = self.link_for(credential);
        last_link.set(&link);
        let response = link.send(request).await?;
        self.last_date.set(date_of(&response));
        self.has_http2.set(response.version() == http::Version::HTTP_2);
        Ok(response)
    }

    /// The link in use, or a new one if that has hung or shows another certificate.
    fn link_for(&self, credential: &Credential) -> Rc<Link> {
        let mut current = self.link.borrow_mut();
        if let Some(link) = &*current {
            if link.serves(credential) {
                return Rc::clone(link);
            }
            link.abandon();
        }
        let certificate = credential.certificate.clone();
        let link = Link::new(self.dialer.client(certificate.as_ref()), certificate);
        Rc::clone(current.insert(Rc::new(link)))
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
