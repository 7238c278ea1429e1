//! Read-only diagnosis: follows the way from a pool's file to a Node, and finds each broken step.

mod access;
mod condition;
mod configs;
mod control_plane;
mod deployment;
mod finding;
mod flux;
mod inputs;
mod job;
mod machine;
mod machines;
mod stored;
mod template;
mod tenant;
mod topic;
mod trustd;
mod verdict;

use configs::Configs;
use finding::Findings;
pub use finding::{Finding, GRANT_FIX, Status};
use jiff::Timestamp;
pub use machines::Counts;
pub use template::TemplateState;
pub use topic::{State, Topic};
use tracing::Instrument;
pub use verdict::Verdict;

use crate::agent::gather::{self, LiveTemplate, Objects};
use crate::agent::{permissions, probe};
use crate::client::{Api, ApiError};
use crate::config::judge::Join;
use crate::config::pool::Pool;
use crate::support::failure::Failure;
use crate::support::kinds::Target;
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
}

impl Subject {
    /// For a pool whose file the user gave.
    pub fn given(pool: Pool) -> Self {
        Self {
            pool,
            has_file: true,
            origin: None,
            errors: Vec::new(),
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
    /// Only what the management cluster's objects say of the way to a Node, and only the problems.
    Brief,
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
    /// The template that the deployment refers to, if that is not the pool's.
    pub other_template: Option<String>,
}

/// Examines one pool, and carries on past every fault. Any number of these can share one [`Api`].
pub async fn check(api: &Api, subject: &Subject, depth: Depth<'_>) -> Diagnosis {
    let span = logging::pool_span(&subject.pool.names.machine_deployment);
    Box::pin(examine(api, subject, depth)).instrument(span).await
}

async fn examine(api: &Api, subject: &Subject, depth: Depth<'_>) -> Diagnosis {
    let pool = &subject.pool;
    let names = &pool.names;
    let is_full = matches!(depth, Depth::Full { .. });
    let blank = Diagnosis {
        pool: format!("{}/{}", names.namespace, names.machine_deployment.name),
        origin: subject.origin.as_deref().map(printable),
        ..Diagnosis::default()
    };

    // Two rounds of requests, each all at once, since a distant apiserver makes every further one felt.
    // The first gets half of the time, so that a read which hangs is not blamed on those of the second.
    let early = api.with_timeout(api.deadline.time_left() / 2);
    let further = permissions::read_only_by_check(pool, is_full);
    let (objects, access, listed, job) = tokio::join!(
        gather::read(&early, pool, &further),
        access::Answers::read(&early, subject, depth),
        machines::Listed::read(&early, names),
        job::read(&early, names),
    );
    if pool.targets_on(None).iter().all(|target| is_cut_off(&objects, target)) {
        let mut found = Findings::asking(&[Topic::Apiserver]);
        found
            .about(Topic::Apiserver)
            .or_report(objects.optional(&names.template));
        return Diagnosis {
            verdict: found.finish(),
            ..blank
        };
    }
    // Before any finding is worded, since that registers its credentials.
    let stored = LiveTemplate::of(names, &objects).unwrap_or_default();
    let is_kamajis = control_plane::is_kamajis(subject, &objects);
    let now = Timestamp::now();
    let lacks_template = matches!(objects.optional(&names.template), Ok(None));
    let mut found = Findings::asking(&steps(depth, is_kamajis));
    found.only_problems = !is_full;
    inputs::pool_file(subject, found.about(Topic::Pool));
    if let Some(access) = access {
        access.permissions(found.about(Topic::Permissions));
        access::crds(api, subject, &objects, found.about(Topic::Crds));
        access.webhook(found.about(Topic::Webhook));
    }
    inputs::pauses(pool, &objects, found.about(Topic::Paused));
    let inputs = inputs::survey(subject, &objects, lacks_template, now, found.about(Topic::Inputs));
    if let Some(Some(job)) = found.about(Topic::Job).or_report(job) {
        job::examine(&job, lacks_template, now, &mut found);
    }
    if subject.has_file {
        inputs::subnets(pool, &objects, found.about(Topic::Subnets));
    }
    let (template, join) = template::examine(subject, &objects, stored.as_ref(), inputs.as_ref(), now, &mut found);

    let machines = listed.staying();
    let join_to_verify = join.as_ref().filter(|_| is_full && is_kamajis);
    let (references, configs, tenant, probed) = tokio::join!(
        deployment::References::read(api, names, &objects),
        Configs::read(api, names, stored.as_ref(), &machines),
        tenant::ask(api, pool, join_to_verify, &machines),
        probe_if_asked(api, depth, join.as_ref()),
    );
    if is_kamajis {
        control_plane::examine(subject, &objects, join.as_ref(), now, &mut found);
    } else {
        control_plane::of_another_provider(pool, &objects, now, found.about(Topic::Apiserver));
    }
    let kubelet = configs.template_kubelet.as_ref();
    references.deployment(names, &objects, kubelet, found.about(Topic::Deployment));
    references.infrastructure(names, &objects, now, found.about(Topic::Infrastructure));
    tenant::report(tenant, !probed.is_empty(), found.about(Topic::Tenant));
    let has_passed_probe = !probed.is_empty() && probed.iter().all(Result::is_ok);
    found.about(Topic::Template).settle_doubts(has_passed_probe);
    for outcome in probed {
        match outcome {
            Ok(shown) => found.about(Topic::Probe).holds(shown),
            Err(fault) => found.about(Topic::Probe).broken(fault.problem, fault.fix),
        }
    }
    configs.report_failures(&machines, found.about(Topic::Machines));
    let counts = listed.examine(names, &objects, now, &mut found);
    let outdated = configs.report_outdated(api, names, &machines, &mut found);
    flux::releases(pool, &objects, found.about(Topic::Flux));

    Diagnosis {
        verdict: found.finish(),
        template,
        machines: counts.map(|counts| Counts { outdated, ..counts }),
        other_template: references.other_template.map(|(name, _)| name),
        ..blank
    }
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
        Depth::Full { .. } if is_kamajis => steps.push(Topic::Tenant),
        Depth::Full { .. } | Depth::Brief => {}
    }
    steps
}

async fn probe_if_asked(api: &Api, depth: Depth<'_>, join: Option<&Join>) -> Vec<probe::Outcome> {
    match (depth, join) {
        (Depth::Full { probes: true, .. }, Some(join)) => Box::pin(probe::run(join, &api.deadline)).await.into(),
        _ => Vec::new(),
    }
}

/// Whether the read failed for a reason that has nothing to do with this object.
fn is_cut_off(objects: &Objects, target: &Target) -> bool {
    objects.optional(target).is_err_and(|error| {
        let is_about_login = matches!(error, ApiError::Unauthorized | ApiError::Credentials(_));
        error.is_transient() || is_about_login || matches!(error, ApiError::UntrustedServer(_))
    })
}
