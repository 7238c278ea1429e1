//! The pool file's text values, as types that can only hold what a node accepts.

use std::borrow::Cow;
use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};

use super::quantity::{Quantity, Threshold};
use super::version::Version;
use crate::certificate;

/// Each line makes a newtype whose name is its `format` in the schema, which [`check`] looks up.
macro_rules! scalars {
    ($($name:ident($inner:ty) = $parse:expr;)*) => {
        $(
            #[derive(Clone, Debug, PartialEq, Eq)]
            pub struct $name(pub $inner);

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    $parse(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
                }
            }

            impl JsonSchema for $name {
                fn schema_name() -> Cow<'static, str> {
                    stringify!($name).into()
                }

                fn json_schema(_: &mut SchemaGenerator) -> Schema {
                    json_schema!({"type": "string", "format": stringify!($name)})
                }
            }
        )*

        pub fn check(format: &str, text: &str) -> Result<(), String> {
            match format {
                $(stringify!($name) => $parse(text).map(|_: $inner| ()),)*
                _ => Ok(()),
            }
        }
    };
}

scalars! {
    Label(String) = label;
    ObjectName(String) = object_name;
    Domain(String) = domain;
    Host(String) = host;
    Address(IpAddr) = address;
    Subnet(IpNet) = subnet;
    Amount(Quantity) = str::parse::<Quantity>;
    Eviction(Threshold) = str::parse::<Threshold>;
    KubeletVersion(Version) = Version::kubelet;
    TalosVersion(Version) = Version::talos;
    Schematic(String) = schematic;
    Repository(String) = repository;
    Word(String) = word;
    Device(String) = device;
    GoDuration(String) = |text: &str| duration(text).map(|_| text.to_owned());
    ProxyUrl(String) = proxy_url;
    Base64Pem(String) = base64_pem;
    LabelKey(String) = label_key;
    LabelValue(String) = label_value;
}

fn require(text: &str, valid: bool, otherwise: &str) -> Result<String, String> {
    if valid {
        Ok(text.to_owned())
    } else {
        Err(otherwise.to_owned())
    }
}

/// Up to `longest` letters, digits and `inner` characters, with a letter or digit at each end.
fn is_name(text: &str, longest: usize, inner: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || inner.contains(c))
}

fn is_lowercase(text: &str) -> bool {
    !text.contains(|c: char| c.is_ascii_uppercase())
}

fn is_dotted(text: &str, longest_part: usize) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_name(part, longest_part, "-"))
}

pub fn label(text: &str) -> Result<String, String> {
    let valid = is_name(text, 63, "-") && is_lowercase(text);
    require(
        text,
        valid,
        "is not a DNS label; use up to 63 lowercase letters, digits and inner hyphens",
    )
}

pub fn object_name(text: &str) -> Result<String, String> {
    let valid = is_dotted(text, 253) && is_lowercase(text);
    require(
        text,
        valid,
        "is not an object name; use up to 253 lowercase letters, digits, inner hyphens and dots",
    )
}

pub fn domain(text: &str) -> Result<String, String> {
    let ends_in_number = text
        .rsplit('.')
        .next()
        .is_some_and(|last| last.chars().all(|c| c.is_ascii_digit()));
    require(
        text,
        is_dotted(text, 63) && !ends_in_number,
        "is not a domain; write it like cluster.local",
    )
}

fn host(text: &str) -> Result<String, String> {
    // Talos takes a PTP clock's device path in place of a time server.
    let valid = address(text).is_ok() || domain(text).is_ok() || device(text).is_ok();
    require(
        text,
        valid,
        "is not a host name or IP address; give it without scheme or port",
    )
}

pub fn address(text: &str) -> Result<IpAddr, String> {
    let usable = text
        .parse()
        .ok()
        .filter(|address: &IpAddr| !address.is_unspecified() && !address.is_multicast());
    usable.ok_or_else(|| "is not a host's IP address; write it like 10.0.0.53 or fd00::53, without a port".to_owned())
}

pub fn subnet(text: &str) -> Result<IpNet, String> {
    text.parse()
        .map_err(|_| "is not a subnet; write it like 10.243.0.0/16".to_owned())
}

fn schematic(text: &str) -> Result<String, String> {
    require(
        text,
        is_name(text, 128, "") && is_lowercase(text),
        "is not a schematic ID; use lowercase letters and digits",
    )
}

fn repository(text: &str) -> Result<String, String> {
    let text = text.trim_end_matches('/');
    let (registry, path) = text.split_once('/').unwrap_or((text, "x"));
    let valid = is_name(registry.trim_matches(['[', ']']), 255, ".-_:]")
        && path
            .split('/')
            .all(|part| is_name(part, 255, ".-_") && is_lowercase(part));
    require(
        text,
        valid,
        "is not an image repository; write it like registry.example.com/talos, without scheme or tag",
    )
}

pub fn word(text: &str) -> Result<String, String> {
    let valid = !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control());
    require(text, valid, "is not a single word; remove the spaces and line breaks")
}

fn device(text: &str) -> Result<String, String> {
    require(
        text,
        text.starts_with("/dev/") && word(text).is_ok(),
        "is not a device path; write it like /dev/vda",
    )
}

pub fn duration(text: &str) -> Result<Duration, String> {
    // jiff also reads "2 minutes" and "PT2M", which Go does not.
    let mut units = text
        .split(|c: char| c.is_ascii_digit() || c == '.')
        .filter(|unit| !unit.is_empty());
    let is_go = units.all(|unit| ["ns", "us", "µs", "ms", "s", "m", "h"].contains(&unit));
    let parsed = if text == "0" { "0s" } else { text }
        .parse::<jiff::SignedDuration>()
        .ok();
    let within_go_range = parsed.filter(|parsed| is_go && i64::try_from(parsed.as_nanos()).is_ok());
    within_go_range
        .map(jiff::SignedDuration::unsigned_abs)
        .ok_or_else(|| "is not a duration; write it like 90s, 10m or 1h30m".to_owned())
}

fn proxy_url(text: &str) -> Result<String, String> {
    let known = |url: url::Url| url.has_host() && ["http", "https", "socks5", "socks5h"].contains(&url.scheme());
    let valid = word(text).is_ok() && url::Url::parse(text).is_ok_and(known);
    require(
        text,
        valid,
        "is not a proxy URL; write it like http://proxy.example.com:3128, percent-encoding any password",
    )
}

fn base64_pem(text: &str) -> Result<String, String> {
    let unwrapped: String = text.split_whitespace().collect();
    let pem = BASE64_STANDARD
        .decode(unwrapped)
        .unwrap_or_else(|_| text.as_bytes().to_vec());
    certificate::parse_bundle(&pem)
        .map_err(|error| format!("{error}; give only certificates, as PEM or base64 of PEM"))?;
    Ok(BASE64_STANDARD.encode(pem))
}

pub fn label_key(text: &str) -> Result<String, String> {
    let (prefix, name) = text.split_once('/').unwrap_or(("x", text));
    let valid = object_name(prefix).is_ok() && is_name(name, 63, "-_.");
    require(
        text,
        valid,
        "is not a label key; write it like example.com/role, with up to 63 characters after the slash",
    )
}

fn label_value(text: &str) -> Result<String, String> {
    let valid = text.is_empty() || is_name(text, 63, "-_.");
    require(
        text,
        valid,
        "is not a label value; use up to 63 letters, digits and inner '-', '_' or '.'",
    )
}
