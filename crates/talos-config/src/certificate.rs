//! Reads PEM certificates: the two CAs, registry CAs and trustd's certificate.

use std::fmt::{self, Write};
use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use x509_parser::prelude::{ASN1Time, GeneralName, Pem, X509Certificate};

/// How long before its end a certificate is warned about.
pub const EXPIRY_NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);
/// A CA issued a moment ago on another machine may start slightly in our future.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

/// The parts of an X.509 certificate that the agent looks at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    /// The whole certificate.
    pub der: Vec<u8>,
    pub subject: String,
    /// The bare key, without its algorithm.
    pub public_key: Vec<u8>,
    pub is_ca: bool,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    /// The DNS names among its subject alternative names.
    pub dns_names: Vec<String>,
    /// The IP addresses among them.
    pub addresses: Vec<IpAddr>,
}

/// Why some text is not a bundle of certificates. It never quotes the text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PemError {
    #[error("holds a private key")]
    PrivateKey,
    #[error("is not a PEM certificate")]
    Malformed,
}

/// Parses one or more certificates.
///
/// Fails if there is none, if one is damaged, or if any other PEM block stands beside them.
pub fn parse_bundle(pem: &[u8]) -> Result<Vec<Certificate>, PemError> {
    let text = String::from_utf8_lossy(pem);
    if text.contains("PRIVATE KEY") {
        return Err(PemError::PrivateKey);
    }

    let mut bundle = Vec::new();
    for block in Pem::iter_from_buffer(pem) {
        let block = block.map_err(|_| PemError::Malformed)?;
        if block.label != "CERTIFICATE" {
            return Err(PemError::Malformed);
        }
        let certificate = Certificate::from_der(&block.contents).ok_or(PemError::Malformed)?;
        bundle.push(certificate);
    }

    // The parser skips what it does not take for the start of a block.
    let blocks_begun = text.matches("-----BEGIN").count();
    if bundle.is_empty() || bundle.len() != blocks_begun {
        return Err(PemError::Malformed);
    }
    Ok(bundle)
}

/// The SHA-256 digest, as 64 lowercase hex digits.
pub fn sha256_hex(bytes: &[u8]) -> String {
    let mut hex = String::new();
    for byte in Sha256::digest(bytes) {
        write!(hex, "{byte:02x}").expect("writing to a String cannot fail");
    }
    hex
}

/// Whether a certificate with these DNS `names` is good for `host`, outright or by a wildcard.
pub fn covers(names: &[impl AsRef<str>], host: &str) -> bool {
    let wildcard = host.split_once('.').map(|(_, parent)| format!("*.{parent}"));
    let mut names = names.iter().map(AsRef::as_ref);
    names.any(|name| name.eq_ignore_ascii_case(host) || Some(name) == wildcard.as_deref())
}

impl Certificate {
    fn from_der(der: &[u8]) -> Option<Self> {
        let parsed = parse_der(der)?;
        let validity = parsed.validity();
        Some(Self {
            der: der.to_vec(),
            subject: parsed.subject().to_string(),
            public_key: parsed.public_key().subject_public_key.data.to_vec(),
            is_ca: parsed.is_ca(),
            not_before: to_timestamp(validity.not_before),
            not_after: to_timestamp(validity.not_after),
            dns_names: dns_names(&parsed),
            addresses: addresses(&parsed),
        })
    }

    /// Whether it has begun, give or take [`CLOCK_SKEW`], and has not ended.
    pub fn is_in_date(&self, now: Timestamp) -> bool {
        self.not_before <= now + CLOCK_SKEW && now < self.not_after
    }

    /// Whether it has ended, or will within [`EXPIRY_NOTICE`].
    pub fn ends_soon(&self, now: Timestamp) -> bool {
        self.not_after < now + EXPIRY_NOTICE
    }
}

impl fmt::Display for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fingerprint = sha256_hex(&self.der);
        let last_day = self.not_after.strftime("%F");
        write!(f, "{}, sha256 {fingerprint}, expires {last_day}", self.subject)
    }
}

/// The whole of a certificate, for what [`Certificate`] leaves out.
pub fn parse_der(der: &[u8]) -> Option<X509Certificate<'_>> {
    let (_rest, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    Some(certificate)
}

fn alternative_names<'a>(certificate: &'a X509Certificate<'_>) -> &'a [GeneralName<'a>] {
    match certificate.subject_alternative_name() {
        Ok(Some(extension)) => &extension.value.general_names,
        _ => &[],
    }
}

fn dns_names(certificate: &X509Certificate<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for name in alternative_names(certificate) {
        if let GeneralName::DNSName(name) = *name {
            names.push(name.to_owned());
        }
    }
    names
}

fn addresses(certificate: &X509Certificate<'_>) -> Vec<IpAddr> {
    let mut addresses = Vec::new();
    for name in alternative_names(certificate) {
        let GeneralName::IPAddress(bytes) = *name else {
            continue;
        };
        if let Ok(v4) = <[u8; 4]>::try_from(bytes) {
            addresses.push(v4.into());
        } else if let Ok(v6) = <[u8; 16]>::try_from(bytes) {
            addresses.push(v6.into());
        }
    }
    addresses
}

/// RFC 5280 writes "never" as the end of the year 9999, just beyond a `Timestamp`.
fn to_timestamp(time: ASN1Time) -> Timestamp {
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_sha256_in_lowercase_hex() {
        let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(sha256_hex(b"abc"), expected);
    }
}
