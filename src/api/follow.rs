//! Follows one object through a name-scoped watch.

use std::time::Duration;

use futures::stream::{BoxStream, LocalBoxStream};
use futures::{StreamExt, stream};
use kube::api::ApiResource;
use kube::runtime::watcher::{self, Event};
use tokio::time::{Instant, sleep, timeout};

use super::{Api, ApiError, Object, Target, backoff};

/// kube puts no limit on the list that starts a watch.
const LIST_PATIENCE: Duration = Duration::from_secs(10);
/// A watch is renewed this often, which also ends one that died silently.
const WATCH_SECONDS: u32 = 120;
/// A watch that lasted this long was healthy, so its backoff starts afresh.
const HEALTHY: Duration = Duration::from_secs(30);

/// The object as it now is, or an error that outlasted its grace.
pub type Update = Result<Option<Object>, ApiError>;

impl Api {
    /// Yields the object's state at once, and then after each change. Never ends.
    pub fn follow(&self, target: &Target) -> LocalBoxStream<'static, Update> {
        let follower = Follower {
            api: self.clone(),
            target: target.clone(),
            events: None,
            listing: true,
            started: Instant::now(),
            pauses: backoff(),
            pause: Duration::ZERO,
            refused_since: None,
        };
        stream::unfold(follower, |mut follower| async {
            Some((follower.next().await, follower))
        })
        .boxed_local()
    }

    /// Follows several objects as one stream.
    pub fn follow_all<'a>(&self, targets: &[&'a Target]) -> LocalBoxStream<'a, (&'a Target, Update)> {
        stream::select_all(
            targets
                .iter()
                .map(|&target| self.follow(target).map(move |update| (target, update))),
        )
        .boxed_local()
    }
}

struct Follower {
    api: Api,
    target: Target,
    events: Option<BoxStream<'static, watcher::Result<Event<Object>>>>,
    listing: bool,
    started: Instant,
    pauses: backon::ExponentialBackoff,
    pause: Duration,
    refused_since: Option<Instant>,
}

impl Follower {
    async fn next(&mut self) -> Update {
        loop {
            let error = match self.next_state().await {
                Ok(state) => return Ok(state),
                Err(error) => error,
            };
            if self.started.elapsed() > HEALTHY {
                (self.pauses, self.refused_since) = (backoff(), None);
            }
            self.events = None;
            self.pause = self.pauses.next().unwrap_or_default();
            if let ApiError::NotServed(_) = error {
                // A provider upgrade took the version away, and a read finds the new one.
                return self
                    .api
                    .within(self.api.limit.renewed(LIST_PATIENCE))
                    .get(&self.target)
                    .await;
            }
            if !self.api.limit.forgives(&error, &mut self.refused_since) {
                return Err(error);
            }
            tracing::debug!("{error}; watching again");
        }
    }

    async fn next_state(&mut self) -> Update {
        if self.events.is_none() {
            sleep(self.pause).await;
            (self.listing, self.started) = (true, Instant::now());
        }
        let (api, target) = (&self.api, &self.target);
        let events = self.events.get_or_insert_with(|| start(api, target));
        let mut listed = None;
        loop {
            let event = if self.listing {
                timeout(LIST_PATIENCE, events.next()).await.ok().flatten()
            } else {
                events.next().await
            };
            let event =
                event.ok_or_else(|| ApiError::Unavailable(format!("cannot list {target}: no answer in time")))?;
            match event.map_err(|error| classify(&error, target))? {
                Event::Init => self.listing = true,
                Event::InitApply(object) => listed = Some(object),
                Event::InitDone => {
                    self.listing = false;
                    return Ok(listed);
                }
                Event::Apply(object) => return Ok(Some(object)),
                Event::Delete(_) => return Ok(None),
            }
        }
    }
}

fn start(api: &Api, target: &Target) -> BoxStream<'static, watcher::Result<Event<Object>>> {
    let (kind, version, client) = (target.kind, api.version(target.kind), api.transport.client().clone());
    let resource = ApiResource {
        group: kind.group.to_owned(),
        api_version: kind.api_version(&version),
        version,
        kind: kind.name.to_owned(),
        plural: kind.plural.to_owned(),
    };
    let objects = match target.namespace.as_str() {
        "" => kube::Api::all_with(client, &resource),
        namespace => kube::Api::namespaced_with(client, namespace, &resource),
    };
    let config = watcher::Config::default()
        .fields(&format!("metadata.name={}", target.name))
        .timeout(WATCH_SECONDS);
    watcher::watcher(objects, config).boxed()
}

fn classify(error: &watcher::Error, target: &Target) -> ApiError {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status))
        | WatchError(status) => ApiError::from_status(status, "watch", target),
        InitialListFailed(kube::Error::SerdeError(_)) | WatchFailed(_) | NoResourceVersion => {
            ApiError::Unavailable(format!("the watch on {target} broke off"))
        }
        InitialListFailed(error) | WatchStartFailed(error) => ApiError::from_transport(error, "watch", target),
    }
}
