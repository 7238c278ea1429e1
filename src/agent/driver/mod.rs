//! Runs passes over one pool until one is done. `apply`, its dry run and `watch` all go through here.

mod begun;
mod seen;
mod wait;

use std::time::Duration;

pub use seen::Seen;
use tracing::{Instrument, Span};
pub use wait::{Waiter, warn_if_new};

use crate::agent::execute::{Memory, Progress};
pub use crate::agent::pass::Rendered;
use crate::agent::pass::{Pass, pass};
use crate::agent::report::{Report, event};
use crate::agent::{gather, plan};
use crate::kube::Api;
use crate::pool::{InvalidPool, Pool, Source};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::{kinds, logging};

/// Makes a pool of its files, with the command line's flags.
pub type Load<'a> = &'a dyn Fn(&[Source]) -> Result<Pool, Box<InvalidPool>>;

/// Who runs the passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One run, which waits for whatever is missing.
    Waiting,
    /// One run, which reports what is missing.
    Reporting,
    /// Run after run. Each reports what is missing, and serves the last good pool file while the newest will not do.
    Watching,
}

/// All that is kept of one pool.
pub struct Driver<'a> {
    mode: Mode,
    load: Load<'a>,
    /// What the newest pool file makes.
    newest: Result<Pool, Box<InvalidPool>>,
    /// Whether that has ever rendered. Only a render shows that a file can be served.
    has_rendered: bool,
    last_good: Option<Pool>,
    /// The objects as the last run saw them.
    pub seen: Seen,
}

/// A finished run: its report, and what it learnt on the way.
#[derive(Default)]
pub struct Run {
    pub report: Report,
    /// `None` if the run ended before it had rendered.
    pub rendered: Option<Rendered>,
    /// Why the newest pool file was set aside for the last good one, if it was.
    pub bad_edit: Option<Failure>,
    is_paused: bool,
    template_uid: Option<String>,
}

impl Run {
    /// Records a report on this run's pool as an Event, unless the run found the cluster paused.
    pub async fn record_event(&self, api: &Api, report: &Report) {
        if !self.is_paused {
            event::record(api, report, self.template_uid.clone()).await;
        }
    }
}

impl<'a> Driver<'a> {
    /// `load` is called only if the pool file changes.
    pub fn new(pool: Result<Pool, Box<InvalidPool>>, load: Load<'a>, mode: Mode) -> Self {
        Self {
            mode,
            load,
            newest: pool,
            has_rendered: false,
            last_good: None,
            seen: Seen::default(),
        }
    }

    /// Names the pool on each line of the log.
    pub fn span(&self) -> Span {
        let pool = self.newest.as_ref().ok().or(self.last_good.as_ref());
        pool.map_or_else(Span::none, |pool| logging::pool_span(&pool.names.machine_deployment))
    }

    /// Goes on with an edited pool file.
    pub fn edit(&mut self, sources: &[Source]) {
        tracing::info!("the pool file changed; going on with the new one");
        let before = std::mem::replace(&mut self.newest, (self.load)(sources));
        if self.mode == Mode::Watching && (self.has_rendered || self.last_good.is_none()) {
            self.last_good = before.ok();
        }
        self.has_rendered = false;
        // The last good pool stays in force until the present file is edited again.
        if let Some(pool) = self.last_good.as_mut().filter(|pool| pool.holder().is_some()) {
            pool.expected_file = sources.first().cloned();
        }
    }

    /// Runs passes until one is done, or has failed for good, or until the deadline.
    pub async fn run(&mut self, api: &Api) -> Run {
        let mut run = Run::default();
        let mut progress = Progress::default();
        let mut waiter = Waiter::new(self.mode == Mode::Waiting);
        // Whoever runs `apply` ahead of the control plane means to create one. `watch` may just have outlived it.
        let mut may_precede_control_plane = self.mode != Mode::Watching;
        let ending = loop {
            let span = self.span();
            let round = self.round(api, &mut run, &mut progress, may_precede_control_plane);
            let result = round.instrument(span.clone()).await;
            may_precede_control_plane = false;
            let Err(failure) = result else {
                break Ok(());
            };
            if let Err(failure) = waiter.after(api, failure, &self.seen).instrument(span).await {
                break Err(failure);
            }
        };
        run.report.failure = ending.err();
        run.report.dry_run = api.dry_run;
        run.report.outcome = progress.outcome;
        run
    }

    /// One pass with the newest pool file. If that does not get as far as a render, another with the last good one.
    async fn round(
        &mut self,
        api: &Api,
        run: &mut Run,
        progress: &mut Progress,
        is_ahead: bool,
    ) -> Result<(), Failure> {
        self.seen = Seen::default();
        run.bad_edit = None;
        let mut last = None;
        match &self.newest {
            Ok(pool) => {
                let pass = pass(api, pool, progress, is_ahead).await;
                self.seen.add(&pass.objects);
                if pass.rendered.is_some() {
                    self.has_rendered = true;
                    self.last_good = None;
                }
                last = Some((pool, pass));
            }
            Err(invalid) if self.last_good.is_none() => {
                run.report.template.clone_from(&invalid.template);
                run.is_paused = false;
                return Err(invalid.failure.clone());
            }
            Err(invalid) => run.bad_edit = Some(invalid.failure.clone()),
        }
        if let Some(pool) = &self.last_good {
            let pass = pass(api, pool, progress, is_ahead).await;
            self.seen.add(&pass.objects);
            // What stops both files, such as a pause, says nothing against the edit.
            if let Some((
                _,
                Pass {
                    result: Err(failure), ..
                },
            )) = last
                && (pass.rendered.is_some() || failure.reason == Reason::InvalidPool)
                && !failure.is_to_read_again()
            {
                run.bad_edit = Some(failure);
            }
            last = Some((pool, pass));
        }
        let (pool, pass) = last.expect("a pool file is either valid or has a predecessor");

        if let Some(before) = progress.memory.before_trigger.take().filter(|_| !api.dry_run) {
            let begun = begun::until_begun(api, &pool.names.machine_deployment, &before).await;
            progress.outcome.rollout_begun = Some(begun.is_ok());
            progress.outcome.warnings.extend(begun.err());
        }
        let template = pass.objects.present(&pool.names.template);
        run.template_uid = template.and_then(|template| template.metadata.uid.clone());
        run.is_paused = gather::is_paused(pool, &pass.objects);
        run.report.template = Some(pool.names.template.clone());
        run.report.roll_command =
            plan::rollout::command(&pool.names.machine_deployment, &api.version(&kinds::MACHINE_DEPLOYMENT));

        if let Some(newer) = newer_file(api, pool, &pass, progress).await {
            self.edit(&[newer]);
            progress.memory = Memory::default();
            if progress.outcome.changes.is_empty() {
                // They were about a file that no longer counts.
                progress.outcome.warnings.clear();
            }
            return Err(Failure::read_again(Duration::ZERO, "the pool file had just changed"));
        }
        run.rendered = pass.rendered;
        pass.result
    }
}

/// The stored pool file that has superseded the one with which `pass` was made, if any.
///
/// No write can expect another object to be unchanged. So a run that wrote looks once more at its end, in case the
/// file's successor came, and its own run ended, between this one's read and its write.
async fn newer_file(api: &Api, pool: &Pool, pass: &Pass, progress: &mut Progress) -> Option<Source> {
    let holder = pool.holder()?;
    if let Some(newer) = pool.newer_file(pass.objects.present(holder)) {
        return Some(newer);
    }
    let reads_again = pass.result.as_ref().is_err_and(Failure::is_to_read_again);
    if api.dry_run || reads_again || progress.outcome.changes.is_empty() {
        return None;
    }
    match api.get(holder).await {
        Ok(object) => pool.newer_file(object.as_ref()),
        Err(error) => {
            let problem = format!("cannot tell whether the pool file changed during this run: {error}");
            progress.outcome.warnings.push(Problem::new(problem, "run again"));
            None
        }
    }
}
