//! Checks that the template exists, and that a worker could join with it.

use jiff::Timestamp;
use serde::Serialize;

use super::{Findings, Subject, control_plane, stored};
use crate::agent::gather::{Live, Objects};
use crate::agent::plan::template::TemplateStep;
use crate::agent::plan::{self, Plan};
use crate::config::inputs::Inputs;
use crate::config::pool::Pool;
use crate::config::render::{self, Desired};
use crate::support::object::{Fields, Object};

/// How the template compares with what it should hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TemplateState {
    Current,
    Stale,
    Missing,
    /// It could not be read, or not be compared.
    #[default]
    Unknown,
}

/// Reports what `apply` would do to the template. Without `inputs`, judges only what is stored.
pub fn examine(
    subject: &Subject,
    objects: &Objects,
    inputs: Option<&Inputs>,
    now: Timestamp,
    found: &mut Findings,
) -> TemplateState {
    let pool = &subject.pool;
    let target = &pool.names.template;
    let desired = inputs.and_then(|inputs| desired(pool, objects, inputs, found));
    found.about("template");
    let template = match found.or_report(objects.optional(target)) {
        None => return TemplateState::Unknown,
        Some(Some(template)) if !template.is_terminating() => template,
        Some(Some(_)) => {
            let fix = "run apply, which recreates it once its finalizers let go";
            found.broken_step(format!("{target} is being deleted"), fix);
            return TemplateState::Missing;
        }
        Some(None) => {
            let problem = format!("{target} is missing, so the pool cannot create Machines");
            found.broken_step(problem, "run apply, once any fault above is fixed");
            return TemplateState::Missing;
        }
    };

    let live = inputs.and_then(|inputs| Live::of(&pool.names, objects, inputs).ok());
    let (Some(desired), Some(live)) = (desired, live) else {
        return without_plan(subject, objects, template, now, found);
    };
    let plan = plan::plan(&desired, &live, now);
    // Otherwise it is the render, which has just been judged.
    if plan.changes_config || plan.mutation.is_some() {
        stored::judge(subject, objects, template, now, found);
    }
    report_plan(&desired, &plan, found)
}

/// Renders the pool, and reports what is wrong with the config that a node would get.
fn desired(pool: &Pool, objects: &Objects, inputs: &Inputs, found: &mut Findings) -> Option<Desired> {
    // A template that exists keeps working, whatever is wrong with its successor.
    let lacks_template = objects.present(&pool.names.template).is_none();
    found.about_step_if(lacks_template, "pool");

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

fn report_plan(desired: &Desired, plan: &Plan<'_>, found: &mut Findings) -> TemplateState {
    let target = &desired.target;
    if let Some(mutation) = &plan.mutation {
        found.warning(&mutation.problem, &mutation.fix);
    }
    match &plan.template {
        Err(foreign) => found.failure(foreign),
        Ok(TemplateStep::Keep) => found.ok(format!("{target} is up to date")),
        // Every pool is like this until the agent first runs.
        Ok(TemplateStep::Adopt { .. }) if found.only_problems => {}
        Ok(TemplateStep::Adopt { .. }) => found.warning(
            format!("{target} has the right config, but not this pool's labels or owner"),
            "run apply",
        ),
        Ok(_) => found.fault(
            format!("{target} has drifted from what would be rendered today"),
            "see how with `apply --dry-run`, then run apply",
        ),
    }
    if plan.changes_config {
        TemplateState::Stale
    } else {
        TemplateState::Current
    }
}

fn without_plan(
    subject: &Subject,
    objects: &Objects,
    template: &Object,
    now: Timestamp,
    found: &mut Findings,
) -> TemplateState {
    let target = &subject.pool.names.template;
    if !subject.has_file && !control_plane::is_kamajis(&subject.pool, objects) {
        found.ok(format!("{target} exists, and its control plane is not Kamaji's"));
        return TemplateState::Unknown;
    }
    let verdict = stored::judge(subject, objects, template, now, found);
    for warning in &verdict.warnings {
        found.warning(format!("{target}: {}", warning.problem), &warning.fix);
    }
    if verdict.is_broken {
        return TemplateState::Stale;
    }
    if subject.has_file {
        let problem = format!("{target} exists, but cannot be compared without every input");
        found.warning(problem, "check again, once the inputs are fixed");
        return TemplateState::Unknown;
    }
    if let Some(why) = verdict.unknown.first() {
        found.warning(
            format!("{target} exists, but was not wholly compared: {why}"),
            "pass its pool file with -f",
        );
        return TemplateState::Unknown;
    }
    found.ok(format!("{target} has the cluster's address, CAs and tokens"));
    TemplateState::Current
}
