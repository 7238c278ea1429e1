//! Builds HTTP clients from a kubeconfig. kube's own has neither HTTP/2 nor a way to turn Nagle's delay off.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::client::ConfigExt;
use kube::client::middleware::{AuthLayer, BaseUriLayer, ExtraHeadersLayer};
use kube::config::AuthInfo;
use kube::{Client, Config};
use percent_encoding::percent_decode_str;
use rustls::ClientConfig;
use rustls::client::Resumption;
use rustls::crypto::KeyProvider;
use rustls::pki_types::ServerName;
use rustls::sign::SingleCertAndKey;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::client_certificate::ClientCertificate;
use crate::support::secrets;

const USER_AGENT: &str = concat!("talos-reconcile/", env!("CARGO_PKG_VERSION"));
/// A connection that has died under a watch is noticed after the sum of these two.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a watch lasts, so that its renewal finds the connection still in the pool.
const IDLE_TIMEOUT: Duration = Duration::from_mins(3);
/// Small beside the connection's window, so that watches which nobody is reading cannot stall a request.
const STREAM_WINDOW: u32 = 128 * 1024;

/// Opens a stream to the apiserver, directly or through a proxy. The apiserver's TLS goes on top.
type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

/// All that a new connection needs, checked once.
pub struct Dialer {
    url: Uri,
    tls: ClientConfig,
    server_name: Option<ServerName<'static>>,
    proxy: Option<Proxy>,
    base_uri: BaseUriLayer,
    /// For a password or an `auth-provider`. An `oidc` token is never refreshed, since we could not write it back.
    kubes_login: Option<AuthLayer>,
    /// The user agent, and whom to impersonate.
    headers: ExtraHeadersLayer,
}

impl Dialer {
    /// Fails with the cause if a setting is unusable.
    pub fn new(config: &Config) -> Result<Self, String> {
        if !matches!(config.cluster_url.scheme_str(), Some("https" | "http")) {
            return Err("its server must start with https://".to_owned());
        }
        prefer_x25519();
        let in_words = |error: kube::Error| secrets::server_message(&error.to_string());
        let user = &config.auth_info;
        let mut config = config.clone();
        let user_agent = HeaderValue::from_static(USER_AGENT);
        config.headers.push((http::header::USER_AGENT, user_agent));
        let headers = config.extra_headers_layer().map_err(in_words)?;

        // kube would run the user's credential plugin in each of the next two steps.
        config.auth_info = AuthInfo::default();
        let mut tls = config.rustls_client_config().map_err(in_words)?;
        // A resumed session would keep the client certificate that it began with.
        tls.resumption = Resumption::disabled();

        config.auth_info.username.clone_from(&user.username);
        config.auth_info.password.clone_from(&user.password);
        config.auth_info.auth_provider.clone_from(&user.auth_provider);
        // This error would quote what the provider's command printed.
        let kubes_login = config.auth_layer();
        let kubes_login = kubes_login.map_err(|_| "its auth-provider gave no credentials")?;

        let server_name = config.tls_server_name.clone().map(ServerName::try_from).transpose();
        Ok(Self {
            url: config.cluster_url.clone(),
            tls,
            server_name: server_name.map_err(|_| "its tls-server-name is neither a DNS name nor an address")?,
            proxy: config.proxy_url.as_ref().map(Proxy::parse).transpose()?,
            base_uri: config.base_uri_layer(),
            kubes_login,
            headers,
        })
    }

    /// Loads the private keys that these connections can sign with.
    pub fn key_provider(&self) -> &'static dyn KeyProvider {
        self.tls.crypto_provider().key_provider
    }

    /// A client that shares no connection with any earlier one.
    pub fn client(&self, certificate: Option<&ClientCertificate>) -> Client {
        let mut tls = self.tls.clone();
        if let Some(certificate) = certificate {
            tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certificate.with_key()));
        }
        let connector = self.connector(&tls);
        let https = self.https(tls).enable_all_versions().wrap_connector(connector);
        let http = legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_keep_alive_timeout(PING_TIMEOUT)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .build(https);
        let service = ServiceBuilder::new()
            .layer(&self.base_uri)
            .option_layer(self.kubes_login.as_ref())
            .layer(&self.headers)
            .map_err(BoxError::from)
            .service(http);
        // Every request names its own namespace.
        Client::new(service, "default")
    }

    /// Opens a connection as a gRPC client would, and closes it again.
    pub async fn shake_hands(&self) -> Result<(), BoxError> {
        let connector = self.connector(&self.tls);
        let https = self.https(self.tls.clone()).enable_http2().wrap_connector(connector);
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

/// From `proxy-url` or `HTTPS_PROXY`.
struct Proxy {
    url: Uri,
    is_socks: bool,
    /// A user and a password.
    login: Option<(String, String)>,
}

impl Proxy {
    fn parse(url: &Uri) -> Result<Self, &'static str> {
        let is_socks = match url.scheme_str() {
            Some("http" | "https") => false,
            Some("socks5" | "socks5h") => true,
            _ => return Err("its proxy-url, or HTTPS_PROXY, must start with http://, https:// or socks5://"),
        };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let authority = url.authority().map_or("", http::uri::Authority::as_str);
        let login = authority.rsplit_once('@').map(|(login, _)| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            (decode(user), decode(password))
        });
        Ok(Self {
            url: url.clone(),
            is_socks,
            login,
        })
    }

    fn socks(&self, tcp: HttpConnector) -> Connector {
        let mut socks = SocksV5::new(self.url.clone(), tcp);
        if let Some((user, password)) = self.login.clone() {
            socks = socks.with_auth(user, password);
        }
        Connector::new(socks.map_response(MaybeHttpsStream::Http).map_err(BoxError::from))
    }

    fn tunnel(&self, to_proxy: HttpsConnector<HttpConnector>) -> Connector {
        let mut tunnel = Tunnel::new(self.url.clone(), to_proxy);
        if let Some((user, password)) = &self.login {
            let header = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
            tunnel = tunnel.with_auth(header.parse().expect("base64 is valid in a header"));
        }
        Connector::new(tunnel.map_err(BoxError::from))
    }
}
