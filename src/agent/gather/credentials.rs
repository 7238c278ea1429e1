//! Reads and checks the Secrets: CAs, tokens and registry logins.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use secrecy::SecretString;
use serde_json::{Map, Value};
use talos_config::text::syntax::is_token;

use super::Objects;
use crate::pool::inputs::{Authority, Login, Tokens};
use crate::pool::{Pool, SecretKey};
use crate::support::certificate::{self, Certificate, PrivateKey};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};
use crate::support::secrets;

const TOKEN_FORMS: &str =
    "restore it: tokens match [a-z0-9]{6}.[a-z0-9]{16}, and the others are printable text without spaces";

const FROM_PARENT: &str = "install the parent cluster's chart, set bootstrap.pki, or name another under `sources`";

/// The CA that workers trust for Talos's own API. Fails as [`authority`] does, or if trustd could not sign with it.
pub fn talos_ca(pool: &Pool, objects: &Objects, now: Timestamp) -> Result<Authority, Failure> {
    let target = &pool.names.talos_ca;
    let keys = &pool.file.sources.keys;
    let secret = objects.required(target, FROM_PARENT)?;
    let ca = authority(target, secret, &keys.talos_ca(), now)?;
    refuse_other_key(target, secret, &keys.talos_ca_private_key(), &ca.certificates)?;
    Ok(ca)
}

/// The CA that workers trust for the apiserver. Fails as [`authority`] does.
pub fn kubernetes_ca(pool: &Pool, objects: &Objects, now: Timestamp) -> Result<Authority, Failure> {
    let target = &pool.names.kubernetes_ca;
    let secret = objects.required(target, super::FROM_KAMAJI)?;
    let mut ca = authority(target, secret, &pool.file.sources.keys.kubernetes_ca(), now)?;
    if ca.certificates.len() > 1 {
        ca.warnings.push(Problem::new(
            format!("the CA in {target} is a bundle, on which Kamaji replaces its CA or restarts its Pods without end"),
            "keep only the certificate of ca.key there, and rotate with the annotation certs.kamaji.clastix.io/rotate",
        ));
    }
    Ok(ca)
}

/// Reads a CA from its key of the Secret.
///
/// Fails if that holds nothing yet, if it holds anything but CA certificates, or if none of them is in date.
fn authority(target: &Target, secret: &Object, place: &SecretKey<'_>, now: Timestamp) -> Result<Authority, Failure> {
    let Some((key, pem)) = place.find_in(secret) else {
        let problem = format!("{target} has no {place} yet");
        let setting = place.setting();
        let fix = format!("check the controller that issues it, or name another key in {setting}");
        return Err(Reason::Waiting.because(problem, fix));
    };
    let certificates = parse_authorities(&pem).map_err(|why| {
        let fix = "store the CA's certificate there, in PEM, and nothing else";
        Reason::UnusableInput.because(format!("{target}: {key} {why}"), fix)
    })?;

    let in_date = certificates.iter().filter(|certificate| certificate.is_in_date(now));
    let Some(expires) = in_date.map(|certificate| certificate.not_after).min() else {
        let from = certificates[0].not_before;
        let until = certificates[0].not_after;
        let problem = format!("{target}: {key} is not in date: it is valid from {from} until {until}");
        return Err(Reason::UnusableInput.because(problem, "renew the CA, or correct this machine's clock"));
    };

    let warnings = Vec::from_iter(expiry_warning(target, &certificates, now));
    Ok(Authority {
        pem: String::from_utf8_lossy(&pem).into_owned(),
        base64: BASE64_STANDARD.encode(pem),
        certificates,
        expires,
        warnings,
    })
}

/// trustd signs with the first certificate and this key. A key that is absent, or that we cannot parse, passes.
fn refuse_other_key(
    target: &Target,
    secret: &Object,
    private_key: &SecretKey<'_>,
    certificates: &[Certificate],
) -> Result<(), Failure> {
    let Some((name, pem)) = private_key.find_in(secret) else {
        return Ok(());
    };
    if certificate::has_key(&certificates[0], &pem).is_none() {
        return Ok(());
    }
    secrets::register(&String::from_utf8_lossy(&pem));

    let fix = match certificates
        .iter()
        .position(|other| certificate::has_key(other, &pem) == Some(true))
    {
        Some(0) => return Ok(()),
        Some(index) => format!("the key belongs to certificate {}: put that one first", index + 1),
        None => "the key belongs to none of the certificates: store the first one's key".to_owned(),
    };
    let first = &certificates[0].subject;
    let problem =
        format!("{target}: the first certificate, {first}, does not match {name}, so trustd cannot sign for workers");
    Err(Reason::UnusableInput.because(problem, fix))
}

/// The key of the Talos CA's `signer`. Reading the CA has already shown that a key which can be parsed is that one's.
pub fn signing_key(
    pool: &Pool,
    objects: &Objects,
    signer: &Certificate,
    now: Timestamp,
) -> Result<PrivateKey, Failure> {
    let target = &pool.names.talos_ca;
    if !signer.is_in_date(now) {
        let problem = format!("the first certificate of {target} is not in date");
        return Err(Reason::UnusableInput.because(problem, "put one that is in date first, and store its key"));
    }
    let place = pool.file.sources.keys.talos_ca_private_key();
    let (_, pem) = place
        .find_in(objects.required(target, FROM_PARENT)?)
        .unwrap_or_default();
    PrivateKey::parse(&pem).ok_or_else(|| {
        let problem = format!("{target} has no key in {place} that the agent can sign with");
        let fix = format!(
            "store an unencrypted Ed25519, P-256, P-384 or RSA (2048 to 4096 bits) key there, or name another entry \
             in {}; or else issue this certificate where the key is kept",
            place.setting()
        );
        Reason::UnusableInput.because(problem, fix)
    })
}

fn parse_authorities(pem: &[u8]) -> Result<Vec<Certificate>, String> {
    let certificates = certificate::parse_bundle(pem).map_err(|error| error.to_string())?;
    if let Some(leaf) = certificates.iter().find(|certificate| !certificate.is_ca) {
        return Err(format!("holds {}, which is not a CA", leaf.subject));
    }
    Ok(certificates)
}

fn expiry_warning(target: &Target, certificates: &[Certificate], now: Timestamp) -> Option<Problem> {
    let ending = certificates.iter().find(|certificate| certificate.ends_soon(now))?;
    let expires = if ending.not_after < now { "expired" } else { "expires" };
    let last_day = ending.not_after.strftime("%F");
    let problem = format!("{target}: the CA {} {expires} on {last_day}", ending.subject);
    Some(Problem::new(problem, "renew it, then run apply and roll the pool"))
}

/// Reads the tokens and registers them for scrubbing, even if they are malformed.
///
/// Fails if a Secret is missing, or if any token is missing or malformed, naming each.
pub fn tokens(pool: &Pool, objects: &Objects) -> Result<Tokens, Failure> {
    let names = &pool.names;
    let keys = &pool.file.sources.keys;
    let shared = (
        &names.talos_secrets,
        objects.required(&names.talos_secrets, FROM_PARENT)?,
    );
    let fix = "create it, or correct sources.talosTokenSecret";
    let of_token = (&names.talos_token, objects.required(&names.talos_token, fix)?);

    let mut faults = Faults::default();
    let tokens = Tokens {
        machine: read_secret(of_token, &keys.token(), is_token, &mut faults),
        bootstrap: read_secret(shared, &keys.bootstrap_token(), is_token, &mut faults),
        cluster_id: read_secret(shared, &keys.cluster_id(), is_printable, &mut faults),
        cluster_secret: read_secret(shared, &keys.cluster_secret(), is_printable, &mut faults),
    };
    if faults.by_secret.is_empty() {
        return Ok(tokens);
    }
    Err(faults.into_failure())
}

/// What is wrong with the tokens.
#[derive(Default)]
struct Faults {
    by_secret: BTreeMap<String, Vec<String>>,
    /// For each missing key, the pool key that names another.
    settings: Vec<String>,
}

impl Faults {
    fn add(&mut self, secret: &Target, fault: String) {
        self.by_secret.entry(secret.to_string()).or_default().push(fault);
    }

    fn into_failure(self) -> Failure {
        let mut problems = Vec::new();
        for (secret, faults) in self.by_secret {
            problems.push(format!("{secret}: {}", faults.join(", ")));
        }
        let mut fix = TOKEN_FORMS.to_owned();
        if !self.settings.is_empty() {
            let settings = self.settings.join(", ");
            fix = format!(
                "{fix}; or name another key in {settings}. The Talos token alone can come from another Secret, \
                 named in sources.talosTokenSecret"
            );
        }
        Reason::UnusableInput.because(problems.join("; "), fix)
    }
}

/// Reads one key, registers its value for scrubbing, and adds to `faults` what is wrong with it.
fn read_secret(
    (target, secret): (&Target, &Object),
    key: &SecretKey<'_>,
    is_valid: fn(&str) -> bool,
    faults: &mut Faults,
) -> SecretString {
    let (_, bytes) = key.find_in(secret).unwrap_or_default();
    let value = String::from_utf8_lossy(&bytes);
    let trimmed = value.trim();
    let registered = secrets::register(trimmed);
    // A token's second half is the secret proper, and is stored on its own in the tenant cluster.
    if let Some((_, half)) = trimmed.split_once('.').filter(|_| is_token(trimmed)) {
        secrets::register(half);
    }

    if trimmed.is_empty() {
        faults.add(target, format!("{key} is missing or empty"));
        faults.settings.push(key.setting());
    } else if !is_valid(trimmed) {
        faults.add(target, format!("{key} is malformed"));
    } else if trimmed != value {
        faults.add(target, format!("{key} has a space or line break around it"));
    }
    registered
}

fn is_printable(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_graphic())
}

/// Reads the login for `host` from a dockerconfigjson or basic-auth Secret, and registers it for scrubbing.
///
/// Fails if the Secret has no username and password for that host.
pub fn login(target: &Target, secret: &Object, host: &str) -> Result<Login, Failure> {
    let found = match secret.secret_bytes(".dockerconfigjson") {
        Some(config) => docker_login(&config, host),
        None => basic_auth_login(secret),
    };
    let (username, password) = found.unwrap_or_default();
    if password.is_empty() {
        let problem = format!("{target} has no username and password for {host}");
        let fix = "use a kubernetes.io/basic-auth Secret, or a kubernetes.io/dockerconfigjson one with an \
                   entry for that host";
        return Err(Reason::UnusableInput.because(problem, fix));
    }
    // Basic authentication encodes the pair as one, which hides the password's own base64.
    secrets::register(&format!("{username}:{password}"));
    let password = secrets::register(&password);
    Ok(Login { username, password })
}

fn basic_auth_login(secret: &Object) -> Option<(String, String)> {
    let username = secret.secret_text("username")?;
    let password = secret.secret_text("password")?;
    Some((username, password))
}

fn docker_login(config: &[u8], host: &str) -> Option<(String, String)> {
    let config: Value = serde_json::from_slice(config).ok()?;
    let entry = docker_entry(config["auths"].as_object()?, host)?;
    if let Some(username) = entry["username"].as_str()
        && let Some(password) = entry["password"].as_str()
    {
        return Some((username.to_owned(), password.to_owned()));
    }
    let decoded = BASE64_STANDARD.decode(entry["auth"].as_str()?).ok()?;
    let pair = String::from_utf8(decoded).ok()?;
    let (username, password) = pair.split_once(':')?;
    Some((username.to_owned(), password.to_owned()))
}

/// The entry under exactly this name, else the first under another name for the same host.
fn docker_entry<'a>(entries: &'a Map<String, Value>, host: &str) -> Option<&'a Value> {
    if let Some(entry) = entries.get(host) {
        return Some(entry);
    }
    let name = entries.keys().find(|name| bare_host(name) == bare_host(host))?;
    entries.get(name)
}

/// Docker writes entries as URLs, and has three names for its hub.
fn bare_host(entry: &str) -> &str {
    let without_scheme = entry.split_once("://").map_or(entry, |(_, rest)| rest);
    let without_path = without_scheme.split('/').next().unwrap_or_default();
    match without_path {
        "index.docker.io" | "registry-1.docker.io" => "docker.io",
        host => host,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures;

    #[test]
    fn checking_a_token_registers_nothing() {
        assert!(is_token("abcdef.0nly0checked0000"));
        assert_eq!(secrets::scrub("0nly0checked0000"), "0nly0checked0000");
    }

    #[test]
    fn reading_a_token_registers_its_second_half_even_if_it_is_refused() {
        let secret = json!({"metadata": {}, "stringData": {"token": "abcdef.read0and0refused\n"}});
        let secret = serde_json::from_value(secret).unwrap();
        let pool = fixtures::pool("");
        let mut objects = Objects::default();
        objects.set(&pool.names.talos_secrets, Some(secret));
        assert!(tokens(&pool, &objects).is_err());
        assert_eq!(secrets::scrub("read0and0refused"), "***");
    }
}
