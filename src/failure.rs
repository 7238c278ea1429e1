//! What went wrong, how to mend it, and which exit code says so.

use std::fmt;

use serde::Serialize;

/// The fixed vocabulary of reports, Events and metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Reason {
    Unavailable,
    Interrupted,
    Conflict,
    BadUsage,
    InvalidPool,
    Waiting,
    Paused,
    Unauthorized,
    Forbidden,
    Denied,
    MissingCrd,
    UnusableInput,
    VersionSkew,
    ForeignTemplate,
}

impl Reason {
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

    /// Whether somebody else is expected to end this state.
    pub fn is_worth_waiting(self) -> bool {
        matches!(self, Self::Waiting | Self::Paused)
    }

    pub fn because(self, problem: impl Into<String>, fix: impl Into<String>) -> Failure {
        Failure {
            reason: self,
            advice: Advice::new(problem, fix),
        }
    }
}

/// A problem and its fix. On its own it is a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    pub problem: String,
    pub fix: String,
}

impl Advice {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            fix: fix.into(),
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        if self.fix.is_empty() {
            Ok(())
        } else {
            write!(f, "; {}", self.fix)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{advice}")]
pub struct Failure {
    pub reason: Reason,
    pub advice: Advice,
}

impl Failure {
    /// Puts what was being done, or what came of it, before the cause.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.advice.problem = format!("{context}: {}", self.advice.problem);
        self
    }
}
