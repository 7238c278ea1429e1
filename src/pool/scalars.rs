//! The pool file's text values, as types that can only hold what a node accepts.

use std::borrow::Cow;
use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use talos_config::credentials;
use talos_config::text::quantity::{Quantity, Threshold};
use talos_config::text::syntax;
use talos_config::version::Version;

use crate::support::secrets;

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
    Label(String as str) = syntax::label;
    /// The name of a Kubernetes object, which may have dots.
    ObjectName(String as str) = syntax::object_name;
    /// A DNS domain.
    Domain(String as str) = syntax::domain;
    /// A time server: a host name, an IP address or a clock device.
    Host(String as str) = syntax::host;
    /// The IP address of one host.
    Address(IpAddr as IpAddr) = syntax::address;
    /// A subnet in CIDR notation.
    Subnet(IpNet as IpNet) = syntax::subnet;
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
    Schematic(String as str) = syntax::schematic;
    /// An image repository, without a tag or a final slash.
    Repository(String as str) = syntax::repository;
    /// Any text without white space.
    Word(String as str) = syntax::word;
    /// A path under `/dev`.
    Device(String as str) = syntax::device;
    /// A duration that Go can read, kept as it was written.
    GoDuration(String as str) = syntax::duration_text;
    /// The URL of an HTTP or SOCKS proxy. It may hold a password.
    ProxyUrl(String as str) = proxy_url;
    /// PEM certificates, in base64 however they were given.
    Base64Pem(String as str) = syntax::base64_pem;
    /// The key of a Kubernetes label or taint.
    LabelKey(String as str) = syntax::label_key;
    /// The value of a Kubernetes label or taint, which may be empty.
    LabelValue(String as str) = syntax::label_value;
}

/// Registers the password before anything can quote it.
fn proxy_url(text: &str) -> Result<String, String> {
    secrets::register_all(credentials::in_url(text));
    syntax::proxy_url(text)
}
