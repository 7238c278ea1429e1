//! Makes tokens, keys and certificates, all from the operating system's random source.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use ring::rand::{SecureRandom, SystemRandom};
use time::OffsetDateTime;

use crate::support::certificate::{CLOCK_SKEW, Certificate, PrivateKey};
use crate::support::secrets;

/// Ten years, with two leap days.
const CA_LIFETIME: SignedDuration = SignedDuration::from_hours((10 * 365 + 2) * 24);

/// PKCS #8 version 1 for Ed25519, up to the seed. ring writes version 2, which OpenSSL 3.0 cannot read.
const ED25519_PREFIX: [u8; 16] = [
    0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20,
];

/// The keys and values of a Secret.
pub type SecretData = Vec<(&'static str, String)>;

/// A new cluster's tokens, ID and secret, registered for scrubbing.
pub fn tokens() -> SecretData {
    let machine_id = random_word(6);
    let machine_secret = random_word(16);
    let machine_token = format!("{machine_id}.{machine_secret}");
    let bootstrap_id = random_word(6);
    let bootstrap_secret = random_word(16);
    let bootstrap_token = format!("{bootstrap_id}.{bootstrap_secret}");
    let cluster_id = BASE64_STANDARD.encode(random_bytes::<32>());
    let cluster_secret = BASE64_STANDARD.encode(random_bytes::<32>());

    // The bootstrap token's ID is public: it names a Secret in the tenant cluster.
    for secret in [
        &machine_token,
        &bootstrap_token,
        &bootstrap_secret,
        &cluster_id,
        &cluster_secret,
    ] {
        secrets::register(secret);
    }
    vec![
        ("token", machine_token),
        ("bootstrapToken", bootstrap_token),
        ("bootstrapTokenId", bootstrap_id),
        ("bootstrapTokenSecret", bootstrap_secret),
        ("clusterId", cluster_id),
        ("clusterSecret", cluster_secret),
    ]
}

/// A new self-signed CA with its key.
///
/// Fails if `now` is so far off that a certificate cannot hold the dates.
pub fn authority(name: &str, now: Timestamp) -> Result<SecretData, rcgen::Error> {
    let key = new_key()?;
    let mut params = certificate_params(name, &[], now, now + CA_LIFETIME)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![
        KeyUsagePurpose::DigitalSignature,
        KeyUsagePurpose::KeyCertSign,
        KeyUsagePurpose::CrlSign,
    ];
    let certificate = params.self_signed(&key)?;
    Ok(vec![
        ("tls.crt", certificate.pem()),
        ("tls.key", key.serialize_pem()),
        ("ca.crt", certificate.pem()),
    ])
}

/// A new certificate and key for trustd, signed by `ca`, to which `ca_key` belongs.
///
/// Each of `names` is a DNS name or an IP address. It lasts as long as the CA, whose key the same sidecar holds.
pub fn server(
    names: &[String],
    ca: &Certificate,
    ca_key: &PrivateKey,
    now: Timestamp,
) -> Result<SecretData, rcgen::Error> {
    let mut params = certificate_params("trustd", names, now, ca.not_after)?;
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let (certificate, key) = sign(params, ca, ca_key)?;
    Ok(vec![("tls.crt", certificate), ("tls.key", key)])
}

/// A new certificate and key, in PEM, with which talosctl has one `role` on the workers until `end`.
pub fn client(
    role: &str,
    end: Timestamp,
    ca: &Certificate,
    ca_key: &PrivateKey,
    now: Timestamp,
) -> Result<(String, String), rcgen::Error> {
    let mut params = certificate_params("talosconfig", &[], now, end)?;
    params.distinguished_name.push(DnType::OrganizationName, role);
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    sign(params, ca, ca_key)
}

/// The certificate and its new key, in PEM.
fn sign(
    mut params: CertificateParams,
    ca: &Certificate,
    ca_key: &PrivateKey,
) -> Result<(String, String), rcgen::Error> {
    let issuer = Issuer::from_ca_cert_der(&ca.der.as_slice().into(), ca_key)?;
    let key = new_key()?;
    params.is_ca = IsCa::ExplicitNoCa;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.use_authority_key_identifier_extension = true;
    let certificate = params.signed_by(&key, &issuer)?;
    Ok((certificate.pem(), key.serialize_pem()))
}

fn certificate_params(
    common_name: &str,
    names: &[String],
    now: Timestamp,
    end: Timestamp,
) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = to_date_time(now - CLOCK_SKEW)?;
    params.not_after = to_date_time(end)?;
    Ok(params)
}

fn to_date_time(moment: Timestamp) -> Result<OffsetDateTime, rcgen::Error> {
    OffsetDateTime::from_unix_timestamp(moment.as_second()).map_err(|_| rcgen::Error::Time)
}

/// A new Ed25519 key, registered for scrubbing.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    let mut der = ED25519_PREFIX.to_vec();
    der.extend(random_bytes::<32>());
    let key = KeyPair::try_from(der)?;
    secrets::register(&key.serialize_pem());
    secrets::register(&BASE64_STANDARD.encode(key.serialized_der()));
    Ok(key)
}

fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the operating system has a random source");
    bytes
}

/// Drawing bytes until they are letters or digits keeps every character equally likely.
fn random_word(length: usize) -> String {
    let mut word = String::new();
    while word.len() < length {
        let [byte] = random_bytes();
        if byte.is_ascii_lowercase() || byte.is_ascii_digit() {
            word.push(char::from(byte));
        }
    }
    word
}
