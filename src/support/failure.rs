//! What went wrong, how to fix it, and which exit code says so.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
pub use talos_config::problems::Problem;

/// The fixed vocabulary of reports, Events and metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Reason {
    /// The apiserver was unreachable, or kept failing.
    Unavailable,
    /// A signal came.
    Interrupted,
    /// Another writer changed an object between our read and our write.
    Conflict,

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
            Self::Unavailable | Self::Interrupted | Self::Conflict => 1,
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
    pub fn because(self, cause: impl Into<String>, fix: impl Into<String>) -> Failure {
        Failure {
            reason: self,
            problem: Problem::new(cause, fix),
            further: Vec::new(),
            retry: match self {
                Self::Waiting | Self::Paused => Retry::OnChange,
                _ => Retry::Never,
            },
        }
    }

    /// Fails for this reason with all the `problems`, if there are any.
    pub fn unless_none(self, mut problems: Vec<Problem>) -> Result<(), Failure> {
        if problems.is_empty() {
            return Ok(());
        }
        let Problem { cause, fix } = problems.remove(0);
        Err(Failure {
            further: problems,
            ..self.because(cause, fix)
        })
    }
}

/// What ends a pass early, and what comes next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub reason: Reason,
    pub problem: Problem,
    /// Other problems that were found together with it.
    pub further: Vec<Problem>,
    pub retry: Retry,
}

/// When another pass may get further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// Somebody must correct something first.
    Never,
    /// After this pause. What was read may no longer hold, and nothing is wrong unless the time runs out.
    After(Duration),
    /// When one of the objects that were read has changed.
    OnChange,
    /// Now and then, since no object will announce the change.
    Polling,
}

impl Failure {
    /// Has the run read again after `pause`, and decide again.
    pub fn read_again(pause: Duration, why: &str) -> Self {
        tracing::debug!("reading again, since {why}");
        let failure =
            Reason::Unavailable.because(format!("the time ran out when {why}"), "run again, or raise --timeout");
        failure.retried(Retry::After(pause))
    }

    /// The same failure, with another answer to what comes next.
    pub fn retried(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Whether this only asks for another pass.
    pub fn is_to_read_again(&self) -> bool {
        matches!(self.retry, Retry::After(_))
    }

    /// Puts what was being done, or what came of it, before the cause.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.problem.cause = format!("{context}: {}", self.problem.cause);
        self
    }

    /// Each of its problems.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        [&self.problem].into_iter().chain(&self.further)
    }

    /// One failure for several. What no waiting can fix comes first, and brings those with the same exit code along.
    pub fn join(failures: &[Self]) -> Option<Self> {
        let lasting = failures.iter().find(|failure| failure.retry == Retry::Never);
        let gravest = failures.iter().rev().max_by_key(|failure| failure.reason.exit_code());
        let mut joined = lasting.or(gravest)?.clone();
        let exit_code = joined.reason.exit_code();
        // An apiserver that is down fails every read in the same way.
        if exit_code == Reason::Unavailable.exit_code() {
            return Some(joined);
        }
        let alike = failures
            .iter()
            .filter(|failure| failure.reason.exit_code() == exit_code);
        for problem in alike.flat_map(Self::problems) {
            if !joined.problems().any(|known| known == problem) {
                joined.further.push(problem.clone());
            }
        }
        Some(joined)
    }
}

/// One problem to a line.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.problems().map(ToString::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}
