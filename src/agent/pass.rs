//! One pass over one pool: it reads, plans and writes, and never waits for anybody.
//!
//! A pass that cannot finish returns a [`Failure`], whose `retry` tells the driver what comes next.

use jiff::Timestamp;

use crate::agent::bootstrap::{pki, tenant};
use crate::agent::execute::{Change, Progress, Writer, mutation, prune, restart, rollout, template, wake};
use crate::agent::gather::trustd::{self, Restart};
use crate::agent::gather::{self, Facts, Live, LiveTemplate};
use crate::agent::managed::Places;
use crate::agent::plan::rollout::RolloutStep;
use crate::agent::plan::{self, Plan, diff};
use crate::agent::probe;
use crate::kube::{Api, Objects};
use crate::pool::Pool;
use crate::pool::inputs::Inputs;
use crate::pool::render::{Desired, render};
use crate::support::failure::{Failure, Problem};

const HELD: &str = "any rollout is held";

/// What a pass learnt, and how it ended.
pub struct Pass {
    /// The pool's objects, as the pass read or left them.
    pub objects: Objects,
    /// `None` if the pass ended before it had rendered.
    pub rendered: Option<Rendered>,
    pub result: Result<(), Failure>,
}

/// What `watch` keeps of a render.
pub struct Rendered {
    /// Tells one config from another.
    pub digest: String,
    pub talos_ca_expires: Timestamp,
    pub kubernetes_ca_expires: Timestamp,
}

/// What one pass starts from, beside its pool.
#[derive(Clone, Default)]
pub struct Start<'a> {
    /// What has just been read, and need not be again.
    pub objects: Objects,
    /// Lets `bootstrap.pki` make its Secrets before there is a control plane.
    pub may_precede_control_plane: bool,
    /// Set if a rollout needs one of these.
    pub places: Option<&'a Places>,
}

/// Brings one pool's objects to what they should be. Any number of these can share one [`Api`].
pub async fn pass(api: &Api, pool: &Pool, progress: &mut Progress, start: Start<'_>) -> Pass {
    let Start {
        mut objects,
        may_precede_control_plane,
        places,
    } = start;
    let mut writer = Writer::new(api, &pool.names, progress);
    let mut rendered = None;
    let steps = async {
        writer.warn_all(&pool.warnings);

        gather::read(api, pool, &mut objects).await;
        mutation::recall(&writer, &mut objects);

        // Before the inputs are required, since the control plane's Pods mount these Secrets.
        let mut setback = None;
        if pool.file.bootstrap.pki {
            setback = pki::ensure(&mut writer, pool, &mut objects, may_precede_control_plane).await?;
        }

        let facts = Facts::of(pool, &objects, Timestamp::now());
        let inputs = facts.inputs_for_writing()?;
        writer.warn_all(&facts.warnings());
        let desired = render(pool, &inputs)?;
        writer.warn_all(&desired.warnings);
        rendered = Some(Rendered {
            digest: desired.parsed_spec.digest(),
            talos_ca_expires: inputs.talos_ca.expires,
            kubernetes_ca_expires: inputs.kubernetes_ca.expires,
        });
        Box::pin(plan_and_write(
            &mut writer,
            pool,
            &objects,
            &inputs,
            desired,
            setback,
            places,
        ))
        .await
    };
    let result = Box::pin(steps).await;
    for (target, object) in writer.stored {
        objects.set(&target, Some(object));
    }
    Pass {
        objects,
        rendered,
        result,
    }
}

/// Every write but those of the PKI, in order. A `setback` fails the pass, but only after the writes that new workers need.
async fn plan_and_write(
    writer: &mut Writer<'_>,
    pool: &Pool,
    objects: &Objects,
    inputs: &Inputs,
    mut desired: Desired,
    mut setback: Option<Failure>,
    places: Option<&Places>,
) -> Result<(), Failure> {
    let Pool { file, names, .. } = pool;
    let stored = LiveTemplate::of(names, objects)?;
    let live = Live::of(names, objects, inputs, stored.as_ref());
    plan::mark(&mut desired, pool, &live, Timestamp::now());
    let plan = plan::plan(pool, &desired, &live, writer.api.server_time());
    if is_undone(writer, &plan, &live) {
        return Ok(());
    }
    let template_step = plan.template?;
    if writer.api.dry_run && plan.mutation.is_none() {
        writer.outcome.template_diff = diff::template(&desired, &live);
    }
    let mut rollout_step = plan.rollout?;
    let cert_sans = plan.cert_sans?;
    writer.warn_all(&plan.mutation);

    // The template comes first: nothing else may hold it back, and a refusal then leaves all as it was.
    rollout::prepare(writer, &rollout_step).await?;
    template::write(writer, &desired, &template_step, plan.changes_config).await?;
    if let Some(wake) = &plan.wake {
        wake::write(writer, wake).await?;
    }
    if let Some(change) = cert_sans {
        writer
            .patch(&names.control_plane, &change.patch, live.control_plane)
            .await?;
        writer.record(Change::CertSans {
            control_plane: names.control_plane.clone(),
            edit: change.edit,
        });
    }

    let is_changing =
        desired.annotations.contains_key(trustd::CHANGED_ANNOTATION) || inputs.inherited.reordered_talos_ca.is_some();
    let restart = Restart::of(names, objects, &inputs.talos_ca, &inputs.tokens, is_changing);
    if let (Restart::Due(patch), None) = (&restart, &setback) {
        // A restart onto a certificate that workers refuse would only have to be repeated.
        setback = match trustd::require_trusted(names, objects, &inputs.talos_ca, Timestamp::now()) {
            Ok(()) => restart::write(writer, patch, live.control_plane).await?,
            Err(untrusted) => Some(untrusted),
        };
        setback = setback.map(|failure| failure.context(format!("trustd was not restarted, so {HELD}")));
    }
    if file.bootstrap.tenant {
        tenant::ensure(writer, &names.admin_kubeconfig, objects, &inputs.tokens).await?;
    }
    if let Some(failure) = setback {
        return Err(failure);
    }

    // A pool is told to roll only once its new Machines could join. A dry run has neither restarted trustd nor the
    // workers' routes.
    if rollout_step.is_due() && !writer.api.dry_run {
        let serving = trustd::require_serving(&restart, names, objects, &inputs.talos_ca, Timestamp::now());
        serving.map_err(|failure| failure.context(HELD))?;
        if file.probe {
            probe::require_passing(&desired.join, &writer.api.deadline).await?;
        }
        if let (Some(places), RolloutStep::Roll { deployment, patch, .. }) = (places, &mut rollout_step) {
            places.take(writer, deployment, patch).await?;
        }
    }
    if let Some(wait) = rollout_step.wait().filter(|_| !writer.api.dry_run) {
        writer.memory.digest_in_place = Some(desired.parsed_spec.digest());
        return Err(Failure::read_again(wait, "the rollout had yet to be decided"));
    }
    rollout::write(writer, rollout_step, objects.present(&names.machine_deployment)).await?;
    if file.template.prune {
        prune::prune(writer, &desired, &live).await?;
    }
    Ok(())
}

/// Whether somebody has changed the template since this run wrote it. Replacing that back would never end.
fn is_undone(writer: &mut Writer<'_>, plan: &Plan<'_>, live: &Live<'_>) -> bool {
    let ours = &writer.memory.digest_in_place;
    let is_undone = plan.changes_config && ours.is_some() && plan::live_digest(live) != *ours;
    if is_undone {
        let problem = format!(
            "another writer changed {} just after this run had",
            writer.names.template
        );
        writer.warn(Problem::new(
            problem,
            "the rest is left to it; make sure that only one pool file is in use",
        ));
    }
    is_undone
}
