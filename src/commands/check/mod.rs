//! Read-only diagnosis: follows the way from a pool's file to a Node, and finds each broken step.

mod access;
mod control_plane;
mod deployment;
mod finding;
mod flux;
mod inputs;
mod machine;
mod machines;
mod stored;
mod template;
mod tenant;
mod trustd;

use finding::Findings;
pub use finding::{Finding, Status, leading};
use jiff::Timestamp;
pub use machines::Counts;
pub use template::TemplateState;
use tracing::Instrument;

use crate::agent::gather::{Objects, cluster};
use crate::agent::permissions;
use crate::client::{Api, ApiError};
use crate::config::pool::Pool;
use crate::support::failure::Failure;
use crate::support::kinds::Target;
use crate::support::logging;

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
    /// Everything. Holds the service account whose permissions count, if not the caller's own.
    Full(Option<&'a str>),
    /// Only what the management cluster's objects say of the way to a Node, and only the problems.
    Brief,
}

/// All that is known of one pool's health.
#[derive(Default)]
pub struct Diagnosis {
    /// In the order of the way to a Node.
    pub findings: Vec<Finding>,
    pub template: TemplateState,
    /// `None` if they could not be read.
    pub machines: Option<Counts>,
    /// `None` if too little could be read to tell.
    pub can_scale: Option<bool>,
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
    let is_full = matches!(depth, Depth::Full(_));
    let mut found = Findings::default();
    found.only_problems = !is_full;

    // Two rounds of requests, each all at once, since a distant apiserver makes every further one felt.
    let targets = permissions::read_by_check(pool, is_full);
    let targets: Vec<&Target> = targets.iter().collect();
    let (objects, access, listed) = tokio::join!(
        cluster::read_with_owner(api, &names.cluster, &targets),
        access::Answers::read(api, subject, depth),
        machines::Listed::read(api, names),
    );
    if targets.iter().all(|target| is_cut_off(&objects, target)) {
        found.about("apiserver").or_report(objects.optional(&names.template));
        return Diagnosis {
            findings: found.into_list(),
            ..Diagnosis::default()
        };
    }
    let (references, configs, tenant) = tokio::join!(
        deployment::References::read(api, names, &objects),
        machines::read_configs(api, names, &objects, &listed),
        tenant::Answers::read(api, pool, &objects, is_full, listed.awaits_node()),
    );

    let now = Timestamp::now();
    inputs::pool_file(subject, found.about("pool"));
    if let Some(access) = access {
        access.permissions(pool, found.about("permissions"));
        access::crds(api, subject, &objects, found.about("crds"));
        access.webhook(found.about("webhook"));
    }
    inputs::pauses(pool, &objects, &mut found);
    let inputs = inputs::survey(subject, &objects, now, &mut found);
    if subject.has_file {
        inputs::subnets(pool, &objects, found.about("subnets"));
    }
    control_plane::examine(subject, &objects, now, &mut found);
    let template = template::examine(subject, &objects, inputs.as_ref(), now, &mut found);
    references.deployment(names, &objects, found.about_step("deployment"));
    references.infrastructure(found.about_step("infrastructure"));
    tenant.report(found.about("tenant"));
    let machines = machines::examine(api, names, &objects, listed, configs, found.about("machines"));
    flux::releases(pool, &objects, found.about("flux"));

    let is_known = objects.optional(&names.template).is_ok() && !found.is_incomplete;
    let findings = found.into_list();
    let is_broken = findings.iter().any(|finding| finding.is_broken_step);
    Diagnosis {
        findings,
        template,
        machines,
        can_scale: (is_known || is_broken).then_some(!is_broken),
        other_template: references.other_template.map(|(name, _)| name),
    }
}

/// Whether the read failed for a reason that has nothing to do with this object.
fn is_cut_off(objects: &Objects, target: &Target) -> bool {
    objects.optional(target).is_err_and(|error| {
        let is_about_login = matches!(error, ApiError::Unauthorized | ApiError::Credentials(_));
        error.is_transient() || is_about_login || matches!(error, ApiError::UntrustedServer(_))
    })
}
