//! Reads and checks the Secrets: CAs, tokens and registry logins.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use secrecy::SecretString;
use serde_json::Value;

use crate::api::{Fields, Object, Target};
use crate::certificate::{self, Certificate};
use crate::failure::{Advice, Failure, Reason};
use crate::secrets;

pub struct Authority {
    pub base64: String,
    pub certificates: Vec<Certificate>,
    /// When the first certificate that is still good runs out.
    pub expires: Timestamp,
    pub warning: Option<Advice>,
}

pub struct Tokens {
    pub machine: SecretString,
    pub bootstrap: SecretString,
    pub cluster_id: SecretString,
    pub cluster_secret: SecretString,
}

pub struct Login {
    pub username: String,
    pub password: SecretString,
}

/// Reads the first of `keys` that holds anything.
pub fn authority(target: &Target, secret: &Object, keys: &[&str], now: Timestamp) -> Result<Authority, Failure> {
    let found = keys
        .iter()
        .find_map(|key| Some((key, secret.secret_bytes(key).filter(|pem| !pem.is_empty())?)));
    let (key, pem) = found.ok_or_else(|| {
        Reason::Waiting.because(
            format!("{target} has no {} yet", keys.join(" or ")),
            "check the controller that issues it",
        )
    })?;
    let unusable = |problem: &str, fix: &str| Reason::UnusableInput.because(format!("{target}: {key} {problem}"), fix);
    let only_the_ca = "store the CA's certificate there, in PEM, and nothing else";
    let certificates = certificate::parse_bundle(&pem).map_err(|error| unusable(&error.to_string(), only_the_ca))?;
    if let Some(leaf) = certificates.iter().find(|certificate| !certificate.is_ca) {
        return Err(unusable(
            &format!("holds {}, which is not a CA", leaf.subject),
            only_the_ca,
        ));
    }
    let good = certificates.iter().filter(|certificate| certificate.is_in_date(now));
    let expires = good.map(|certificate| certificate.not_after).min().ok_or_else(|| {
        let (from, until) = (certificates[0].not_before, certificates[0].not_after);
        unusable(
            &format!("is not in date: it is valid from {from} until {until}"),
            "renew the CA, or correct this machine's clock",
        )
    })?;
    let warning = certificates
        .iter()
        .find(|certificate| certificate.ends_soon(now))
        .map(|certificate| {
            let tense = if certificate.not_after < now {
                "expired"
            } else {
                "expires"
            };
            let problem = format!(
                "{target}: the CA {} {tense} on {}",
                certificate.subject,
                certificate.not_after.strftime("%F")
            );
            Advice::new(problem, "renew it, then run apply and roll the pool")
        });
    Ok(Authority {
        base64: BASE64_STANDARD.encode(pem),
        certificates,
        expires,
        warning,
    })
}

pub fn tokens(target: &Target, secret: &Object) -> Result<Tokens, Failure> {
    let mut faults = Vec::new();
    let mut read = |key: &str, is_valid: fn(&str) -> bool| {
        let value = secret.secret_text(key).unwrap_or_default();
        if !is_valid(&value) {
            let fault = match value.trim() {
                "" => "is missing or empty",
                trimmed if is_valid(trimmed) => "has a space or line break around it",
                _ => "is malformed",
            };
            faults.push(format!("{key} {fault}"));
        }
        secrets::register(value.trim())
    };
    let is_printable = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
    let tokens = Tokens {
        machine: read("token", is_token),
        bootstrap: read("bootstrapToken", is_token),
        cluster_id: read("clusterId", is_printable),
        cluster_secret: read("clusterSecret", is_printable),
    };
    let fix = "restore it: tokens match [a-z0-9]{6}.[a-z0-9]{16}, and the others are printable text without spaces";
    if faults.is_empty() {
        Ok(tokens)
    } else {
        Err(Reason::UnusableInput.because(format!("{target}: {}", faults.join(", ")), fix))
    }
}

fn is_token(text: &str) -> bool {
    let is_part =
        |part: &str, length: usize| part.len() == length && part.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9'));
    let valid = text
        .split_once('.')
        .filter(|(id, secret)| is_part(id, 6) && is_part(secret, 16));
    // The second half is the secret proper, and is stored on its own in the tenant cluster.
    valid.map(|(_, secret)| secrets::register(secret)).is_some()
}

pub fn login(target: &Target, secret: &Object, host: &str) -> Result<Login, Failure> {
    let found = match secret.secret_bytes(".dockerconfigjson") {
        Some(config) => docker_login(&config, host),
        None => secret.secret_text("username").zip(secret.secret_text("password")),
    };
    let (username, password) = found.filter(|(_, password)| !password.is_empty()).ok_or_else(|| {
        Reason::UnusableInput.because(
            format!("{target} has no username and password for {host}"),
            "use a kubernetes.io/basic-auth Secret, or a kubernetes.io/dockerconfigjson one with an \
             entry for that host",
        )
    })?;
    secrets::register(&format!("{username}:{password}"));
    Ok(Login {
        username,
        password: secrets::register(&password),
    })
}

fn docker_login(config: &[u8], host: &str) -> Option<(String, String)> {
    let config: Value = serde_json::from_slice(config).ok()?;
    let entries = config["auths"].as_object()?;
    let entry = entries.get(host).or_else(|| {
        entries
            .iter()
            .find(|(name, _)| bare_host(name) == bare_host(host))
            .map(|(_, entry)| entry)
    })?;
    if let Some((username, password)) = entry["username"].as_str().zip(entry["password"].as_str()) {
        return Some((username.to_owned(), password.to_owned()));
    }
    let joined = String::from_utf8(BASE64_STANDARD.decode(entry["auth"].as_str()?).ok()?).ok()?;
    joined
        .split_once(':')
        .map(|(username, password)| (username.to_owned(), password.to_owned()))
}

/// Docker writes entries as URLs, and has three names for its hub.
fn bare_host(entry: &str) -> &str {
    let without_scheme = entry.split_once("://").map_or(entry, |(_, rest)| rest);
    match without_scheme.split('/').next().unwrap_or_default() {
        "index.docker.io" | "registry-1.docker.io" => "docker.io",
        host => host,
    }
}
