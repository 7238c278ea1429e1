//! Sorts the apiserver's answers by what the agent should do about them.

use kube::core::Status;

use super::kinds::{Kind, Target};
use crate::failure::{Failure, Reason};
use crate::secrets;

pub const CABPT_WEBHOOK: &str = "vtalosconfigtemplate.cluster.x-k8s.io";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// Worth retrying: 429, 5xx, a timeout, a dropped connection, an unreachable webhook.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    UntrustedServer(String),
    #[error("the apiserver did not accept these credentials")]
    Unauthorized,
    /// Holds the missing rule.
    #[error("not permitted to {0}")]
    Forbidden(String),
    /// CABPT's webhook, by name, refused a change of spec. Only this may lead to a delete.
    #[error("CABPT's webhook says that the template's spec is immutable")]
    Immutable,
    #[error("{0}")]
    Denied(String),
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
    pub(super) fn from_status(status: &Status, verb: &str, target: &Target) -> Self {
        let message = status.message.as_str();
        let described = || format!("cannot {verb} {target}: {}", secrets::server_message(message));
        let cabpt_says = message.strip_prefix(&format!("admission webhook \"{CABPT_WEBHOOK}\" denied the request: "));
        // Only a missing object has details; a version that is not served has none.
        let missing = status
            .details
            .as_ref()
            .filter(|details| !details.name.is_empty())
            .map(|details| details.kind.as_str());
        match status.code {
            // A body that does not fit the CRD's schema comes back as a 500.
            500 if message.contains("failed to create typed") => Self::Denied(described()),
            408 | 410 | 429 | 500.. => Self::Unavailable(format!("{} (HTTP {})", described(), status.code)),
            _ if cabpt_says.is_some_and(|words| words.contains("TalosConfigTemplate.Spec is immutable")) => {
                Self::Immutable
            }
            _ if message.starts_with("admission webhook ") => Self::Denied(described()),
            401 => Self::Unauthorized,
            // The apiserver's own list of kinds lags behind a new CRD.
            403 if message.contains("cannot find RESTMapping") => Self::Unavailable(described()),
            403 => missing_rule(message, verb, target).map_or_else(|| Self::Denied(described()), Self::Forbidden),
            404 if missing == Some("namespaces") => Self::NoNamespace(target.namespace.clone()),
            404 if missing.is_some() => Self::NotFound(target.clone()),
            404 => Self::NotServed(target.kind),
            409 => Self::Conflict(target.clone()),
            _ => Self::Denied(described()),
        }
    }

    pub(super) fn from_transport(error: &dyn std::error::Error, verb: &str, target: &Target) -> Self {
        let cause = std::iter::successors(Some(error), |error| error.source())
            .last()
            .unwrap_or(error)
            .to_string();
        let message = format!("cannot {verb} {target}: {}", secrets::server_message(&cause));
        if cause.contains("invalid peer certificate") {
            Self::UntrustedServer(message)
        } else {
            Self::Unavailable(message)
        }
    }

    /// New roles and accounts take a moment to reach every apiserver.
    pub(super) fn deserves_grace(&self) -> bool {
        matches!(self, Self::Forbidden(_) | Self::Unauthorized | Self::UntrustedServer(_))
    }
}

/// `None` for a 403 that comes from admission rather than from RBAC.
fn missing_rule(message: &str, verb: &str, target: &Target) -> Option<String> {
    let (_, cause) = message.split_once("forbidden: ").unwrap_or((message, message));
    let (verb, resource, name) = if cause.starts_with("cannot set blockOwnerDeletion") {
        (
            "update",
            "kamajicontrolplanes/finalizers (and those of any other blocking owner)".to_owned(),
            "",
        )
    } else if cause.starts_with("cannot set an ownerRef") {
        ("delete", target.kind.resource(), target.name.as_str())
    } else if cause.starts_with("User \"") {
        let named_verb = cause
            .split_once("\" cannot ")
            .and_then(|(_, rest)| rest.split(' ').next());
        (named_verb.unwrap_or(verb), target.kind.resource(), target.name.as_str())
    } else if cause.is_empty() || cause.starts_with("RBAC: ") {
        // An apply that would create is authorised a second time, and refused without words.
        ("create", target.kind.resource(), target.name.as_str())
    } else {
        return None;
    };
    Some(describe_rule(verb, &resource, name, &target.namespace))
}

pub fn describe_rule(verbs: &str, resource: &str, name: &str, namespace: &str) -> String {
    let name = if name.is_empty() {
        String::new()
    } else {
        format!(" named {name}")
    };
    let scope = if namespace.is_empty() {
        "at cluster scope".to_owned()
    } else {
        format!("in namespace {namespace}")
    };
    format!("{verbs} {resource}{name} {scope}")
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let install;
        let (reason, fix) = match &error {
            ApiError::Unavailable(_) => (
                Reason::Unavailable,
                "check the apiserver, its webhooks and the network path to it",
            ),
            ApiError::UntrustedServer(_) => (Reason::Unavailable, "correct the kubeconfig's server or CA"),
            ApiError::Unauthorized => (
                Reason::Unauthorized,
                "renew them, or choose others with --kubeconfig or --context",
            ),
            ApiError::Forbidden(_) => (
                Reason::Forbidden,
                "grant that rule (`talos-reconcile permissions` lists them all)",
            ),
            ApiError::Immutable | ApiError::Denied(_) => {
                (Reason::Denied, "change the pool file or the policy that refuses it")
            }
            ApiError::Conflict(_) | ApiError::NotFound(_) => {
                (Reason::Conflict, "run again, and look for a second writer if it recurs")
            }
            ApiError::NoNamespace(_) => (Reason::UnusableInput, "create it, or correct --namespace"),
            ApiError::Interrupted => (Reason::Interrupted, "run again to finish"),
            ApiError::NotServed(kind) => {
                install = format!("install {}", kind.provider);
                (Reason::MissingCrd, install.as_str())
            }
        };
        reason.because(error.to_string(), fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::kinds;

    fn classify(code: u16, message: &str) -> ApiError {
        ApiError::from_status(
            &Status::failure(message, "").with_code(code),
            "apply",
            &kinds::TEMPLATE.named("ns", "t"),
        )
    }

    #[test]
    fn only_cabpt_by_name_makes_a_template_immutable() {
        let refusal =
            format!("admission webhook \"{CABPT_WEBHOOK}\" denied the request: TalosConfigTemplate.Spec is immutable");
        assert_eq!(classify(400, &refusal), ApiError::Immutable);
        let others = [
            (400, refusal.replace(CABPT_WEBHOOK, "policy.example.com")),
            (400, refusal.replace("TalosConfigTemplate.Spec", "metadata.name")),
            (
                400,
                format!("admission webhook \"policy.example.com\" denied the request: {refusal}"),
            ),
            (422, format!("TalosConfigTemplate is invalid: spec: {refusal}")),
            (409, "field is immutable".to_owned()),
            (500, refusal.clone()),
        ];
        for (code, message) in others {
            assert_ne!(classify(code, &message), ApiError::Immutable, "{message}");
        }
    }

    #[test]
    fn a_quota_is_a_denial_and_not_a_missing_rule() {
        assert!(matches!(
            classify(403, "x \"t\" is forbidden: exceeded quota: q"),
            ApiError::Denied(_)
        ));
    }
}
