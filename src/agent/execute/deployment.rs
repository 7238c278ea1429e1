//! Wakes the deployment once its template exists. That cannot fail the run.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::{Change, Wake, Writer};

use crate::agent::plan::wake;
use crate::client::{Api, ApiError, Stop};
use crate::support::failure::{Advice, Failure};
use crate::support::object::Object;

/// A signal does not cut this short, because the next run will have nothing to create and so will not wake.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Ends the deployment's wait for its template, if that is needed. Returns whether it wrote.
pub async fn wake(writer: &mut Writer<'_>) -> Result<bool, Stop> {
    let failing_since = match writer.memory.wake {
        Wake::NotNeeded => return Ok(false),
        Wake::Needed => Instant::now(),
        Wake::FailingSince(since) => since,
    };
    let has_woken = match try_to_wake(writer, failing_since).await {
        Ok(has_woken) => has_woken,
        Err(Stop::Failed(failure)) => {
            warn_not_woken(writer, failure.advice);
            false
        }
        Err(read_again) => return Err(read_again),
    };
    writer.memory.wake = Wake::NotNeeded;
    Ok(has_woken)
}

async fn try_to_wake(writer: &mut Writer<'_>, failing_since: Instant) -> Result<bool, Stop> {
    let api = briefly(writer.api);
    let target = &writer.names.machine_deployment;
    let Some(deployment) = read_deployment(&api, writer).await? else {
        return Ok(false);
    };
    let Some(patch) = wake::patch(&deployment, &writer.names.template.name, Timestamp::now()) else {
        return Ok(false);
    };
    let merge = async |api: &Api| api.merge_any_version(target, &patch, &deployment).await;
    if api.deadline.is_signalled() {
        // There is no deciding again now, and a needless wake is better than none.
        merge(&api).await?;
    } else {
        match writer.send(&api, merge).await {
            Ok(answer) => drop(answer?),
            // A wake that keeps failing must not hold back the writes after it.
            Err(Stop::ReadAgain { pause, cause }) if !pause.is_zero() => {
                if failing_since.elapsed() >= TIMEOUT {
                    return Err(cause.into());
                }
                writer.memory.wake = Wake::FailingSince(failing_since);
                return Err(Stop::ReadAgain { pause, cause });
            }
            Err(stop) => return Err(stop),
        }
    }
    writer.record(Change::Wake(target.clone()));
    Ok(true)
}

/// Says what to do about a wake that did not happen.
pub fn warn_not_woken(writer: &mut Writer<'_>, cause: Advice) {
    let target = &writer.names.machine_deployment;
    let Advice { problem, fix } = cause;
    writer.warn(Advice::new(
        format!("{target} was not woken, so if it was waiting for this template, it may wait as long again: {problem}"),
        format!("change any annotation on it to wake it now, and for next time {fix}"),
    ));
}

/// An older Role may lack the deployment for good, so a refusal is not retried.
fn briefly(api: &Api) -> Api {
    api.with_deadline(api.deadline.exactly(TIMEOUT).without_rbac_grace())
}

async fn read_deployment(api: &Api, writer: &Writer<'_>) -> Result<Option<Object>, Failure> {
    match api.get(&writer.names.machine_deployment).await {
        Err(ApiError::NotServed(_)) => Ok(None),
        read => Ok(read?),
    }
}
