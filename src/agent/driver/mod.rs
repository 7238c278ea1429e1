//! Runs passes over one pool until one is done. `apply`, its dry run and `watch` all go through here.

mod begun;
mod seen;
mod wait;

use std::time::Duration;

pub use seen::Seen;
use tracing::{Instrument, Span};
pub use wait::{Waiter, warn_if_new};

use crate::agent::execute::{Memory, Progress};
use crate::agent::managed::{Places, Settings};
pub use crate::agent::pass::Rendered;
use crate::agent::pass::{Pass, Start, pass};
use crate::agent::report::{Report, event};
use crate::agent::{gather, plan};
use crate::kube::{Api, Objects};
use crate::pool::{InvalidPool, Pool, Source};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::Target;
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
    /// Set if a rollout needs one of these.
    pub places: Option<&'a Places>,
}

/// A finished run: its report, and what it learnt on the way.
#[derive(Default)]
pub struct Run {
    pub report: Report,
    /// `None` if the run ended before it had rendered.
    pub rendered: Option<Rendered>,
    /// Why the newest pool file was set aside for the last good one, if it was.
    pub bad_edit: Option<Failure>,
    /// The objects as its last pass read or left them.
    pub objects: Objects,
    /// Whether it may not write at all, not even an Event.
    pub is_paused: bool,
    /// What its Events are about, if not the template.
    pub subject: Option<Target>,
}

impl Run {
    /// Records a report on this run's pool as an Event, unless the run found the cluster paused.
    pub async fn record_event(&self, api: &Api, report: &Report) {
        if let Some(target) = self
            .subject
            .as_ref()
            .or(report.template.as_ref())
            .filter(|_| !self.is_paused)
        {
            let uid = self
                .objects
                .present(target)
                .and_then(|object| object.metadata.uid.clone());
            event::record(api, report, target, uid).await;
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
            places: None,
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

    /// For a labelled pool, whose settings [`Driver::run_labelled`] reads.
    pub fn of_labelled(mode: Mode) -> Self {
        let failure = Reason::Unavailable.because("the pool's settings have not been read", "run again");
        let unread = Box::new(InvalidPool {
            failure,
            template: None,
        });
        Self::new(Err(unread), &|_| unreachable!("no layer has a holder to follow"), mode)
    }

    /// Runs passes until one is done, or has failed for good, or until the deadline.
    pub async fn run(&mut self, api: &Api) -> Run {
        self.run_after(api, async |_, _| Ok(())).await
    }

    /// As [`Driver::run`], and before each pass has `read` get the pool's settings anew.
    ///
    /// `last_good` are those that last rendered. They are served while newer ones will not do.
    pub async fn run_labelled(
        &mut self,
        api: &Api,
        last_good: &mut Option<Settings>,
        read: impl AsyncFn(&mut Objects) -> Result<Settings, Failure>,
    ) -> Run {
        let mut newest = None;
        let prepare = async |driver: &mut Self, objects: &mut Objects| {
            let settings = read(objects).await?;
            let earlier = last_good
                .as_ref()
                .filter(|earlier| **earlier != settings && earlier.has_names_of(&settings));
            driver.last_good = earlier.and_then(|earlier| earlier.load().ok());
            driver.newest = settings.load();
            driver.has_rendered = false;
            newest = Some(settings);
            Ok(())
        };
        let run = self.run_after(api, prepare).await;
        if self.has_rendered {
            *last_good = newest;
        }
        run
    }

    async fn run_after(
        &mut self,
        api: &Api,
        mut prepare: impl AsyncFnMut(&mut Self, &mut Objects) -> Result<(), Failure>,
    ) -> Run {
        let mut run = Run::default();
        let mut progress = Progress::default();
        let mut waiter = Waiter::new(self.mode == Mode::Waiting);
        // Whoever runs `apply` ahead of the control plane means to create one. `watch` may just have outlived it.
        let mut may_precede_control_plane = self.mode != Mode::Watching;

        let ending = loop {
            progress.decision.renew();
            run.objects = Objects::default();
            let mut result = prepare(self, &mut run.objects).await;
            self.seen = Seen::default();
            self.seen.add(&run.objects);

            let span = self.span();
            if result.is_ok() {
                let start = Start {
                    objects: run.objects.clone(),
                    may_precede_control_plane,
                    places: self.places,
                };
                result = self
                    .round(api, &mut run, &mut progress, start)
                    .instrument(span.clone())
                    .await;
            }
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
        start: Start<'_>,
    ) -> Result<(), Failure> {
        run.bad_edit = None;
        let mut last = None;
        match &self.newest {
            Ok(pool) => {
                let pass = pass(api, pool, progress, start.clone()).await;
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
            let pass = pass(api, pool, progress, start).await;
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

        // With places, it is followed to its end anyway.
        let is_to_be_seen = !api.dry_run && self.places.is_none();
        if let Some(before) = progress.memory.before_trigger.take().filter(|_| is_to_be_seen) {
            let begun = begun::until_begun(api, &pool.names.machine_deployment, &before).await;
            progress.outcome.rollout_begun = Some(begun.is_ok());
            progress.outcome.warnings.extend(begun.err());
        }
        run.is_paused = gather::is_paused(pool, &pass.objects);
        run.report.template = Some(pool.names.template.clone());
        run.report.roll_command =
            plan::rollout::command(&pool.names.machine_deployment, &api.version(&kinds::MACHINE_DEPLOYMENT));

        let newer = newer_file(api, pool, &pass, progress).await;
        run.objects = pass.objects;
        if let Some(newer) = newer {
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
