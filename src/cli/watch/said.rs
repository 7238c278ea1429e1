//! Logs and records as Events what a run has to say, unless the last run has said the same.

use std::time::Duration;

use tokio::time::Instant;

use crate::agent::driver::Run;
use crate::agent::report::Report;
use crate::kube::Api;
use crate::support::failure::{Failure, Problem};

/// The apiserver keeps an Event for an hour, so one for a lasting failure is repeated before that.
const EVENT_INTERVAL: Duration = Duration::from_mins(45);

/// What the last run had to say, so that a lasting state is not logged again and again.
#[derive(Default)]
pub struct Said {
    failure: Option<Failure>,
    warnings: Vec<Problem>,
    bad_edit: Option<Failure>,
    last_event: Option<Instant>,
}

/// A wait is an Event only where the run has another subject than its template, which may be what is awaited.
pub async fn say_what_is_new(api: &Api, run: Run, said: &mut Said) {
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
    let is_worth_an_event = report.failure.is_some() && (!report.is_waiting() || run.subject.is_some());
    let is_due = report.failure != said.failure || said.last_event.is_some_and(|time| time.elapsed() > EVENT_INTERVAL);
    if !report.outcome.changes.is_empty() || (is_worth_an_event && is_due && !api.deadline.is_signalled()) {
        run.record_event(api, report).await;
        said.last_event = Some(Instant::now());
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
