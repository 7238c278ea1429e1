//! Keeps a write from acting on what was true a while ago.
//!
//! A write that follows from a decision is sent once, and only while the reads behind it are recent.
//! Where any other request would be repeated, it has its run read and decide again.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::retry::{FailedAttempt, Retries, no_answer};
use super::{ApiError, Deadline};

/// How old the reads may be. It grows each time that it is exceeded, so that a slow server is served in the end.
const FIRST_MAX_AGE: Duration = Duration::from_secs(2);
const MAX_AGE_GROWTH: u32 = 4;
/// With less time left than this, a run would end in its reads, and name those instead of the write.
const TIME_TO_READ: Duration = Duration::from_secs(1);

/// The state of one run's current decision, and of the writes that earlier ones failed to make.
pub struct Decision {
    /// `None` once a write has waited.
    read_at: Cell<Option<Instant>>,
    max_age: Cell<Duration>,
    /// By request, so that each keeps its backoff from one decision to the next.
    retries: RefCell<HashMap<String, Retries>>,
}

impl Default for Decision {
    fn default() -> Self {
        Self {
            read_at: Cell::new(None),
            max_age: Cell::new(FIRST_MAX_AGE),
            retries: RefCell::default(),
        }
    }
}

impl Decision {
    /// Call just before the reads that the next decision rests on.
    pub fn renew(&self) {
        self.read_at.set(Some(Instant::now()));
    }

    /// Whether a write has already waited, so that the next reads need no pause before them.
    pub fn has_waited(&self) -> bool {
        self.read_at.get().is_none()
    }

    /// Fails if nothing may be written before the next [`Decision::renew`].
    pub fn check(&self) -> Result<(), ApiError> {
        let read_at = self.read_at.get().ok_or(ApiError::Stale)?;
        let max_age = self.max_age.get();
        if read_at.elapsed() <= max_age {
            return Ok(());
        }
        self.max_age.set(max_age.saturating_mul(MAX_AGE_GROWTH));
        self.read_at.set(None);
        Err(ApiError::Stale)
    }

    /// Makes one attempt. If another is due, waits for its time and returns [`ApiError::Postponed`].
    pub(super) async fn send_once<T>(
        &self,
        deadline: &Deadline,
        action: &str,
        attempt: impl AsyncFn() -> Result<T, FailedAttempt>,
        on_hang: impl Fn(),
    ) -> Result<T, ApiError> {
        self.check()?;
        let mut retries = self.retries.borrow_mut().remove(action).unwrap_or_default();
        let failed = match deadline.run(retries.attempt(action, &attempt, &on_hang)).await? {
            Some(Ok(value)) => return Ok(value),
            Some(Err(failed)) => failed,
            None => return Err(no_answer(action)),
        };
        let pause = retries.pause_after(&failed, deadline);
        self.retries.borrow_mut().insert(action.to_owned(), retries);

        let spare_time = deadline.time_left().checked_sub(TIME_TO_READ);
        let (Some(pause), Some(spare_time)) = (pause, spare_time) else {
            return Err(failed.error);
        };
        deadline.run(sleep(pause.min(spare_time))).await?;
        self.read_at.set(None);
        Err(ApiError::Postponed(Box::new(failed.error)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn old_reads_allow_no_write_but_a_slow_server_is_served_in_the_end() {
        let decision = Decision::default();
        let mut verdicts = Vec::new();
        for _ in 0..3 {
            decision.renew();
            sleep(Duration::from_secs(10)).await;
            verdicts.push(decision.check());
        }
        assert_eq!(verdicts, [Err(ApiError::Stale), Err(ApiError::Stale), Ok(())]);
    }
}
