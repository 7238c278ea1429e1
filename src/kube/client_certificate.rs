//! A client certificate and its key, checked so that neither is dropped without a word.

use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::AuthInfo;
use rustls::crypto::KeyProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;

/// PEM text, and where it came from.
struct Pem {
    /// For messages, such as `client-key /etc/admin.key`.
    origin: String,
    bytes: Vec<u8>,
}

/// A certificate that a handshake can show.
pub struct ClientCertificate {
    with_key: Arc<CertifiedKey>,
    subject: String,
    not_after: Timestamp,
}

impl ClientCertificate {
    /// `None` if there is neither. Fails, naming the part at fault, if one is missing or unusable.
    pub fn of(user: &AuthInfo, keys: &dyn KeyProvider) -> Result<Option<Self>, String> {
        let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
        let chain = read_pem(
            "client-certificate",
            user.client_certificate_data.as_deref(),
            user.client_certificate.as_deref(),
        )?;
        let key = read_pem("client-key", key_data, user.client_key.as_deref())?;
        match (chain, key) {
            (None, None) => Ok(None),
            (Some(chain), None) => Err(format!("{} comes without a key", chain.origin)),
            (None, Some(key)) => Err(format!("{} comes without a certificate", key.origin)),
            (Some(chain), Some(key)) => Self::parse(&chain, &key, keys).map(Some),
        }
    }

    /// rustls would compare the two itself, but refuses the X.509 v1 certificates that kubectl accepts.
    fn parse(chain: &Pem, key: &Pem, keys: &dyn KeyProvider) -> Result<Self, String> {
        let no_certificate = || format!("{} holds no readable PEM certificate", chain.origin);
        let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&chain.bytes).collect();
        let certificates = certificates.map_err(|_| no_certificate())?;
        let first = certificates.first().ok_or_else(no_certificate)?;
        let (_, leaf) = x509_parser::parse_x509_certificate(first).map_err(|_| no_certificate())?;

        let private_key = PrivateKeyDer::from_pem_slice(&key.bytes)
            .map_err(|_| format!("{} holds no unencrypted PEM private key", key.origin))?;
        let signer = keys.load_private_key(private_key).map_err(|_| {
            let supported = "RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, and Ed25519";
            format!("{} is not a supported key, which are {supported}", key.origin)
        })?;
        let public_key = signer.public_key();
        if public_key.is_some_and(|public_key| public_key.as_ref() != leaf.public_key().raw) {
            return Err(format!("{} is not the key of {}", key.origin, chain.origin));
        }

        let subject = leaf.subject().to_string();
        let not_after = Timestamp::from_second(leaf.validity().not_after.timestamp()).unwrap_or(Timestamp::MAX);
        Ok(Self {
            with_key: Arc::new(CertifiedKey::new(certificates, signer)),
            subject,
            not_after,
        })
    }

    /// In the form that rustls takes.
    pub fn with_key(&self) -> Arc<CertifiedKey> {
        Arc::clone(&self.with_key)
    }
}

impl fmt::Display for ClientCertificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the client certificate of {}", self.subject)?;
        if self.not_after < Timestamp::now() {
            write!(f, ", which expired at {}", self.not_after)?;
        }
        Ok(())
    }
}

/// Reads `field` or, before that, the `-data` field that goes with it.
fn read_pem(field: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<Pem>, String> {
    if let Some(data) = data {
        let origin = format!("{field}-data");
        let unwrapped: String = data.split_whitespace().collect();
        let bytes = BASE64_STANDARD.decode(unwrapped);
        let bytes = bytes.map_err(|_| format!("{origin} is not base64"))?;
        return Ok(Some(Pem { origin, bytes }));
    }
    let Some(path) = path else {
        return Ok(None);
    };
    let origin = format!("{field} {path}");
    let bytes = std::fs::read(path).map_err(|error| format!("{origin} cannot be read: {error}"))?;
    Ok(Some(Pem { origin, bytes }))
}
