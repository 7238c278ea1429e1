//! One labelled pool's run, and its verdict.

use std::time::Duration;

use kube::runtime::controller::Action;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until, timeout};
use tracing::Instrument;

use super::Fleet;
use crate::agent::driver::{Driver, Mode, Run};
use crate::agent::managed::{self, Settings};
use crate::cli::watch::DEBOUNCE;
use crate::cli::watch::pacing::{Pacing, RESYNC_INTERVAL};
use crate::cli::watch::said::{Said, say_what_is_new};
use crate::diagnose::fleet::{PoolFiles, left_to_release};
use crate::diagnose::{self, Depth, Diagnosis, TemplateState};
use crate::kube::{Api, Objects};
use crate::support::failure::{Failure, Reason, Retry};
use crate::support::kinds::{self, Target};
use crate::support::object::Fields;
use crate::support::{logging, secrets};

/// Each has about ten requests under way.
const RUNS_AT_ONCE: usize = 12;
/// A run that takes longer is waiting for somebody, and lets the next one start.
const TURN: Duration = Duration::from_secs(2);
/// A verdict holds its turn to the end, so it gets less time than a pass.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(10);
/// One whose time ran out is tried again after this.
const VERDICT_RETRY: Duration = Duration::from_secs(30);

/// Limits how many runs start at once. Pools that are being retried queue apart, so that they delay no other.
pub struct Lanes {
    usual: Semaphore,
    retrying: Semaphore,
}

impl Default for Lanes {
    fn default() -> Self {
        Self {
            usual: Semaphore::new(RUNS_AT_ONCE),
            retrying: Semaphore::new(RUNS_AT_ONCE / 2),
        }
    }
}

/// What lasts from one of a pool's runs to the next.
#[derive(Default)]
pub struct PoolState {
    pacing: Pacing,
    said: Said,
    last_good: Option<Settings>,
    is_retrying: bool,
}

impl Fleet {
    /// Runs the pool in its turn, and says when it is due again if nothing changes.
    pub(super) async fn serve(&self, pool: &Target) -> Action {
        let Some(mut state) = self.pools.borrow_mut().get_mut(pool).map(std::mem::take) else {
            return Action::await_change();
        };
        let lane = if state.is_retrying {
            &self.lanes.retrying
        } else {
            &self.lanes.usual
        };
        let turn = async {
            sleep_until(state.pacing.next_prompted().max(Instant::now() + DEBOUNCE)).await;
            lane.acquire().await
        };
        let turn = tokio::select! {
            biased;
            () = self.api.deadline.signalled() => return Action::await_change(),
            turn = turn => turn,
        };

        {
            // Boxed only now, so that a pool which waits for its turn takes little memory.
            let mut run = Box::pin(secrets::scoped(self.run(pool, &mut state)).instrument(logging::pool_span(pool)));
            let has_ended = timeout(TURN, &mut run).await.is_ok();
            drop(turn);
            if !has_ended {
                run.await;
            }
        }

        let next = if state.is_retrying {
            state.pacing.next_unprompted() - Instant::now()
        } else {
            RESYNC_INTERVAL
        };
        match self.pools.borrow_mut().get_mut(pool) {
            Some(kept) => *kept = state,
            None => self.readers.borrow_mut().forget(pool),
        }
        self.queue_verdict(pool);
        self.queue_next_rollout();
        Action::requeue(next)
    }

    async fn run(&self, pool: &Target, state: &mut PoolState) {
        let api = self.fresh_api();
        let started = Instant::now();
        self.readers.borrow_mut().begin(pool);
        self.places.leave_queue(pool);

        let mut driver = Driver::of_labelled(Mode::Watching);
        driver.places = Some(&self.places);
        let read = async |objects: &mut Objects| self.read_settings(&api, pool, objects).await;
        let mut run = driver.run_labelled(&api, &mut state.last_good, read).await;
        run.subject = Some(pool.clone());
        run.is_paused |= managed::is_paused(pool, &run.objects);
        let settled = self.settle_place(pool, &run).await;
        run.report.failure = run.report.failure.take().or(settled.err());

        if self.readers.borrow_mut().end(pool, driver.seen.versions) {
            self.queue_pass(pool);
        }
        self.metrics.record(pool, &run, started.elapsed());
        if run.report.failure.is_some() && lacks_template(pool, &run.objects) {
            self.metrics.update(pool, |metrics| metrics.can_scale = Some(false));
        }
        state.pacing.record(&run);
        state.is_retrying = run.report.failure.as_ref().is_some_and(is_unannounced);
        say_what_is_new(&self.api, run, &mut state.said).await;
    }

    /// Fails unless the pool is this agent's to serve.
    async fn read_settings(&self, api: &Api, pool: &Target, objects: &mut Objects) -> Result<Settings, Failure> {
        let own = self.own_file.borrow().clone();
        let settings = managed::read(api, pool, &own, objects).await;
        if let Some(holder) = self.pool_files(api, pool).await.holder_of(&pool.name)? {
            let problem = left_to_release(&holder.to_string());
            return Err(Reason::ForeignTemplate
                .because(problem.cause, problem.fix)
                .retried(Retry::OnChange));
        }
        // Even a pool whose settings are wrong, so that `status` finds ours and says the same.
        if objects.present(pool).is_some_and(managed::is_labelled) {
            self.claim.stake(api, pool, objects).await?;
        }
        settings
    }

    async fn pool_files(&self, api: &Api, pool: &Target) -> PoolFiles {
        let has_releases = self
            .releases
            .borrow()
            .get(&pool.namespace)
            .is_some_and(|holders| !holders.is_empty());
        if !has_releases {
            return PoolFiles::none_in(&pool.namespace);
        }
        PoolFiles::read(api, &pool.namespace, Some(&pool.name)).await
    }

    async fn settle_place(&self, pool: &Target, run: &Run) -> Result<(), Failure> {
        let is_waiting = self.places.is_awaited_by(pool);
        self.metrics
            .update(pool, |metrics| metrics.is_rollout_waiting = is_waiting);
        let Some(deployment) = run
            .objects
            .present(pool)
            .filter(|deployment| managed::is_labelled(deployment))
        else {
            return Ok(());
        };
        // In a pause nothing is stored, but a rollout that is stuck there must still show.
        let api = if run.is_paused {
            self.fresh_api().as_dry_run()
        } else {
            self.fresh_api()
        };
        let rolling = self.places.settle(&api, pool, deployment).await?;
        self.metrics.update(pool, |metrics| {
            metrics.rollout_progressed_at = rolling.map(|rolling| rolling.progressed_at);
        });
        Ok(())
    }

    /// Asks of the pool what `status` asks, for its metrics.
    pub(super) async fn judge(&self, pool: &Target) -> Action {
        let api = self.api.with_deadline(
            self.api
                .deadline
                .restarted(self.timeout.min(VERDICT_TIMEOUT))
                .without_rbac_grace(),
        );
        let diagnosis = secrets::scoped(self.diagnose(&api, pool)).await;
        self.metrics.update(pool, |metrics| {
            metrics.can_scale = diagnosis
                .as_ref()
                .and_then(|diagnosis| diagnosis.verdict.state().can_scale());
            metrics.is_template_stale = diagnosis
                .as_ref()
                .is_some_and(|diagnosis| diagnosis.template == TemplateState::Stale);
        });
        // Each pass is followed by a verdict, so the resync of the passes is the verdicts' too.
        let was_cut_short = api.deadline.time_left().is_zero();
        if was_cut_short {
            Action::requeue(VERDICT_RETRY)
        } else {
            Action::await_change()
        }
    }

    async fn diagnose(&self, api: &Api, pool: &Target) -> Option<Diagnosis> {
        let mut objects = Objects::default();
        objects.read(api, [pool.clone()]).await;
        let deployment = objects.present(pool)?.clone();
        let own = self.own_file.borrow().clone();
        let mut files = self.pool_files(api, pool).await;
        let mut subject = files
            .subject_of(api, &deployment, Some(&own), &mut objects)
            .await
            .ok()?;
        Some(diagnose::check(api, &mut subject, Depth::Brief, &mut objects).await)
    }
}

fn lacks_template(pool: &Target, objects: &Objects) -> bool {
    let name = objects.present(pool).and_then(Fields::talos_template);
    let template = name.map(|name| kinds::TEMPLATE.named(&pool.namespace, name));
    template.is_some_and(|template| objects.was_asked_for(&template) && objects.optional(&template) == Ok(None))
}

/// Whether the failure may end without a change to any object that the run read.
fn is_unannounced(failure: &Failure) -> bool {
    let is_about_objects = matches!(
        failure.reason,
        Reason::InvalidPool | Reason::UnusableInput | Reason::VersionSkew
    );
    failure.retry != Retry::OnChange && !is_about_objects
}
