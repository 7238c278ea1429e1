//! Follows one object through a name-scoped watch.

use std::pin::Pin;
use std::time::Duration;

use backon::ExponentialBackoff;
use futures::stream::LocalBoxStream;
use futures::{StreamExt, stream};
use hyper::body::Body as _;
use kube::api::{ListParams, WatchEvent, WatchParams};
use kube::client::Body;
use kube::core::ObjectList;
use tokio::time::{Instant, sleep, timeout};

use super::request::{Endpoint, unsendable};
use super::transport::LastConnection;
use super::{Api, ApiError, backoff};
use crate::support::kinds::Target;
use crate::support::object::Object;

/// For the list, and for the head of a watch's answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// The server is asked to end each watch after this long. In between, pings find a dead connection.
const HTTP2_WATCH_SECONDS: u32 = 120;
/// HTTP/1 has no pings, so only an end that does not come shows that the connection is dead.
const HTTP1_WATCH_SECONDS: u32 = 30;
/// How late that end may be.
const END_MARGIN: Duration = Duration::from_secs(5);
/// A server that ends each watch sooner must not be asked again without a pause.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
/// A watch that lasted this long was healthy, so its backoff starts afresh.
const HEALTHY_AFTER: Duration = Duration::from_secs(30);

/// The object as it now is, or an error that is not worth retrying.
pub type Update = Result<Option<Object>, ApiError>;

impl Api {
    /// Yields the object's state at once, and then after each change. Never ends.
    pub fn follow(&self, target: &Target) -> LocalBoxStream<'static, Update> {
        let follower = Follower {
            api: self.clone(),
            target: target.clone(),
            last_connection: LastConnection::default(),
            resource_version: None,
            watch: None,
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
    last_connection: LastConnection,
    /// Where the next watch starts. `None` before the first list, and after an error.
    resource_version: Option<String>,
    watch: Option<Watch>,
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
            self.resource_version = None;
            self.watch = None;
            self.next_pause = self.pauses.next().unwrap_or_default();
            if let ApiError::NotServed(_) = error {
                // A provider upgrade took the version away, and a read finds the new one.
                return self.api.with_timeout(ANSWER_TIMEOUT).get(&self.target).await;
            }
            if !self.api.deadline.should_retry(&error, &mut self.refused_since) {
                return Err(error);
            }
            tracing::debug!("{error}; watching again");
        }
    }

    async fn next_state(&mut self) -> Update {
        if self.resource_version.is_none() {
            sleep(self.next_pause).await;
            self.started = Instant::now();
            return self.list().await;
        }
        loop {
            let (object, exists) = match self.next_event().await? {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, true),
                WatchEvent::Deleted(object) => (object, false),
                WatchEvent::Bookmark(bookmark) => {
                    self.resource_version = Some(bookmark.metadata.resource_version);
                    continue;
                }
                WatchEvent::Error(status) => return Err(ApiError::from_status(&status, "watch", &self.target)),
            };
            self.resource_version.clone_from(&object.metadata.resource_version);
            return Ok(exists.then_some(object));
        }
    }

    async fn list(&mut self) -> Update {
        let target = &self.target;
        let request = self
            .endpoint()
            .requests
            .list(&ListParams::default().fields(&self.by_name()));
        let request = request.map_err(|error| unsendable("watch", target, &error))?;
        let attempt = self.api.send_once("watch", target, &request, &self.last_connection);
        let mut list: ObjectList<Object> = self.in_time(attempt).await?;
        self.resource_version = Some(list.metadata.resource_version.unwrap_or_default());
        Ok(list.items.pop())
    }

    /// Goes on from the same version whenever a watch ends, or its connection is given up.
    async fn next_event(&mut self) -> Result<WatchEvent<Object>, ApiError> {
        loop {
            let mut watch = match self.watch.take() {
                Some(watch) => watch,
                None => self.start_watch().await?,
            };
            let line = tokio::select! {
                biased;
                () = self.last_connection.abandoned() => continue,
                line = timeout(watch.longest_silence, watch.next_line()) => line.map_err(|_| self.hang())?,
            };
            match line.map_err(|_| self.broke_off())? {
                Some(line) => {
                    self.watch = Some(watch);
                    // serde's own message could quote the Secret that it failed on.
                    return serde_json::from_slice(&line).map_err(|_| self.broke_off());
                }
                None if watch.started.elapsed() < SHORTEST_WATCH => return Err(self.broke_off()),
                None => {}
            }
        }
    }

    async fn start_watch(&self) -> Result<Watch, ApiError> {
        let target = &self.target;
        let seconds = if self.api.transport.has_http2() {
            HTTP2_WATCH_SECONDS
        } else {
            HTTP1_WATCH_SECONDS
        };
        let params = WatchParams::default().fields(&self.by_name()).timeout(seconds);
        let version = self.resource_version.as_deref().unwrap_or_default();
        let request = self.endpoint().requests.watch(&params, version);
        let request = request.map_err(|error| unsendable("watch", target, &error))?;
        let attempt = self.api.open("watch", target, &request, &self.last_connection);
        Ok(Watch {
            body: self.in_time(attempt).await?.into_body(),
            unread: Vec::new(),
            started: Instant::now(),
            longest_silence: Duration::from_secs(seconds.into()) + END_MARGIN,
        })
    }

    /// A credential plugin's time does not count.
    async fn in_time<T>(&self, attempt: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        let login = &self.api.transport.login;
        login.credential().await.map_err(ApiError::Credentials)?;
        timeout(ANSWER_TIMEOUT, attempt).await.map_err(|_| self.hang())?
    }

    /// Gives up the connection, and returns the error that says why.
    fn hang(&self) -> ApiError {
        self.last_connection.abandon();
        ApiError::Unavailable(format!("cannot watch {}: no answer in time", self.target))
    }

    fn broke_off(&self) -> ApiError {
        ApiError::Unavailable(format!("the watch on {} broke off", self.target))
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::new(&self.target, &self.api.version(self.target.kind))
    }

    fn by_name(&self) -> String {
        format!("metadata.name={}", self.target.name)
    }
}

/// The answer to one watch request, which has an event on each line.
struct Watch {
    body: Body,
    unread: Vec<u8>,
    started: Instant,
    longest_silence: Duration,
}

impl Watch {
    /// `None` once the server has ended the watch.
    async fn next_line(&mut self) -> kube::Result<Option<Vec<u8>>> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let rest = self.unread.split_off(end + 1);
                return Ok(Some(std::mem::replace(&mut self.unread, rest)));
            }
            let frame = std::future::poll_fn(|context| Pin::new(&mut self.body).poll_frame(context));
            let Some(frame) = frame.await.transpose()? else {
                return Ok(None);
            };
            if let Some(data) = frame.data_ref() {
                self.unread.extend_from_slice(data);
            }
        }
    }
}
