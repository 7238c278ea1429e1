//! One line of a diagnosis.

use serde::Serialize;

use super::{State, Topic};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::secrets::printable;

/// The fix for any read that is refused.
pub const GRANT_FIX: &str = "grant that rule. This lists them all: talos-reconcile permissions --fleet";

/// What one step found, or the failure that kept it from looking.
pub type Found = Result<Vec<Finding>, Failure>;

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

/// One thing that `check` found, scrubbed and ready to print. The verdict gives it its topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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

impl Finding {
    fn new(status: Status, message: &str, fix: &str) -> Self {
        Self {
            status,
            topic: Topic::default(),
            message: printable(message),
            fix: (!fix.is_empty()).then(|| printable(fix)),
            shows: None,
            steps: Vec::new(),
        }
    }

    /// A detail that is as it should be.
    pub fn ok(message: impl AsRef<str>) -> Self {
        Self::new(Status::Ok, message.as_ref(), "")
    }

    /// Something doubtful.
    pub fn warning(problem: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self::new(Status::Warning, problem.as_ref(), fix.as_ref())
    }

    /// A fault that a new Machine would not meet.
    pub fn fault(problem: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self::new(Status::Fault, problem.as_ref(), fix.as_ref())
    }

    /// The evidence that a step holds.
    pub fn holds(message: impl AsRef<str>) -> Self {
        Self::ok(message).showing(State::Holds)
    }

    /// Why a step cannot be judged, and what to grant or look at.
    pub fn unknown(problem: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self::warning(problem, fix).showing(State::Unknown)
    }

    /// A fault that keeps a new Machine from becoming a Node.
    pub fn broken(problem: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self::fault(problem, fix).showing(State::Broken)
    }

    /// The same finding, which shows this of its step.
    pub fn showing(self, state: impl Into<Option<State>>) -> Self {
        Self {
            shows: state.into(),
            ..self
        }
    }

    /// The same fault, which breaks its step if it `is_in_the_way` of a new Machine.
    pub fn breaking_if(self, is_in_the_way: bool) -> Self {
        self.showing(is_in_the_way.then_some(State::Broken))
    }

    /// One for each problem that would end an `apply`. What could not be read is unknown, and the rest `shows` this.
    pub fn of_failure(failure: &Failure, shows: impl Into<Option<State>>) -> Vec<Self> {
        let shows = shows.into();
        let finding_of = |Problem { cause, fix }: &Problem| match failure.reason {
            Reason::Forbidden => Self::unknown(format!("not checked: {cause}"), GRANT_FIX),
            Reason::Unavailable | Reason::Unauthorized => Self::fault(cause, fix).showing(State::Unknown),
            _ if shows == Some(State::Unknown) => Self::unknown(cause, fix),
            _ => Self::fault(cause, fix).showing(shows),
        };
        failure.problems().map(finding_of).collect()
    }
}

impl From<&Problem> for Finding {
    fn from(warning: &Problem) -> Self {
        Self::warning(&warning.cause, &warning.fix)
    }
}
