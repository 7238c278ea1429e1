//! Read-only diagnosis: follows the way from a pool's file to a Node, and finds each broken step.

mod access;
mod condition;
mod configs;
mod control_plane;
mod deployment;
mod finding;
pub mod fleet;
mod flux;
mod inputs;
mod job;
mod known;
mod machine;
mod machines;
mod scene;
mod stored;
mod template;
mod tenant;
mod topic;
mod trustd;
mod verdict;

use finding::Found;
pub use finding::{Finding, GRANT_FIX, Status};
pub use machines::Counts;
use scene::Scene;
use talos_config::judge::Join;
pub use template::TemplateState;
pub use topic::{State, Topic};
use tracing::Instrument;
pub use verdict::Verdict;

use crate::agent::managed::OwnFile;
use crate::agent::plan::rollout;
use crate::agent::probe;
use crate::kube::{Api, ApiError, Objects};
use crate::pool::Pool;
use crate::support::failure::Failure;
use crate::support::kinds::{self, Target};
use crate::support::logging;
use crate::support::secrets::printable;

/// A pool to examine, and how much is known of it.
pub struct Subject {
    /// Without a file, only its names count, and those are guessed from its deployment.
    pub pool: Pool,
    pub has_file: bool,
    /// Where its file was found, or why there is none. `None` if the user gave it.
    pub origin: Option<String>,
    /// What went wrong in looking for its file.
    pub errors: Vec<Failure>,
    /// Nothing names its template, so `<default name>-<hash>` counts if the deployment refers to that.
    pub may_have_hashed_name: bool,
    /// Set if it is served by its label. It is the pool file of the agent that does so.
    pub own_file: Option<OwnFile>,
}

impl Subject {
    /// For a pool whose file the user gave.
    pub fn given(pool: Pool) -> Self {
        Self {
            pool,
            has_file: true,
            origin: None,
            errors: Vec::new(),
            may_have_hashed_name: false,
            own_file: None,
        }
    }
}

/// How far to look.
#[derive(Clone, Copy)]
pub enum Depth<'a> {
    /// Everything, in the tenant cluster too.
    Full {
        /// The service account whose permissions count, if not the caller's own.
        account: Option<&'a str>,
        /// Whether to dial what a worker would.
        probes: bool,
    },
    /// Only what the management cluster's objects say of the way to a Node.
    Brief,
}

impl Depth<'_> {
    fn is_full(self) -> bool {
        matches!(self, Self::Full { .. })
    }
}

/// All that is known of one pool's health.
#[derive(Default)]
pub struct Diagnosis {
    /// Its namespace and its deployment's name, with a slash between.
    pub pool: String,
    /// Where its file was found, or why there is none. `None` if the user gave it.
    pub origin: Option<String>,
    pub verdict: Verdict,
    pub template: TemplateState,
    /// `None` if they could not be read.
    pub machines: Option<Counts>,
}

/// Examines one pool, and carries on past every fault. Any number of pools can share one [`Api`].
///
/// `objects` is empty, or is a store that the pools of a namespace share.
pub async fn check(api: &Api, subject: &mut Subject, depth: Depth<'_>, objects: &mut Objects) -> Diagnosis {
    let span = logging::pool_span(&subject.pool.names.machine_deployment);
    Box::pin(read_and_examine(api, subject, depth, objects))
        .instrument(span)
        .await
}

/// Requests go in a few rounds, each all at once, since a distant apiserver makes every further round felt.
async fn read_and_examine(api: &Api, subject: &mut Subject, depth: Depth<'_>, objects: &mut Objects) -> Diagnosis {
    scene::read_named(api, subject, depth, objects).await;

    let names = &subject.pool.names;
    let mut diagnosis = Diagnosis {
        pool: format!("{}/{}", names.namespace, names.machine_deployment.name),
        origin: subject.origin.as_deref().map(printable),
        ..Diagnosis::default()
    };
    let is_unreachable = subject
        .pool
        .targets_on(None)
        .iter()
        .all(|target| is_cut_off(objects, target));
    if is_unreachable && let Err(error) = objects.optional(&names.template) {
        diagnosis.verdict = Verdict::asking(&[Topic::Apiserver]);
        diagnosis.verdict.try_add(Topic::Apiserver, Err(error.into()));
        return diagnosis;
    }
    let (permissions, ()) = tokio::join!(
        access::permissions(api, subject, depth),
        scene::read_referred(api, &subject.pool, objects)
    );

    let scene = Scene::new(subject, objects);
    let mut verdict = Verdict::asking(&steps(depth, scene.is_kamajis()));
    verdict.add(Topic::Pool, inputs::pool_file(subject));
    verdict.try_add(Topic::Permissions, permissions);
    if depth.is_full() {
        verdict.add(Topic::Crds, access::crds(api, &scene));
        verdict.try_add(Topic::Webhook, access::webhook(&scene));
    }
    diagnosis.template = examine_way(api, &scene, depth, &mut verdict).await;
    diagnosis.machines = examine_machines(api, &scene, &mut verdict);
    verdict.add(Topic::Flux, flux::releases(&scene));
    diagnosis.verdict = verdict.finished();
    diagnosis
}

/// Examines all that a new Machine needs.
async fn examine_way(api: &Api, scene: &Scene<'_>, depth: Depth<'_>, verdict: &mut Verdict) -> TemplateState {
    verdict.add(Topic::Paused, inputs::pauses(scene));
    verdict.try_add(Topic::Paused, inputs::cluster(scene));
    if scene.subject.has_file {
        verdict.add(Topic::Inputs, inputs::facts(scene));
        verdict.add(Topic::Subnets, inputs::subnets(scene));
    }
    verdict.try_add(Topic::Job, job::newest(scene));

    let template = template::examine(scene, depth);
    verdict.add(Topic::Pool, template.of_render);
    verdict.add(Topic::Template, template.findings);
    verdict.add(Topic::CertSans, template.of_cert_sans);
    let join = template.join.as_ref();
    if scene.is_kamajis() {
        verdict.try_add(Topic::Service, control_plane::service(scene));
        verdict.add(Topic::Trustd, trustd::examine(scene, join));
    }
    verdict.try_add(Topic::Apiserver, control_plane::examine(scene));
    verdict.try_add(Topic::Deployment, deployment::examine(scene));
    verdict.add(Topic::Infrastructure, deployment::infrastructure(scene));

    let (tenant, probed) = tokio::join!(
        tenant::examine(api, scene, depth, join),
        probe_if_asked(api, depth, join)
    );
    match tenant {
        Ok(findings) => verdict.add(Topic::Tenant, findings),
        // The probe has tried the same token.
        Err(_) if !probed.is_empty() => {}
        Err(failure) => verdict.add(Topic::Tenant, [tenant::not_checked(&failure)]),
    }
    let has_passed_probe = !probed.is_empty() && probed.iter().all(|finding| finding.status == Status::Ok);
    verdict.add(Topic::Probe, probed);
    verdict.add(
        Topic::Template,
        template
            .doubts
            .iter()
            .map(|doubt| template::settle(doubt, has_passed_probe)),
    );
    template.state
}

/// Examines the Machines that there are. It comes last, since the advice to roll depends on all else.
fn examine_machines(api: &Api, scene: &Scene<'_>, verdict: &mut Verdict) -> Option<Counts> {
    let staying = machines::staying(scene.names, scene.objects);
    let configs = configs::of(scene, &staying);
    verdict.try_add(
        Topic::Machines,
        configs.as_deref().map(configs::failures).map_err(Clone::clone),
    );
    verdict.try_add(Topic::Machines, machines::examine(scene));

    // A rollout replaces workers that run with ones that may not, so it is advised only onto what is known to be good.
    let is_sound = verdict.is_sound(Topic::Template) && verdict.is_sound(Topic::Deployment);
    let fix = if is_sound && verdict.state() != State::Broken {
        format!(
            "roll the pool: {}",
            rollout::command(&scene.names.machine_deployment, &api.version(&kinds::MACHINE))
        )
    } else {
        "keep them until `check` finds nothing else wrong".to_owned()
    };
    let configs = configs.unwrap_or_default();
    verdict.add(Topic::Machines, configs::age(scene, &configs, &fix));

    scene.objects.listed(&machines::query(scene.names)).ok()?;
    Some(Counts {
        wanted: machines::wanted(scene),
        ready: staying.iter().filter(|machine| machine.is_ready()).count(),
        outdated: configs::outdated(&configs).len(),
    })
}

/// The steps that must all be shown to hold for a yes.
fn steps(depth: Depth<'_>, is_kamajis: bool) -> Vec<Topic> {
    let mut steps = vec![
        Topic::Paused,
        Topic::Apiserver,
        Topic::Template,
        Topic::Deployment,
        Topic::Infrastructure,
        Topic::Machines,
    ];
    if is_kamajis {
        steps.extend([Topic::Service, Topic::Trustd]);
    }
    match depth {
        // The probe shows the same of the token, and needs no admin's kubeconfig.
        Depth::Full { probes: true, .. } => steps.push(Topic::Probe),
        Depth::Full { .. } => steps.push(Topic::Tenant),
        Depth::Brief => {}
    }
    steps
}

async fn probe_if_asked(api: &Api, depth: Depth<'_>, join: Option<&Join>) -> Vec<Finding> {
    let (Depth::Full { probes: true, .. }, Some(join)) = (depth, join) else {
        return Vec::new();
    };
    let outcomes = Box::pin(probe::run(join, &api.deadline)).await;
    let finding_of = |outcome: probe::Outcome| match outcome {
        Ok(shown) => Finding::holds(shown),
        Err(fault) => Finding::broken(fault.cause, fault.fix),
    };
    outcomes.map(finding_of).into()
}

/// Whether the read failed for a reason that has nothing to do with this object.
fn is_cut_off(objects: &Objects, target: &Target) -> bool {
    objects.optional(target).is_err_and(|error| {
        let is_about_login = matches!(error, ApiError::Unauthorized | ApiError::Credentials(_));
        error.is_transient() || is_about_login || matches!(error, ApiError::UntrustedServer(_))
    })
}
