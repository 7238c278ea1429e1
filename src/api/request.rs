//! Sends one request, at whichever version serves its kind.

use std::time::Duration;

use hyper::body::Bytes;
use indexmap::IndexSet;
use kube::Resource;
use kube::client::Body;
use kube::core::Status;
pub use kube::core::request::Error as BuildError;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::retry::FailedAttempt;
use super::{Api, ApiError, Object, Target};

type Request = http::Request<Vec<u8>>;
type Build<'a> = &'a dyn Fn(&Endpoint) -> Result<Request, BuildError>;

/// A kind's collection at one API version.
pub struct Endpoint {
    /// kube's request builders for it.
    pub requests: kube::core::Request,
    /// The `apiVersion` of an object that is sent there.
    pub api_version: String,
}

impl Endpoint {
    fn new(target: &Target, version: &str) -> Self {
        let resource = target.kind.at_version(version);
        let path = Object::url_path(&resource, target.scope());
        Self {
            requests: kube::core::Request::new(path),
            api_version: resource.api_version,
        }
    }
}

/// The apiserver heeds only the body of a delete. The query shows the dry run in audit logs too.
pub fn mark_dry_run(mut request: Request) -> Result<Request, BuildError> {
    let uri = format!("{}?dryRun=All", request.uri().path());
    let uri = http::Uri::try_from(uri).map_err(|error| BuildError::BuildRequest(error.into()))?;
    *request.uri_mut() = uri;
    Ok(request)
}

impl Api {
    /// Sends what `build` makes, and decodes the answer. `verb` and `target` are for messages.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        verb: &str,
        target: &Target,
        build: Build<'_>,
    ) -> Result<T, ApiError> {
        let kind = target.kind;
        let mut versions = IndexSet::from([self.version(kind)]);
        versions.extend(kind.versions.iter().map(ToString::to_string));

        // Asking for the object itself finds the version without any discovery, in the usual case.
        let outcome = self.try_versions(verb, target, build, &versions).await;
        if kind.group.is_empty() || !matches!(outcome, Err(ApiError::NotServed(_))) {
            return outcome;
        }
        let mut others = self.served_versions(target).await?;
        others.retain(|version| !versions.contains(version));
        self.try_versions(verb, target, build, &others).await
    }

    async fn try_versions<T: DeserializeOwned>(
        &self,
        verb: &str,
        target: &Target,
        build: Build<'_>,
        versions: &IndexSet<String>,
    ) -> Result<T, ApiError> {
        for version in versions {
            let request = build(&Endpoint::new(target, version)).map_err(|error| unsendable(verb, target, &error))?;
            let outcome = self.send(verb, target, &request).await;
            if !matches!(outcome, Err(ApiError::NotServed(_))) {
                self.versions.borrow_mut().insert(target.kind, version.clone());
                return outcome;
            }
        }
        Err(ApiError::NotServed(target.kind))
    }

    /// Asks the one API group, since full discovery is what a large cluster makes expensive.
    async fn served_versions(&self, target: &Target) -> Result<IndexSet<String>, ApiError> {
        let verb = "discover";
        let request = kube::core::Request::new("/apis").get(target.kind.group, &kube::api::GetParams::default());
        let request = request.map_err(|error| unsendable(verb, target, &error))?;
        let group: Value = self.send(verb, target, &request).await?;

        let mut versions = IndexSet::new();
        for entry in group["versions"].as_array().into_iter().flatten() {
            if let Some(version) = entry["version"].as_str()
                && target.kind.is_usable_at(version)
            {
                versions.insert(version.to_owned());
            }
        }
        Ok(versions)
    }

    async fn send<T: DeserializeOwned>(&self, verb: &str, target: &Target, request: &Request) -> Result<T, ApiError> {
        let attempt = async || {
            let answer = self.send_once(verb, target, request).await?;
            // serde's own message could quote the Secret that it failed on.
            serde_json::from_slice(&answer).map_err(|_| {
                let message = format!("cannot {verb} {target}: the answer is not a Kubernetes object");
                FailedAttempt::from(ApiError::Unavailable(message))
            })
        };
        let on_hang = || self.transport.stop_multiplexing();
        self.deadline.retry(&format!("{verb} {target}"), attempt, on_hang).await
    }

    async fn send_once(&self, verb: &str, target: &Target, request: &Request) -> Result<Bytes, FailedAttempt> {
        let dropped = |error: kube::Error| ApiError::from_transport(&error, verb, target);
        let response = self.transport.send(request.clone().map(Body::from)).await;
        let (head, body) = response.map_err(dropped)?.into_parts();
        let bytes = body.collect_bytes().await.map_err(dropped)?;
        tracing::debug!("{} {}: {}", request.method(), request.uri(), head.status);
        if head.status.is_success() {
            return Ok(bytes);
        }

        // A proxy in between answers in plain text.
        let status = match serde_json::from_slice(&bytes) {
            Ok(status) => status,
            Err(_) => Status::failure(&String::from_utf8_lossy(&bytes), ""),
        };
        Err(FailedAttempt {
            error: ApiError::from_status(&status.with_code(head.status.as_u16()), verb, target),
            retry_after: retry_after(&head.headers).unwrap_or_default(),
        })
    }
}

fn retry_after(headers: &http::HeaderMap) -> Option<Duration> {
    let header = headers.get(http::header::RETRY_AFTER)?;
    let seconds: u16 = header.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}

fn unsendable(verb: &str, target: &Target, error: &BuildError) -> ApiError {
    ApiError::Denied(format!("cannot {verb} {target}: {error}"))
}
