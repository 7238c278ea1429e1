//! What a request proves itself with, and how a kubeconfig's own fields and files give it.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::AuthInfo;
use rustls::crypto::KeyProvider;
use secrecy::{ExposeSecret, SecretString};

use super::client_certificate::{ClientCertificate, Pem};
use crate::support::secrets;

/// The kubelet replaces a Pod's token well before it expires.
const READ_AGAIN_AFTER: SignedDuration = SignedDuration::from_mins(1);

/// A token, a certificate, both or neither.
#[derive(Clone)]
pub struct Credential {
    pub(super) token: Option<Token>,
    pub certificate: Option<ClientCertificate>,
    /// When to ask for it again.
    pub(super) expires: Option<Timestamp>,
}

impl Credential {
    /// Reads a user's token and certificate, and the files that hold them. Fails with the cause.
    pub(super) fn read(user: &AuthInfo, keys: &dyn KeyProvider) -> Result<Self, String> {
        let certificate_data = user.client_certificate_data.as_deref();
        let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
        let chain = read_pem(
            "client-certificate",
            certificate_data,
            user.client_certificate.as_deref(),
        )?;
        let key = read_pem("client-key", key_data, user.client_key.as_deref())?;
        let credential = Self {
            token: read_token(user)?,
            certificate: ClientCertificate::from_parts(chain, key, keys)?,
            expires: None,
        };
        Ok(credential.until_next_read())
    }

    /// The same, to be used until its files are due to be read again.
    pub(super) fn until_next_read(self) -> Self {
        Self {
            expires: Some(Timestamp::now() + READ_AGAIN_AFTER),
            ..self
        }
    }

    /// Whether an apiserver could tell the two apart.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.token != other.token || self.certificate != other.certificate
    }
}

/// As in kubectl, a file that can be read counts before the token beside it.
fn read_token(user: &AuthInfo) -> Result<Option<Token>, String> {
    let inline = user.token.as_ref().map(ExposeSecret::expose_secret);
    let inline = inline.map(|token| Token::new(token, "token"));
    let Some(path) = &user.token_file else {
        return inline.transpose();
    };
    let origin = format!("tokenFile {path}");
    let from_file = match std::fs::read_to_string(path) {
        Ok(text) => Token::new(&text, &origin),
        Err(error) => Err(format!("{origin} cannot be read: {error}")),
    };
    from_file.or_else(|cause| inline.unwrap_or(Err(cause))).map(Some)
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

/// A bearer token, which is scrubbed from all output.
#[derive(Clone)]
pub struct Token {
    text: SecretString,
    header: HeaderValue,
}

impl Token {
    /// Ignores white space around `text`. `origin` is for messages.
    pub fn new(text: &str, origin: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err(format!("{origin} is empty"));
        }
        let header = HeaderValue::try_from(format!("Bearer {text}"));
        let mut header = header.map_err(|_| format!("{origin} holds a line break or a control character"))?;
        header.set_sensitive(true);
        Ok(Self {
            text: secrets::register_login(text),
            header,
        })
    }

    /// The value for `Authorization`.
    pub fn header(&self) -> HeaderValue {
        self.header.clone()
    }

    /// Stops scrubbing it.
    pub fn forget(self) {
        secrets::forget_login(self.text.expose_secret());
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.header == other.header
    }
}
