//! When to give up: at a time, or on a signal.

use std::time::Duration;

use backon::ExponentialBackoff;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::ApiError;

/// How long a refusal is retried, since a new Role takes a moment to reach every apiserver.
const RBAC_GRACE: Duration = Duration::from_secs(5);

/// Ends work when its time is up or a signal has come, but in neither case before `not_before`.
#[derive(Clone)]
pub struct Deadline {
    time: Instant,
    not_before: Option<Instant>,
    signalled: watch::Receiver<bool>,
    pub(super) rbac_grace: Duration,
    /// How long a server that answers with an error is asked again. `None` means until the time is up.
    pub(super) error_grace: Option<Duration>,
}

impl Deadline {
    /// Ends `timeout` from now, or once `signalled` turns true.
    pub fn after(timeout: Duration, signalled: watch::Receiver<bool>) -> Self {
        Self {
            time: Instant::now() + timeout,
            not_before: None,
            signalled,
            rbac_grace: RBAC_GRACE,
            error_grace: None,
        }
    }

    /// Takes a missing permission as final at once.
    pub fn without_rbac_grace(&self) -> Self {
        Self {
            rbac_grace: Duration::ZERO,
            ..self.clone()
        }
    }

    /// Takes a server's error as final once it has lasted this long.
    pub fn with_error_grace(&self, grace: Duration) -> Self {
        Self {
            error_grace: Some(grace),
            ..self.clone()
        }
    }

    /// Ends `timeout` from now, or on a signal.
    pub fn restarted(&self, timeout: Duration) -> Self {
        Self {
            time: Instant::now() + timeout,
            ..self.clone()
        }
    }

    /// Ends `limit` from now, unless the time is up sooner.
    pub fn within(&self, limit: Duration) -> Self {
        self.restarted(self.time_left().min(limit))
    }

    /// Holds off both the time and signals for this long.
    pub fn at_least(&self, duration: Duration) -> Self {
        Self {
            not_before: Some(Instant::now() + duration),
            ..self.clone()
        }
    }

    /// Lasts this long, whatever the time and signals say.
    pub fn exactly(&self, duration: Duration) -> Self {
        self.restarted(duration).at_least(duration)
    }

    /// How long until the time is up.
    pub fn time_left(&self) -> Duration {
        let end = self
            .not_before
            .map_or(self.time, |not_before| not_before.max(self.time));
        end.saturating_duration_since(Instant::now())
    }

    /// Whether the time and signals are being held off just now.
    pub(super) fn is_shielded(&self) -> bool {
        self.not_before.is_some_and(|not_before| Instant::now() < not_before)
    }

    /// Whether the time is up. Fails if a signal has come.
    pub async fn has_passed(&self) -> Result<bool, ApiError> {
        Ok(self.run(async {}).await?.is_none())
    }

    /// Whether a signal has come.
    pub fn is_signalled(&self) -> bool {
        *self.signalled.borrow()
    }

    /// Returns when a signal has come, and never if signals are not trapped.
    pub async fn signalled(&self) {
        let is_trapped = self.signalled.clone().wait_for(|signalled| *signalled).await.is_ok();
        if !is_trapped {
            std::future::pending::<()>().await;
        }
    }

    /// Runs `work` until the deadline. `Ok(None)` means that the time is up, and an error that a signal came.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Result<Option<T>, ApiError> {
        tokio::select! {
            biased;
            end = self.reached() => end.map(|()| None),
            value = work => Ok(Some(value)),
        }
    }

    /// Sleeps for the next of `pauses`, and returns whether there is time left. Fails if a signal came.
    pub async fn pause(&self, pauses: &mut ExponentialBackoff) -> Result<bool, ApiError> {
        let pause = pauses.next().unwrap_or_default();
        let slept = self.run(sleep(pause)).await?;
        Ok(slept.is_some())
    }

    async fn reached(&self) -> Result<(), ApiError> {
        if let Some(not_before) = self.not_before {
            sleep_until(not_before).await;
        }
        tokio::select! {
            biased;
            () = self.signalled() => Err(ApiError::Interrupted),
            () = sleep_until(self.time) => Ok(()),
        }
    }
}
