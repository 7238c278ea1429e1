//! Keeps a pool reconciled, by running the one reconcile whenever something that it reads changes.

mod metrics;
mod pacing;
mod server;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use metrics::Metrics;
use pacing::Pacing;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};

use crate::api::{Api, ApiError, Target, fingerprint};
use crate::execute::event;
use crate::failure::{Advice, Failure};
use crate::gather::Patience;
use crate::pool::{InvalidPool, Pool, Source};
use crate::reconcile::reconcile;
use crate::report::{Action, Report};

/// Changes come in bursts, such as the objects of one Helm upgrade.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// Reading the path anew sees a ConfigMap's symlink swap, which inotify on the file would miss.
const FILE_CHECK: Duration = Duration::from_secs(1);

pub struct Watch<'a> {
    pub api: Api,
    pub sources: Vec<Source>,
    pub load: &'a dyn Fn(&[Source]) -> Result<Pool, InvalidPool>,
    /// The limit of each pass.
    pub timeout: Duration,
    pub listen: Option<SocketAddr>,
}

#[derive(Default)]
struct State {
    metrics: Arc<Metrics>,
    pacing: Pacing,
    /// What the last pass said, so that a lasting state is not logged again and again.
    failure: Option<Failure>,
    warnings: Vec<Advice>,
    paused: bool,
}

impl Watch<'_> {
    /// Returns once a signal has come and the pass under way has ended.
    pub async fn run(mut self, mut pool: Pool) -> Result<(), Failure> {
        let mut state = State::default();
        if let Some(address) = self.listen {
            server::start(address, Arc::clone(&state.metrics)).await?;
        }
        while let Some(next) = self.follow(&pool, &mut state).await {
            tracing::info!("the pool file changed");
            pool = next;
        }
        tracing::info!("stopping");
        Ok(())
    }

    /// Serves one version of the pool file, and returns the next.
    async fn follow(&mut self, pool: &Pool, state: &mut State) -> Option<Pool> {
        tracing::info!("watching for {}", pool.names.template);
        let targets = pool.targets();
        let mut updates = self.api.follow_all(&targets);
        let mut latest: HashMap<&Target, Option<u64>> = HashMap::new();
        let mut blind: HashMap<&Target, ApiError> = HashMap::new();
        let mut file_checks = interval(FILE_CHECK);
        file_checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut due, mut settled) = (Instant::now(), None);
        loop {
            tokio::select! {
                biased;
                () = self.api.limit.stopped() => return None,
                _ = file_checks.tick() => {
                    if let Some(next) = self.reload(pool, state).await {
                        return Some(next);
                    }
                }
                () = sleep_until(due) => {
                    self.pass(pool, state).await;
                    due = state.pacing.next_unprompted();
                }
                Some((target, update)) = updates.next() => match update {
                    Ok(object) => {
                        latest.insert(target, fingerprint(object.as_ref()));
                        settled.get_or_insert_with(|| Instant::now() + DEBOUNCE);
                    }
                    Err(error) => {
                        if blind.insert(target, error.clone()).as_ref() != Some(&error) {
                            tracing::warn!("changes to {target} may be seen late: {}", Failure::from(error));
                        }
                    }
                },
                () = sleep_until(settled.unwrap_or(due)), if settled.is_some() => {
                    settled = None;
                    // The echo of our own write, and a change of status alone, are no news.
                    if latest.drain().any(|(target, fingerprint)| !self.api.has_seen(target, fingerprint)) {
                        due = due.min(state.pacing.next_prompted());
                    }
                }
            }
        }
    }

    async fn pass(&self, pool: &Pool, state: &mut State) {
        let (api, start) = (self.api.within(self.api.limit.renewed(self.timeout)), Instant::now());
        api.forget_seen();
        let report = reconcile(&api, pool, Patience::ReportAtOnce).await;
        let is_waiting = report
            .failure
            .as_ref()
            .is_some_and(|failure| failure.reason.is_worth_waiting());
        state.metrics.record(&report, is_waiting, start.elapsed());
        state.pacing.record(&report);
        for warning in report
            .warnings
            .iter()
            .filter(|warning| !state.warnings.contains(warning))
        {
            tracing::warn!("{warning}");
        }
        let is_news = report.failure != state.failure;
        match (&report.failure, &report.workers) {
            (Some(_), _) if !is_news => {}
            (Some(_), _) if is_waiting => tracing::info!("waiting: {}", report.summary()),
            (Some(_), _) => tracing::error!("{}", report.summary()),
            (None, Some(workers)) => tracing::info!("{workers}"),
            (None, None) if is_news || report.action() != Action::Unchanged => {
                tracing::info!("{} is up to date", pool.names.template)
            }
            (None, None) => tracing::debug!("nothing to change"),
        }
        if !report.changes.is_empty() || (is_news && !is_waiting && !api.limit.is_stopped()) {
            event::record(&api, &report).await;
        }
        (state.failure, state.warnings, state.paused) = (report.failure, report.warnings, report.paused);
    }

    async fn reload(&mut self, pool: &Pool, state: &State) -> Option<Pool> {
        let sources: Vec<Source> = self.sources.iter().map(Source::read_again).collect();
        if sources == self.sources {
            return None;
        }
        // An editor that saves in place shows half a file for a moment, and half a file can be valid.
        tokio::time::sleep(DEBOUNCE).await;
        if !sources.iter().all(|source| *source == source.read_again()) {
            return None;
        }
        self.sources = sources;
        let loaded = (self.load)(&self.sources);
        state.metrics.set_pool_file_valid(loaded.is_ok());
        if let Err(invalid) = &loaded {
            let failure = invalid.failure().context("kept the last good pool file");
            let report = Report::failed(Some(pool.names.template.clone()), false, failure);
            tracing::error!("{}", report.summary());
            if !state.paused {
                event::record(&self.api, &report).await;
            }
        }
        loaded.ok()
    }
}
