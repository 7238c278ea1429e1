//! The forms of Talos's scalars, by the names that its types and `tables/talos-rules.yaml` give them.
//!
//! Each check accepts at least what Talos does. A name that is not known here accepts anything.

use std::net::{IpAddr, SocketAddr};

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use serde_json::Value;

use crate::certificate;
use crate::text::{duration, syntax};

/// What a scalar of this type becomes. Fails with what was expected, for a message.
pub fn read_scalar(type_name: &str, text: &str, parsed: &Value) -> Result<Value, String> {
    if let Some((lowest, highest)) = integer_range(type_name) {
        let number = whole_number(parsed).filter(|number| (lowest..=highest).contains(number));
        let number = number.and_then(serde_json::Number::from_i128);
        return number
            .map(Value::Number)
            .ok_or_else(|| format!("a whole number from {lowest} to {highest}, without quotes"));
    }
    if type_name == "bool" {
        return boolean(text, parsed)
            .map(Value::Bool)
            .ok_or_else(|| "true or false, without quotes".to_owned());
    }
    if type_name == "network.PortRange" && !parsed.is_string() {
        return read_scalar("uint16", text, parsed);
    }
    // Go reads empty text as the absence of each of these.
    let is_absent = text.is_empty() && !matches!(type_name, "duration" | "network.PortRange" | "v1alpha1.DiskSize");
    if !is_absent {
        check(type_name, text)?;
    }
    Ok(text.into())
}

/// Whether a scalar from [`read_scalar`] is its type's zero.
pub fn is_zero(type_name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) if type_name == "duration" => duration::parse(text).is_some_and(|length| length.is_zero()),
        // An empty address takes the place of an earlier one.
        Value::String(text) => text.is_empty() && type_name != "nethelpers.HardwareAddr",
        other => *other == false || *other == 0,
    }
}

fn integer_range(type_name: &str) -> Option<(i128, i128)> {
    let (is_signed, bits) = match type_name.strip_prefix('u') {
        Some(unsigned) => (false, unsigned.strip_prefix("int")?),
        None => (true, type_name.strip_prefix("int")?),
    };
    let bits: u32 = if bits.is_empty() { 64 } else { bits.parse().ok()? };
    if is_signed {
        Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
    } else {
        Some((0, (1 << bits) - 1))
    }
}

/// Go also takes `1500.0`.
fn whole_number(parsed: &Value) -> Option<i128> {
    let number = parsed.as_number()?;
    number.as_i128().or_else(|| number.as_f64()?.to_string().parse().ok())
}

/// Where the field is a boolean, Go also takes the words of YAML 1.1, even in quotes.
fn boolean(text: &str, parsed: &Value) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => parsed.as_bool(),
    }
}

/// Checks text against a format. Fails with what was expected, for a message.
pub fn check(format: &str, text: &str) -> Result<(), String> {
    if let Some(schemes) = format.strip_prefix("url ") {
        let has_scheme = schemes
            .split(' ')
            .any(|scheme| text.to_ascii_lowercase().starts_with(&format!("{scheme}:")));
        return expect(
            has_scheme,
            &format!("a URL that starts with {}://", schemes.replace(' ', ":// or ")),
        );
    }
    if let Some((lowest, highest)) = format.split_once("..") {
        let number = |text: &str| text.parse::<i64>().ok();
        let is_within = number(text).is_some() && (number(lowest)..=number(highest)).contains(&number(text));
        return expect(is_within, &format!("a number from {lowest} to {highest}"));
    }
    match format {
        "duration" => expect(
            duration::parse(text).is_some(),
            "a duration with its unit, such as 90s or 1h30m",
        ),
        "base64" | "v1alpha1.Base64Bytes" => expect(from_base64(text).is_some(), "base64 text"),
        "32 bytes" => expect(
            from_base64(text).is_some_and(|key| key.len() == 32),
            "32 bytes in base64",
        ),
        "address" | "netip.Addr" | "network.Addr" | "meta.Addr" => expect(is_address(text), "an IP address"),
        "subnet" | "netip.Prefix" | "network.Prefix" | "meta.Prefix" => {
            expect(is_subnet(text), "a subnet, such as 192.0.2.0/24")
        }
        "address or subnet" => expect(is_address(text) || is_subnet(text), "an IP address or a subnet"),
        "subnet filter" => check("address or subnet", text.strip_prefix('!').unwrap_or(text)),
        "netip.AddrPort" | "network.AddrPort" | "meta.AddrPort" => {
            let is_valid = text.parse::<SocketAddr>().is_ok() || text.contains('%');
            expect(is_valid, "an IP address and a port, such as 192.0.2.1:51820")
        }
        "host and port" => expect(text.contains(':'), "a host and a port, such as example.com:4002"),
        "network.PortRange" => expect(
            is_port_range(text),
            "a port without quotes, or a range such as 8000-8100",
        ),
        "block.ByteSize" | "v1alpha1.DiskSize" => expect(bytes(text).is_some(), "a size, such as 50GiB"),
        "block.Size" => expect(is_size(text) || is_percentage(text), "a size, such as 50GiB or 80%"),
        "v1alpha1.InstallDiskSizeMatcher" => {
            let size = text.trim().trim_start_matches(['<', '>', '=']);
            expect(is_size(size.trim()), "a size, such as '>= 1TB'")
        }
        "nethelpers.HardwareAddr" => {
            let digits = text.replace(':', "");
            let is_valid = digits.len().is_multiple_of(2) && digits.chars().all(|c| c.is_ascii_hexdigit());
            expect(is_valid, "hexadecimal bytes, such as 2e:3c:4d:5e:6f:70")
        }
        "volume name" => {
            let is_valid = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            expect(is_valid, "letters, digits and hyphens only")
        }
        "LVM name" => check("volume name", &text.replace('_', "-")),
        "lower-case name" => {
            let is_valid = text
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
            expect(is_valid, "lower-case letters, digits and hyphens only")
        }
        "object name" => expect(syntax::object_name(text).is_ok(), "a name such as my-pod"),
        "absolute path" => expect(text.starts_with('/'), "a path that starts with /"),
        "variable" => expect(text.contains('='), "NAME=value"),
        "v1 or v2" => expect(matches!(text, "v1" | "V1" | "v2" | "V2"), "v1 or v2"),
        "url" => expect(text.contains("//"), "a URL such as https://example.com:6443"),
        "certificate" => {
            let has_one = |part: &str| certificate::parse_bundle(part.as_bytes()).is_ok();
            // Talos skips whatever else stands among them.
            let is_valid = text.split_inclusive("-----END CERTIFICATE-----").any(has_one);
            expect(is_valid, "a certificate as PEM, and not in base64")
        }
        "not negative" => expect(!text.starts_with('-'), "a size without a sign"),
        "not null" => expect(text != "null", "its settings, or `$patch: delete`"),
        "kubelet image" => expect(
            text.contains(":v"),
            "an image whose tag is its version, such as kubelet:v1.35.6",
        ),
        "taint" => {
            let effect = text.split_once(':').map_or(text, |(_value, effect)| effect);
            let is_valid = matches!(effect, "NoSchedule" | "PreferNoSchedule" | "NoExecute");
            expect(is_valid, "a value and an effect, such as batch:NoSchedule")
        }
        "label key" => expect(syntax::label_key(text).is_ok(), "a key such as example.com/role"),
        "label value" => expect(
            syntax::label_value(text).is_ok(),
            "up to 63 letters, digits and inner '-', '_' or '.'",
        ),
        _ => Ok(()),
    }
}

fn expect(is_valid: bool, expected: &str) -> Result<(), String> {
    if is_valid { Ok(()) } else { Err(expected.to_owned()) }
}

/// Go skips line breaks.
fn from_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()
}

/// An IPv6 address may name its zone.
fn is_address(text: &str) -> bool {
    let without_zone = text.split('%').next().unwrap_or_default();
    without_zone.parse::<IpAddr>().is_ok()
}

fn is_subnet(text: &str) -> bool {
    text.parse::<IpNet>().is_ok()
}

fn is_port_range(text: &str) -> bool {
    let (first, last) = text.split_once('-').unwrap_or_default();
    first.parse::<u16>().is_ok() && last.parse::<u16>().is_ok()
}

/// From Talos 1.12, a minus counts back from the disk's size.
fn is_size(text: &str) -> bool {
    bytes(text.strip_prefix('-').unwrap_or(text)).is_some()
}

/// What a number and a unit such as `G`, `GB`, `Gi` or `GiB` come to.
pub fn bytes(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    let number: f64 = text[..text.len() - unit.len()].replace(',', "").parse().ok()?;

    let unit = unit.trim();
    let unit = unit.strip_suffix('b').unwrap_or(unit);
    let (prefix, base): (&str, f64) = match unit.strip_suffix('i') {
        Some(prefix) => (prefix, 1024.0),
        None => (unit, 1000.0),
    };
    let mut powers = ["", "k", "m", "g", "t", "p", "e"].into_iter().zip(0..);
    let (_, power) = powers.find(|(known, _)| *known == prefix)?;
    Some(number * base.powi(power))
}

fn is_percentage(text: &str) -> bool {
    let number = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    number.is_some_and(|percent| percent.abs() <= 100.0)
}
