//! Which key of its Secret holds each credential.

use std::fmt;

use super::file::SecretKeys;
use crate::pool::scalars::Word;
use crate::support::object::{Fields, Object};

/// Where in a Secret one credential is looked for.
pub struct SecretKey<'a> {
    /// The pool key under `sources.keys` that names another.
    setting: &'static str,
    own: Option<&'a Word>,
    defaults: &'static [&'static str],
}

impl<'a> SecretKey<'a> {
    fn new(setting: &'static str, own: Option<&'a Word>, defaults: &'static [&'static str]) -> Self {
        Self { setting, own, defaults }
    }

    /// The names to try, in order. The pool's own name has no fallback, which could be another credential.
    fn names(&self) -> Vec<&'a str> {
        match self.own {
            Some(own) => vec![own.as_ref()],
            None => self.defaults.to_vec(),
        }
    }

    /// The first of those names under which `secret` holds anything, and what it holds.
    pub fn find_in(&self, secret: &Object) -> Option<(&'a str, Vec<u8>)> {
        for name in self.names() {
            let bytes = secret.secret_bytes(name).unwrap_or_default();
            if !bytes.is_empty() {
                return Some((name, bytes));
            }
        }
        None
    }

    /// Whether it is looked for where the agent itself would store it.
    pub fn is_default(&self) -> bool {
        self.names() == self.defaults
    }

    /// The whole pool key that names another.
    pub fn setting(&self) -> String {
        format!("sources.keys.{}", self.setting)
    }
}

impl fmt::Display for SecretKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join(" or "))
    }
}

impl SecretKeys {
    /// The Talos CA's certificate.
    pub fn talos_ca(&self) -> SecretKey<'_> {
        SecretKey::new("talosCa", self.talos_ca.as_ref(), &["tls.crt"])
    }

    /// The Talos CA's private key.
    pub fn talos_ca_private_key(&self) -> SecretKey<'_> {
        SecretKey::new("talosCaPrivateKey", self.talos_ca_private_key.as_ref(), &["tls.key"])
    }

    /// The Kubernetes CA's certificate.
    pub fn kubernetes_ca(&self) -> SecretKey<'_> {
        SecretKey::new("kubernetesCa", self.kubernetes_ca.as_ref(), &["ca.crt", "tls.crt"])
    }

    /// The token that a worker shows trustd.
    pub fn token(&self) -> SecretKey<'_> {
        SecretKey::new("token", self.token.as_ref(), &["token"])
    }

    /// The token that a worker shows the apiserver.
    pub fn bootstrap_token(&self) -> SecretKey<'_> {
        SecretKey::new("bootstrapToken", self.bootstrap_token.as_ref(), &["bootstrapToken"])
    }

    /// The cluster's ID.
    pub fn cluster_id(&self) -> SecretKey<'_> {
        SecretKey::new("clusterId", self.cluster_id.as_ref(), &["clusterId"])
    }

    /// The cluster's shared secret.
    pub fn cluster_secret(&self) -> SecretKey<'_> {
        SecretKey::new("clusterSecret", self.cluster_secret.as_ref(), &["clusterSecret"])
    }
}
