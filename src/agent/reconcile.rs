//! One reconcile of one pool: the driver behind `apply`, its dry run and each pass of `watch`.

use jiff::Timestamp;
use tracing::Instrument;

use crate::agent::bootstrap::{pki, tenant};
use crate::agent::execute::{Action, Change, Wake, Writer, deployment, mutation, prune, restart, rollout, template};
use crate::agent::gather::trustd::{self, Restart};
use crate::agent::gather::{self, IfMissing, Live, LiveTemplate, Objects, Survey};
use crate::agent::plan::{self, diff};
use crate::agent::report::{Report, event};
use crate::client::{Api, Stop};
use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::config::render::{Desired, render};
use crate::support::failure::{Advice, Failure};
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
        pool,
        if_missing,
        writer: Writer::new(api, &pool.names),
        objects: Objects::default(),
        rendered: None,
        template_diff: String::new(),
    };
    reconciler.writer.warn_all(&pool.warnings);
    let span = logging::pool_span(&pool.names.machine_deployment);
    let result = reconciler.until_done().instrument(span).await;
    reconciler.into_run(result.err())
}

struct Reconciler<'a> {
    pool: &'a Pool,
    if_missing: IfMissing,
    writer: Writer<'a>,
    /// What the last attempt read. This and the fields below are only for the [`Run`].
    objects: Objects,
    rendered: Option<Rendered>,
    template_diff: String,
}

impl Reconciler<'_> {
    /// Starts over after a lost race, and after any wait.
    async fn until_done(&mut self) -> Result<(), Failure> {
        let api = self.writer.api;

        let mut is_first = true;
        loop {
            let attempt = Box::pin(self.attempt(is_first)).await;
            for (target, object) in self.writer.stored.drain(..) {
                self.objects.set(&target, Some(object));
            }
            match attempt {
                Ok(()) => return Ok(()),
                Err(stop) => stop.wait(api).await?,
            }

            is_first = false;
            if api.dry_run {
                // Nothing was stored, so the same changes will be rehearsed again.
                self.writer.outcome.changes.clear();
            }
        }
    }

    /// Reads everything, renders, and writes what differs.
    async fn attempt(&mut self, is_first: bool) -> Result<(), Stop> {
        let pool = self.pool;
        let writer = &mut self.writer;

        writer.decision.renew();
        self.objects = gather::read(writer.api, pool, &[]).await;
        mutation::recall(writer, &mut self.objects);

        // Before any wait for the control plane, whose Pods mount these Secrets.
        let mut trustd_failure = None;
        if pool.file.bootstrap.pki {
            trustd_failure = pki::ensure(writer, pool, &mut self.objects, self.if_missing, is_first).await?;
        }

        let inputs = self.inputs().await?;
        let mut desired = render(pool, &inputs)?;
        self.writer.warn_all(&desired.warnings);
        self.rendered = Some(Rendered {
            digest: desired.parsed_spec.digest(),
            talos_ca_expires: inputs.talos_ca.expires,
            kubernetes_ca_expires: inputs.kubernetes_ca.expires,
        });

        let Some(hold) = self.plan_and_write(&inputs, &mut desired, trustd_failure).await? else {
            return Ok(());
        };
        let find_errors = |objects: &Objects| Vec::from_iter(require_trustd(pool, objects, &inputs).err());
        let until_passed = gather::until_pool_is_usable(self.writer.api, pool, &mut self.objects, find_errors);
        Err(gather::wait_out(hold, self.if_missing, until_passed).await)
    }

    /// Waits for any input that is missing, and for the end of a pause.
    async fn inputs(&mut self) -> Result<Inputs, Stop> {
        let survey = |objects: &Objects| Survey::for_writing(self.pool, objects, Timestamp::now());
        match survey(&self.objects).into_inputs() {
            Ok((inputs, warnings)) => {
                self.writer.warn_all(&warnings);
                Ok(inputs)
            }
            Err(failure) => {
                let find_errors = |objects: &Objects| survey(objects).errors;
                let until_passed =
                    gather::until_pool_is_usable(self.writer.api, self.pool, &mut self.objects, find_errors);
                Err(gather::wait_out(failure, self.if_missing, until_passed).await)
            }
        }
    }

    /// Every write but those of the PKI, in order. Returns what holds back the rest, if trustd does.
    async fn plan_and_write(
        &mut self,
        inputs: &Inputs,
        desired: &mut Desired,
        mut trustd_failure: Option<Failure>,
    ) -> Result<Option<Failure>, Stop> {
        let Pool { file, names, .. } = self.pool;
        let writer = &mut self.writer;

        let stored = LiveTemplate::of(names, &self.objects)?;
        let is_changing = stored
            .as_ref()
            .is_some_and(|stored| trustd::has_new_credentials(&stored.spec, &desired.parsed_spec));
        if is_changing {
            desired
                .annotations
                .insert(trustd::CHANGED_ANNOTATION.to_owned(), "true".to_owned());
        }
        let is_changing = is_changing || inputs.inherited.reordered_talos_ca.is_some();
        let restart = Restart::of(names, &self.objects, &inputs.talos_ca, &inputs.tokens, is_changing);
        let live = Live::of(names, &self.objects, inputs, stored.as_ref());
        let plan = plan::plan(desired, &live, writer.api.server_time());
        let ours = &writer.memory.digest_in_place;
        if plan.changes_config && ours.is_some() && plan::live_digest(&live) != *ours {
            // Replacing that back would never end.
            let problem = format!("another writer changed {} just after this run had", desired.target);
            let fix = "the rest is left to it; make sure that only one pool file is in use";
            writer.warn(Advice::new(problem, fix));
            return Ok(None);
        }
        self.template_diff.clear();
        let template_step = plan.template?;
        if writer.api.dry_run && plan.mutation.is_none() {
            self.template_diff = diff::template(desired, &live);
        }
        let rollout_step = plan.rollout?;
        let cert_sans = plan.cert_sans?;
        writer.warn_all(&plan.mutation);
        if plan.wakes_deployment {
            writer.memory.wake = Wake::Needed;
        }

        // The template comes first: nothing else may hold it back, and a refusal then leaves all as it was.
        rollout::prepare(writer, &rollout_step).await?;
        template::write(writer, desired, &template_step, plan.changes_config).await?;
        let has_woken = deployment::wake(writer).await?;

        if let Some(change) = cert_sans {
            writer
                .patch(&names.control_plane, &change.patch, change.control_plane)
                .await?;
            writer.record(Change::CertSans {
                control_plane: names.control_plane.clone(),
                edit: change.edit,
            });
        }
        // A restart onto a certificate that workers refuse would only have to be repeated.
        let untrusted = trustd::require_trusted(names, &self.objects, &inputs.talos_ca, Timestamp::now()).err();
        if let Restart::Due(patch) = &restart
            && trustd_failure.is_none()
            && untrusted.is_none()
        {
            match restart::write(writer, patch, live.control_plane).await {
                Err(Stop::Failed(failure)) => trustd_failure = Some(failure),
                written => written?,
            }
        }
        if file.bootstrap.tenant {
            tenant::ensure(
                writer,
                &names.admin_kubeconfig,
                &self.objects,
                &inputs.tokens,
                self.if_missing,
            )
            .await?;
        }
        if let Some(failure) = trustd_failure {
            return Err(failure.into());
        }

        // A pool is told to roll only once its new Machines could join.
        let is_rolling = rollout_step.is_due() && !writer.api.dry_run;
        if matches!(restart, Restart::Due(_)) {
            if untrusted.is_some() {
                return Ok(untrusted);
            }
            if is_rolling {
                return Err(Stop::read_again("trustd had only just been told to restart"));
            }
        }
        if is_rolling {
            if let Err(hold) = require_trustd(self.pool, &self.objects, inputs) {
                return Ok(Some(hold));
            }
            if file.probe {
                rollout::await_probe(writer.api, desired, self.if_missing).await?;
            }
        }
        rollout::write(writer, desired, &live, rollout_step, has_woken).await?;
        if file.template.prune {
            prune::prune(writer, desired, &live).await?;
        }
        Ok(None)
    }

    fn into_run(mut self, failure: Option<Failure>) -> Run {
        let Writer { api, names, .. } = self.writer;
        let mut actions = self.writer.outcome.changes.iter().map(Change::action);
        if self.writer.memory.wake != Wake::NotNeeded && actions.any(|action| action == Action::Created) {
            deployment::warn_not_woken(&mut self.writer, Advice::new("the run ended first", "let it finish"));
        }
        Run {
            report: Report {
                template: Some(names.template.clone()),
                dry_run: api.dry_run,
                outcome: self.writer.outcome,
                failure,
                template_diff: self.template_diff,
                origin: None,
                roll_command: plan::rollout::command(
                    &names.machine_deployment,
                    &api.version(&kinds::MACHINE_DEPLOYMENT),
                ),
            },
            objects: self.objects,
            rendered: self.rendered,
        }
    }
}

/// Fails while trustd would not serve a new worker, as far as waiting can change that.
fn require_trustd(pool: &Pool, objects: &Objects, inputs: &Inputs) -> Result<(), Failure> {
    let names = &pool.names;
    let mut serves = trustd::require_trusted(names, objects, &inputs.talos_ca, Timestamp::now());
    if let Restart::AskedFor(annotation) = Restart::of(names, objects, &inputs.talos_ca, &inputs.tokens, false) {
        serves = serves.and_then(|()| trustd::require_restarted(names, objects, &annotation));
    }
    serves.map_err(|failure| failure.context("any rollout is held"))
}
