//! `watch`: runs the driver whenever something that it read changes.

mod files;
mod metrics;
mod pacing;
mod server;

use std::sync::Arc;
use std::time::Duration;

use metrics::Metrics;
use pacing::Pacing;
use tokio::time::{Instant, sleep, sleep_until};
use tracing::Instrument;

use super::args::WatchArgs;
use super::session::{INTERACTIVE_TIMEOUT, Session};
use crate::agent::driver::{Driver, Mode, Run, warn_if_new};
use crate::agent::report::Report;
use crate::kube::{Api, ApiError};
use crate::pool::Source;
use crate::support::failure::{Failure, Problem};

/// Changes come in bursts, such as the objects of one Helm upgrade.
const DEBOUNCE: Duration = Duration::from_millis(200);

/// What the last run had to say, so that a lasting state is not logged again and again.
#[derive(Default)]
struct Said {
    failure: Option<Failure>,
    warnings: Vec<Problem>,
    bad_edit: Option<Failure>,
    watch_error: Option<ApiError>,
}

/// Keeps the pool reconciled until a signal has come and the run under way has ended. Fails only if it cannot start.
pub async fn watch(args: &WatchArgs) -> Result<(), Failure> {
    let mut session = Session::new(&args.common).await;
    let timeout = args.common.connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT);
    let api = session.writer(timeout);
    session.read_stored_file(&api, true).await?;
    let pool = session.pool()?;
    let api = api?;
    api.log_in().await?;

    let metrics = Arc::new(Metrics::default());
    if let Some(address) = args.listen {
        server::start(address, Arc::clone(&metrics)).await?;
    }
    let template = pool.names.template.clone();
    let load = |sources: &[Source]| session.load(sources);
    let mut driver = Driver::new(Ok(pool), &load, Mode::Watching);
    driver.span().in_scope(|| tracing::info!("watching for {template}"));
    let mut sources = session.sources.clone();
    let mut pacing = Pacing::default();
    let mut said = Said::default();
    loop {
        let started = Instant::now();
        let run = driver.run(&api.with_timeout(timeout)).await;
        metrics.record(&run, started.elapsed());
        pacing.record(&run);
        say_what_is_new(&api, run, &mut said).instrument(driver.span()).await;

        tokio::select! {
            biased;
            () = api.deadline.signalled() => break,
            edited = files::until_edited(&args.common.given.files, &sources) => {
                sources = edited;
                driver.span().in_scope(|| driver.edit(&sources));
            }
            () = until_news(&api, &driver, &mut pacing, &mut said) => {}
        }
    }
    driver.span().in_scope(|| tracing::info!("stopping"));
    Ok(())
}

/// Returns when an object has changed or may have, or when it is time for a run anyway.
async fn until_news(api: &Api, driver: &Driver<'_>, pacing: &mut Pacing, said: &mut Said) {
    let watched = tokio::select! {
        watched = driver.seen.until_change(api, pacing.pause_after_broken_watch()) => watched,
        () = sleep_until(pacing.next_unprompted()) => Ok(()),
    };
    pacing.record_watch(watched.is_ok());
    driver.span().in_scope(|| warn_if_new(watched, &mut said.watch_error));
    sleep(DEBOUNCE).await;
    sleep_until(pacing.next_prompted()).await;
}

async fn say_what_is_new(api: &Api, run: Run, said: &mut Said) {
    let report = &run.report;
    if let Some(failure) = run.bad_edit.clone().filter(|_| run.bad_edit != said.bad_edit) {
        let of_edit = Report::failed(
            report.template.clone(),
            false,
            failure.context("kept the last good pool file"),
        );
        tracing::error!("{}", of_edit.summary());
        run.record_event(api, &of_edit).await;
    }
    log_what_is_new(report, said);
    let is_new_failure = report.failure.is_some() && report.failure != said.failure && !report.is_waiting();
    if !report.outcome.changes.is_empty() || (is_new_failure && !api.deadline.is_signalled()) {
        run.record_event(api, report).await;
    }
    said.bad_edit = run.bad_edit;
    said.failure = run.report.failure;
    said.warnings = run.report.outcome.warnings;
}

fn log_what_is_new(report: &Report, said: &Said) {
    for warning in &report.outcome.warnings {
        if !said.warnings.contains(warning) {
            tracing::warn!("{warning}");
        }
    }
    if report.failure.is_some() {
        if report.failure == said.failure {
            return;
        }
        if report.is_waiting() {
            tracing::info!("waiting: {}", report.summary());
        } else {
            tracing::error!("{}", report.summary());
        }
    } else if let Some(effect) = report.effect_on_workers() {
        tracing::info!("{effect}");
    } else if let Some(template) = &report.template
        && (said.failure.is_some() || !report.outcome.changes.is_empty())
    {
        tracing::info!("{template} is up to date");
    } else {
        tracing::debug!("nothing to change");
    }
}
