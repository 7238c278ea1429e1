//! Follows one object through a name-scoped watch.

use std::time::Duration;

use backon::ExponentialBackoff;
use futures::stream::{BoxStream, LocalBoxStream};
use futures::{StreamExt, stream};
use kube::runtime::watcher::{self, Event};
use tokio::time::{Instant, sleep, timeout};

use super::{Api, ApiError, Object, Target, backoff};

/// kube puts no limit on the list that starts a watch.
const LIST_TIMEOUT: Duration = Duration::from_secs(10);
/// A watch is renewed this often, which also ends one that died silently.
const WATCH_SECONDS: u32 = 120;
/// A watch that lasted this long was healthy, so its backoff starts afresh.
const HEALTHY_AFTER: Duration = Duration::from_secs(30);

/// The object as it now is, or an error that is not worth retrying.
pub type Update = Result<Option<Object>, ApiError>;
type Events = BoxStream<'static, watcher::Result<Event<Object>>>;

impl Api {
    /// Yields the object's state at once, and then after each change. Never ends.
    pub fn follow(&self, target: &Target) -> LocalBoxStream<'static, Update> {
        let follower = Follower {
            api: self.clone(),
            target: target.clone(),
            events: None,
            is_listing: true,
            started: Instant::now(),
            pauses: backoff(),
            next_pause: Duration::ZERO,
            refused_since: None,
        };
        let updates = stream::unfold(follower, |mut follower| async {
            let update = follower.next_update().await;
            Some((update, follower))
        });
        updates.boxed_local()
    }

    /// Follows several objects as one stream.
    pub fn follow_all<'a>(&self, targets: &[&'a Target]) -> LocalBoxStream<'a, (&'a Target, Update)> {
        let mut streams = Vec::new();
        for &target in targets {
            streams.push(self.follow(target).map(move |update| (target, update)));
        }
        stream::select_all(streams).boxed_local()
    }
}

struct Follower {
    api: Api,
    target: Target,
    /// `None` before the first watch, and after one broke.
    events: Option<Events>,
    is_listing: bool,
    started: Instant,
    pauses: ExponentialBackoff,
    next_pause: Duration,
    refused_since: Option<Instant>,
}

impl Follower {
    /// Starts the watch again as often as its errors deserve.
    async fn next_update(&mut self) -> Update {
        loop {
            let error = match self.next_state().await {
                Ok(state) => return Ok(state),
                Err(error) => error,
            };
            if self.started.elapsed() > HEALTHY_AFTER {
                self.pauses = backoff();
                self.refused_since = None;
            }
            self.events = None;
            self.next_pause = self.pauses.next().unwrap_or_default();
            if let ApiError::NotServed(_) = error {
                // A provider upgrade took the version away, and a read finds the new one.
                return self.api.with_timeout(LIST_TIMEOUT).get(&self.target).await;
            }
            if !self.api.deadline.should_retry(&error, &mut self.refused_since) {
                return Err(error);
            }
            tracing::debug!("{error}; watching again");
        }
    }

    async fn next_state(&mut self) -> Update {
        let mut listed = None;
        loop {
            match self.next_event().await? {
                Event::Init => self.is_listing = true,
                Event::InitApply(object) => listed = Some(object),
                Event::InitDone => {
                    self.is_listing = false;
                    return Ok(listed);
                }
                Event::Apply(object) => return Ok(Some(object)),
                Event::Delete(_) => return Ok(None),
            }
        }
    }

    async fn next_event(&mut self) -> Result<Event<Object>, ApiError> {
        if self.events.is_none() {
            sleep(self.next_pause).await;
            self.is_listing = true;
            self.started = Instant::now();
        }
        let target = &self.target;
        let events = self.events.get_or_insert_with(|| start_watch(&self.api, target));
        let event = if self.is_listing {
            timeout(LIST_TIMEOUT, events.next()).await.unwrap_or(None)
        } else {
            events.next().await
        };
        match event {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(classify(&error, target)),
            None => Err(ApiError::Unavailable(format!(
                "cannot list {target}: no answer in time"
            ))),
        }
    }
}

fn start_watch(api: &Api, target: &Target) -> Events {
    let client = api.transport.client().clone();
    let resource = target.kind.at_version(&api.version(target.kind));
    let objects = match target.scope() {
        Some(namespace) => kube::Api::namespaced_with(client, namespace, &resource),
        None => kube::Api::all_with(client, &resource),
    };
    let by_name = format!("metadata.name={}", target.name);
    let config = watcher::Config::default().fields(&by_name).timeout(WATCH_SECONDS);
    watcher::watcher(objects, config).boxed()
}

fn classify(error: &watcher::Error, target: &Target) -> ApiError {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status))
        | WatchError(status) => ApiError::from_status(status, "watch", target),
        // These would quote the object that could not be decoded.
        InitialListFailed(kube::Error::SerdeError(_)) | WatchFailed(_) | NoResourceVersion => {
            ApiError::Unavailable(format!("the watch on {target} broke off"))
        }
        InitialListFailed(error) | WatchStartFailed(error) => ApiError::from_transport(error, "watch", target),
    }
}
