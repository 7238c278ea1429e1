//! Decides when the next pass may run, and when it must.

use std::time::Duration;

use tokio::time::Instant;

use crate::report::Report;

/// Catches what no watch announces: a certificate that nears its end, or a `MachineSet` that went away.
const RESYNC: Duration = Duration::from_mins(10);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// Writes that are further apart than this are not a fight.
const TRUCE: Duration = Duration::from_mins(5);
/// A deleted template or a Helm upgrade is mended at once this many times.
const FREE_REPEATS: u32 = 2;

#[derive(Default)]
pub struct Pacing {
    failures: u32,
    /// How often the same config had to be written again.
    repeats: u32,
    last_write: Option<(Instant, Option<String>)>,
}

impl Pacing {
    pub fn record(&mut self, report: &Report) {
        self.failures = if report.failure.is_some() {
            self.failures.saturating_add(1)
        } else {
            0
        };
        if report.changes.is_empty() {
            return;
        }
        let is_repeat = self
            .last_write
            .as_ref()
            .is_some_and(|(at, digest)| at.elapsed() < TRUCE && *digest == report.digest);
        self.repeats = if is_repeat { self.repeats.saturating_add(1) } else { 0 };
        self.last_write = Some((Instant::now(), report.digest.clone()));
        if self.repeats > FREE_REPEATS {
            tracing::warn!(
                "another writer keeps undoing our changes, so the next pass waits {:?}; find it in the \
                 objects' managedFields",
                self.hold()
            );
        }
    }

    /// The earliest pass after a change.
    pub fn next_prompted(&self) -> Instant {
        self.last_write
            .as_ref()
            .map_or_else(Instant::now, |(at, _)| *at + self.hold())
    }

    /// The next pass if nothing changes.
    pub fn next_unprompted(&self) -> Instant {
        Instant::now()
            + if self.failures == 0 {
                RESYNC
            } else {
                doubling(self.failures)
            }
    }

    fn hold(&self) -> Duration {
        doubling(self.repeats.saturating_sub(FREE_REPEATS))
    }
}

/// 0, 1, 2, 4 … seconds.
fn doubling(count: u32) -> Duration {
    Duration::from_secs((1 << count.min(16)) / 2).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hold_after_writing(pacing: &mut Pacing, digest: &str) -> u64 {
        let mut report = Report::default();
        (report.changes, report.digest) = (vec!["create".into()], Some(digest.into()));
        pacing.record(&report);
        (pacing.next_prompted() - Instant::now()).as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn a_fight_slows_down_and_a_new_config_or_a_truce_ends_it() {
        let mut pacing = Pacing::default();
        let holds: Vec<u64> = (0..11).map(|_| hold_after_writing(&mut pacing, "a")).collect();
        assert_eq!(holds, [0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60]);
        tokio::time::advance(TRUCE).await;
        assert_eq!(hold_after_writing(&mut pacing, "a"), 0);
        pacing.repeats = 9;
        assert_eq!(hold_after_writing(&mut pacing, "b"), 0);
    }
}
