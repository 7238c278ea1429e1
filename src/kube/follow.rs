//! Follows the metadata of a whole collection. No Secret's data is ever sent, let alone kept.

use std::pin::pin;

use futures::StreamExt;
use kube::api::{ListParams, PartialObjectMeta};
use kube::runtime::watcher::{self, Event, watcher};

use super::request::Collection;
use super::{Api, ApiError};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// An object's annotations alone may have 256 KiB, as where kubectl has copied a Secret into them.
const PAGE_SIZE: u32 = 100;

/// All of an object that a watch sends here.
pub type Metadata = PartialObjectMeta<Object>;

impl Api {
    /// Lists what has these `labels`, and then tells of each change. Returns only with an error.
    ///
    /// It heeds the deadline only until the collection is found.
    pub async fn follow(&self, target: &Target, labels: &str, mut on_event: impl FnMut(Event<Metadata>)) -> ApiError {
        // This finds the version that is served.
        let probe = async |collection: Collection| collection.api.list_metadata(&ListParams::default().limit(1)).await;
        if let Err(error) = self.call("list", target, probe).await {
            return error;
        }
        let connection = match self.transport.connection().await {
            Ok(connection) => connection,
            Err(failure) => return ApiError::Credentials(failure),
        };

        let resource = target.kind.at_version(&self.version(target.kind));
        let api: kube::Api<Metadata> = match target.scope() {
            Some(namespace) => kube::Api::namespaced_with(connection.for_watches(), namespace, &resource),
            None => kube::Api::all_with(connection.for_watches(), &resource),
        };
        let config = watcher::Config::default()
            .labels(labels)
            .page_size(PAGE_SIZE)
            .timeout(self.watch_seconds());
        let mut events = pin!(watcher(api, config));
        loop {
            match events.next().await.expect("a watcher never ends") {
                Ok(event) => on_event(event),
                Err(error) => return connection.note(ApiError::of(&error, "watch", target)),
            }
        }
    }
}
