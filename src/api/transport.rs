//! The connections to an apiserver: HTTP/2 while that works, and kube's own HTTP/1 once it has not.

use std::cell::Cell;
use std::time::Duration;

use http::HeaderValue;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use tokio::sync::SetOnce;
use tower::{BoxError, ServiceBuilder};

const USER_AGENT: &str = concat!("talos-reconcile/", env!("CARGO_PKG_VERSION"));
/// Beyond this, waiting for one connection costs more than opening several.
const HEAD_START: Duration = Duration::from_millis(100);
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// Small beside the connection's window, so that watches which nobody is reading cannot stall a request.
const STREAM_WINDOW: u32 = 128 * 1024;

/// Carries requests to one apiserver.
pub struct Transport {
    /// One handshake for all requests, and no Nagle delay, neither of which kube's client offers.
    multiplexed: Option<Client>,
    plain: Client,
    has_hung: Cell<bool>,
    is_open: SetOnce<()>,
    last_date: Cell<Option<Timestamp>>,
}

impl Transport {
    /// Sends nothing yet. Fails if the credentials or certificates cannot be loaded.
    pub fn new(mut config: Config) -> kube::Result<Self> {
        // kube's own retries would run for minutes, outside --timeout.
        config.default_retry = false;
        let user_agent = HeaderValue::from_static(USER_AGENT);
        config.headers.push((http::header::USER_AGENT, user_agent));

        // A second client would run a credential plugin a second time.
        let has_plugin = config.auth_info.exec.is_some() || config.auth_info.auth_provider.is_some();
        let multiplexed = if has_plugin || config.proxy_url.is_some() {
            None
        } else {
            multiplexed_client(&config).ok()
        };
        Ok(Self {
            multiplexed,
            plain: Client::try_from(config)?,
            has_hung: Cell::new(false),
            is_open: SetOnce::new(),
            last_date: Cell::new(None),
        })
    }

    /// The client for the next request or watch.
    pub fn client(&self) -> &Client {
        match &self.multiplexed {
            Some(multiplexed) if !self.has_hung.get() => multiplexed,
            _ => &self.plain,
        }
    }

    /// Sends one request, once.
    pub async fn send(&self, request: http::Request<Body>) -> kube::Result<http::Response<Body>> {
        let response = self.client().send(request).await;
        let _ = self.is_open.set(());
        if let Ok(response) = &response {
            self.last_date.set(date_of(response));
        }
        response
    }

    /// The `Date` of the last answer, if it had one.
    pub fn last_date(&self) -> Option<Timestamp> {
        self.last_date.get()
    }

    /// Returns when a first request has ended, or has had its head start.
    pub async fn opened(&self) {
        let _ = tokio::time::timeout(HEAD_START, self.is_open.wait()).await;
    }

    /// A shared connection that died silently would swallow every retry. Over HTTP/1 each gets a new one.
    pub fn stop_multiplexing(&self) {
        self.has_hung.set(true);
    }
}

fn date_of(response: &http::Response<Body>) -> Option<Timestamp> {
    let header = response.headers().get(http::header::DATE)?;
    DateTimeParser::new().parse_timestamp(header.as_bytes()).ok()
}

fn multiplexed_client(config: &Config) -> Result<Client, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);

    let mut tls = HttpsConnectorBuilder::new()
        .with_tls_config(config.rustls_client_config()?)
        .https_or_http();
    if let Some(name) = &config.tls_server_name {
        tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name.clone().try_into()?));
    }

    let http = legacy::Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_keep_alive_interval(PING_INTERVAL)
        .http2_initial_stream_window_size(STREAM_WINDOW)
        .build(tls.enable_all_versions().wrap_connector(tcp));
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, &config.default_namespace))
}
