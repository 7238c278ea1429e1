//! A pool's objects, as they were read.

use std::collections::HashMap;

use futures::future::join_all;

use crate::client::{Api, ApiError};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// What each read gave. Errors are kept, so that `check` can carry on past them.
#[derive(Default)]
pub struct Objects {
    reads: HashMap<Target, Result<Option<Object>, ApiError>>,
}

impl Objects {
    /// Reads all the targets at the same time.
    pub async fn read(api: &Api, targets: &[&Target]) -> Self {
        let mut reads = Vec::new();
        for &target in targets {
            reads.push(async move { (target.clone(), api.get(target).await) });
        }
        Self {
            reads: join_all(reads).await.into_iter().collect(),
        }
    }

    /// Notes a later state of one object.
    pub fn set(&mut self, target: &Target, object: Option<Object>) {
        self.reads.insert(target.clone(), Ok(object));
    }

    /// Adds the results of further reads.
    pub fn extend(&mut self, later: Self) {
        self.reads.extend(later.reads);
    }

    /// Whether there was a read of this object, however it ended.
    pub fn was_asked_for(&self, target: &Target) -> bool {
        self.reads.contains_key(target)
    }

    /// The object, or `None` if it is missing or was not asked for. Fails if its read did.
    pub fn optional(&self, target: &Target) -> Result<Option<&Object>, ApiError> {
        match self.reads.get(target) {
            Some(Ok(object)) => Ok(object.as_ref()),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(None),
        }
    }

    /// The object, if it was read and exists.
    pub fn present(&self, target: &Target) -> Option<&Object> {
        self.optional(target).ok().flatten()
    }

    /// The object. If it is missing, that is worth waiting for, and `fix` says who should create it.
    pub fn required(&self, target: &Target, fix: &str) -> Result<&Object, Failure> {
        match self.optional(target)? {
            Some(object) => Ok(object),
            None => Err(Reason::Waiting.because(format!("{target} does not exist"), fix)),
        }
    }

    /// Each target whose state is known, with its object if that exists.
    pub fn known(&self) -> impl Iterator<Item = (&Target, Option<&Object>)> {
        self.reads.iter().filter_map(|(target, read)| match read {
            Ok(object) => Some((target, object.as_ref())),
            Err(_) => None,
        })
    }
}
