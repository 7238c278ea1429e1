//! Checks signatures and keys. `talos_config` reads the certificates.

mod cache;
mod private_key;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use private_key::PrivateKey;
use talos_config::certificate::parse_der;
pub use talos_config::certificate::{CLOCK_SKEW, Certificate, covers, parse_bundle, sha256_hex};

/// Describes base64 of PEM certificates in one line, or gives `None` for anything else.
///
/// Ends with a digest of the text, since a change of its spelling alone also changes the config.
pub fn describe_base64(encoded: &str) -> Option<String> {
    let pem = BASE64_STANDARD.decode(encoded).ok()?;
    let bundle = parse_bundle(&pem).ok()?;
    let descriptions: Vec<String> = bundle.iter().map(ToString::to_string).collect();
    let certificates = descriptions.join(" + ");
    let digest = sha256_hex(encoded.as_bytes());
    Some(format!("{certificates} (PEM {digest:.8})"))
}

/// Whether a served chain, leaf first, leads to one of `roots`.
pub fn chains_to(chain: &[Certificate], roots: &[Certificate]) -> bool {
    let [first, rest @ ..] = chain else {
        return false;
    };
    if roots.iter().any(|root| is_signed_by(first, root)) {
        return true;
    }
    let Some(next) = rest.first() else {
        return false;
    };
    is_signed_by(first, next) && chains_to(rest, roots)
}

/// Whether `pem` holds this certificate's private key. `None` if [`PrivateKey::parse`] cannot tell.
pub fn has_key(certificate: &Certificate, pem: &[u8]) -> Option<bool> {
    cache::answer(&certificate.der, pem, || {
        Some(PrivateKey::parse(pem)?.matches(certificate))
    })
}

fn is_signed_by(certificate: &Certificate, issuer: &Certificate) -> bool {
    let verify = || {
        let own = parse_der(&certificate.der)?;
        let issuer = parse_der(&issuer.der)?;
        let is_named = issuer.is_ca() && own.issuer() == issuer.subject();
        Some(is_named && own.verify_signature(Some(issuer.public_key())).is_ok())
    };
    cache::answer(&certificate.der, &issuer.der, verify) == Some(true)
}
