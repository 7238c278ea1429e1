//! Reads a CA's private key, in any of the forms that Talos and cert-manager write.

use rcgen::SignatureAlgorithm;
use rustls::SignatureScheme;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::Signer;
use x509_parser::prelude::{FromDer, Pem, SubjectPublicKeyInfo};

use super::Certificate;

/// One way to sign for each type of key, as rustls and as rcgen name it.
static ALGORITHMS: [(SignatureScheme, &SignatureAlgorithm); 4] = [
    (SignatureScheme::ED25519, &rcgen::PKCS_ED25519),
    (SignatureScheme::ECDSA_NISTP256_SHA256, &rcgen::PKCS_ECDSA_P256_SHA256),
    (SignatureScheme::ECDSA_NISTP384_SHA384, &rcgen::PKCS_ECDSA_P384_SHA384),
    (SignatureScheme::RSA_PKCS1_SHA256, &rcgen::PKCS_RSA_SHA256),
];

/// A key that can sign certificates. It has no `Debug`, so that it cannot be printed.
pub struct PrivateKey {
    signer: Box<dyn Signer>,
    algorithm: &'static SignatureAlgorithm,
    /// As in [`Certificate::public_key`].
    public_key: Vec<u8>,
}

impl PrivateKey {
    /// Reads Ed25519, P-256, P-384 or RSA of 2048 to 4096 bits, as PKCS #8, SEC 1 or PKCS #1 in PEM.
    ///
    /// Gives `None` for anything else, which may still be a good key.
    pub fn parse(pem: &[u8]) -> Option<Self> {
        // Talos labels its PKCS #8 keys ED25519 PRIVATE KEY, so the form is told from the content.
        let mut blocks = Pem::iter_from_buffer(pem).map_while(Result::ok);
        let block = blocks.find(|block| block.label.ends_with("PRIVATE KEY"))?;
        let der = PrivateKeyDer::try_from(block.contents).ok()?;
        let key = any_supported_type(&der).ok()?;

        let public_der = key.public_key()?;
        let (_rest, public) = SubjectPublicKeyInfo::from_der(&public_der).ok()?;
        ALGORITHMS.iter().find_map(|&(scheme, algorithm)| {
            Some(Self {
                signer: key.choose_scheme(&[scheme])?,
                algorithm,
                public_key: public.subject_public_key.data.to_vec(),
            })
        })
    }

    /// Whether this is the key of that certificate.
    pub fn matches(&self, certificate: &Certificate) -> bool {
        self.public_key == certificate.public_key
    }
}

impl rcgen::PublicKeyData for PrivateKey {
    fn der_bytes(&self) -> &[u8] {
        &self.public_key
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.algorithm
    }
}

impl rcgen::SigningKey for PrivateKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        self.signer.sign(message).map_err(|_| rcgen::Error::RingUnspecified)
    }
}
