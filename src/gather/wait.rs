//! Waits on watches while an input is missing or the cluster is paused.

use std::time::Duration;

use futures::StreamExt;
use tokio::time::{Instant, sleep_until};

use super::Objects;
use crate::api::{Api, Target};
use crate::failure::{Failure, Reason};

const REMINDER: Duration = Duration::from_secs(30);

/// Whether to wait for what is missing, or to report it at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Wait,
    ReportAtOnce,
}

/// Keeps `objects` current until `gaps` finds none that is worth waiting for, or a pause ends.
pub async fn until_usable(
    api: &Api,
    targets: &[&Target],
    objects: &mut Objects,
    gaps: impl Fn(&Objects) -> Vec<Failure>,
) -> Result<(), Failure> {
    let readable: Vec<&Target> = targets
        .iter()
        .copied()
        .filter(|target| objects.optional(target).is_ok())
        .collect();
    let mut updates = api.follow_all(&readable);
    let is_paused = |gaps: &[Failure]| gaps.iter().any(|gap| gap.reason == Reason::Paused);
    let (mut awaited, mut remind_at) = (Vec::new(), Instant::now());
    let waiting = async {
        loop {
            let current = gaps(objects);
            let all_worth_it = !current.is_empty() && current.iter().all(|gap| gap.reason.is_worth_waiting());
            if !all_worth_it || (is_paused(&awaited) && !is_paused(&current)) {
                return Ok(());
            }
            if current != awaited || Instant::now() >= remind_at {
                let problems: Vec<&str> = current.iter().map(|gap| gap.advice.problem.as_str()).collect();
                tracing::info!("waiting: {}", problems.join("; "));
                (awaited, remind_at) = (current, Instant::now() + REMINDER);
            }
            tokio::select! {
                Some((target, update)) = updates.next() => objects.set(target, update?),
                () = sleep_until(remind_at) => {}
            }
        }
    };
    let outcome = api.limit.run(waiting).await?;
    outcome.unwrap_or_else(|| {
        Err(timed_out(
            if awaited.is_empty() { gaps(objects) } else { awaited }.as_slice(),
        ))
    })
}

fn timed_out(awaited: &[Failure]) -> Failure {
    let lines: Vec<String> = awaited.iter().map(ToString::to_string).collect();
    let reason = awaited.first().map_or(Reason::Waiting, |gap| gap.reason);
    reason.because(format!("timed out waiting: {}", lines.join("\n")), "")
}
