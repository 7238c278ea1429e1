//! The one place that waits between two passes.

use std::time::Duration;

use backon::ExponentialBackoff;
use tokio::time::sleep;

use super::Seen;
use crate::kube::{Api, ApiError, backoff};
use crate::support::failure::{Failure, Reason, Retry};

/// How often the log says again what is awaited.
const REMINDER_INTERVAL: Duration = Duration::from_secs(30);

/// Does what a failed pass asks for before the next one.
pub struct Waiter {
    /// Without this, only a pass that asks to read again gets a successor.
    waits_for_others: bool,
    awaited: Option<Failure>,
    /// Why the last watch failed.
    watch_error: Option<ApiError>,
    pauses: ExponentialBackoff,
}

impl Waiter {
    /// `waits_for_others` says whether to wait for an input that is not there yet, or for the end of a pause.
    pub fn new(waits_for_others: bool) -> Self {
        Self {
            waits_for_others,
            awaited: None,
            watch_error: None,
            pauses: backoff(),
        }
    }

    /// Returns when it is time for another pass. Fails with what the run ends on.
    pub async fn after(&mut self, api: &Api, failure: Failure, seen: &Seen) -> Result<(), Failure> {
        let has_time = match failure.retry {
            Retry::After(pause) => api.deadline.run(sleep(pause)).await?.is_some(),
            Retry::OnChange | Retry::Polling if self.waits_for_others => self.until_news(api, &failure, seen).await?,
            _ => false,
        };
        if has_time {
            return Ok(());
        }
        // A pass that the deadline cut short says less than the one before it.
        let is_cut_short = failure.reason == Reason::Unavailable && api.deadline.time_left().is_zero();
        match self.awaited.take() {
            Some(awaited) if awaited == failure || is_cut_short => Err(awaited.context("timed out waiting")),
            _ => Err(failure),
        }
    }

    /// Returns false if the time ran out first.
    async fn until_news(&mut self, api: &Api, failure: &Failure, seen: &Seen) -> Result<bool, Failure> {
        let causes: Vec<&str> = failure.problems().map(|problem| problem.cause.as_str()).collect();
        let say_so = || tracing::info!("waiting: {}", causes.join("; "));
        if self.awaited.as_ref() != Some(failure) {
            say_so();
            self.awaited = Some(failure.clone());
        }
        let pause = self.pauses.next().unwrap_or_default();
        let remind = async {
            loop {
                sleep(REMINDER_INTERVAL).await;
                say_so();
            }
        };
        let news = async {
            tokio::select! {
                watched = seen.until_change(api, pause) => watched,
                () = sleep(pause), if failure.retry == Retry::Polling => Ok(()),
                () = remind => Ok(()),
            }
        };
        let Some(watched) = api.deadline.run(news).await? else {
            return Ok(false);
        };
        warn_if_new(watched, &mut self.watch_error);
        Ok(true)
    }
}

/// Logs why a watch has failed, unless the `last` one failed in the same way.
pub fn warn_if_new(watched: Result<(), ApiError>, last: &mut Option<ApiError>) {
    if let Err(error) = &watched
        && last.as_ref() != Some(error)
    {
        tracing::warn!("a change may be seen late: {}", Failure::from(error.clone()));
    }
    *last = watched.err();
}
