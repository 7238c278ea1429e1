//! Certificates for the stand's servers and fixtures.

use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

#[derive(Clone)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    pub fn authority(name: &str) -> Self {
        Self::authority_for(name, -1..3650)
    }

    /// `days` counts from today.
    pub fn authority_for(name: &str, days: Range<i64>) -> Self {
        let (key, mut params) = (KeyPair::generate().unwrap(), params(name, &[], days));
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self {
            certificate: params.self_signed(&key).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }

    pub fn issue(&self, names: &[&str]) -> Self {
        self.issue_for(names, -1..365)
    }

    pub fn issue_for(&self, names: &[&str], days: Range<i64>) -> Self {
        let issuer = Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key).unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        Self {
            certificate: params("server", names, days).signed_by(&key, &issuer).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }

    pub fn server_config(&self) -> rustls::ServerConfig {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        let builder = rustls::ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap();
        builder.with_no_client_auth().with_single_cert(chain, key).unwrap()
    }
}

fn params(common_name: &str, names: &[&str], days: Range<i64>) -> CertificateParams {
    let mut params = CertificateParams::new(names.iter().map(|name| name.to_string()).collect::<Vec<_>>()).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    let day = |count: i64| time::OffsetDateTime::now_utc() + time::Duration::days(count);
    (params.not_before, params.not_after) = (day(days.start), day(days.end));
    params
}

/// Trusts these certificates and no others.
pub fn trusting(pem: &str) -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    CertificateDer::pem_slice_iter(pem.as_bytes()).for_each(|certificate| roots.add(certificate.unwrap()).unwrap());
    let builder = rustls::ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap();
    builder.with_root_certificates(Arc::new(roots)).with_no_client_auth()
}

#[expect(deprecated, reason = "ring is the provider that the agent ships with")]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub fn encode(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

pub fn decode(value: &serde_json::Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str().expect("base64 text")).unwrap()).unwrap()
}
