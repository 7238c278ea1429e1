//! The syntax of each scalar. An error reads on from the quoted value, and ends with the fix.

use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use url::Url;

use crate::certificate;
use crate::text::duration;

const LONGEST_LABEL: usize = 63;
const LONGEST_DOMAIN: usize = 253;
const PROXY_SCHEMES: [&str; 4] = ["http", "https", "socks5", "socks5h"];

/// Fails unless the text is a lowercase DNS label.
pub fn label(text: &str) -> Result<String, String> {
    if is_name(text, LONGEST_LABEL, "-") && is_lowercase(text) {
        return Ok(text.to_owned());
    }
    Err("is not a DNS label; use up to 63 lowercase letters, digits and inner hyphens".to_owned())
}

/// Fails unless Kubernetes would take the text as an object's name.
pub fn object_name(text: &str) -> Result<String, String> {
    if is_dotted_name(text, LONGEST_DOMAIN) && is_lowercase(text) {
        return Ok(text.to_owned());
    }
    Err("is not an object name; use up to 253 lowercase letters, digits, inner hyphens and dots".to_owned())
}

/// Fails unless the text is a DNS domain. One that ends in a number is taken for an address.
pub fn domain(text: &str) -> Result<String, String> {
    let last_part = text.rsplit('.').next().unwrap_or_default();
    let ends_in_number = last_part.chars().all(|c| c.is_ascii_digit());
    if is_dotted_name(text, LONGEST_LABEL) && !ends_in_number {
        return Ok(text.to_owned());
    }
    Err("is not a domain; write it like cluster.local".to_owned())
}

/// Fails unless the text is an address, a host name or a device.
pub fn host(text: &str) -> Result<String, String> {
    // Talos takes a PTP clock's device path in place of a time server.
    if address(text).is_ok() || domain(text).is_ok() || device(text).is_ok() {
        return Ok(text.to_owned());
    }
    Err("is not a host name or IP address; give it without scheme or port".to_owned())
}

/// Fails unless the text is an IP address that one host could have.
pub fn address(text: &str) -> Result<IpAddr, String> {
    match text.parse::<IpAddr>() {
        Ok(address) if !address.is_unspecified() && !address.is_multicast() => Ok(address),
        _ => Err("is not a host's IP address; write it like 10.0.0.53 or fd00::53, without a port".to_owned()),
    }
}

/// Fails unless the text is an IP address with a prefix length.
pub fn subnet(text: &str) -> Result<IpNet, String> {
    text.parse()
        .map_err(|_| "is not a subnet; write it like 10.243.0.0/16".to_owned())
}

/// Fails unless the text is all lowercase letters and digits.
pub fn schematic(text: &str) -> Result<String, String> {
    if is_name(text, 128, "") && is_lowercase(text) {
        return Ok(text.to_owned());
    }
    Err("is not a schematic ID; use lowercase letters and digits".to_owned())
}

/// Drops any final slash. Fails unless the rest is a registry, with or without a path.
pub fn repository(text: &str) -> Result<String, String> {
    let text = text.trim_end_matches('/');
    let is_valid = match text.split_once('/') {
        Some((registry, path)) => is_registry(registry) && path.split('/').all(is_repository_part),
        None => is_registry(text),
    };
    if is_valid {
        return Ok(text.to_owned());
    }
    Err("is not an image repository; write it like registry.example.com/talos, without scheme or tag".to_owned())
}

/// A host and perhaps a port. An IPv6 address stands in brackets.
fn is_registry(text: &str) -> bool {
    is_name(text.trim_matches(['[', ']']), 255, ".-_:]")
}

fn is_repository_part(text: &str) -> bool {
    is_name(text, 255, ".-_") && is_lowercase(text)
}

/// Fails unless [`is_word`].
pub fn word(text: &str) -> Result<String, String> {
    if is_word(text) {
        return Ok(text.to_owned());
    }
    Err("is not a single word; remove the spaces and line breaks".to_owned())
}

/// Whether there is some text, without white space or control characters.
pub fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

/// Fails unless the text is a path under `/dev`.
pub fn device(text: &str) -> Result<String, String> {
    if text.starts_with("/dev/") && is_word(text) {
        return Ok(text.to_owned());
    }
    Err("is not a device path; write it like /dev/vda".to_owned())
}

/// Fails unless the text is an unsigned duration that Go could read.
pub fn duration(text: &str) -> Result<Duration, String> {
    let length = duration::parse(text).filter(|_| !text.starts_with(['+', '-']));
    length.ok_or_else(|| "is not a duration; write it like 90s, 10m or 1h30m".to_owned())
}

/// As [`duration`], but keeps the text.
pub fn duration_text(text: &str) -> Result<String, String> {
    duration(text)?;
    Ok(text.to_owned())
}

/// Fails unless the text is a URL with a host and a proxy's scheme.
pub fn proxy_url(text: &str) -> Result<String, String> {
    if let Ok(url) = Url::parse(text)
        && url.has_host()
        && PROXY_SCHEMES.contains(&url.scheme())
        && is_word(text)
    {
        return Ok(text.to_owned());
    }
    Err("is not a proxy URL; write it like http://proxy.example.com:3128, percent-encoding any password".to_owned())
}

/// Takes PEM or base64 of PEM, and gives base64. Fails if it holds anything but certificates.
pub fn base64_pem(text: &str) -> Result<String, String> {
    let unwrapped: String = text.split_whitespace().collect();
    let pem = match BASE64_STANDARD.decode(unwrapped) {
        Ok(decoded) => decoded,
        Err(_) => text.as_bytes().to_vec(),
    };
    if let Err(error) = certificate::parse_bundle(&pem) {
        return Err(format!("{error}; give only certificates, as PEM or base64 of PEM"));
    }
    Ok(BASE64_STANDARD.encode(pem))
}

/// Fails unless the text is a label's name, with or without a domain and a slash before it.
pub fn label_key(text: &str) -> Result<String, String> {
    let is_valid = match text.split_once('/') {
        Some((prefix, name)) => object_name(prefix).is_ok() && is_label_name(name),
        None => is_label_name(text),
    };
    if is_valid {
        return Ok(text.to_owned());
    }
    Err("is not a label key; write it like example.com/role, with up to 63 characters after the slash".to_owned())
}

/// Fails unless the text is empty or is spelled like a label's name.
pub fn label_value(text: &str) -> Result<String, String> {
    if text.is_empty() || is_label_name(text) {
        return Ok(text.to_owned());
    }
    Err("is not a label value; use up to 63 letters, digits and inner '-', '_' or '.'".to_owned())
}

fn is_label_name(text: &str) -> bool {
    is_name(text, LONGEST_LABEL, "-_.")
}

/// Up to `longest` letters, digits and `inner` characters, with a letter or digit at each end.
fn is_name(text: &str, longest: usize, inner: &str) -> bool {
    let is_letter_or_digit = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(is_letter_or_digit)
        && text.ends_with(is_letter_or_digit)
        && text.chars().all(|c| is_letter_or_digit(c) || inner.contains(c))
}

fn is_dotted_name(text: &str, longest_part: usize) -> bool {
    text.len() <= LONGEST_DOMAIN && text.split('.').all(|part| is_name(part, longest_part, "-"))
}

fn is_lowercase(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_uppercase())
}

/// Whether the text has the form of a Talos token or a bootstrap token.
pub fn is_token(text: &str) -> bool {
    let is_half = |half: &str, length: usize| {
        half.len() == length && half.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    text.split_once('.')
        .is_some_and(|(id, secret)| is_half(id, 6) && is_half(secret, 16))
}
