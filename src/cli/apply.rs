//! `apply`: one run of the driver.

use tracing::Instrument;

use super::args::ApplyArgs;
use super::output;
use super::session::{Session, WAITING_TIMEOUT};
use crate::agent::driver::{Driver, Mode, Run};
use crate::agent::execute::Action;
use crate::agent::managed;
use crate::agent::report::Report;
use crate::diagnose::Subject;
use crate::kube::{Api, Objects};
use crate::pool::Source;
use crate::support::failure::Failure;

/// The exit code of `--dry-run --exit-code` when something would change.
const WOULD_CHANGE: u8 = 3;

/// Reconciles, and returns the exit code. Whatever goes wrong is in the report.
pub async fn apply(args: &ApplyArgs) -> u8 {
    let mut session = Session::new(&args.common).await;
    let api = if args.dry_run {
        session.reader()
    } else {
        session.writer(WAITING_TIMEOUT)
    };
    let waits = !args.dry_run || args.common.connection.timeout.is_some();
    match (find_pool_file(args, &mut session, &api, waits).await, &api) {
        (Err(failure), _) => return finish(args, &Report::failed(None, args.dry_run, failure)),
        (Ok(Some(labelled)), Ok(api)) => return Box::pin(apply_labelled(args, api, labelled)).await,
        _ => {}
    }
    let load = |sources: &[Source]| session.load(sources);
    let (pool, api) = match (load(&session.sources), api) {
        (pool, Ok(api)) => (pool, api),
        (Ok(pool), Err(failure)) => {
            return finish(args, &Report::failed(Some(pool.names.template), args.dry_run, failure));
        }
        (Err(invalid), Err(_)) => {
            return finish(args, &Report::failed(invalid.template, args.dry_run, invalid.failure));
        }
    };

    let mut driver = Driver::new(pool, &load, if waits { Mode::Waiting } else { Mode::Reporting });
    let run = driver.run(&api).await;
    conclude(args, &api, &run).instrument(driver.span()).await
}

/// Whoever names one pool has chosen to roll it, so it needs no place among the fleet's rollouts.
async fn apply_labelled(args: &ApplyArgs, api: &Api, subject: Subject) -> u8 {
    let target = subject.pool.names.machine_deployment;
    let own = subject.own_file.expect("the pool was found by its label");
    let read = async |objects: &mut Objects| managed::read(api, &target, &own, objects).await;
    let mut driver = Driver::of_labelled(Mode::Waiting);
    let run = driver.run_labelled(api, &mut None, read).await;
    conclude(args, api, &run).instrument(driver.span()).await
}

async fn conclude(args: &ApplyArgs, api: &Api, run: &Run) -> u8 {
    // The termination log comes first, since a Pod may be killed while its Event is on the way.
    let exit_code = finish(args, &run.report);
    run.record_event(api, &run.report).await;
    exit_code
}

/// Returns the pool if it is a labelled one. Any other's file is then in the `session`.
async fn find_pool_file(
    args: &ApplyArgs,
    session: &mut Session<'_>,
    api: &Result<Api, Failure>,
    waits: bool,
) -> Result<Option<Subject>, Failure> {
    let mut labelled = None;
    if let Some(name) = &args.name {
        labelled = session.find(api.as_ref().map_err(Failure::clone)?, name).await?;
    }
    session.read_stored_file(api, waits).await?;
    Ok(labelled)
}

/// Prints a report, and returns the exit code.
pub fn finish(args: &ApplyArgs, report: &Report) -> u8 {
    output::termination_log(report, args.termination_log.as_deref());
    output::report(report, args.output);
    exit_code(args, report)
}

/// What the process exits with after this report.
pub fn exit_code(args: &ApplyArgs, report: &Report) -> u8 {
    match &report.failure {
        Some(failure) => failure.reason.exit_code(),
        None if args.exit_code && report.action() != Action::Unchanged => WOULD_CHANGE,
        None => 0,
    }
}
