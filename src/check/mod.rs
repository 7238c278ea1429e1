//! Read-only diagnosis: why can this pool's workers not join?

mod access;
mod control_plane;
mod finding;
mod flux;
mod machines;
mod template;

use finding::Findings;
pub use finding::{Finding, Status};
use jiff::Timestamp;
use tracing::Instrument;

use crate::api::{Api, ApiError, Target};
use crate::gather::{self, Inputs, Live, Objects, Survey};
use crate::pool::Pool;
use crate::render::{self, Desired};
use crate::{bootstrap, logging, permissions, plan};

/// Examines one pool, and carries on past every fault. Any number of these can share one [`Api`].
///
/// `account` is the service account whose permissions count, if not the caller's own.
pub async fn check(api: &Api, pool: &Pool, account: Option<&str>) -> Vec<Finding> {
    let mut found = Findings::default();
    let span = logging::pool_span(&pool.names);
    examine(api, pool, account, &mut found).instrument(span).await;
    found.into_list()
}

async fn examine(api: &Api, pool: &Pool, account: Option<&str>, found: &mut Findings) {
    let now = Timestamp::now();
    for warning in &pool.warnings {
        found.about("pool").warning(&warning.problem, &warning.fix);
    }
    let targets = permissions::read_by_check(pool);
    let targets: Vec<&Target> = targets.iter().collect();
    let objects = Objects::read(api, &targets).await;
    if targets.iter().all(|target| is_cut_off(&objects, target)) {
        found
            .about("apiserver")
            .or_report(objects.optional(&pool.names.template));
        return;
    }

    access::permissions(api, pool, account, found.about("permissions")).await;
    access::crds(api, pool, &objects, found.about("crds"));
    access::webhook(api, found.about("webhook")).await;
    pauses(pool, &objects, found.about("paused"));
    let inputs = inputs(pool, &objects, now, found.about("inputs"));
    control_plane::subnets(pool, &objects, found.about("subnets"));
    control_plane::trustd(pool, &objects, now, found.about("trustd"));

    let desired = inputs
        .as_ref()
        .and_then(|inputs| desired(pool, inputs, found.about("pool")));
    let live = inputs
        .as_ref()
        .and_then(|inputs| Live::of(&pool.names, &objects, inputs).ok());
    let plan = match (&desired, &live) {
        (Some(desired), Some(live)) => Some(plan::plan(desired, live, now)),
        _ => None,
    };
    let plan = plan.as_ref();
    control_plane::cert_sans(pool, &objects, found.about("certSANs"));
    template::template(pool, &objects, plan, found.about("template"));

    machines::deployment(api, pool, &objects, found.about("deployment")).await;
    machines::configs(api, pool, &objects, found.about("machines")).await;
    flux::releases(pool, &objects, found.about("flux"));
    if pool.file.bootstrap.tenant {
        tenant(api, pool, &objects, found.about("tenant")).await;
    }
}

/// Renders the pool, and reports what is wrong with the config that a node would get.
fn desired(pool: &Pool, inputs: &Inputs, found: &mut Findings) -> Option<Desired> {
    match render::render(pool, inputs) {
        Ok(desired) => {
            for warning in &desired.warnings {
                found.warning(&warning.problem, &warning.fix);
            }
            Some(desired)
        }
        Err(failure) => {
            for line in failure.to_string().lines() {
                found.fault(line, "");
            }
            None
        }
    }
}

/// Whether the read failed for a reason that has nothing to do with this object.
fn is_cut_off(objects: &Objects, target: &Target) -> bool {
    matches!(
        objects.optional(target),
        Err(ApiError::Unavailable(_)
            | ApiError::Unanswered(_)
            | ApiError::UntrustedServer(_)
            | ApiError::Unauthorized
            | ApiError::Credentials(_))
    )
}

fn pauses(pool: &Pool, objects: &Objects, found: &mut Findings) {
    let pauses = gather::pauses(pool, objects);
    if pauses.is_empty() && objects.optional(&pool.names.cluster).is_ok() {
        found.ok("nothing is paused");
    }
    for pause in &pauses {
        found.failure(pause);
    }
}

fn inputs(pool: &Pool, objects: &Objects, now: Timestamp, found: &mut Findings) -> Option<Inputs> {
    let survey = Survey::of(pool, objects, now);
    for line in &survey.good {
        found.ok(line);
    }
    for warning in &survey.warnings {
        found.warning(&warning.problem, &warning.fix);
    }
    for gap in &survey.gaps {
        found.failure(gap);
    }
    survey.inputs
}

async fn tenant(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let states = match bootstrap::tenant::inspect(api, pool, objects).await {
        Ok(states) => states,
        Err(failure) => {
            found.failure(&failure);
            return;
        }
    };
    for (target, fault) in states {
        match fault {
            Some(fault) => found.fault(fault.problem, fault.fix),
            None => found.ok(format!("{target} is in place in the tenant cluster")),
        }
    }
}
