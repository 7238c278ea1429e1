//! Decides when the next pass may run, and when it must.

use std::time::Duration;

use tokio::time::Instant;

use crate::agent::driver::Run;

/// Catches what no watch announces: a certificate that nears its end, or a `MachineSet` that went away.
pub const RESYNC_INTERVAL: Duration = Duration::from_mins(10);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// Writes of one config that are further apart than this are no sign of another writer.
const REPEAT_WINDOW: Duration = Duration::from_mins(5);
/// A deleted template or a Helm upgrade is fixed at once this many times.
const FREE_REPEATS: u32 = 2;

/// Slows down after failures, and when another writer keeps undoing our work.
#[derive(Default)]
pub struct Pacing {
    failures_in_a_row: u32,
    broken_watches_in_a_row: u32,
    /// How often the same config had to be written again.
    repeats: u32,
    last_write: Option<LastWrite>,
}

struct LastWrite {
    time: Instant,
    /// `None` if the pass wrote Secrets, but had not rendered yet.
    digest: Option<String>,
}

impl Pacing {
    /// Takes note of one pass.
    pub fn record(&mut self, run: &Run) {
        self.failures_in_a_row = match run.report.failure.as_ref().or(run.bad_edit.as_ref()) {
            Some(_) => self.failures_in_a_row.saturating_add(1),
            None => 0,
        };
        if !run.report.outcome.changes.is_empty() {
            self.record_write(run.rendered.as_ref().map(|rendered| rendered.digest.clone()));
        }
    }

    fn record_write(&mut self, digest: Option<String>) {
        self.repeats = match &self.last_write {
            Some(last) if last.digest == digest && last.time.elapsed() < REPEAT_WINDOW => {
                self.repeats.saturating_add(1)
            }
            _ => 0,
        };
        self.last_write = Some(LastWrite {
            time: Instant::now(),
            digest,
        });
        if self.repeats > FREE_REPEATS {
            let pause = self.pause_after_write();
            tracing::warn!(
                "another writer keeps undoing our changes, so the next pass waits {pause:?}; find it in the \
                 objects' managedFields"
            );
        }
    }

    /// Takes note of how a wait for news ended.
    pub fn record_watch(&mut self, has_worked: bool) {
        self.broken_watches_in_a_row = if has_worked {
            0
        } else {
            self.broken_watches_in_a_row.saturating_add(1)
        };
    }

    /// How long after a watch has failed a pass looks for what it may have missed.
    pub fn pause_after_broken_watch(&self) -> Duration {
        doubling_pause(self.broken_watches_in_a_row)
    }

    /// The earliest pass after a change.
    pub fn next_prompted(&self) -> Instant {
        match &self.last_write {
            Some(last) => last.time + self.pause_after_write(),
            None => Instant::now(),
        }
    }

    /// The next pass if nothing changes.
    pub fn next_unprompted(&self) -> Instant {
        match self.failures_in_a_row {
            0 => Instant::now() + RESYNC_INTERVAL,
            failures => Instant::now() + doubling_pause(failures),
        }
    }

    fn pause_after_write(&self) -> Duration {
        doubling_pause(self.repeats.saturating_sub(FREE_REPEATS))
    }
}

/// 0, 1, 2, 4 … seconds.
pub fn doubling_pause(count: u32) -> Duration {
    let seconds = 2_u64.saturating_pow(count) / 2;
    Duration::from_secs(seconds).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds_to_wait_after_writing(pacing: &mut Pacing, digest: &str) -> u64 {
        pacing.record_write(Some(digest.to_owned()));
        (pacing.next_prompted() - Instant::now()).as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn a_fight_slows_down_and_a_new_config_or_a_quiet_time_ends_it() {
        let mut pacing = Pacing::default();
        for seconds in [0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60] {
            assert_eq!(seconds_to_wait_after_writing(&mut pacing, "a"), seconds);
        }

        tokio::time::advance(REPEAT_WINDOW).await;
        assert_eq!(seconds_to_wait_after_writing(&mut pacing, "a"), 0);

        pacing.repeats = 9;
        assert_eq!(seconds_to_wait_after_writing(&mut pacing, "b"), 0);
    }
}
