//! One line of a diagnosis.

use serde::Serialize;

use crate::api::ApiError;
use crate::failure::{Advice, Failure, Reason};
use crate::secrets::printable;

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

/// One thing that `check` found, scrubbed and ready to print.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub status: Status,
    /// The topic, such as `template`.
    pub check: &'static str,
    pub message: String,
    pub fix: Option<String>,
}

/// Collects findings, topic by topic.
#[derive(Default)]
pub struct Findings {
    topic: &'static str,
    list: Vec<Finding>,
}

impl Findings {
    /// Sets the topic of the findings that follow.
    pub fn about(&mut self, topic: &'static str) -> &mut Self {
        self.topic = topic;
        self
    }

    /// Adds something that is as it should be.
    pub fn ok(&mut self, message: impl AsRef<str>) {
        self.add(Status::Ok, message.as_ref(), "");
    }

    /// Adds something doubtful.
    pub fn warning(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Warning, problem.as_ref(), fix.as_ref());
    }

    /// Adds something that keeps the pool from working.
    pub fn fault(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Fault, problem.as_ref(), fix.as_ref());
    }

    /// Adds what would end an `apply`. What the caller may not read is unknown, which is no fault of the pool.
    pub fn failure(&mut self, failure: &Failure) {
        let Advice { problem, fix } = &failure.advice;
        if failure.reason == Reason::Forbidden {
            let fix = "grant the rules from `talos-reconcile permissions --check`";
            self.warning(format!("not checked: {problem}"), fix);
        } else {
            self.fault(problem, fix);
        }
    }

    /// What a request gave, or `None` after adding its error as a finding.
    pub fn or_report<T>(&mut self, answer: Result<T, ApiError>) -> Option<T> {
        match answer {
            Ok(value) => Some(value),
            Err(error) => {
                self.failure(&error.into());
                None
            }
        }
    }

    /// The findings, in the order in which they were added.
    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }

    fn add(&mut self, status: Status, message: &str, fix: &str) {
        let message = printable(message);
        // One missing CRD or rule is met by several checks.
        if self.list.iter().any(|known| known.message == message) {
            return;
        }
        self.list.push(Finding {
            status,
            check: self.topic,
            message,
            fix: if fix.is_empty() { None } else { Some(printable(fix)) },
        });
    }
}
