//! Waits on watches while an input is missing or the cluster is paused.

use std::time::Duration;

use futures::StreamExt;
use tokio::time::{Instant, sleep_until};

use super::{Objects, targets};
use crate::client::{Api, Stop};
use crate::config::pool::Pool;
use crate::support::failure::{self, Failure, Reason};
use crate::support::kinds::Target;

/// How often the log says again what is awaited.
const REMINDER_INTERVAL: Duration = Duration::from_secs(30);

/// What a run does about an input that is not there yet, or a pause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    /// Wait for it, until the deadline.
    Wait,
    /// Report it at once.
    Fail,
}

/// Has the run read again once `failure` has passed. Fails at once if it will not pass, or the run does not wait.
pub async fn wait_out(
    failure: Failure,
    if_missing: IfMissing,
    until_passed: impl Future<Output = Result<(), Failure>>,
) -> Stop {
    if if_missing == IfMissing::Fail || !failure.is_worth_waiting {
        return Stop::Failed(failure);
    }
    match until_passed.await {
        Ok(()) => Stop::read_again("the wait for an input had just ended"),
        Err(failure) => Stop::Failed(failure),
    }
}

/// As [`until_usable`] on a pool's objects. It also ends once those name another, which has yet to be read.
pub async fn until_pool_is_usable(
    api: &Api,
    pool: &Pool,
    objects: &mut Objects,
    find_errors: impl Fn(&Objects) -> Vec<Failure>,
) -> Result<(), Failure> {
    let watched = targets(pool, objects);
    let errors_in_watched = |objects: &Objects| {
        let is_all_watched = targets(pool, objects).iter().all(|target| watched.contains(target));
        if is_all_watched {
            find_errors(objects)
        } else {
            Vec::new()
        }
    };
    until_usable(api, &Vec::from_iter(&watched), objects, errors_in_watched).await
}

/// Keeps `objects` current until waiting can do no more for the errors in them, or a pause ends.
///
/// Fails at the deadline, naming what is still awaited, and if an object may not be watched.
pub async fn until_usable(
    api: &Api,
    targets: &[&Target],
    objects: &mut Objects,
    find_errors: impl Fn(&Objects) -> Vec<Failure>,
) -> Result<(), Failure> {
    let mut readable = targets.to_vec();
    readable.retain(|target| objects.optional(target).is_ok());
    let mut updates = api.follow_all(&readable);
    let mut awaited = Vec::new();
    let mut remind_at = Instant::now();
    let waiting = async {
        loop {
            let errors = find_errors(objects);
            // After a pause, the agent may have to create some of what is missing itself.
            let has_resumed = has_pause(&awaited) && !has_pause(&errors);
            if has_resumed || !is_worth_waiting(&errors) {
                return Ok(());
            }
            if errors != awaited || Instant::now() >= remind_at {
                log_awaited(&errors);
                awaited = errors;
                remind_at = Instant::now() + REMINDER_INTERVAL;
            }
            tokio::select! {
                Some((target, update)) = updates.next() => objects.set(target, update?),
                () = sleep_until(remind_at) => {}
            }
        }
    };
    match api.deadline.run(waiting).await? {
        Some(outcome) => outcome,
        None => Err(timed_out(&find_errors(objects))),
    }
}

fn is_worth_waiting(errors: &[Failure]) -> bool {
    !errors.is_empty() && errors.iter().all(|error| error.is_worth_waiting)
}

fn has_pause(errors: &[Failure]) -> bool {
    errors.iter().any(|error| error.reason == Reason::Paused)
}

fn log_awaited(errors: &[Failure]) {
    let problems: Vec<&str> = errors.iter().map(|error| error.advice.problem.as_str()).collect();
    tracing::info!("waiting: {}", problems.join("; "));
}

fn timed_out(awaited: &[Failure]) -> Failure {
    let reason = failure::gravest(awaited).map_or(Reason::Waiting, |error| error.reason);
    reason.because(format!("timed out waiting: {}", failure::lines(awaited)), "")
}
