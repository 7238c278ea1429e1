//! Chooses a proxy, and dials through it. It reads `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` as kubectl does, which is by Go's rules.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use percent_encoding::percent_decode_str;
use talos_config::text::no_proxy;
use tower::{BoxError, ServiceExt};

use super::dialer::Connector;

/// The proxy that the environment gives for `server`, if any.
pub fn proxy_for(server: &Uri) -> Option<Uri> {
    let proxy = match server.scheme_str() {
        Some("http") => proxyvars::http(),
        _ => proxyvars::https(),
    };
    let spellings = ["NO_PROXY", "no_proxy"].map(|name| std::env::var(name).unwrap_or_default());
    let exceptions = spellings.into_iter().find(|list| !list.is_empty());
    choose(server, &proxy?, &exceptions.unwrap_or_default())
}

fn choose(server: &Uri, proxy: &str, exceptions: &str) -> Option<Uri> {
    if no_proxy::exempts(exceptions, &server.to_string()) {
        return None;
    }
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    format!("{scheme}{proxy}").parse().ok()
}

/// From `proxy-url` or `HTTPS_PROXY`.
pub struct Proxy {
    url: Uri,
    pub is_socks: bool,
    /// A user and a password.
    login: Option<(String, String)>,
}

impl Proxy {
    pub fn parse(url: &Uri) -> Result<Self, &'static str> {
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

    pub fn socks(&self, tcp: HttpConnector) -> Connector {
        let mut socks = SocksV5::new(self.url.clone(), tcp);
        if let Some((user, password)) = self.login.clone() {
            socks = socks.with_auth(user, password);
        }
        Connector::new(socks.map_response(MaybeHttpsStream::Http).map_err(BoxError::from))
    }

    pub fn tunnel(&self, to_proxy: HttpsConnector<HttpConnector>) -> Connector {
        let mut tunnel = Tunnel::new(self.url.clone(), to_proxy);
        if let Some((user, password)) = &self.login {
            let header = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
            tunnel = tunnel.with_auth(header.parse().expect("base64 is valid in a header"));
        }
        Connector::new(tunnel.map_err(BoxError::from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::each_row;

    #[test]
    fn the_exceptions_are_gos() {
        let rows = [
            ("https://api.example.com", "", true),
            ("https://127.0.0.1:6443", "", false),
            ("https://127.8.9.1:6443", "other", false),
            ("https://[::1]:6443", "", false),
            ("https://localhost:6443", "", false),
            ("https://api.example.com", "other.test,", true),
            ("https://api.example.com", ", ,", true),
            ("https://api.example.com", "example.com,", false),
            ("https://API.example.com", "a, Example.COM", false),
            ("https://notexample.com", "example.com", true),
            ("https://example.com", ".example.com", true),
            ("https://api.example.com", "*.example.com", false),
            ("https://api.example.com:6443", "example.com:6443", false),
            ("https://api.example.com", "example.com:6443", true),
            ("https://api.example.com", "*", false),
            ("https://192.0.2.7:6443", "192.0.2.0/24", false),
            ("https://192.0.2.7:6443", "192.0.2.7", false),
            ("https://192.0.2.7:6443", "192.0.2.8,10.0.0.0/8", true),
            ("https://[fd00::7]:6443", "fd00::7", false),
        ];
        each_row(rows, |(server, exceptions, is_proxied)| {
            let proxy = choose(&server.parse().unwrap(), "http://proxy:3128", exceptions);
            assert_eq!(proxy.is_some(), is_proxied);
        });
    }

    #[test]
    fn a_proxy_without_a_scheme_is_http() {
        let proxy = choose(&Uri::from_static("https://api.example.com"), "bob:pw@proxy:3128", "");
        assert_eq!(proxy.unwrap(), "http://bob:pw@proxy:3128/");
    }
}
