//! Certificates for the stand's servers and fixtures.

use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use time::{Duration, OffsetDateTime};

/// A certificate authority, or a server that one has signed for.
#[derive(Clone)]
pub struct Identity {
    /// The certificate, as PEM.
    pub certificate: String,
    /// Its private key, as PEM.
    pub key: String,
}

impl Identity {
    /// A self-signed authority, valid from yesterday for ten years.
    pub fn authority(name: &str) -> Self {
        Self::authority_for(name, -1..3650)
    }

    /// A self-signed authority, valid on `days`, which count from today.
    pub fn authority_for(name: &str, days: Range<i64>) -> Self {
        let key = KeyPair::generate().unwrap();
        let mut params = params(name, &[], days);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let certificate = params.self_signed(&key).unwrap();
        Self {
            certificate: certificate.pem(),
            key: key.serialize_pem(),
        }
    }

    /// Signs a server's certificate for these DNS names and addresses, valid from yesterday for a year.
    pub fn issue(&self, names: &[&str]) -> Self {
        self.issue_for(names, -1..365)
    }

    /// Signs a server's certificate, valid on `days`, which count from today.
    pub fn issue_for(&self, names: &[&str], days: Range<i64>) -> Self {
        let issuer_key = KeyPair::from_pem(&self.key).unwrap();
        let issuer = Issuer::from_ca_cert_pem(&self.certificate, issuer_key).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = params("server", names, days).signed_by(&key, &issuer).unwrap();
        Self {
            certificate: certificate.pem(),
            key: key.serialize_pem(),
        }
    }

    /// TLS settings for a server that presents this certificate, and asks for none.
    pub fn server_config(&self) -> ServerConfig {
        let certificate = CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)
            .unwrap()
    }
}

/// TLS settings for a client that trusts these certificates and no others.
pub fn trusting(pem: &str) -> ClientConfig {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
        roots.add(certificate.unwrap()).unwrap();
    }
    ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(Arc::new(roots))
        .with_no_client_auth()
}

/// Encodes text as base64, as a Secret or a kubeconfig holds it.
pub fn encode(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

/// Decodes a JSON string of base64. Panics unless it is one, and holds UTF-8.
pub fn decode(value: &serde_json::Value) -> String {
    let encoded = value.as_str().expect("base64 text");
    let bytes = BASE64_STANDARD.decode(encoded).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn params(common_name: &str, names: &[&str], days: Range<i64>) -> CertificateParams {
    let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
    let now = OffsetDateTime::now_utc();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = now + Duration::days(days.start);
    params.not_after = now + Duration::days(days.end);
    params
}

#[expect(deprecated, reason = "ring is the provider that the agent ships with")]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
