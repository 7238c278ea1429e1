//! Keeps a write from acting on what was true a while ago.
//!
//! A write that follows from a decision is sent once, and only while the reads behind it are recent.
//! Where any other request would be repeated, it has its run read again and decide again.

use std::time::Duration;

use tokio::time::Instant;

use super::retry::Retries;
use super::{Api, ApiError};
use crate::support::failure::{Failure, Retry};

/// How old the reads may be. It grows each time that it is exceeded, so that a slow server is served in the end.
const FIRST_MAX_AGE: Duration = Duration::from_secs(2);
const MAX_AGE_GROWTH: u32 = 4;
/// With less time left than this, a run would end in its reads, and name those instead of the write.
const TIME_TO_READ: Duration = Duration::from_secs(1);

/// When a run last read its objects, and how its writes have fared so far.
pub struct Decision {
    read_at: Instant,
    max_age: Duration,
    retries: Retries,
}

impl Default for Decision {
    fn default() -> Self {
        Self {
            read_at: Instant::now(),
            max_age: FIRST_MAX_AGE,
            retries: Retries::default(),
        }
    }
}

impl Decision {
    /// Call just before the reads that the next decision rests on.
    pub fn renew(&mut self) {
        self.read_at = Instant::now();
    }

    /// Sends a write, and returns the server's last word on it. Fails if that takes a new decision.
    pub async fn write<T>(
        &mut self,
        api: &Api,
        write: impl AsyncFnOnce(&Api) -> Result<T, ApiError>,
    ) -> Result<Result<T, ApiError>, Failure> {
        // A dry run can do no harm by being late.
        if !api.dry_run {
            self.require_recent_reads()?;
        }
        match self.send_once(api, write).await {
            Ok(value) => Ok(Ok(value)),
            Err(error) => Ok(Err(self.require_final(api, error)?)),
        }
    }

    /// Has the run read again if the reads are too old to act on.
    pub fn require_recent_reads(&mut self) -> Result<(), Failure> {
        if self.read_at.elapsed() <= self.max_age {
            return Ok(());
        }
        self.max_age = self.max_age.saturating_mul(MAX_AGE_GROWTH);
        Err(Failure::read_again(
            Duration::ZERO,
            "the objects had been read too long ago to act on",
        ))
    }

    /// Sends a write without repeating it.
    pub async fn send_once<T>(&mut self, api: &Api, write: impl AsyncFnOnce(&Api) -> T) -> T {
        self.retries.attempt(async |limit| write(&api.once(limit)).await).await
    }

    /// Has the run read again if a write that failed with `error` is worth another try, and there is time for one.
    pub fn require_final(&mut self, api: &Api, error: ApiError) -> Result<ApiError, Failure> {
        let pause = match error {
            // Every write states what it expects, so this is how a lost race shows.
            ApiError::Conflict(_) | ApiError::NotFound(_) => {
                tracing::info!("{error}; starting over");
                Some(self.retries.next_pause())
            }
            _ => self.retries.pause_after(&error, &api.deadline),
        };
        let spare_time = api.deadline.time_left().checked_sub(TIME_TO_READ);
        let (Some(pause), Some(spare_time)) = (pause, spare_time) else {
            return Ok(error);
        };
        Err(Failure::from(error).retried(Retry::After(pause.min(spare_time))))
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn old_reads_allow_no_write_but_a_slow_server_is_served_in_the_end() {
        let mut decision = Decision::default();
        let mut may_write = Vec::new();
        for _ in 0..3 {
            decision.renew();
            sleep(Duration::from_secs(10)).await;
            may_write.push(decision.require_recent_reads().is_ok());
        }
        assert_eq!(may_write, [false, false, true]);
    }
}
