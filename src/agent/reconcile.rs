//! One reconcile of one pool: the driver behind `apply`, its dry run and each pass of `watch`.

use jiff::Timestamp;
use tokio::time::sleep;
use tracing::Instrument;

use crate::agent::bootstrap::{pki, tenant};
use crate::agent::execute::{Executor, Next};
use crate::agent::gather::{self, IfMissing, Live, Objects, Survey};
use crate::agent::plan::{self, diff, rollout};
use crate::agent::report::{Report, event};
use crate::client::{Api, backoff};
use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::config::render;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::{kinds, logging};

/// A finished reconcile: its report, and what it learnt on the way.
pub struct Run {
    pub report: Report,
    /// The pool's objects, as the run last read or left them.
    pub objects: Objects,
    /// `None` if the run ended before it had rendered.
    pub rendered: Option<Rendered>,
}

/// What `watch` keeps of a render.
pub struct Rendered {
    /// Tells one config from another.
    pub digest: String,
    pub talos_ca_expires: Timestamp,
    pub kubernetes_ca_expires: Timestamp,
}

impl Run {
    /// Records the report as an Event, unless the run found the cluster paused.
    pub async fn record_event(&self, api: &Api, pool: &Pool) {
        if gather::is_paused(pool, &self.objects) {
            return;
        }
        let template = self.objects.present(&pool.names.template);
        let uid = template.and_then(|template| template.metadata.uid.clone());
        event::record(api, &self.report, uid).await;
    }
}

/// Brings one pool's objects to what they should be. Any number of these can share one [`Api`].
pub async fn reconcile(api: &Api, pool: &Pool, if_missing: IfMissing) -> Run {
    let mut reconciler = Reconciler {
        api,
        pool,
        if_missing,
        executor: Executor::new(api, &pool.names),
        objects: Objects::default(),
        rendered: None,
        template_diff: String::new(),
        has_read: false,
    };
    for warning in &pool.warnings {
        reconciler.executor.warn(warning.clone());
    }
    let span = logging::pool_span(&pool.names.machine_deployment);
    let result = reconciler.until_done().instrument(span).await;

    // Cluster API serves the same versions of all its kinds.
    let cluster_api_version = api.version(&kinds::CLUSTER);
    Run {
        report: Report {
            template: Some(pool.names.template.clone()),
            dry_run: api.dry_run,
            outcome: reconciler.executor.into_outcome(),
            failure: result.err(),
            template_diff: reconciler.template_diff,
            origin: None,
            roll_command: rollout::command(&pool.names.machine_deployment, &cluster_api_version),
        },
        objects: reconciler.objects,
        rendered: reconciler.rendered,
    }
}

struct Reconciler<'a> {
    api: &'a Api,
    pool: &'a Pool,
    if_missing: IfMissing,
    executor: Executor<'a>,
    objects: Objects,
    rendered: Option<Rendered>,
    template_diff: String,
    /// Whether this run has read its objects before, and so may have seen a cluster that is now gone.
    has_read: bool,
}

/// What [`Reconciler::gather`] came back with.
struct Gathered {
    inputs: Inputs,
    /// The template does not need trustd's certificate, so this fails the run only once that is written.
    trustd: Result<(), Failure>,
}

impl Reconciler<'_> {
    /// Reads and decides again after a lost race, and after any wait.
    async fn until_done(&mut self) -> Result<(), Failure> {
        let deadline = &self.api.deadline;
        let mut pauses = backoff();
        loop {
            let result = Box::pin(self.once()).await;
            self.note_own_writes();
            match result {
                Ok(Next::Done) => return Ok(()),
                Ok(Next::PlanAgainAfter(wait)) => {
                    self.executor.digest_in_place = self.rendered.as_ref().map(|rendered| rendered.digest.clone());
                    if deadline.run(sleep(wait)).await?.is_none() {
                        let problem = "the deadline passed before the rollout was decided";
                        return Err(Reason::Unavailable.because(problem, "run again, or raise --timeout"));
                    }
                }
                Err(outdated) if outdated.reason == Reason::Conflict && self.executor.decision.has_waited() => {
                    tracing::debug!("{}; deciding again", outdated.advice.problem);
                }
                // Every write states what it expects, so this is how a lost race shows.
                Err(conflict) if conflict.reason == Reason::Conflict => {
                    tracing::info!("{}; starting over", conflict.advice.problem);
                    self.executor.start_over();
                    if !deadline.pause(&mut pauses).await? {
                        return Err(conflict);
                    }
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    async fn once(&mut self) -> Result<Next, Failure> {
        let pool = self.pool;
        let Gathered { inputs, trustd } = self.gather().await?;

        let desired = render::render(pool, &inputs)?;
        for warning in &desired.warnings {
            self.executor.warn(warning.clone());
        }
        self.rendered = Some(Rendered {
            digest: desired.parsed_spec.digest(),
            talos_ca_expires: inputs.talos_ca.expires,
            kubernetes_ca_expires: inputs.kubernetes_ca.expires,
        });

        let live = Live::of(&pool.names, &self.objects, &inputs)?;
        let plan = plan::plan(&desired, &live, self.api.server_time());
        if plan.changes_config && self.was_overtaken(&live) {
            let problem = format!("another writer changed {} just after this run had", desired.target);
            let fix = "the rest is left to it; make sure that only one pool file is in use";
            self.executor.warn(Advice::new(problem, fix));
            return Ok(Next::Done);
        }
        self.template_diff.clear();
        if self.api.dry_run && plan.template.is_ok() && plan.mutation.is_none() {
            self.template_diff = diff::template(&desired, &live);
        }

        self.executor.execute(&desired, &plan).await?;
        // After the template, so that neither can hold that back, and before the rollout, whose Machines need both.
        if pool.file.bootstrap.tenant {
            let (api, kubeconfig) = tenant::await_kubeconfig(self.api, pool, &self.objects, self.if_missing).await?;
            tenant::ensure(&api, &mut self.executor, pool, &kubeconfig, &inputs.tokens).await?;
        }
        trustd?;
        let next = self.executor.write_rollout(plan.rollout?).await?;
        if pool.file.template.prune && next == Next::Done {
            self.executor.prune(&desired, &live).await?;
        }
        Ok(next)
    }

    /// Whether somebody replaced this run's template while it waited. Replacing that back would never end.
    fn was_overtaken(&self, live: &Live<'_>) -> bool {
        let ours = &self.executor.digest_in_place;
        ours.is_some() && plan::live_digest(live) != *ours
    }

    /// Reads the pool's objects, and again after each wait, until they hold every input.
    async fn gather(&mut self) -> Result<Gathered, Failure> {
        let pool = self.pool;
        let targets = pool.targets();
        let survey = |objects: &Objects| Survey::for_writing(pool, objects, Timestamp::now());
        loop {
            self.executor.decision.renew();
            self.objects = Objects::read(self.api, &targets).await;
            self.executor.recall_mutation(&mut self.objects);
            let is_first_read = !self.has_read;
            self.has_read = true;
            if pool.file.bootstrap.pki {
                pki::await_cluster(self.api, pool, &mut self.objects, self.if_missing, is_first_read).await?;
            }
            let mut trustd = Ok(());
            if pool.file.bootstrap.pki && !gather::is_paused(pool, &self.objects) {
                pki::create_missing(self.api, &mut self.executor, pool, &mut self.objects).await?;
                trustd = pki::ensure_trustd(&mut self.executor, pool, &mut self.objects).await;
                self.note_own_writes();
                // The control plane may need that Secret, so this cannot be left until after a wait for it.
                if trustd.as_ref().is_err_and(|failure| failure.reason == Reason::Conflict) {
                    trustd.clone()?;
                }
            }
            match survey(&self.objects).into_inputs() {
                Ok((inputs, warnings)) => {
                    for warning in warnings {
                        self.executor.warn(warning);
                    }
                    return Ok(Gathered { inputs, trustd });
                }
                Err(error) if error.reason.is_worth_waiting() && self.if_missing == IfMissing::Wait => {
                    let find_errors = |objects: &Objects| survey(objects).errors;
                    gather::until_usable(self.api, &targets, &mut self.objects, find_errors).await?;
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn note_own_writes(&mut self) {
        for (target, object) in self.executor.take_stored() {
            self.objects.set(&target, Some(object));
        }
    }
}
