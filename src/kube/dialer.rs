//! Builds HTTP clients from a kubeconfig. kube's own has neither HTTP/2 nor a way to turn Nagle's delay off.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http::header::{AUTHORIZATION, DATE, RETRY_AFTER};
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::Limited;
use hyper::body::Incoming;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::client::middleware::{BaseUriLayer, ExtraHeadersLayer};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio::sync::SetOnce;
use tokio::time::timeout;
use tower::timeout::TimeoutLayer;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::error::Throttled;
use super::login::Login;
use super::proxy::Proxy;
use crate::support::secrets;

const USER_AGENT: &str = concat!("talos-reconcile/", env!("CARGO_PKG_VERSION"));
/// A connection that has died under a watch is noticed after the sum of these two.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a watch lasts, so that its renewal finds the connection still in the pool.
const IDLE_TIMEOUT: Duration = Duration::from_mins(3);
/// Small beside the connection's window, so that watches which nobody is reading cannot stall a request.
const STREAM_WINDOW: u32 = 128 * 1024;

/// Three round trips to a distant server. Beyond this, the first request may simply be slow.
const HEAD_START: Duration = Duration::from_millis(500);
/// For the head of the answer to a watch, or to the list before it.
const WATCH_START_TIMEOUT: Duration = Duration::from_secs(5);

/// Opens a stream to the apiserver, directly or through a proxy. The apiserver's TLS goes on top.
pub type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

/// All that a new connection needs beside its login, checked once.
pub struct Dialer {
    url: Uri,
    server_name: Option<ServerName<'static>>,
    proxy: Option<Proxy>,
    base_uri: BaseUriLayer,
    /// The user agent, and whom to impersonate.
    headers: ExtraHeadersLayer,
    largest_answer: usize,
    last_answer: Arc<Mutex<LastAnswer>>,
}

/// What kube does not pass on of the latest answer.
#[derive(Clone, Copy, Default)]
pub struct LastAnswer {
    pub date: Option<Timestamp>,
    pub is_http2: bool,
}

/// The bottom of a client's stack.
struct Line {
    http: legacy::Client<HttpsConnector<Connector>, Body>,
    is_unused: AtomicBool,
    opened: SetOnce<()>,
    largest_answer: usize,
    last_answer: Arc<Mutex<LastAnswer>>,
}

impl Line {
    async fn exchange(self: Arc<Self>, request: Request<Body>) -> Result<Response<Limited<Incoming>>, BoxError> {
        // The first request opens the connection, which others sent at the same moment could not share.
        if !self.is_unused.swap(false, Ordering::Relaxed) {
            let _ = timeout(HEAD_START, self.opened.wait()).await;
        }
        let authorization = request
            .headers()
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok());
        if let Some((_scheme, token)) = authorization.and_then(|value| value.split_once(' ')) {
            secrets::register_login(token);
        }
        let asked = format!(
            "{} {}",
            request.method(),
            request.uri().path_and_query().map_or("", |path| path.as_str())
        );
        let response = self.http.request(request).await;
        let _ = self.opened.set(());
        let response = response?;
        tracing::debug!("{asked}: {}", response.status());

        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        *self.last_answer.lock().unwrap_or_else(PoisonError::into_inner) = LastAnswer {
            date: header(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()),
            is_http2: response.version() == http::Version::HTTP_2,
        };
        let status = response.status();
        if let Some(seconds) = header(RETRY_AFTER).and_then(|text| text.parse().ok())
            && (status == 429 || status.is_server_error())
        {
            return Err(Throttled { status, seconds }.into());
        }
        Ok(response.map(|body| Limited::new(body, self.largest_answer)))
    }
}

impl Dialer {
    /// Fails with the cause if a setting is unusable.
    pub fn new(config: &Config, largest_answer: usize, last_answer: Arc<Mutex<LastAnswer>>) -> Result<Self, String> {
        if !matches!(config.cluster_url.scheme_str(), Some("https" | "http")) {
            return Err("its server must start with https://".to_owned());
        }
        prefer_x25519();
        let mut config = config.clone();
        let user_agent = HeaderValue::from_static(USER_AGENT);
        config.headers.push((http::header::USER_AGENT, user_agent));
        let server_name = config.tls_server_name.clone().map(ServerName::try_from).transpose();
        Ok(Self {
            url: config.cluster_url.clone(),
            server_name: server_name.map_err(|_| "its tls-server-name is neither a DNS name nor an address")?,
            proxy: config.proxy_url.as_ref().map(Proxy::parse).transpose()?,
            base_uri: config.base_uri_layer(),
            headers: config.extra_headers_layer().map_err(|error| error.to_string())?,
            largest_answer,
            last_answer,
        })
    }

    /// A client for requests and one for watches. They share a connection with each other, and with no earlier client.
    pub fn clients(&self, login: &Login) -> (Client, Client) {
        let connector = self.connector(&login.tls);
        let https = self
            .https(login.tls.clone())
            .enable_all_versions()
            .wrap_connector(connector);
        let http = legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_keep_alive_timeout(PING_TIMEOUT)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .build(https);
        let line = Arc::new(Line {
            http,
            is_unused: AtomicBool::new(true),
            opened: SetOnce::new(),
            largest_answer: self.largest_answer,
            last_answer: Arc::clone(&self.last_answer),
        });
        let client = |limit: Option<Duration>| {
            let line = Arc::clone(&line);
            let service = ServiceBuilder::new()
                .layer(&self.base_uri)
                .option_layer(login.header.as_ref())
                .layer(&self.headers)
                .option_layer(limit.map(TimeoutLayer::new))
                .service_fn(move |request| Arc::clone(&line).exchange(request));
            // Every request names its own namespace.
            Client::new(service, "default")
        };
        (client(None), client(Some(WATCH_START_TIMEOUT)))
    }

    /// Opens a connection as a gRPC client would, and closes it again.
    pub async fn shake_hands(&self, login: &Login) -> Result<(), BoxError> {
        let connector = self.connector(&login.tls);
        let https = self.https(login.tls.clone()).enable_http2().wrap_connector(connector);
        https.oneshot(self.url.clone()).await?;
        Ok(())
    }

    fn https(&self, tls: ClientConfig) -> HttpsConnectorBuilder<hyper_rustls::builderstates::WantsProtocols1> {
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        match &self.server_name {
            Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone())),
            None => builder,
        }
    }

    fn connector(&self, tls: &ClientConfig) -> Connector {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        match &self.proxy {
            None => Connector::new(tcp.map_response(MaybeHttpsStream::Http).map_err(BoxError::from)),
            Some(proxy) if proxy.is_socks => proxy.socks(tcp),
            // As in kubectl, an https:// proxy is checked with the cluster's TLS settings.
            Some(proxy) => proxy.tunnel(self.https(tls.clone()).enable_http1().wrap_connector(tcp)),
        }
    }
}

/// rustls would offer P-384 first, which takes a fifth of a run's processor time. Go's clients prefer X25519 to it too.
#[expect(deprecated, reason = "ring is the provider that the agent ships with")]
fn prefer_x25519() {
    use rustls::crypto::ring::{default_provider, kx_group};
    let mut provider = default_provider();
    provider.kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    // Fails only if an earlier connection has done it.
    let _ = provider.install_default();
}
