//! Checks that the template exists, and that a worker could join with it.

use serde::Serialize;
use talos_config::judge::Join;

use super::stored::{self, Judgement};
use super::{Depth, Finding, Scene, State};
use crate::agent::gather::{Live, LiveTemplate};
use crate::agent::plan::template::TemplateStep;
use crate::agent::plan::{self, Plan};
use crate::pool::inputs::Inputs;
use crate::pool::parsed_spec::TEMPLATE_SPEC;
use crate::pool::render::{self, Desired};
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

/// What was found of the template, and of what goes with it.
#[derive(Default)]
pub struct Examined {
    pub state: TemplateState,
    pub findings: Vec<Finding>,
    /// What only dialling can settle.
    pub doubts: Vec<String>,
    /// About the config that the pool file asks for.
    pub of_render: Vec<Finding>,
    pub of_cert_sans: Vec<Finding>,
    /// What a worker from the stored template would join with, if that holds a config.
    pub join: Option<Join>,
}

/// Judges the stored template. Where the pool can be rendered, also reports what `apply` would do to it.
pub fn examine(scene: &Scene<'_>, depth: Depth<'_>) -> Examined {
    let target = &scene.names.template;
    let mut examined = Examined::default();
    let inputs = scene.facts.inputs().ok().filter(|_| scene.subject.has_file);
    let desired = inputs
        .as_ref()
        .and_then(|inputs| desired(scene, inputs, &mut examined.of_render));

    let (problem, fix) = match (&scene.template, scene.objects.optional(target)) {
        (_, Err(error)) => {
            examined.findings = Finding::of_failure(&error.into(), State::Broken);
            return examined;
        }
        (None, _) => (
            "is missing, so the pool cannot create Machines",
            "run apply, once nothing else is in its way",
        ),
        (Some(template), _) if template.object.is_terminating() => (
            "is being deleted",
            "run apply, which recreates it once its finalizers let go",
        ),
        (Some(template), _) => {
            match inputs.zip(desired) {
                Some((inputs, desired)) => examined.compare(scene, depth, template, &inputs, &desired),
                None => examined.judge_alone(scene, template),
            }
            return examined;
        }
    };
    examined
        .findings
        .push(Finding::broken(format!("{target} {problem}"), fix));
    examined.state = TemplateState::Missing;
    examined
}

/// A doubt is unknown, unless a worker's way has been tried and works.
pub fn settle(doubt: &str, has_passed_probe: bool) -> Finding {
    if has_passed_probe {
        return Finding::holds(format!("{doubt}, but the probe passes"));
    }
    Finding::unknown(doubt, "see what `check --probe` finds")
}

/// Renders the pool, and adds to `findings` what is wrong with the config that a node would get.
fn desired(scene: &Scene<'_>, inputs: &Inputs, findings: &mut Vec<Finding>) -> Option<Desired> {
    match render::render(&scene.subject.pool, inputs) {
        Ok(desired) => {
            findings.extend(desired.warnings.iter().map(Finding::from));
            Some(desired)
        }
        Err(failure) => {
            // A template that exists keeps working, whatever is wrong with its successor.
            findings.extend(Finding::of_failure(
                &failure,
                scene.template.is_none().then_some(State::Broken),
            ));
            None
        }
    }
}

impl Examined {
    fn add(&mut self, scene: &Scene<'_>, judgement: Judgement) {
        let target = &scene.names.template;
        if judgement.state() == State::Holds {
            self.findings.push(Finding::holds(match judgement.join {
                Some(_) => format!("{target} has the cluster's address, CAs and tokens"),
                None => format!("{target} has CABPT generate a config that Talos accepts"),
            }));
        }
        self.findings.extend(judgement.findings);
        self.of_cert_sans.extend(judgement.missing_cert_san);
        self.doubts = judgement.doubts;
        self.join = judgement.join;
    }

    fn compare(
        &mut self,
        scene: &Scene<'_>,
        depth: Depth<'_>,
        template: &LiveTemplate<'_>,
        inputs: &Inputs,
        desired: &Desired,
    ) {
        let live = Live::of(scene.names, scene.objects, inputs, Some(template));
        let plan = plan::plan(&scene.subject.pool, desired, &live, scene.now);
        let is_intended = !plan.changes_config && plan.mutation.is_none();

        // The render has just been judged. If that left no doubt, a stored copy of it needs no second judging.
        let has_address_of_service = scene.names.apiserver.is_some();
        let is_beyond_doubt = desired.warnings.is_empty() && desired.is_endpoint_known && has_address_of_service;
        let judgement = if is_intended && is_beyond_doubt {
            Judgement {
                join: Some(desired.join.clone()),
                ..Judgement::default()
            }
        } else {
            stored::judge(scene, template.object.at(TEMPLATE_SPEC), is_intended)
        };
        self.add(scene, judgement);
        self.findings.extend(plan.mutation.iter().map(Finding::from));
        self.findings.extend(of_template_step(desired, &plan, depth));
        self.of_cert_sans.extend(of_cert_sans(&plan));
        self.state = if plan.changes_config {
            TemplateState::Stale
        } else {
            TemplateState::Current
        };
    }

    fn judge_alone(&mut self, scene: &Scene<'_>, template: &LiveTemplate<'_>) {
        let judgement = stored::judge(scene, template.object.at(TEMPLATE_SPEC), false);
        for warning in &judgement.warnings {
            self.findings.push(Finding::warning(
                format!("{}: {}", scene.names.template, warning.cause),
                &warning.fix,
            ));
        }
        // Where there is a pool file, or may be one, it might ask for more than a config that joins.
        let is_all_there_is = !scene.subject.has_file && scene.subject.errors.is_empty();
        self.state = match judgement.state() {
            State::Broken => TemplateState::Stale,
            State::Holds if is_all_there_is => TemplateState::Current,
            State::Holds | State::Unknown => TemplateState::Unknown,
        };
        self.add(scene, judgement);
    }
}

fn of_template_step(desired: &Desired, plan: &Plan<'_>, depth: Depth<'_>) -> Vec<Finding> {
    let target = &desired.target;
    let finding = match &plan.template {
        Err(foreign) => return Finding::of_failure(foreign, None),
        Ok(TemplateStep::Keep) => Finding::ok(format!("{target} is up to date")),
        // Every pool is like this until the agent first runs, which is no news in a list of pools.
        Ok(TemplateStep::Adopt { .. }) if !depth.is_full() => return Vec::new(),
        Ok(TemplateStep::Adopt { .. }) => Finding::warning(
            format!("{target} has the right config, but not this pool's metadata"),
            "run apply",
        ),
        Ok(_) => Finding::fault(
            format!("{target} has drifted from what would be rendered today"),
            "see how with `apply --dry-run`, then run apply",
        ),
    };
    vec![finding]
}

fn of_cert_sans(plan: &Plan<'_>) -> Vec<Finding> {
    match &plan.cert_sans {
        Ok(None) => vec![Finding::ok("the pool needs no further certSANs")],
        Ok(Some(change)) => {
            let problem = format!("the control plane's certSANs lack {}", change.edit.added.join(", "));
            vec![Finding::warning(problem, "run apply")]
        }
        Err(refusal) => Finding::of_failure(refusal, None),
    }
}
