//! Sorts the apiserver's answers by what the agent should do about them.

use std::error::Error;
use std::time::Duration;

use http_body_util::LengthLimitError;
use kube::core::Status;
use kube::runtime::watcher;

use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{Kind, Target};
use crate::support::secrets;

/// The one webhook whose refusal may lead to a delete.
pub const CABPT_WEBHOOK: &str = "vtalosconfigtemplate.cluster.x-k8s.io";
/// How CABPT words that refusal, and how its community fork does.
const IMMUTABLE: [&str; 2] = [
    "TalosConfigTemplate.Spec is immutable",
    "TalosConfigTemplate spec.template.spec is immutable",
];

/// How the apiserver answers a JSON patch whose `test` failed. It gives no details.
const FAILED_TEST: &str = "the server rejected our request due to an error in our request";

/// An answer with a `Retry-After`, which kube would drop.
#[derive(Debug, thiserror::Error)]
#[error("the server asks for a pause of {seconds}s (HTTP {})", status.as_u16())]
pub struct Throttled {
    pub status: http::StatusCode,
    pub seconds: u16,
}

/// Why a request failed. Any text from the server has been scrubbed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// Worth retrying: 429, 5xx, an unreachable webhook.
    #[error("{0}")]
    Unavailable(String),
    /// Worth retrying, but it may yet take effect: a timeout, a dropped connection.
    #[error("{0}")]
    Unanswered(String),
    /// Worth retrying, once the time has passed for which the server asked us to stay away.
    #[error("{0}")]
    Throttled(String, Duration),
    /// The server has forgotten the list whose next page was asked for.
    #[error("{0}")]
    ListExpired(String),
    /// The server's certificate does not fit the kubeconfig.
    #[error("{0}")]
    UntrustedServer(String),
    #[error("the apiserver did not accept these credentials")]
    Unauthorized,
    /// A credential plugin failed, or the apiserver would not take our client certificate.
    #[error("{}", .0.problem.cause)]
    Credentials(Failure),
    /// RBAC refused. Holds the missing rule.
    #[error("not permitted to {0}")]
    Forbidden(String),
    /// CABPT's webhook, by name, refused a change of spec. Only this may lead to a delete.
    #[error("CABPT's webhook says that the template's spec is immutable")]
    Immutable,
    /// Validation or another webhook refused.
    #[error("{0}")]
    Denied(String),
    /// A quota is full, or has yet to notice a delete.
    #[error("{0}")]
    OverQuota(String),
    #[error("{0} was changed by someone else in the meantime")]
    Conflict(Target),
    #[error("{0} does not exist")]
    NotFound(Target),
    #[error("the namespace {0} does not exist")]
    NoNamespace(String),
    #[error("the cluster serves no usable version of the CRD {}", .0.resource())]
    NotServed(&'static Kind),
    #[error("stopped by a signal")]
    Interrupted,
}

impl ApiError {
    /// Sorts an answer that is not a success.
    fn from_status(status: &Status, verb: &str, target: &Target) -> Self {
        let message = status.message.as_str();
        let described = || format!("cannot {verb} {target}: {}", secrets::server_message(message));
        match status.code {
            // A body that does not fit the CRD's schema comes back as a 500.
            500 if message.contains("failed to create typed") => Self::Denied(described()),
            410 if verb == "list" => Self::ListExpired(described()),
            408 | 410 | 429 | 500.. => Self::Unavailable(format!("{} (HTTP {})", described(), status.code)),
            _ if is_cabpts_refusal(status) => Self::Immutable,
            403 if is_about_quota(message) => Self::OverQuota(described()),
            _ if message.starts_with("admission webhook ") => Self::Denied(described()),
            401 => Self::Unauthorized,
            // No rule is missing: the apiserver, or a proxy that ends TLS, never asked for the certificate.
            403 if message.contains(r#"User "system:anonymous" cannot"#) => Self::Unauthorized,
            // The apiserver's own list of kinds lags behind a new CRD.
            403 if message.contains("cannot find RESTMapping") => Self::Unavailable(described()),
            403 => match missing_rule(message, verb, target) {
                Some(rule) => Self::Forbidden(rule),
                None => Self::Denied(described()),
            },
            404 => Self::from_not_found(status, target),
            409 => Self::Conflict(target.clone()),
            422 if message == FAILED_TEST => Self::Conflict(target.clone()),
            _ => Self::Denied(described()),
        }
    }

    /// Only a missing object has details; a version that is not served has none.
    fn from_not_found(status: &Status, target: &Target) -> Self {
        let details = status.details.as_ref().filter(|details| !details.name.is_empty());
        match details {
            Some(missing) if missing.kind == "namespaces" => Self::NoNamespace(target.namespace.clone()),
            Some(_) => Self::NotFound(target.clone()),
            None => Self::NotServed(target.kind),
        }
    }

    /// Sorts any error of kube's.
    pub(super) fn of(error: &(dyn Error + 'static), verb: &str, target: &Target) -> Self {
        let described = |cause: &str| format!("cannot {verb} {target}: {}", secrets::server_message(cause));
        if let Some(watcher::Error::WatchError(status)) = error.downcast_ref() {
            return Self::from_status(status, verb, target);
        }
        match chain_of(error).find_map(<dyn Error>::downcast_ref) {
            Some(kube::Error::Api(status)) => return Self::from_status(status, verb, target),
            Some(kube::Error::BuildRequest(cause)) => return Self::Denied(described(&cause.to_string())),
            // The words of these two could quote a Secret, or what a plugin printed.
            Some(kube::Error::SerdeError(_) | kube::Error::FromUtf8(_)) => {
                return Self::Unavailable(described("the answer is not a Kubernetes object"));
            }
            _ if chain_of(error).any(<dyn Error>::is::<kube::client::AuthError>) => return Self::Unauthorized,
            _ => {}
        }
        let cause = innermost_cause(error);
        let message = described(&cause.to_string());
        if let Some(Throttled { seconds, .. }) = cause.downcast_ref() {
            Self::Throttled(message, Duration::from_secs((*seconds).into()))
        } else if cause.is::<LengthLimitError>() {
            Self::Unavailable(described("the answer is larger than any that is expected"))
        } else if is_about_certificate(&message) {
            Self::UntrustedServer(message)
        } else {
            Self::Unanswered(message)
        }
    }

    /// Whether the same request may well succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Unanswered(_) | Self::Throttled(..))
    }

    /// New roles and accounts take a moment to reach every apiserver.
    pub(super) fn deserves_grace(&self) -> bool {
        matches!(self, Self::Forbidden(_) | Self::Unauthorized | Self::UntrustedServer(_))
    }
}

/// Whether a connection failed because we refused the server's certificate.
pub fn is_about_certificate(cause: &str) -> bool {
    cause.contains("invalid peer certificate")
}

/// The layers above it say only that a connection failed.
pub(super) fn innermost_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    chain_of(error).last().unwrap_or(error)
}

fn chain_of<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// Other webhooks, CEL rules and the apiserver also say "is immutable", about other things.
fn is_cabpts_refusal(status: &Status) -> bool {
    let from_cabpt = format!("admission webhook \"{CABPT_WEBHOOK}\" denied the request: ");
    let Some(words) = status.message.strip_prefix(&from_cabpt) else {
        return false;
    };
    // Only the start counts, since another refusal may quote any text of ours.
    let says_so = IMMUTABLE.iter().any(|phrase| words.starts_with(phrase));
    // Some revisions of the fork list it among the causes of an invalid object.
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    says_so
        || causes.any(|cause| {
            let forbids_spec = cause.reason == "FieldValueForbidden" && cause.field == "spec.template.spec";
            forbids_spec && cause.message.contains("immutable")
        })
}

fn is_about_quota(message: &str) -> bool {
    message.contains("exceeded quota") || message.contains("status unknown for quota")
}

/// `None` for a 403 that comes from admission rather than from RBAC.
fn missing_rule(message: &str, verb: &str, target: &Target) -> Option<String> {
    let cause = message.split_once("forbidden: ").map_or(message, |(_, cause)| cause);
    if cause.starts_with("cannot set blockOwnerDeletion") {
        let resource = "kamajicontrolplanes/finalizers (and those of any other blocking owner)";
        return Some(describe_rule("update", resource, "", &target.namespace));
    }
    let missing_verb = if cause.starts_with("cannot set an ownerRef") {
        "delete"
    } else if cause.starts_with("User \"") {
        verb_named_in(cause).unwrap_or(verb)
    } else if cause.is_empty() || cause.starts_with("RBAC: ") {
        // An apply that would create is authorised a second time, and refused without words.
        "create"
    } else {
        return None;
    };
    let resource = target.kind.resource();
    Some(describe_rule(missing_verb, &resource, &target.name, &target.namespace))
}

/// Finds `list` in `User "x" cannot list resource ...`.
fn verb_named_in(cause: &str) -> Option<&str> {
    let (_, rest) = cause.split_once("\" cannot ")?;
    rest.split(' ').next()
}

/// Words an RBAC rule. An empty name means every object, and an empty namespace cluster scope.
pub fn describe_rule(verbs: &str, resource: &str, name: &str, namespace: &str) -> String {
    let objects = match name {
        "" => resource.to_owned(),
        name => format!("{resource} named {name}"),
    };
    match namespace {
        "" => format!("{verbs} {objects} at cluster scope"),
        namespace => format!("{verbs} {objects} in namespace {namespace}"),
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let problem = error.to_string();
        match error {
            ApiError::Unavailable(_) | ApiError::Unanswered(_) | ApiError::Throttled(..) | ApiError::ListExpired(_) => {
                Reason::Unavailable.because(problem, "check the apiserver, its webhooks and the network path to it")
            }
            ApiError::UntrustedServer(_) => {
                Reason::Unavailable.because(problem, "correct the kubeconfig's server or CA")
            }
            ApiError::Unauthorized => {
                let fix = "renew them, which for an oidc token means to run kubectl once, or choose others with --kubeconfig or --context";
                Reason::Unauthorized.because(problem, fix)
            }
            ApiError::Credentials(failure) => failure,
            ApiError::Forbidden(_) => {
                let fix = "grant that rule (`talos-reconcile permissions` lists them all)";
                Reason::Forbidden.because(problem, fix)
            }
            ApiError::Immutable | ApiError::Denied(_) => {
                Reason::Denied.because(problem, "change the pool file or the policy that refuses it")
            }
            ApiError::OverQuota(_) => Reason::Denied.because(problem, "raise that ResourceQuota"),
            ApiError::Conflict(_) | ApiError::NotFound(_) => {
                Reason::Conflict.because(problem, "run again, and look for a second writer if it recurs")
            }
            ApiError::NoNamespace(_) => Reason::UnusableInput.because(problem, "create it, or correct --namespace"),
            ApiError::NotServed(kind) => Reason::MissingCrd.because(problem, format!("install {}", kind.provider)),
            ApiError::Interrupted => Reason::Interrupted.because(problem, "run again to finish"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::kinds;

    fn classify(code: u16, message: &str) -> ApiError {
        let status = Status::failure(message, "").with_code(code);
        ApiError::from_status(&status, "apply", &kinds::TEMPLATE.named("ns", "t"))
    }

    #[test]
    fn only_cabpt_by_name_makes_a_template_immutable() {
        let refusal =
            format!("admission webhook \"{CABPT_WEBHOOK}\" denied the request: TalosConfigTemplate.Spec is immutable");
        assert_eq!(classify(400, &refusal), ApiError::Immutable);

        let quoted = format!("admission webhook \"policy.example.com\" denied the request: {refusal}");
        let others = [
            (400, refusal.replace(CABPT_WEBHOOK, "policy.example.com")),
            (400, refusal.replace("TalosConfigTemplate.Spec", "metadata.name")),
            (400, quoted),
            (422, format!("TalosConfigTemplate is invalid: spec: {refusal}")),
            (409, "field is immutable".to_owned()),
            (500, refusal.clone()),
        ];
        for (code, message) in others {
            assert_ne!(classify(code, &message), ApiError::Immutable, "{message}");
        }
    }

    #[test]
    fn a_quota_is_not_a_missing_rule() {
        let error = classify(403, "x \"t\" is forbidden: exceeded quota: q");
        assert!(matches!(error, ApiError::OverQuota(_)), "{error:?}");
    }
}
