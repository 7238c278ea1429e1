//! `apply`: one reconcile, and another for each time that a stored pool file changes meanwhile.

use tracing::Instrument;

use super::args::ApplyArgs;
use super::output;
use super::session::{Session, WAITING_TIMEOUT};
use crate::agent::execute::{Action, Outcome};
use crate::agent::gather::IfMissing;
use crate::agent::reconcile::{Run, reconcile};
use crate::agent::report::{Report, event};
use crate::client::Api;
use crate::config::pool::{Pool, Source};
use crate::support::failure::{Advice, Failure};
use crate::support::logging;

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
    let if_missing = if args.dry_run && args.common.connection.timeout.is_none() {
        IfMissing::Fail
    } else {
        IfMissing::Wait
    };
    if let Err(failure) = read_stored_file(args, &mut session, &api, if_missing).await {
        return finish_without_run(args, None, &Report::failed(None, args.dry_run, failure)).await;
    }

    let mut earlier = Outcome::default();
    let (template, failure) = loop {
        let (pool, api) = match (session.load(&session.sources), &api) {
            (Ok(pool), Ok(api)) => (pool, api),
            (Ok(pool), Err(failure)) => break (Some(pool.names.template), failure.clone()),
            (Err(invalid), _) => break (invalid.template.clone(), invalid.failure()),
        };
        let span = logging::pool_span(&pool.names.machine_deployment);
        let mut run = reconcile(api, &pool, if_missing).await;
        let newer = newer_file(api, &pool, &mut run).instrument(span.clone()).await;
        run.report.continue_from(earlier);
        let Some(newer) = newer else {
            return finish(args, api, &pool, &run).instrument(span).await;
        };
        span.in_scope(|| tracing::info!("the pool file changed; going on with the new one"));
        session.sources = vec![newer];
        earlier = run.report.outcome;
    };
    let mut report = Report::failed(template, args.dry_run, failure);
    report.continue_from(earlier);
    finish_without_run(args, api.as_ref().ok(), &report).await
}

async fn read_stored_file(
    args: &ApplyArgs,
    session: &mut Session<'_>,
    api: &Result<Api, Failure>,
    if_missing: IfMissing,
) -> Result<(), Failure> {
    if let Some(name) = &args.name {
        session.find_holder(api.as_ref().map_err(Failure::clone)?, name).await?;
    }
    session.read_stored_file(api, if_missing).await
}

/// The pool file that has superseded the one with which `run` was made, if any.
///
/// No write can expect another object to be unchanged. So a run that wrote looks once more, in case the file's
/// successor came, and its own run ended, between this one's read and its write.
async fn newer_file(api: &Api, pool: &Pool, run: &mut Run) -> Option<Source> {
    let holder = pool.holder()?;
    if let Some(newer) = pool.newer_file(run.objects.present(holder)) {
        return Some(newer);
    }
    if api.dry_run || run.report.outcome.changes.is_empty() {
        return None;
    }
    match api.get(holder).await {
        Ok(object) => pool.newer_file(object.as_ref()),
        Err(error) => {
            let problem = format!("cannot tell whether the pool file changed during this run: {error}");
            run.report.outcome.warnings.push(Advice::new(problem, "run again"));
            None
        }
    }
}

async fn finish(args: &ApplyArgs, api: &Api, pool: &Pool, run: &Run) -> u8 {
    output::termination_log(&run.report, args.termination_log.as_deref());
    run.record_event(api, pool).await;
    output::report(&run.report, args.output);
    exit_code(args, &run.report)
}

/// Prints a report, and returns the exit code. With an `api`, a real run also leaves its Event.
pub async fn finish_without_run(args: &ApplyArgs, api: Option<&Api>, report: &Report) -> u8 {
    output::termination_log(report, args.termination_log.as_deref());
    if let Some(api) = api {
        event::record(api, report, None).await;
    }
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
