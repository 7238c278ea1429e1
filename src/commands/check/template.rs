//! Checks that the template exists, and that a worker could join with it.

use jiff::Timestamp;
use serde::Serialize;

use super::stored::{Judgement, Stored};
use super::{Findings, State, Subject, Topic};
use crate::agent::gather::{Live, LiveTemplate, Objects};
use crate::agent::plan::template::TemplateStep;
use crate::agent::plan::{self, Plan};
use crate::config::inputs::Inputs;
use crate::config::judge::Join;
use crate::config::parsed_spec::TEMPLATE_SPEC;
use crate::config::pool::Pool;
use crate::config::render::{self, Desired};
use crate::support::object::Fields;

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
///
/// Also returns what a worker from the stored template would join with, if that holds a config.
pub fn examine(
    subject: &Subject,
    objects: &Objects,
    template: Option<&LiveTemplate<'_>>,
    inputs: Option<&Inputs>,
    now: Timestamp,
    found: &mut Findings,
) -> (TemplateState, Option<Join>) {
    let pool = &subject.pool;
    let target = &pool.names.template;
    let desired = inputs.and_then(|inputs| desired(pool, objects, inputs, found));

    if found
        .about(Topic::Template)
        .or_report(objects.optional(target))
        .is_none()
    {
        return (TemplateState::Unknown, None);
    }
    let Some(template) = template else {
        let problem = format!("{target} is missing, so the pool cannot create Machines");
        found.broken(problem, "run apply, once nothing else is in its way");
        return (TemplateState::Missing, None);
    };
    if template.object.is_terminating() {
        let fix = "run apply, which recreates it once its finalizers let go";
        found.broken(format!("{target} is being deleted"), fix);
        return (TemplateState::Missing, None);
    }

    let mut stored = Stored {
        spec: template.object.at(TEMPLATE_SPEC),
        size: inputs.and_then(|inputs| inputs.size.as_ref()),
        is_intended: false,
    };
    let (Some(inputs), Some(desired)) = (inputs, desired) else {
        let judgement = stored.judge(subject, objects, now, found);
        return (without_plan(subject, &judgement, found), judgement.join);
    };
    let live = Live::of(&pool.names, objects, inputs, Some(template));
    let plan = plan::plan(&desired, &live, now);
    stored.is_intended = !plan.changes_config && plan.mutation.is_none();
    // The render has just been judged. Its copy need not be, unless that left a doubt or took the file's word.
    let has_address_of_service = pool.names.apiserver.is_some();
    let is_beyond_doubt = desired.warnings.is_empty() && desired.is_endpoint_known && has_address_of_service;
    let (state, join) = if stored.is_intended && is_beyond_doubt {
        (State::Holds, Some(desired.join.clone()))
    } else {
        let judgement = stored.judge(subject, objects, now, found);
        (judgement.state, judgement.join)
    };
    if state == State::Holds {
        found.holds(has_what_joins(subject));
    }
    (report_plan(&desired, &plan, found), join)
}

fn has_what_joins(subject: &Subject) -> String {
    format!(
        "{} has the cluster's address, CAs and tokens",
        subject.pool.names.template
    )
}

/// Renders the pool, and reports what is wrong with the config that a node would get.
fn desired(pool: &Pool, objects: &Objects, inputs: &Inputs, found: &mut Findings) -> Option<Desired> {
    // A template that exists keeps working, whatever is wrong with its successor.
    let lacks_template = objects.present(&pool.names.template).is_none();
    found.about(Topic::Pool);

    match render::render(pool, inputs) {
        Ok(desired) => {
            for warning in &desired.warnings {
                found.warning(&warning.problem, &warning.fix);
            }
            Some(desired)
        }
        Err(failure) => {
            for line in failure.to_string().lines() {
                found.broken_if(lacks_template, line, "");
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
        Err(foreign) => found.failure(foreign, false),
        Ok(TemplateStep::Keep) => found.ok(format!("{target} is up to date")),
        // Every pool is like this until the agent first runs.
        Ok(TemplateStep::Adopt { .. }) if found.only_problems => {}
        Ok(TemplateStep::Adopt { .. }) => found.warning(
            format!("{target} has the right config, but not this pool's metadata"),
            "run apply",
        ),
        Ok(_) => found.fault(
            format!("{target} has drifted from what would be rendered today"),
            "see how with `apply --dry-run`, then run apply",
        ),
    }
    match &plan.cert_sans {
        Ok(None) => found.about(Topic::CertSans).ok("the pool needs no further certSANs"),
        Ok(Some(change)) => {
            let problem = format!("the control plane's certSANs lack {}", change.edit.added.join(", "));
            found.about(Topic::CertSans).warning(problem, "run apply");
        }
        Err(refusal) => found.about(Topic::CertSans).failure(refusal, false),
    }

    if plan.changes_config {
        TemplateState::Stale
    } else {
        TemplateState::Current
    }
}

fn without_plan(subject: &Subject, judgement: &Judgement, found: &mut Findings) -> TemplateState {
    let target = &subject.pool.names.template;
    for warning in &judgement.warnings {
        found.warning(format!("{target}: {}", warning.problem), &warning.fix);
    }
    match judgement.state {
        State::Broken => TemplateState::Stale,
        State::Unknown => TemplateState::Unknown,
        State::Holds if judgement.join.is_none() => {
            found.holds(format!(
                "{target} has CABPT make each config from its cluster's own PKI"
            ));
            TemplateState::Unknown
        }
        State::Holds => {
            found.holds(has_what_joins(subject));
            // There is a pool file, or may be, and it might ask for more than that.
            let is_all_there_is = !subject.has_file && subject.errors.is_empty();
            if is_all_there_is {
                TemplateState::Current
            } else {
                TemplateState::Unknown
            }
        }
    }
}
