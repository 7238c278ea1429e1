//! The one retry policy.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::{Instant, sleep};

use super::{ApiError, Deadline};

/// Doubles with each attempt that hangs, so that a slow server is served in the end.
const FIRST_ATTEMPT_TIMEOUT: Duration = Duration::from_secs(3);
const LONGEST_ATTEMPT_TIMEOUT: Duration = Duration::from_secs(48);
/// However long a server asks us to stay away.
const LONGEST_PAUSE: Duration = Duration::from_secs(48);
/// The grace for RBAC and each phase of a replace are short, and must still hold many attempts.
const LONGEST_URGENT_PAUSE: Duration = Duration::from_millis(500);

/// Endless jittered pauses, from 50 ms up to between 5 and 10 s.
pub fn backoff() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(50))
        .with_max_delay(Duration::from_secs(5))
        .with_jitter()
        .without_max_times()
        .build()
}

/// The error of a request that was cut off.
pub(super) fn no_answer(action: &str) -> ApiError {
    ApiError::Unanswered(format!("cannot {action}: no answer in time"))
}

/// What is remembered from one attempt to the next.
pub(super) struct Retries {
    pauses: ExponentialBackoff,
    attempt_timeout: Duration,
    refused_since: Option<Instant>,
    last_error: Option<ApiError>,
}

impl Default for Retries {
    fn default() -> Self {
        Self {
            pauses: backoff(),
            attempt_timeout: FIRST_ATTEMPT_TIMEOUT,
            refused_since: None,
            last_error: None,
        }
    }
}

impl Retries {
    /// Makes one attempt, which is told how long it may take.
    pub(super) async fn attempt<T>(&mut self, attempt: impl AsyncFnOnce(Duration) -> T) -> T {
        let started = Instant::now();
        let answer = attempt(self.attempt_timeout).await;
        if started.elapsed() >= self.attempt_timeout {
            self.attempt_timeout = LONGEST_ATTEMPT_TIMEOUT.min(self.attempt_timeout * 2);
        }
        answer
    }

    /// The next step of the backoff.
    pub(super) fn next_pause(&mut self) -> Duration {
        self.pauses.next().unwrap_or_default()
    }

    /// How long to wait before the next attempt. `None` if the error is final.
    pub(super) fn pause_after(&mut self, error: &ApiError, deadline: &Deadline) -> Option<Duration> {
        if !deadline.should_retry(error, &mut self.refused_since) {
            return None;
        }
        if self.last_error.as_ref() != Some(error) {
            tracing::warn!("{error}; retrying");
            self.last_error = Some(error.clone());
        }
        let mut pause = self.next_pause();
        if let ApiError::Throttled(_, retry_after) = error {
            pause += *retry_after;
        }
        Some(pause.min(deadline.longest_pause_after(error)))
    }
}

impl Deadline {
    /// Whether `error` is worth another try. `refused_since` remembers when a grace began.
    pub(super) fn should_retry(&self, error: &ApiError, refused_since: &mut Option<Instant>) -> bool {
        let grace = match (error, self.error_grace) {
            (ApiError::Unavailable(_), Some(grace)) => grace,
            _ if error.deserves_grace() => self.rbac_grace,
            _ => return error.is_transient(),
        };
        let first_refusal = refused_since.get_or_insert_with(Instant::now);
        first_refusal.elapsed() < grace
    }

    fn longest_pause_after(&self, error: &ApiError) -> Duration {
        if error.deserves_grace() || self.is_shielded() {
            LONGEST_URGENT_PAUSE
        } else {
            LONGEST_PAUSE
        }
    }

    /// Repeats `attempt` until it succeeds or fails for good. At the deadline, its last error stands.
    pub(super) async fn retry<T>(
        &self,
        action: &str,
        attempt: impl AsyncFn(Duration) -> Result<T, ApiError>,
    ) -> Result<T, ApiError> {
        let mut retries = Retries::default();
        let attempts = async {
            loop {
                let error = match retries.attempt(&attempt).await {
                    Ok(value) => return Ok(value),
                    Err(error) => error,
                };
                match retries.pause_after(&error, self) {
                    Some(pause) => sleep(pause).await,
                    None => return Err(error),
                }
            }
        };
        match self.run(attempts).await? {
            Some(outcome) => outcome,
            None => Err(retries.last_error.unwrap_or_else(|| no_answer(action))),
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::watch;

    use super::*;

    const MINUTE: Duration = Duration::from_mins(1);

    fn in_a_minute() -> Deadline {
        Deadline::after(MINUTE, watch::channel(false).1)
    }

    /// Retries what always fails with `error`. Returns the final error, and the seconds that it took.
    async fn keep_failing(deadline: &Deadline, error: &ApiError) -> (ApiError, u64) {
        let started = Instant::now();
        let attempt = async |_| Err(error.clone());
        let outcome = deadline.retry::<()>("test", attempt).await;
        (outcome.unwrap_err(), started.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn each_error_is_retried_for_as_long_as_it_deserves() {
        let cases = [
            (ApiError::Unavailable("503".into()), 60),
            (ApiError::Forbidden("get".into()), 5),
            (ApiError::Immutable, 0),
        ];
        for (error, seconds) in cases {
            assert_eq!(keep_failing(&in_a_minute(), &error).await, (error, seconds));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_shielded_step_outlasts_the_signal_and_the_deadline() {
        let signalled = Deadline::after(Duration::ZERO, watch::channel(true).1);
        let down = ApiError::Unavailable("503".into());
        assert_eq!(keep_failing(&signalled, &down).await, (ApiError::Interrupted, 0));

        let (_, seconds) = keep_failing(&signalled.exactly(MINUTE), &down).await;
        assert_eq!(seconds, 60);
    }

    #[tokio::test(start_paused = true)]
    async fn a_shielded_step_does_not_sleep_through_the_servers_return() {
        let back_at = Instant::now() + Duration::from_secs(9);
        let attempt = async |_| {
            if Instant::now() < back_at {
                return Err(ApiError::Unavailable("503".into()));
            }
            Ok(back_at.elapsed())
        };
        let phase = in_a_minute().exactly(Duration::from_secs(10));
        let delay = phase.retry("test", attempt).await.unwrap();
        assert!(delay <= LONGEST_URGENT_PAUSE, "{delay:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_server_gets_longer_attempts() {
        let slow = async |limit| {
            let answer = tokio::time::timeout(limit, sleep(Duration::from_secs(10))).await;
            answer.map(|()| 7).map_err(|_| no_answer("test"))
        };
        assert_eq!(in_a_minute().retry("test", slow).await, Ok(7));
    }
}
