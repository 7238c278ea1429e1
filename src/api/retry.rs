//! The one retry policy, and the limits that end it.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::error::ApiError;

const RBAC_GRACE: Duration = Duration::from_secs(5);
/// Doubles with each attempt that hangs, so that a slow server is served in the end.
const FIRST_ATTEMPT: Duration = Duration::from_secs(3);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(48);

/// Endless jittered pauses, from 50 ms up to between 5 and 10 s.
pub fn backoff() -> ExponentialBackoff {
    let builder = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(50))
        .with_max_delay(Duration::from_secs(5));
    builder.with_jitter().without_max_times().build()
}

/// When to give up: at the deadline or on a signal, but in neither case before `not_before`.
#[derive(Clone)]
pub struct Limit {
    deadline: Instant,
    not_before: Option<Instant>,
    stop: watch::Receiver<bool>,
    grace: Duration,
}

impl Limit {
    pub fn new(timeout: Duration, stop: watch::Receiver<bool>) -> Self {
        Self {
            deadline: Instant::now() + timeout,
            not_before: None,
            stop,
            grace: RBAC_GRACE,
        }
    }

    pub fn without_grace(&self) -> Self {
        Self {
            grace: Duration::ZERO,
            ..self.clone()
        }
    }

    /// A new deadline, which a signal still cuts short.
    pub fn renewed(&self, timeout: Duration) -> Self {
        Self {
            deadline: Instant::now() + timeout,
            ..self.clone()
        }
    }

    /// Holds off the deadline and signals for this long.
    pub fn at_least(&self, bound: Duration) -> Self {
        Self {
            not_before: Some(Instant::now() + bound),
            ..self.clone()
        }
    }

    /// Lasts this long, whatever the deadline and signals say.
    pub fn exactly(&self, bound: Duration) -> Self {
        self.renewed(bound).at_least(bound)
    }

    pub fn is_stopped(&self) -> bool {
        *self.stop.borrow()
    }

    pub async fn stopped(&self) {
        if self.stop.clone().wait_for(|stop| *stop).await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    /// Runs `work` within the limit. `Ok(None)` means that the deadline passed.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Result<Option<T>, ApiError> {
        let reached = async {
            if let Some(not_before) = self.not_before {
                sleep_until(not_before).await;
            }
            tokio::select! {
                biased;
                () = self.stopped() => Err(ApiError::Interrupted),
                () = sleep_until(self.deadline) => Ok(None),
            }
        };
        tokio::select! {
            biased;
            end = reached => end,
            value = work => Ok(Some(value)),
        }
    }

    /// Sleeps for the next of `pauses`, within the limit.
    pub async fn pause(&self, pauses: &mut ExponentialBackoff) -> Result<Option<()>, ApiError> {
        self.run(sleep(pauses.next().unwrap_or_default())).await
    }

    /// Whether `error` is worth another try. `since` remembers when the grace began.
    pub(super) fn forgives(&self, error: &ApiError, since: &mut Option<Instant>) -> bool {
        matches!(error, ApiError::Unavailable(_))
            || (error.deserves_grace() && since.get_or_insert_with(Instant::now).elapsed() < self.grace)
    }

    /// Repeats `attempt`, which also returns the pause that the server asked for.
    pub(super) async fn retry<T>(
        &self,
        action: &str,
        attempt: impl AsyncFn() -> Result<T, (ApiError, Duration)>,
        on_hang: impl Fn(),
    ) -> Result<T, ApiError> {
        let silence = || ApiError::Unavailable(format!("cannot {action}: no answer in time"));
        let mut last = None;
        let attempts = async {
            let (mut pauses, mut patience, mut refused_since) = (backoff(), FIRST_ATTEMPT, None);
            loop {
                let (error, asked) = match timeout(patience, attempt()).await {
                    Ok(Ok(value)) => return Ok(value),
                    Ok(Err(failed)) => failed,
                    Err(_) => {
                        on_hang();
                        patience = LONGEST_ATTEMPT.min(patience * 2);
                        (silence(), Duration::ZERO)
                    }
                };
                if !self.forgives(&error, &mut refused_since) {
                    return Err(error);
                }
                if last.as_ref() != Some(&error) {
                    tracing::warn!("{error}; retrying");
                }
                let pause = pauses.next().unwrap_or_default();
                let longest = if error.deserves_grace() {
                    Duration::from_millis(500)
                } else {
                    LONGEST_ATTEMPT
                };
                last = Some(error);
                sleep(longest.min(pause + asked)).await;
            }
        };
        let outcome = self.run(attempts).await?;
        outcome.unwrap_or_else(|| Err(last.unwrap_or_else(silence)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_mins(1);

    async fn always(limit: &Limit, error: ApiError) -> (ApiError, u64) {
        let start = Instant::now();
        let outcome = limit
            .retry::<()>("test", async || Err((error.clone(), Duration::ZERO)), || ())
            .await;
        (outcome.unwrap_err(), start.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn each_error_is_retried_for_as_long_as_it_deserves() {
        let cases = [
            (ApiError::Unavailable("503".into()), 60),
            (ApiError::Forbidden("get".into()), 5),
            (ApiError::Immutable, 0),
        ];
        for (error, seconds) in cases {
            let limit = Limit::new(MINUTE, watch::channel(false).1);
            assert_eq!(always(&limit, error.clone()).await, (error, seconds));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_shielded_step_outlasts_the_signal_and_the_deadline() {
        let limit = Limit::new(Duration::ZERO, watch::channel(true).1);
        let down = ApiError::Unavailable("503".into());
        assert_eq!(always(&limit, down.clone()).await, (ApiError::Interrupted, 0));
        assert_eq!(always(&limit.exactly(MINUTE), down).await.1, 60);
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_server_gets_longer_attempts() {
        let slow = async || {
            sleep(Duration::from_secs(10)).await;
            Ok(7)
        };
        assert_eq!(
            Limit::new(MINUTE, watch::channel(false).1)
                .retry("test", slow, || ())
                .await,
            Ok(7)
        );
    }
}
