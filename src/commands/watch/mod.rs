//! Keeps a pool reconciled, by running the one reconcile whenever something that it reads changes.

mod metrics;
mod pacing;
mod seen;
mod server;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use metrics::Metrics;
use pacing::Pacing;
use seen::{Fingerprint, Seen};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, sleep_until};
use tracing::Instrument;

use crate::agent::execute::Outcome;
use crate::agent::gather::{self, IfMissing};
use crate::agent::reconcile::reconcile;
use crate::agent::report::{Report, event};
use crate::client::{Api, ApiError};
use crate::commands::pool_file;
use crate::config::pool::{InvalidPool, Pool, Source};
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::Target;
use crate::support::logging;

/// Changes come in bursts, such as the objects of one Helm upgrade.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// Reading the path anew sees a ConfigMap's symlink swap, which inotify on the file would miss.
const FILE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// What `watch` is started with.
pub struct Watch<'a> {
    pub api: Api,
    /// The paths given with `--file`.
    pub paths: &'a [PathBuf],
    /// The pool files, as they were last read.
    pub sources: Vec<Source>,
    /// Makes a pool of them, with the command line's flags.
    pub load: &'a dyn Fn(&[Source]) -> Result<Pool, InvalidPool>,
    /// How long each pass may take.
    pub timeout: Duration,
    /// Where to serve probes and metrics.
    pub listen: Option<SocketAddr>,
}

/// What outlives a pass, and a version of the pool file.
#[derive(Default)]
struct State {
    metrics: Arc<Metrics>,
    pacing: Pacing,
    last_pass: LastPass,
    /// The pool before the latest edit, until that has rendered. Only a render shows that its patches merge.
    last_good: Option<Pool>,
    /// What a pass wrote before it found its pool file superseded. The next pass reports it.
    unreported: Outcome,
}

/// Why `watch` stops serving one version of the pool file.
enum Ending {
    Edited(Vec<Source>),
    BackTo(Box<Pool>),

    Signalled,
}

#[derive(Default)]
struct LastPass {
    seen: Seen,
    /// Kept, like the warnings, so that a lasting state is not logged again and again.
    failure: Option<Failure>,
    warnings: Vec<Advice>,
    was_paused: bool,
    /// All that it read.
    targets: Vec<Target>,
}

impl State {
    /// The pool to go back to, if the last pass found the edited one invalid.
    fn take_back_bad_edit(&mut self) -> Option<Pool> {
        if self.last_pass.failure.as_ref()?.reason != Reason::InvalidPool {
            return None;
        }
        let last_good = self.last_good.take()?;
        tracing::error!("kept the last good pool file");
        self.metrics.set_pool_file_valid(false);
        Some(last_good)
    }
}

impl Watch<'_> {
    /// Returns once a signal has come and the pass under way has ended. Fails only if it cannot listen.
    pub async fn run(mut self, mut pool: Pool) -> Result<(), Failure> {
        let mut state = State::default();
        if let Some(address) = self.listen {
            server::start(address, Arc::clone(&state.metrics)).await?;
        }
        loop {
            let span = logging::pool_span(&pool.names.machine_deployment);
            match self.serve(&pool, &mut state).instrument(span.clone()).await {
                Ending::Edited(sources) => {
                    self.sources = sources;
                    if let Some(edited) = self.reload(&pool, &state).instrument(span).await {
                        let before = std::mem::replace(&mut pool, edited);
                        state.last_good.get_or_insert(before);
                    }
                }
                Ending::BackTo(last_good) => pool = *last_good,

                Ending::Signalled => return Ok(()),
            }
            // The last good pool stays in force until the present file is edited again.
            if pool.holder().is_some() {
                pool.expected_file = self.sources.first().cloned();
            }
        }
    }

    /// Serves one version of the pool file. Its first pass tells which objects to watch.
    async fn serve(&self, pool: &Pool, state: &mut State) -> Ending {
        tracing::info!("watching for {}", pool.names.template);
        let mut first_pass = Instant::now();
        loop {
            match self.follow(pool, state, first_pass).await {
                Some(ending) => return ending,
                None => first_pass = state.pacing.next_unprompted(),
            }
        }
    }

    /// Watches what the last pass read. Gives `None` once a pass has read other objects.
    async fn follow(&self, pool: &Pool, state: &mut State, first_pass: Instant) -> Option<Ending> {
        let targets = state.last_pass.targets.clone();
        let mut updates = self.api.follow_all(&Vec::from_iter(&targets));
        let mut file_checks = interval(FILE_CHECK_INTERVAL);
        file_checks.set_missed_tick_behavior(MissedTickBehavior::Delay);

        let mut next_pass = first_pass;
        let mut burst: HashMap<&Target, Fingerprint> = HashMap::new();
        let mut burst_ends = Instant::now();
        let mut watch_errors: HashMap<&Target, ApiError> = HashMap::new();
        loop {
            tokio::select! {
                biased;
                () = self.api.deadline.signalled() => {
                    tracing::info!("stopping");
                    return Some(Ending::Signalled);
                }
                _ = file_checks.tick(), if pool.holder().is_none() => {
                    if let Some(sources) = self.edited_files().await {
                        return Some(Ending::Edited(sources));
                    }
                }
                () = sleep_until(next_pass) => {
                    if let Some(newer) = self.pass(pool, state).await {
                        return Some(Ending::Edited(vec![newer]));
                    }
                    if let Some(last_good) = state.take_back_bad_edit() {
                        return Some(Ending::BackTo(Box::new(last_good)));
                    }
                    if state.last_pass.targets != targets {
                        return None;
                    }
                    next_pass = state.pacing.next_unprompted();
                }
                Some((target, update)) = updates.next() => match update {
                    Ok(object) => {
                        if pool.holder() == Some(target)
                            && let Some(newer) = pool.newer_file(object.as_ref())
                        {
                            return Some(Ending::Edited(vec![newer]));
                        }
                        if burst.is_empty() {
                            burst_ends = Instant::now() + DEBOUNCE;
                        }
                        burst.insert(target, Fingerprint::of(target, object.as_ref()));
                    }
                    Err(error) => {
                        let last_error = watch_errors.insert(target, error.clone());
                        if last_error.as_ref() != Some(&error) {
                            tracing::warn!("changes to {target} may be seen late: {}", Failure::from(error));
                        }
                    }
                },
                () = sleep_until(burst_ends), if !burst.is_empty() => {
                    let seen = &state.last_pass.seen;
                    if burst.drain().any(|(target, fingerprint)| seen.has_changed(target, fingerprint)) {
                        next_pass = next_pass.min(state.pacing.next_prompted());
                    }
                }
            }
        }
    }

    /// Reconciles once. Returns the newer pool file, if the pass found one in the cluster before its watch did.
    async fn pass(&self, pool: &Pool, state: &mut State) -> Option<Source> {
        let started = Instant::now();
        let api = self.api.with_timeout(self.timeout);
        let mut run = reconcile(&api, pool, IfMissing::Fail).await;
        run.report.continue_from(std::mem::take(&mut state.unreported));
        if let Some(holder) = pool.holder()
            && let Some(newer) = pool.newer_file(run.objects.present(holder))
        {
            state.unreported = run.report.outcome;
            return Some(newer);
        }
        state.metrics.record(&run, started.elapsed());
        state.pacing.record(&run);
        if run.rendered.is_some() {
            state.last_good = None;
        }
        log_what_is_new(pool, &run.report, &state.last_pass);

        let report = &run.report;
        let is_new_failure = report.failure != state.last_pass.failure && !report.is_waiting();
        let has_changes = !report.outcome.changes.is_empty();
        if has_changes || (is_new_failure && !api.deadline.is_signalled()) {
            run.record_event(&api, pool).await;
        }
        state.last_pass = LastPass {
            seen: Seen::of(&run.objects),
            was_paused: gather::is_paused(pool, &run.objects),
            targets: gather::targets(pool, &run.objects),
            failure: run.report.failure,
            warnings: run.report.outcome.warnings,
        };
        None
    }

    /// The pool's files, if they have changed on disk.
    async fn edited_files(&self) -> Option<Vec<Source>> {
        let sources = self.read_files_again();
        if sources == self.sources {
            return None;
        }
        // An editor that saves in place shows half a file for a moment, and half a file can be valid.
        sleep(DEBOUNCE).await;
        (sources == self.read_files_again()).then_some(sources)
    }

    /// Stdin or a pipe would now read as empty, so its first text stands.
    fn read_files_again(&self) -> Vec<Source> {
        let mut sources = self.sources.clone();
        for (path, source) in self.paths.iter().zip(&mut sources) {
            let is_stream = path == "-" || (path.exists() && !path.is_file());
            if !is_stream {
                *source = pool_file::read(path);
            }
        }
        sources
    }

    /// The pool that the edited files make, if they are valid.
    async fn reload(&self, last_good: &Pool, state: &State) -> Option<Pool> {
        tracing::info!("the pool file changed");
        let loaded = (self.load)(&self.sources);
        state.metrics.set_pool_file_valid(loaded.is_ok());
        if let Err(invalid) = &loaded {
            let failure = invalid.failure().context("kept the last good pool file");
            let report = Report::failed(Some(last_good.names.template.clone()), false, failure);
            tracing::error!("{}", report.summary());
            if !state.last_pass.was_paused {
                event::record(&self.api, &report, None).await;
            }
        }
        loaded.ok()
    }
}

/// Logs what this pass has to say that the last one did not.
fn log_what_is_new(pool: &Pool, report: &Report, last_pass: &LastPass) {
    for warning in &report.outcome.warnings {
        if !last_pass.warnings.contains(warning) {
            tracing::warn!("{warning}");
        }
    }
    if report.failure.is_some() {
        if report.failure == last_pass.failure {
            return;
        }
        if report.is_waiting() {
            tracing::info!("waiting: {}", report.summary());
        } else {
            tracing::error!("{}", report.summary());
        }
    } else if let Some(effect) = report.effect_on_workers() {
        tracing::info!("{effect}");
    } else if last_pass.failure.is_some() || !report.outcome.changes.is_empty() {
        tracing::info!("{} is up to date", pool.names.template);
    } else {
        tracing::debug!("nothing to change");
    }
}
