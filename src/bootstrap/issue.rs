//! Makes tokens, keys and certificates, all from the operating system's random source.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use ring::rand::{SecureRandom, SystemRandom};
use x509_parser::pem::Pem;

use crate::certificate::{CLOCK_SKEW, Certificate};
use crate::secrets;

const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
/// PKCS #8 version 1 for Ed25519, up to the seed. ring writes version 2, which OpenSSL 3.0 cannot read.
const ED25519_PREFIX: [u8; 16] = [
    0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20,
];

/// The keys and values of a Secret.
pub type Data = Vec<(&'static str, String)>;

pub fn tokens() -> Data {
    let (id, secret) = (random_word(6), random_word(16));
    let data = vec![
        ("token", format!("{}.{}", random_word(6), random_word(16))),
        ("bootstrapToken", format!("{id}.{secret}")),
        ("bootstrapTokenId", id),
        ("bootstrapTokenSecret", secret),
        ("clusterId", BASE64_STANDARD.encode(random::<32>())),
        ("clusterSecret", BASE64_STANDARD.encode(random::<32>())),
    ];
    data.iter()
        .filter(|(key, _)| *key != "bootstrapTokenId")
        .for_each(|(_, value)| drop(secrets::register(value)));
    data
}

pub fn authority(name: &str, now: Timestamp) -> Result<Data, rcgen::Error> {
    let (key, mut params) = (
        new_key()?,
        params(name, &[], now, YEAR * 10 + SignedDuration::from_hours(48))?,
    );
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![
        KeyUsagePurpose::DigitalSignature,
        KeyUsagePurpose::KeyCertSign,
        KeyUsagePurpose::CrlSign,
    ];
    let pem = params.self_signed(&key)?.pem();
    Ok(vec![
        ("tls.crt", pem.clone()),
        ("tls.key", key.serialize_pem()),
        ("ca.crt", pem),
    ])
}

/// Signed by whichever certificate of the bundle `ca_key` belongs to.
pub fn server(names: &[String], bundle: &[Certificate], ca_key: &[u8], now: Timestamp) -> Result<Data, rcgen::Error> {
    // Talos labels its keys ED25519 PRIVATE KEY, so only the content is read.
    let der = Pem::iter_from_buffer(ca_key)
        .find_map(Result::ok)
        .ok_or(rcgen::Error::CouldNotParseKeyPair)?
        .contents;
    let ca_key = KeyPair::try_from(der)?;
    let ca = bundle
        .iter()
        .find(|ca| ca.public_key == ca_key.public_key_raw())
        .ok_or(rcgen::Error::CouldNotParseKeyPair)?;
    let issuer = Issuer::from_ca_cert_der(&ca.der.as_slice().into(), ca_key)?;
    let (key, mut params) = (new_key()?, params("trustd", names, now, YEAR)?);
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    Ok(vec![
        ("tls.crt", params.signed_by(&key, &issuer)?.pem()),
        ("tls.key", key.serialize_pem()),
    ])
}

fn params(
    common_name: &str,
    names: &[String],
    now: Timestamp,
    lifetime: SignedDuration,
) -> Result<CertificateParams, rcgen::Error> {
    let at = |moment: Timestamp| {
        time::OffsetDateTime::from_unix_timestamp(moment.as_second()).map_err(|_| rcgen::Error::Time)
    };
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    (params.not_before, params.not_after) = (at(now - CLOCK_SKEW)?, at(now + lifetime)?);
    Ok(params)
}

fn new_key() -> Result<KeyPair, rcgen::Error> {
    let key = KeyPair::try_from([&ED25519_PREFIX[..], &random::<32>()].concat())?;
    secrets::register(&key.serialize_pem());
    secrets::register(&BASE64_STANDARD.encode(key.serialized_der()));
    Ok(key)
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the operating system has a random source");
    bytes
}

/// Drawing bytes until they are letters or digits keeps every character equally likely.
fn random_word(length: usize) -> String {
    let bytes = std::iter::repeat_with(random::<64>).flatten();
    bytes
        .filter(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
        .take(length)
        .map(char::from)
        .collect()
}
