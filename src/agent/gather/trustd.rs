//! Decides when trustd restarts, and tells whether it has. It reads its CA, its token and its certificate only at its start.
//!
//! An annotation on the control plane's Pods holds a digest of those three. Changing it restarts the Pods. Every pool
//! works out the same digest, so any number of them cause one restart.
//!
//! Adding that annotation restarts the Pods too, so it is left out until something changes for the first time. The
//! write that stores such a change also marks its object, so that no kill can lose the restart.

use std::time::Duration;

use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::Objects;
use crate::pool::Names;
use crate::pool::inputs::{Authority, Tokens};
use crate::pool::parsed_spec::ParsedSpec;
use crate::support::certificate::{self, sha256_hex};
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

/// `<digest of the CA and the token>.<digest of the certificate>`.
const PODS_ANNOTATION: &str = "talos-reconcile/trustd";
/// Marks a template that has had another CA or token, and a certificate that has had a predecessor.
pub const CHANGED_ANNOTATION: &str = "talos-reconcile/trustd-changed";

/// Where trustd stands.
#[derive(Debug, PartialEq, Eq)]
pub enum Restart {
    /// Nothing that it reads is known to have changed, ever.
    NotNeeded,
    /// It may be serving old files. Holds the merge patch of the control plane that restarts it.
    Due(Value),
    /// The control plane asks for Pods with today's files. Holds their annotation.
    AskedFor(String),
}

impl Restart {
    /// `is_changing` says that this run has found a new CA or token, for which the template has no mark yet.
    pub fn of(names: &Names, objects: &Objects, ca: &Authority, tokens: &Tokens, is_changing: bool) -> Self {
        let asked_for = asked_for(names, objects);
        let is_marked = |object: &Object| object.annotation(CHANGED_ANNOTATION).is_some();
        let secret = objects.present(&names.trustd);
        let has_changed = secret.is_some_and(is_marked) || objects.present(&names.template).is_some_and(is_marked);
        if asked_for.is_none() && !has_changed && !is_changing {
            return Self::NotNeeded;
        }

        let mut credentials = tokens.machine.expose_secret().as_bytes().to_vec();
        for certificate in &ca.certificates {
            credentials.extend(&certificate.der);
        }
        let of_certificate = match secret.and_then(|secret| secret.secret_bytes("tls.crt")) {
            Some(pem) => sha256_hex(&pem),
            // Another pool may know where the certificate is, and the two must not undo each other's annotation.
            None => asked_for
                .and_then(|text| text.rsplit('.').next())
                .unwrap_or_default()
                .to_owned(),
        };
        let wanted = format!("{:.16}.{of_certificate:.16}", sha256_hex(&credentials));
        if asked_for == Some(&wanted) {
            return Self::AskedFor(wanted);
        }
        let metadata = json!({"annotations": {PODS_ANNOTATION: wanted}});
        Self::Due(json!({"spec": {"deployment": {"podAdditionalMetadata": metadata}}}))
    }
}

/// The annotation that the control plane asks its Pods to have.
pub fn asked_for<'a>(names: &Names, objects: &'a Objects) -> Option<&'a str> {
    let control_plane = objects.present(&names.control_plane)?;
    control_plane.at("/spec/deployment/podAdditionalMetadata/annotations")[PODS_ANNOTATION].as_str()
}

/// Whether a `rendered` config has another Talos CA or token than the `stored` one.
pub fn has_new_credentials(stored: &ParsedSpec, rendered: &ParsedSpec) -> bool {
    let differs = |pointer: &&str| match (stored.main_text(pointer), rendered.main_text(pointer)) {
        (Some(old), Some(new)) => old != new,
        _ => false,
    };
    ["/machine/token", "/machine/ca/crt"].iter().any(differs)
}

/// Fails, as worth waiting for, while trustd would not serve a new worker.
pub fn require_serving(
    restart: &Restart,
    names: &Names,
    objects: &Objects,
    ca: &Authority,
    now: Timestamp,
) -> Result<(), Failure> {
    require_trusted(names, objects, ca, now)?;
    match restart {
        Restart::NotNeeded => Ok(()),
        Restart::Due(_) => Err(Failure::read_again(
            Duration::ZERO,
            "trustd had only just been told to restart",
        )),
        Restart::AskedFor(annotation) => require_restarted(names, objects, annotation),
    }
}

/// Fails, as worth waiting for, until every Pod of the control plane has this `annotation`, and one of them serves.
pub fn require_restarted(names: &Names, objects: &Objects, annotation: &str) -> Result<(), Failure> {
    let target = &names.control_plane_pods;
    let deployment = objects.required(
        target,
        "Kamaji creates it, and nothing else shows that trustd has restarted",
    )?;
    let count = |field: &str| deployment.at("/status")[field].as_i64().unwrap_or_default();

    let has_annotation = deployment.at("/spec/template/metadata/annotations")[PODS_ANNOTATION] == annotation;
    let is_observed = Some(count("observedGeneration")) >= deployment.metadata.generation;
    let has_only_new_pods = count("updatedReplicas") == count("replicas");
    if has_annotation && is_observed && has_only_new_pods && count("availableReplicas") > 0 {
        return Ok(());
    }
    let problem = format!("trustd has yet to restart with its new CA, token or certificate in {target}");
    Err(Reason::Waiting.because(problem, "if that lasts, see that Deployment's Pods"))
}

/// Fails, as worth waiting for, if workers would refuse trustd's certificate. One that is kept elsewhere passes.
pub fn require_trusted(names: &Names, objects: &Objects, ca: &Authority, now: Timestamp) -> Result<(), Failure> {
    let target = &names.trustd;
    let Some(secret) = objects.present(target) else {
        return Ok(());
    };
    let pem = secret.secret_bytes("tls.crt").unwrap_or_default();
    let chain = certificate::parse_bundle(&pem).unwrap_or_default();
    if certificate::chains_to(&chain, &ca.certificates) && chain[0].is_in_date(now) {
        return Ok(());
    }
    let problem = format!("{target} holds no certificate for trustd that is in date and from the Talos CA");
    Err(Reason::Waiting.because(problem, "have its issuer, usually cert-manager, reissue it"))
}
