//! Wakes the deployment once its template exists. That cannot fail the run, since the next one tries again.

use super::{Change, Writer};
use crate::agent::plan::wake::Wake;
use crate::support::failure::{Failure, Problem};

/// A wake that keeps failing must not hold back the writes after it.
const MOST_ATTEMPTS: u32 = 3;

/// Ends the deployment's wait for its template. Fails only to have the run read again.
pub async fn write(writer: &mut Writer<'_>, wake: &Wake<'_>) -> Result<(), Failure> {
    let target = &writer.names.machine_deployment;
    if writer.memory.failed_wakes >= MOST_ATTEMPTS {
        return Ok(());
    }
    let Err(failure) = writer.patch(target, &wake.patch, wake.deployment).await else {
        writer.record(Change::Wake(target.clone()));
        return Ok(());
    };
    writer.memory.failed_wakes += 1;
    if failure.is_to_read_again() && writer.memory.failed_wakes < MOST_ATTEMPTS {
        return Err(failure);
    }
    let cause = failure.problem.cause;
    writer.warn(Problem::new(
        format!("{target} was not woken, so if it was waiting for this template, it may wait as long again: {cause}"),
        "run again, or change any annotation on it",
    ));
    Ok(())
}
