//! What a kubeconfig's user proves themselves with. kube runs the plugins, and this adds what kubectl takes and kube does not.

use std::sync::Arc;

use kube::Config;
use kube::client::middleware::AuthLayer;
use kube::client::{AuthError, ConfigExt};
use kube::config::AuthInfo;
use rustls::ClientConfig;
use rustls::client::Resumption;
use rustls::sign::SingleCertAndKey;
use secrecy::ExposeSecret;

use super::client_certificate::ClientCertificate;
use crate::support::failure::{Failure, Reason};
use crate::support::secrets;

/// A token, a certificate, both or neither.
pub struct Login {
    /// Adds the token, and renews one that a plugin gave an expiry.
    pub header: Option<AuthLayer>,
    pub tls: ClientConfig,
    /// The kubeconfig's own, and not a plugin's.
    pub certificate: Option<ClientCertificate>,
    pub is_from_files: bool,
}

impl Login {
    /// The program that logging in may run. As in kubectl, a plugin is only for a user who has nothing else.
    pub fn program_of(config: &Config) -> Option<&str> {
        let user = &config.auth_info;
        let has_token = user.token.is_some() || user.token_file.is_some() || user.username.is_some();
        let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
        let of_provider = user
            .auth_provider
            .as_ref()
            .and_then(|provider| provider.config.get("cmd-path"));
        let of_plugin = user.exec.as_ref().filter(|_| !has_token && !has_certificate);
        of_provider
            .or(of_plugin.and_then(|exec| exec.command.as_ref()))
            .map(String::as_str)
    }

    /// Reads the user's files, or runs their plugin, which blocks. Fails if that gives nothing usable.
    pub fn new(mut config: Config) -> Result<Self, Failure> {
        if Self::program_of(&config).is_none() {
            config.auth_info.exec = None;
        }
        let user = config.auth_info.clone();
        config.auth_info.token = read_token(&user).map_err(unusable)?.map(Into::into);
        config.auth_info.token_file = None;
        let header = config.auth_layer().map_err(|error| plugin_failure(&config, &error))?;

        // The next step runs a plugin again, which is needed only if that gives a certificate.
        config.auth_info = AuthInfo::default();
        config.auth_info.exec = user.exec.clone().filter(|_| header.is_none());
        let tls = config.rustls_client_config();
        let mut tls = tls.map_err(|error| unusable(secrets::server_message(&error.to_string())))?;
        if config.auth_info.exec.is_some() && !tls.client_auth_cert_resolver.has_certs() {
            let program = Login::program_of(&config).unwrap_or_default();
            return Err(unusable(format!(
                "its credential plugin {program} gave neither a token nor a certificate with its key"
            )));
        }
        // A resumed session would keep the client certificate that it began with.
        tls.resumption = Resumption::disabled();
        let certificate = ClientCertificate::of(&user, tls.crypto_provider().key_provider).map_err(unusable)?;
        if let Some(certificate) = &certificate {
            tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certificate.with_key()));
        }
        Ok(Self {
            header,
            tls,
            certificate,
            is_from_files: user.token_file.is_some() || user.client_certificate.is_some(),
        })
    }
}

/// As in kubectl, a file that can be read counts before the token beside it, and white space around it does not.
fn read_token(user: &AuthInfo) -> Result<Option<String>, String> {
    let usable = |text: &str, origin: &str| match text.trim() {
        "" => Err(format!("{origin} is empty")),
        token if token.contains(char::is_control) => Err(format!("{origin} holds a line break or a control character")),
        token => Ok(token.to_owned()),
    };
    let inline = user.token.as_ref().map(|token| usable(token.expose_secret(), "token"));
    let Some(path) = &user.token_file else {
        return inline.transpose();
    };
    let from_file = match std::fs::read_to_string(path) {
        Ok(text) => usable(&text, &format!("tokenFile {path}")),
        Err(error) => Err(format!("tokenFile {path} cannot be read: {error}")),
    };
    from_file.or_else(|cause| inline.unwrap_or(Err(cause))).map(Some)
}

/// kube's own words would quote what the plugin printed.
fn plugin_failure(config: &Config, error: &kube::Error) -> Failure {
    let Some(program) = Login::program_of(config) else {
        return unusable("its auth-provider gave no credentials");
    };
    let how = match error {
        kube::Error::Auth(AuthError::AuthExecStart(error)) => format!("cannot be run: {error}"),
        kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => format!("failed ({})", out.status),
        _ => "printed no usable ExecCredential".to_owned(),
    };
    let mut failure = unusable(format!("its credential plugin {program} {how}"));
    if let kube::Error::Auth(AuthError::AuthExecStart(_)) = error
        && let Some(hint) = config
            .auth_info
            .exec
            .as_ref()
            .and_then(|exec| exec.install_hint.as_ref())
    {
        failure.problem.fix = secrets::server_message(hint);
    }
    failure
}

/// The failure for a kubeconfig with which no request can be made.
pub fn unusable(cause: impl std::fmt::Display) -> Failure {
    Reason::BadUsage.because(
        format!("the kubeconfig is unusable: {cause}"),
        "check that kubectl works with it",
    )
}
