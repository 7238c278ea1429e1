//! Reads PEM certificates: the two CAs, registry CAs and trustd's certificate.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use x509_parser::prelude::{GeneralName, Pem, X509Certificate};

pub const EXPIRY_NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);
/// A CA issued a moment ago on another machine may start slightly in our future.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug)]
pub struct Certificate {
    pub der: Vec<u8>,
    pub subject: String,
    pub public_key: Vec<u8>,
    pub is_ca: bool,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub dns_names: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PemError {
    #[error("holds a private key")]
    PrivateKey,
    #[error("is not a PEM certificate")]
    Malformed,
}

/// Parses one or more certificates, and refuses anything else beside them.
pub fn parse_bundle(pem: &[u8]) -> Result<Vec<Certificate>, PemError> {
    let text = String::from_utf8_lossy(pem);
    if text.contains("PRIVATE KEY") {
        return Err(PemError::PrivateKey);
    }
    let parse = |block: Pem| Certificate::from_der(&block.contents).filter(|_| block.label == "CERTIFICATE");
    let bundle: Option<Vec<Certificate>> = Pem::iter_from_buffer(pem)
        .map(|block| block.ok().and_then(parse))
        .collect();
    let is_whole = |bundle: &Vec<Certificate>| !bundle.is_empty() && bundle.len() == text.matches("-----BEGIN").count();
    bundle.filter(is_whole).ok_or(PemError::Malformed)
}

/// Ends with a digest of the text, since a change of its spelling alone also changes the config.
pub fn describe_base64(encoded: &str) -> Option<String> {
    let bundle = parse_bundle(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let described: Vec<String> = bundle.iter().map(ToString::to_string).collect();
    Some(format!(
        "{} (PEM {:.8})",
        described.join(" + "),
        sha256_hex(encoded.as_bytes())
    ))
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .concat()
}

impl Certificate {
    fn from_der(der: &[u8]) -> Option<Self> {
        let parsed = parse_der(der)?;
        let names = parsed.subject_alternative_name().ok().flatten();
        let dns_names = names
            .iter()
            .flat_map(|names| &names.value.general_names)
            .filter_map(|name| match name {
                GeneralName::DNSName(name) => Some((*name).to_owned()),
                _ => None,
            });
        // RFC 5280 writes "never" as the end of the year 9999, just beyond a Timestamp.
        let time = |seconds: i64| Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX);
        Some(Self {
            subject: parsed.subject().to_string(),
            public_key: parsed.public_key().subject_public_key.data.to_vec(),
            is_ca: parsed.is_ca(),
            not_before: time(parsed.validity().not_before.timestamp()),
            not_after: time(parsed.validity().not_after.timestamp()),
            dns_names: dns_names.collect(),
            der: der.to_vec(),
        })
    }

    pub fn is_in_date(&self, now: Timestamp) -> bool {
        self.not_before <= now + CLOCK_SKEW && now < self.not_after
    }

    pub fn ends_soon(&self, now: Timestamp) -> bool {
        self.not_after < now + EXPIRY_NOTICE
    }

    pub fn covers(&self, host: &str) -> bool {
        let wildcard = host.split_once('.').map(|(_, parent)| format!("*.{parent}"));
        self.dns_names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(host) || Some(name) == wildcard.as_ref())
    }

    fn is_signed_by(&self, issuer: &Self) -> bool {
        parse_der(&self.der)
            .zip(parse_der(&issuer.der))
            .is_some_and(|(own, issuer)| {
                issuer.is_ca()
                    && own.issuer() == issuer.subject()
                    && own.verify_signature(Some(issuer.public_key())).is_ok()
            })
    }
}

/// Whether a served chain, leaf first, leads to one of `roots`.
pub fn chains_to(chain: &[Certificate], roots: &[Certificate]) -> bool {
    chain.split_first().is_some_and(|(first, rest)| {
        roots.iter().any(|root| first.is_signed_by(root))
            || rest
                .first()
                .is_some_and(|next| first.is_signed_by(next) && chains_to(rest, roots))
    })
}

fn parse_der(der: &[u8]) -> Option<X509Certificate<'_>> {
    x509_parser::parse_x509_certificate(der)
        .ok()
        .map(|(_, certificate)| certificate)
}

impl fmt::Display for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, sha256 {}, expires {}",
            self.subject,
            sha256_hex(&self.der),
            self.not_after.strftime("%F")
        )
    }
}
