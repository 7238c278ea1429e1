//! Reads `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` as kubectl does, which is by Go's rules.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;
use proxyvars::NoProxy;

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
    // The crate lacks three of Go's rules: any case, a bare IPv6 address, and localhost.
    let respell = |entry: &str| match entry.trim().parse::<IpAddr>() {
        Ok(address) => IpNet::from(address).to_string(),
        Err(_) => entry.to_lowercase(),
    };
    let entries: Vec<String> = exceptions.split(',').map(respell).collect();
    let is_exception = NoProxy::from(entries.join(",")).matches(&server.to_string().to_lowercase());
    if is_exception || server.host() == Some("localhost") {
        return None;
    }
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    format!("{scheme}{proxy}").parse().ok()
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
