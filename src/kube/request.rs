//! Sends one request, at whichever version serves its kind.

use std::rc::Rc;
use std::time::Duration;

use indexmap::IndexSet;
use kube::Client;
use kube::api::{ApiResource, GetParams};
use serde_json::Value;
use tokio::time::timeout;

use super::retry::no_answer;
use super::transport::Connection;
use super::{Api, ApiError};
use crate::support::failure::Reason;
use crate::support::kinds::{Kind, Target};
use crate::support::object::Object;

/// A kind's objects at one API version.
pub struct Collection {
    pub api: kube::Api<Object>,
    pub resource: ApiResource,
}

/// The collection that `target` is in.
pub fn collection_at(client: Client, target: &Target, version: &str) -> Collection {
    let resource = target.kind.at_version(version);
    let api = match target.scope() {
        Some(namespace) => kube::Api::namespaced_with(client, namespace, &resource),
        None => kube::Api::all_with(client, &resource),
    };
    Collection { api, resource }
}

impl Api {
    /// Makes a `request` of the collection that `target` is in. `verb` is for messages.
    pub(super) async fn call<T>(
        &self,
        verb: &str,
        target: &Target,
        request: impl AsyncFn(Collection) -> kube::Result<T>,
    ) -> Result<T, ApiError> {
        let kind = target.kind;
        let mut versions = IndexSet::from([self.version(kind)]);
        versions.extend(kind.versions.iter().map(ToString::to_string));
        let mut may_serve_others = !kind.group.is_empty();

        // Asking for the object itself finds the version without any discovery, in the usual case.
        let mut index = 0;
        while let Some(version) = versions.get_index(index) {
            let at_version = async |client: Client| request(collection_at(client, target, version)).await;
            let outcome = self.send(verb, target, at_version).await;
            // A refusal comes before the version is looked at, and so says nothing of it.
            if matches!(outcome, Ok(_) | Err(ApiError::NotFound(_))) {
                self.versions.borrow_mut().insert(kind, version.clone());
            }
            if !matches!(outcome, Err(ApiError::NotServed(_))) {
                return outcome;
            }
            index += 1;
            if index == versions.len() && may_serve_others {
                may_serve_others = false;
                versions.extend(self.served_versions(target).await?);
            }
        }
        Err(ApiError::NotServed(kind))
    }

    /// Asks the one API group, since full discovery is what a large cluster makes expensive.
    async fn served_versions(&self, target: &Target) -> Result<Vec<String>, ApiError> {
        let group = self.discover(target, "/apis", target.kind.group).await?;
        let entries = group["versions"].as_array().into_iter().flatten();
        let versions = entries.filter_map(|entry| entry["version"].as_str());
        Ok(versions
            .filter(|version| target.kind.is_usable_at(version))
            .map(str::to_owned)
            .collect())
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
        let group = format!("/apis/{}", collection.kind.group);
        let listed = self.discover(collection, &group, version).await.ok()?;
        let mut resources = listed["resources"].as_array()?.iter();
        let resource = resources.find(|resource| resource["name"] == collection.kind.plural)?;
        resource["storageVersionHash"].as_str().map(str::to_owned)
    }

    async fn discover(&self, target: &Target, folder: &str, name: &str) -> Result<Value, ApiError> {
        let get = async |client: Client| {
            let request = kube::core::Request::new(folder).get(name, &GetParams::default());
            client.request(request.map_err(kube::Error::BuildRequest)?).await
        };
        self.send("discover", target, get).await
    }

    /// Runs the credential plugin if one is due, with all the time that is left. Fails if it gives no credential.
    pub async fn log_in(&self) -> Result<(), ApiError> {
        self.deadline.run(self.connection()).await?.transpose()?;
        match self.transport.plugin_under_way() {
            Some(failure) => Err(ApiError::Credentials(failure)),
            None => Ok(()),
        }
    }

    async fn connection(&self) -> Result<Rc<Connection>, ApiError> {
        self.transport.connection().await.map_err(ApiError::Credentials)
    }

    async fn send<T>(
        &self,
        verb: &str,
        target: &Target,
        request: impl AsyncFn(Client) -> kube::Result<T>,
    ) -> Result<T, ApiError> {
        let action = format!("{verb} {target}");
        let attempt = async |limit: Duration| loop {
            // Outside the attempt's limit, which is too short for a plugin that asks a person.
            let connection = self.connection().await?;
            // Boxed, or every future that makes a request would be several kilobytes larger.
            let error = match timeout(limit, Box::pin(request(connection.for_requests()))).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => connection.note(ApiError::of(&error, verb, target)),
                Err(_) => connection.note(no_answer(&action)),
            };
            // The server did not act on it, so even a write may be sent again, with a newer credential.
            if error != ApiError::Unauthorized || !connection.is_to_log_in_again() {
                return Err(error);
            }
        };
        let answer = match self.single_attempt {
            Some(limit) => self
                .deadline
                .run(attempt(limit))
                .await?
                .unwrap_or_else(|| Err(no_answer(&action))),
            None => self.deadline.retry(&action, attempt).await,
        };
        answer.map_err(|error| self.blame_credentials(error))
    }

    /// Names the certificate or the plugin, where that is what `error` comes down to.
    fn blame_credentials(&self, error: ApiError) -> ApiError {
        let failure = match error {
            ApiError::Unauthorized => self.transport.certificate().map(|certificate| {
                let problem = format!("the apiserver did not accept {certificate}");
                Reason::Unauthorized.because(problem, "use one in date, from a CA that this apiserver trusts")
            }),
            ApiError::Unanswered(_) => self.transport.plugin_under_way(),
            _ => None,
        };
        failure.map_or(error, ApiError::Credentials)
    }
}
