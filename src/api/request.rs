//! Sends one request, at whichever version serves its kind.

use std::time::Duration;

use http::Method;
use kube::client::Body;
use kube::core::Status;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Api, ApiError, Target};

pub struct Request<'a> {
    /// For messages.
    pub verb: &'static str,
    pub method: Method,
    pub target: &'a Target,
    pub query: String,
    pub payload: Payload,
}

pub enum Payload {
    None,
    /// Sent as it is.
    Plain {
        content_type: &'static str,
        body: Value,
    },
    /// A whole object, which gets its `apiVersion` and `kind` once the version is known.
    Object {
        content_type: &'static str,
        body: Value,
    },
}

impl Api {
    /// Asking for the object itself finds the version without any discovery, in the usual case.
    pub(super) async fn call<T: DeserializeOwned>(&self, request: &Request<'_>) -> Result<T, ApiError> {
        let kind = request.target.kind;
        let mut versions: indexmap::IndexSet<String> = [self.version(kind)].into();
        versions.extend(kind.versions.iter().map(|version| (*version).to_owned()));
        let known = versions.len();
        let mut tried = 0;
        while let Some(version) = versions.get_index(tried) {
            let outcome = self.send(request, &request.target.path(version), version).await;
            if !matches!(outcome, Err(ApiError::NotServed(_))) {
                self.versions.borrow_mut().insert(kind, version.clone());
                return outcome;
            }
            tried += 1;
            if tried == known && !kind.group.is_empty() {
                versions.extend(self.group_versions(request.target).await?);
            }
        }
        Err(ApiError::NotServed(kind))
    }

    async fn group_versions(&self, target: &Target) -> Result<Vec<String>, ApiError> {
        let request = Request {
            verb: "discover",
            method: Method::GET,
            target,
            query: String::new(),
            payload: Payload::None,
        };
        let group: Value = self.send(&request, &format!("/apis/{}", target.kind.group), "").await?;
        let versions = group["versions"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry["version"].as_str());
        Ok(versions
            .filter(|version| target.kind.is_usable_at(version))
            .map(str::to_owned)
            .collect())
    }

    async fn send<T: DeserializeOwned>(&self, request: &Request<'_>, path: &str, version: &str) -> Result<T, ApiError> {
        let Request {
            verb,
            method,
            target,
            query,
            payload,
        } = request;
        let (content_type, body) = match payload {
            Payload::None => ("application/json", String::new()),
            Payload::Plain { content_type, body } => (*content_type, body.to_string()),
            Payload::Object { content_type, body } => {
                let mut body = body.clone();
                body["apiVersion"] = target.kind.api_version(version).into();
                body["kind"] = target.kind.name.into();
                (*content_type, body.to_string())
            }
        };
        let uri = if query.is_empty() {
            path.to_owned()
        } else {
            format!("{path}?{query}")
        };
        let dropped = |error: &dyn std::error::Error| (ApiError::from_transport(error, verb, target), Duration::ZERO);
        let attempt = async || {
            let head = http::Request::builder()
                .method(method)
                .uri(&uri)
                .header(http::header::CONTENT_TYPE, content_type);
            let request = head
                .body(Body::from(body.clone().into_bytes()))
                .map_err(|error| dropped(&error))?;
            let (head, body) = self
                .transport
                .send(request)
                .await
                .map_err(|error| dropped(&error))?
                .into_parts();
            let bytes = body.collect_bytes().await.map_err(|error| dropped(&error))?;
            tracing::debug!("{method} {uri}: {}", head.status);
            if head.status.is_success() {
                // serde's own message could quote the Secret that it failed on.
                let garbled =
                    || ApiError::Unavailable(format!("cannot {verb} {target}: the answer is not a Kubernetes object"));
                return serde_json::from_slice(&bytes).map_err(|_| (garbled(), Duration::ZERO));
            }
            let status = serde_json::from_slice(&bytes)
                .unwrap_or_else(|_| Status::failure(&String::from_utf8_lossy(&bytes), ""));
            let asked = head
                .headers
                .get(http::header::RETRY_AFTER)
                .and_then(|seconds| seconds.to_str().ok()?.parse::<u16>().ok());
            let error = ApiError::from_status(&status.with_code(head.status.as_u16()), verb, target);
            Err((error, Duration::from_secs(asked.unwrap_or(0).into())))
        };
        self.limit
            .retry(&format!("{verb} {target}"), attempt, || {
                self.transport.stop_multiplexing()
            })
            .await
    }
}
