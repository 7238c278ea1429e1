//! Sends one request, at whichever version serves its kind.

use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Bytes;
use indexmap::IndexSet;
use kube::Resource;
use kube::client::Body;
use kube::core::Status;
pub use kube::core::request::Error as BuildError;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use super::retry::no_answer;
use super::transport::{Credential, LastConnection};
use super::{Api, ApiError};
use crate::support::failure::Reason;
use crate::support::kinds::{Kind, Target};
use crate::support::object::Object;

type Request = http::Request<Vec<u8>>;
type Response = http::Response<Body>;
type Build<'a> = &'a dyn Fn(&Endpoint) -> Result<Request, BuildError>;

/// A kind's collection at one API version.
pub struct Endpoint {
    /// kube's request builders for it.
    pub requests: kube::core::Request,
    /// The `apiVersion` of an object that is sent there.
    pub api_version: String,
}

impl Endpoint {
    /// The collection that `target` is in.
    pub fn new(target: &Target, version: &str) -> Self {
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
            // A refusal comes before the version is looked at, and so says nothing of it.
            if matches!(outcome, Ok(_) | Err(ApiError::NotFound(_))) {
                self.versions.borrow_mut().insert(target.kind, version.clone());
            }
            if !matches!(outcome, Err(ApiError::NotServed(_))) {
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

    /// From now on asks for `kind` at the version in which it is stored, which needs no conversion webhook.
    ///
    /// Where that cannot be told, the usual order stands.
    pub async fn prefer_stored_version(&self, kind: &'static Kind) {
        let collection = kind.all_in("");
        let served = self.served_versions(&collection).await.unwrap_or_default();
        for version in &served {
            let Some(hash) = self.storage_hash(&collection, version).await else {
                continue;
            };
            if let Some(stored) = served.iter().find(|version| kind.storage_hash(version) == hash) {
                self.versions.borrow_mut().insert(kind, stored.clone());
            }
            return;
        }
    }

    /// Everyone may read this from discovery, whereas a CRD needs a rule and can be a megabyte.
    async fn storage_hash(&self, collection: &Target, version: &str) -> Option<String> {
        let group = kube::core::Request::new(format!("/apis/{}", collection.kind.group));
        let request = group.get(version, &kube::api::GetParams::default()).ok()?;
        let listed: Value = self.send("discover", collection, &request).await.ok()?;
        let mut resources = listed["resources"].as_array()?.iter();
        let resource = resources.find(|resource| resource["name"] == collection.kind.plural)?;
        resource["storageVersionHash"].as_str().map(str::to_owned)
    }

    /// Runs the credential plugin if one is due, with all the time that is left. Fails if it gives no credential.
    pub async fn log_in(&self) -> Result<(), ApiError> {
        let login = &self.transport.login;
        let failure = match self.deadline.run(login.credential()).await? {
            Some(credential) => credential.err(),
            None => login.give_up().await,
        };
        failure.map_or(Ok(()), |failure| Err(ApiError::Credentials(failure)))
    }

    async fn send<T: DeserializeOwned>(&self, verb: &str, target: &Target, request: &Request) -> Result<T, ApiError> {
        // Apart from the attempts, whose limit is too short for a plugin that asks a person.
        self.log_in().await?;
        let action = format!("{verb} {target}");
        let attempt = async |limit: Duration| {
            let last_connection = LastConnection::default();
            // Boxed, or every future that makes a request would be several kilobytes larger.
            let sending = Box::pin(self.send_once(verb, target, request, &last_connection));
            timeout(limit, sending).await.unwrap_or_else(|_| {
                last_connection.abandon();
                Err(no_answer(&action))
            })
        };
        let answer = if let Some(limit) = self.single_attempt {
            let in_time = self.deadline.run(attempt(limit)).await?;
            in_time.unwrap_or_else(|| Err(no_answer(&action)))
        } else {
            self.deadline.retry(&action, attempt).await
        };
        match answer {
            Ok(answer) => Ok(answer),
            Err(error) => Err(self.blame_credentials(error).await),
        }
    }

    /// Names the certificate or the plugin, where that is what `error` comes down to.
    async fn blame_credentials(&self, error: ApiError) -> ApiError {
        let login = &self.transport.login;
        let failure = match error {
            ApiError::Unauthorized => login.current().and_then(|credential| {
                let problem = format!("the apiserver did not accept {}", credential.certificate.as_ref()?);
                Some(Reason::Unauthorized.because(problem, "use one in date, from a CA that this apiserver trusts"))
            }),
            _ if error.is_transient() && self.deadline.run(async {}).await == Ok(None) => login.give_up().await,
            _ => None,
        };
        failure.map_or(error, ApiError::Credentials)
    }

    /// One attempt, with its answer decoded.
    pub(super) async fn send_once<T: DeserializeOwned>(
        &self,
        verb: &str,
        target: &Target,
        request: &Request,
        last_connection: &LastConnection,
    ) -> Result<T, ApiError> {
        let response = self.open(verb, target, request, last_connection).await?;
        let answer = self.read_answer(response.into_body(), verb, target).await?;
        // serde's own message could quote the Secret that it failed on.
        serde_json::from_slice(&answer).map_err(|_| {
            let message = format!("cannot {verb} {target}: the answer is not a Kubernetes object");
            ApiError::Unavailable(message)
        })
    }

    async fn read_answer(&self, body: Body, verb: &str, target: &Target) -> Result<Bytes, ApiError> {
        let limit = self.largest_answer;
        match Limited::new(body, limit).collect().await {
            Ok(answer) => Ok(answer.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => Err(ApiError::Unavailable(format!(
                "cannot {verb} {target}: the answer is larger than {limit} bytes"
            ))),
            Err(error) => Err(ApiError::from_transport(&*error, verb, target)),
        }
    }

    /// One attempt, up to the head of a successful answer. After a 401, a newer credential is tried at once.
    pub(super) async fn open(
        &self,
        verb: &str,
        target: &Target,
        request: &Request,
        last_connection: &LastConnection,
    ) -> Result<Response, ApiError> {
        let login = &self.transport.login;
        let dropped = |error: kube::Error| ApiError::from_transport(&error, verb, target);
        let send_with = async |credential: &Credential| {
            let response = self
                .transport
                .send(request.clone().map(Body::from), credential, last_connection);
            let response = response.await.map_err(dropped)?;
            tracing::debug!("{} {}: {}", request.method(), request.uri(), response.status());
            Ok::<_, ApiError>(response)
        };

        let credential = login.credential().await.map_err(ApiError::Credentials)?;
        let mut response = send_with(&credential).await?;
        if response.status() == http::StatusCode::UNAUTHORIZED {
            login.note_refusal(&credential);
            let successor = login.credential().await.map_err(ApiError::Credentials)?;
            if successor.differs_from(&credential) {
                response = send_with(&successor).await?;
            }
        }
        if response.status().is_success() {
            return Ok(response);
        }

        let (head, body) = response.into_parts();
        let bytes = self.read_answer(body, verb, target).await?;
        // A proxy in between answers in plain text.
        let status = match serde_json::from_slice(&bytes) {
            Ok(status) => status,
            Err(_) => Status::failure(&String::from_utf8_lossy(&bytes), ""),
        };
        // No rule is missing: the apiserver, or a proxy that ends TLS, never asked for the certificate.
        if credential.certificate.is_some() && status.message.contains(r#"User "system:anonymous" cannot"#) {
            return Err(ApiError::Unauthorized);
        }
        let error = ApiError::from_status(&status.with_code(head.status.as_u16()), verb, target);
        Err(match (error, retry_after(&head.headers)) {
            (ApiError::Unavailable(message), Some(pause)) => ApiError::Throttled(message, pause),
            (error, _) => error,
        })
    }
}

fn retry_after(headers: &http::HeaderMap) -> Option<Duration> {
    let header = headers.get(http::header::RETRY_AFTER)?;
    let seconds: u16 = header.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}

/// The error for a request that could not even be built.
pub fn unsendable(verb: &str, target: &Target, error: &BuildError) -> ApiError {
    ApiError::Denied(format!("cannot {verb} {target}: {error}"))
}
