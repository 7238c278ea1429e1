//! The pool file's text values, as types that can only hold what a node accepts.

mod parse;

use std::borrow::Cow;
use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
pub use parse::{address, domain, duration, is_token, is_word, label, label_key, label_value, object_name, subnet};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::config::quantity::{Quantity, Threshold};
use crate::config::version::Version;

/// `Name(Owned as Borrowed) = parser;` makes a newtype that only its parser can fill.
///
/// It has `Display` and `AsRef<Borrowed>`. Its name is its `format` in the schema, which [`check`] looks up.
macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident($owned:ty as $borrowed:ty) = $parse:expr;)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Eq)]
            pub struct $name($owned);

            impl AsRef<$borrowed> for $name {
                fn as_ref(&self) -> &$borrowed {
                    &self.0
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.fmt(f)
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    let text = String::deserialize(deserializer)?;
                    let value = $parse(&text).map_err(D::Error::custom)?;
                    Ok(Self(value))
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

        /// Fails, with the reason and the fix, if the type that `format` names would refuse `text`.
        ///
        /// Text without a format is always accepted.
        pub fn check(format: &str, text: &str) -> Result<(), String> {
            match format {
                $(stringify!($name) => $parse(text).map(drop),)*
                _ => Ok(()),
            }
        }
    };
}

scalars! {
    /// A DNS label, such as the name of a namespace or a Service.
    Label(String as str) = parse::label;
    /// The name of a Kubernetes object, which may have dots.
    ObjectName(String as str) = parse::object_name;
    /// A DNS domain.
    Domain(String as str) = parse::domain;
    /// A time server: a host name, an IP address or a clock device.
    Host(String as str) = parse::host;
    /// The IP address of one host.
    Address(IpAddr as IpAddr) = parse::address;
    /// A subnet in CIDR notation.
    Subnet(IpNet as IpNet) = parse::subnet;
    /// A positive Kubernetes quantity.
    Amount(Quantity as Quantity) = str::parse::<Quantity>;
    /// An eviction threshold: a percentage or a quantity.
    Eviction(Threshold as Threshold) = str::parse::<Threshold>;
    /// A Kubernetes release, or a minor whose patch release is known.
    KubeletVersion(Version as Version) = Version::kubelet;
    /// A full Talos version.
    TalosVersion(Version as Version) = Version::talos;
    /// A Talos version, of which only the minor counts.
    Minor(Version as Version) = str::parse::<Version>;
    /// The ID of an Image Factory schematic.
    Schematic(String as str) = parse::schematic;
    /// An image repository, without a tag or a final slash.
    Repository(String as str) = parse::repository;
    /// Any text without white space.
    Word(String as str) = parse::word;
    /// A path under `/dev`.
    Device(String as str) = parse::device;
    /// A duration that Go can read, kept as it was written.
    GoDuration(String as str) = parse::duration_text;
    /// The URL of an HTTP or SOCKS proxy. It may hold a password.
    ProxyUrl(String as str) = parse::proxy_url;
    /// PEM certificates, in base64 however they were given.
    Base64Pem(String as str) = parse::base64_pem;
    /// The key of a Kubernetes label or taint.
    LabelKey(String as str) = parse::label_key;
    /// The value of a Kubernetes label or taint, which may be empty.
    LabelValue(String as str) = parse::label_value;
}
