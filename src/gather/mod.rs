//! Reads the cluster's objects, and turns them into the [`Inputs`] of a render.

mod credentials;
mod from_files;
mod inputs;
mod network;
mod pause;
mod wait;

use std::collections::HashMap;

pub use credentials::{Tokens, authority, tokens};
pub use from_files::ObjectFiles;
pub use inputs::{Inputs, Survey};
pub use network::{Network, apiserver_address};
pub use pause::holds;
pub use wait::{Patience, until_usable};

use crate::api::{Api, ApiError, Object, Target};
use crate::failure::{Failure, Reason};

pub const FROM_KAMAJI: &str = "Kamaji creates it, so check the control plane's status";

/// What each read gave. Errors are kept, so that `check` can carry on past them.
#[derive(Default)]
pub struct Objects(HashMap<Target, Result<Option<Object>, ApiError>>);

impl Objects {
    pub async fn read(api: &Api, targets: &[&Target]) -> Self {
        let reads = targets.iter().enumerate().map(async |(index, &target)| {
            if index > 0 {
                api.connected().await;
            }
            (target.clone(), api.get(target).await)
        });
        Self(futures::future::join_all(reads).await.into_iter().collect())
    }

    pub fn set(&mut self, target: &Target, object: Option<Object>) {
        self.0.insert(target.clone(), Ok(object));
    }

    pub fn optional(&self, target: &Target) -> Result<Option<&Object>, ApiError> {
        self.0
            .get(target)
            .map_or(Ok(None), |read| read.as_ref().map(Option::as_ref).map_err(Clone::clone))
    }

    /// The object if it was read and exists.
    pub fn present(&self, target: &Target) -> Option<&Object> {
        self.optional(target).ok().flatten()
    }

    /// `maker` says who is expected to create the object.
    pub fn required(&self, target: &Target, maker: &str) -> Result<&Object, Failure> {
        self.optional(target)?
            .ok_or_else(|| Reason::Waiting.because(format!("{target} does not exist"), maker))
    }
}

fn unusable(target: &Target, value: &str, why: &str) -> Failure {
    Reason::UnusableInput.because(format!("{target}: {value:?} {why}"), "")
}
