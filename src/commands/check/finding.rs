//! Collects the lines of a diagnosis.
//!
//! A step is unknown until [`Findings::holds`] or [`Findings::broken`] is called for it. So a case that nobody
//! thought of can never come out as a yes.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{State, Topic, Verdict};
use crate::client::ApiError;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::secrets::printable;

/// The fix for any read that is refused.
pub const GRANT_FIX: &str = "grant that rule. This lists them all: talos-reconcile permissions --fleet";

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Looked at, and as it should be.
    Ok,
    /// Doubtful, or not known.
    Warning,
    /// Keeps the pool from working, and makes `check` exit 1.
    Fault,
}

impl Status {
    /// As in the output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Fault => "fault",
        }
    }
}

/// One thing that `check` found, scrubbed and ready to print.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub status: Status,
    #[serde(rename = "check")]
    pub topic: Topic,
    pub message: String,
    pub fix: Option<String>,
    /// What it shows of a step on the way to a Node, if anything.
    #[serde(skip)]
    pub shows: Option<State>,
    /// Each step that it shows something of. One missing CRD or rule is met by several.
    #[serde(skip)]
    pub steps: Vec<Topic>,
}

/// Collects findings, topic by topic.
#[derive(Default)]
pub struct Findings {
    topic: Topic,
    list: Vec<Finding>,
    /// Each step that was asked about, and the worst that was shown of it.
    steps: BTreeMap<Topic, Option<State>>,
    /// What only dialling can settle.
    doubts: Vec<String>,
    /// Leaves out what is as it should be.
    pub only_problems: bool,
}

impl Findings {
    /// Has none yet, so each of the `steps` is unknown.
    pub fn asking(steps: &[Topic]) -> Self {
        Self {
            steps: steps.iter().map(|step| (*step, None)).collect(),
            ..Self::default()
        }
    }

    /// Sets the topic of the findings that follow.
    pub fn about(&mut self, topic: Topic) -> &mut Self {
        self.topic = topic;
        self
    }

    /// Adds a detail that is as it should be.
    pub fn ok(&mut self, message: impl AsRef<str>) {
        self.add(Status::Ok, None, message.as_ref(), "");
    }

    /// Adds the evidence that this step holds.
    pub fn holds(&mut self, message: impl AsRef<str>) {
        self.add(Status::Ok, Some(State::Holds), message.as_ref(), "");
    }

    /// Adds something doubtful.
    pub fn warning(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Warning, None, problem.as_ref(), fix.as_ref());
    }

    /// Adds why this step cannot be judged, and what to grant or look at.
    pub fn unknown(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Warning, Some(State::Unknown), problem.as_ref(), fix.as_ref());
    }

    /// Keeps a doubt about the template for [`Self::settle_doubts`].
    pub fn doubt(&mut self, problem: String) {
        self.doubts.push(problem);
    }

    /// Whether any doubt has yet to be settled.
    pub fn has_doubts(&self) -> bool {
        !self.doubts.is_empty()
    }

    /// Adds each doubt as unknown, unless a worker's way has been tried and works.
    pub fn settle_doubts(&mut self, has_passed_probe: bool) {
        for problem in std::mem::take(&mut self.doubts) {
            if has_passed_probe {
                self.holds(format!("{problem}, but the probe passes"));
            } else {
                self.unknown(problem, "see what `check --probe` finds");
            }
        }
    }

    /// Adds a fault that a new Machine would not meet.
    pub fn fault(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.fault_showing(None, problem, fix);
    }

    /// Adds a fault that keeps a new Machine from becoming a Node.
    pub fn broken(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.broken_if(true, problem, fix);
    }

    /// As [`Self::broken`] if the fault `is_in_the_way`, and otherwise as [`Self::fault`].
    pub fn broken_if(&mut self, is_in_the_way: bool, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.fault_showing(is_in_the_way.then_some(State::Broken), problem, fix);
    }

    /// Adds a fault, and what it `shows` of this step.
    pub fn fault_showing(&mut self, shows: Option<State>, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Fault, shows, problem.as_ref(), fix.as_ref());
    }

    /// Adds what would end an `apply`. What could not be read is unknown, whether or not it `is_in_the_way`.
    pub fn failure(&mut self, failure: &Failure, is_in_the_way: bool) {
        let Advice { problem, fix } = &failure.advice;
        match failure.reason {
            Reason::Forbidden => {
                self.unknown(format!("not checked: {problem}"), GRANT_FIX);
            }
            Reason::Unavailable | Reason::Unauthorized => self.fault_showing(Some(State::Unknown), problem, fix),
            _ => self.broken_if(is_in_the_way, problem, fix),
        }
    }

    /// Adds that this step cannot be judged for want of an input.
    pub fn lacks(&mut self, input: &Failure) {
        match input.reason {
            Reason::Forbidden | Reason::Unavailable | Reason::Unauthorized => self.failure(input, false),
            _ => self.unknown(&input.advice.problem, &input.advice.fix),
        }
    }

    /// What a request gave, or `None` after adding its error as a finding.
    pub fn or_report<T>(&mut self, answer: Result<T, ApiError>) -> Option<T> {
        let is_step = self.steps.contains_key(&self.topic);
        answer.map_err(|error| self.failure(&error.into(), is_step)).ok()
    }

    /// The worst that has been shown of this step so far.
    pub fn shown(&self) -> Option<State> {
        *self.steps.get(&self.topic)?
    }

    /// Whether a step holds, and has no fault either.
    pub fn is_sound(&self, step: Topic) -> bool {
        let is_its_fault = |finding: &Finding| finding.topic == step && finding.status == Status::Fault;
        self.steps.get(&step) == Some(&Some(State::Holds)) && !self.list.iter().any(is_its_fault)
    }

    /// Whether some step has been shown to be broken.
    pub fn is_broken(&self) -> bool {
        self.steps.values().any(|state| *state == Some(State::Broken))
    }

    /// The findings in the order of their topics, and the state of each step.
    pub fn finish(mut self) -> Verdict {
        let is_explained = self.steps.values().any(|state| *state > Some(State::Holds));
        let unshown = self.steps.iter().find(|(_, state)| state.is_none());
        if !is_explained && let Some((&step, _)) = unshown {
            let problem = format!("nothing shows that the step `{}` holds", step.name());
            self.about(step).unknown(problem, "see `check --verbose`");
        }
        self.list.sort_by_key(|finding| finding.topic);
        let steps = self.steps.into_iter();
        Verdict {
            findings: self.list,
            steps: steps.map(|(step, state)| (step, state.unwrap_or_default())).collect(),
        }
    }

    fn add(&mut self, status: Status, shows: Option<State>, message: &str, fix: &str) {
        // Any topic can break the way, but only one that was asked about can hold or be unknown.
        let shows = shows.filter(|state| *state == State::Broken || self.steps.contains_key(&self.topic));
        if shows.is_some() {
            let state = self.steps.entry(self.topic).or_default();
            *state = shows.max(*state);
        }
        if status == Status::Ok && self.only_problems {
            return;
        }

        let message = printable(message);
        let step = shows.map(|_| self.topic);
        if let Some(known) = self.list.iter_mut().find(|known| known.message == message) {
            known.shows = shows.max(known.shows);
            known.steps.extend(step);
            return;
        }
        self.list.push(Finding {
            status,
            topic: self.topic,
            shows,
            steps: Vec::from_iter(step),
            message,
            fix: if fix.is_empty() { None } else { Some(printable(fix)) },
        });
    }
}
