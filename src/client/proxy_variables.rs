//! Reads `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` as kubectl does, which is by Go's rules.

use http::Uri;

use crate::support::no_proxy;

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
