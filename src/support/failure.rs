//! What went wrong, how to fix it, and which exit code says so.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

/// The fixed vocabulary of reports, Events and metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Reason {
    /// The apiserver was unreachable, or kept failing.
    Unavailable,
    /// A signal came.
    Interrupted,
    /// Another writer changed an object between our read and our write.
    Conflict,
    /// The stored pool file has changed. `apply` and `watch` go on with the new file, and do not report this.
    Superseded,
    /// The flags or the kubeconfig are wrong.
    BadUsage,
    /// The pool file is wrong.
    InvalidPool,
    /// Something that somebody else provides is not there yet.
    Waiting,
    /// Nothing may be written just now.
    Paused,
    /// The apiserver does not know these credentials.
    Unauthorized,
    /// An RBAC rule is missing.
    Forbidden,
    /// Validation or an admission policy refused a write.
    Denied,
    /// A provider is not installed.
    MissingCrd,
    /// An object exists, but no worker could join with what it holds.
    UnusableInput,
    /// The kubelet's version does not fit the control plane's.
    VersionSkew,
    /// The template's name is taken by another pool.
    ForeignTemplate,
}

impl Reason {
    /// The process's exit code, as `docs/commands.md` lists them.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Unavailable | Self::Interrupted | Self::Conflict | Self::Superseded => 1,
            Self::BadUsage | Self::InvalidPool => 2,
            Self::Waiting | Self::Paused => 4,
            Self::Unauthorized
            | Self::Forbidden
            | Self::Denied
            | Self::MissingCrd
            | Self::UnusableInput
            | Self::VersionSkew
            | Self::ForeignTemplate => 5,
        }
    }

    /// A failure for this reason.
    pub fn because(self, problem: impl Into<String>, fix: impl Into<String>) -> Failure {
        Failure {
            reason: self,
            advice: Advice::new(problem, fix),
            is_worth_waiting: matches!(self, Self::Waiting | Self::Paused),
        }
    }
}

/// A problem and its fix. On its own it is a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    pub problem: String,
    /// Empty where the problem's own words hold the fix.
    pub fix: String,
}

impl Advice {
    /// Takes both in lower case and without a full stop, since they are printed as one sentence.
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.fix.is_empty() {
            f.write_str(&self.problem)
        } else {
            write!(f, "{}; {}", self.problem, self.fix)
        }
    }
}

/// What ends a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{advice}")]
pub struct Failure {
    pub reason: Reason,
    pub advice: Advice,
    /// Somebody else is expected to end this state.
    pub is_worth_waiting: bool,
}

impl Failure {
    /// Puts what was being done, or what came of it, before the cause.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.advice.problem = format!("{context}: {}", self.advice.problem);
        self
    }
}

/// The first of those with the highest exit code.
pub fn gravest(failures: &[Failure]) -> Option<&Failure> {
    failures
        .iter()
        .min_by_key(|failure| Reverse(failure.reason.exit_code()))
}

/// Words several failures, one to a line.
pub fn lines<'a>(failures: impl IntoIterator<Item = &'a Failure>) -> String {
    let lines: Vec<String> = failures.into_iter().map(ToString::to_string).collect();
    lines.join("\n")
}
