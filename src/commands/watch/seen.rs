//! Tells news from what the last pass already knew.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::json;

use crate::agent::gather::Objects;
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// A hash of all that a reconcile could care about in an object, or that the object is missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint(Option<u64>);

impl Fingerprint {
    /// Leaves out the churn of `status`, but not a Service's address, or what a control plane runs.
    pub fn of(target: &Target, object: Option<&Object>) -> Self {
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
}

impl Seen {
    /// An object that the pass could not read stays unseen.
    pub fn of(objects: &Objects) -> Self {
        let mut fingerprints = HashMap::new();
        for (target, object) in objects.known() {
            fingerprints.insert(target.clone(), Fingerprint::of(target, object));
        }
        Self { fingerprints }
    }

    /// The echo of our own write, and the churn of status, are no news.
    pub fn has_changed(&self, target: &Target, fingerprint: Fingerprint) -> bool {
        self.fingerprints.get(target) != Some(&fingerprint)
    }
}
