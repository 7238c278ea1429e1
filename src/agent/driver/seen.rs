//! Tells news from what the last pass already knew.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::json;
use tokio::time::sleep;

use crate::kube::{Api, ApiError, Objects};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// A hash of all that a reconcile could care about in an object, or that the object is missing.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint(Option<u64>);

impl Fingerprint {
    /// Leaves out the churn of `status`, but not a Service's address, or what a control plane runs.
    fn of(target: &Target, object: Option<&Object>) -> Self {
        let Some(object) = object else {
            return Self(None);
        };
        let metadata = &object.metadata;
        let mut hasher = DefaultHasher::new();
        metadata.uid.hash(&mut hasher);
        metadata.labels.hash(&mut hasher);
        metadata.annotations.hash(&mut hasher);
        json!(metadata.owner_references).hash(&mut hasher);
        object.is_terminating().hash(&mut hasher);
        for pointer in ["/spec", "/data", "/status/loadBalancer", "/status/version"] {
            object.at(pointer).hash(&mut hasher);
        }
        if *target.kind == kinds::DEPLOYMENT {
            object.at("/status").hash(&mut hasher);
        }
        Self(Some(hasher.finish()))
    }
}

/// The state in which the last pass read or left each object. Only a pass sets it, and no other read.
#[derive(Default)]
pub struct Seen {
    fingerprints: HashMap<Target, Fingerprint>,
    /// The same objects' resource versions, for a watch that sees only metadata. `None` for one that is missing.
    pub versions: HashMap<Target, Option<String>>,
}

impl Seen {
    /// Adds what one pass saw. An object that it could not read stays unseen.
    pub fn add(&mut self, objects: &Objects) {
        for (target, object) in objects.known() {
            self.fingerprints
                .insert(target.clone(), Fingerprint::of(target, object));
            let version = object.and_then(|object| object.metadata.resource_version.clone());
            self.versions.insert(target.clone(), version);
        }
    }

    /// Watches each object until one differs from what was seen. The echo of our own write is no news.
    ///
    /// A watch that fails may have missed a change. That is an error, but only after `pause`, while the others go on.
    pub async fn until_change(&self, api: &Api, pause: Duration) -> Result<(), ApiError> {
        let watch = async |(target, seen): (&Target, &Fingerprint)| {
            let watched = api
                .watch_until(target, |object| Fingerprint::of(target, object) != *seen)
                .await;
            if watched.is_err() {
                sleep(pause).await;
            }
            watched
        };
        let mut watches: FuturesUnordered<_> = self.fingerprints.iter().map(watch).collect();
        match watches.next().await {
            Some(first) => first,
            None => std::future::pending().await,
        }
    }
}
