//! One line of a diagnosis.

use serde::Serialize;

use crate::client::ApiError;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::secrets::printable;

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
    /// It is a fault that keeps a new Machine from becoming a Node.
    #[serde(skip)]
    pub is_broken_step: bool,
}

/// The finding that says most: the first broken step, else the first fault, else the first warning.
pub fn leading(findings: &[Finding]) -> Option<&Finding> {
    let first_with = |status: Status| findings.iter().find(|finding| finding.status == status);
    let broken_step = findings.iter().find(|finding| finding.is_broken_step);
    // The caller's own account is seldom the one that runs `apply`.
    let pools_fault = findings
        .iter()
        .find(|finding| finding.status == Status::Fault && finding.check != "permissions");
    broken_step
        .or(pools_fault)
        .or(first_with(Status::Fault))
        .or(first_with(Status::Warning))
}

/// Collects findings, topic by topic.
#[derive(Default)]
pub struct Findings {
    topic: &'static str,
    /// Each fault under this topic is a broken step.
    is_step: bool,
    list: Vec<Finding>,
    /// Leaves out what is as it should be.
    pub only_problems: bool,
    /// Some read got no answer.
    pub is_incomplete: bool,
}

impl Findings {
    /// Sets the topic of the findings that follow.
    pub fn about(&mut self, topic: &'static str) -> &mut Self {
        self.about_step_if(false, topic)
    }

    /// As [`Self::about`], where each fault keeps a new Machine from becoming a Node.
    pub fn about_step(&mut self, topic: &'static str) -> &mut Self {
        self.about_step_if(true, topic)
    }

    /// As [`Self::about_step`] if `is_step`, and otherwise as [`Self::about`].
    pub fn about_step_if(&mut self, is_step: bool, topic: &'static str) -> &mut Self {
        self.topic = topic;
        self.is_step = is_step;
        self
    }

    /// Adds something that is as it should be.
    pub fn ok(&mut self, message: impl AsRef<str>) {
        if !self.only_problems {
            self.add(Status::Ok, false, message.as_ref(), "");
        }
    }

    /// Adds a fault that keeps a new Machine from becoming a Node, whatever the topic.
    pub fn broken_step(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.broken_step_if(true, problem, fix);
    }

    /// Adds a fault, which is a broken step only if `is_step`, whatever the topic.
    pub fn broken_step_if(&mut self, is_step: bool, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Fault, is_step, problem.as_ref(), fix.as_ref());
    }

    /// Adds something doubtful.
    pub fn warning(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(Status::Warning, false, problem.as_ref(), fix.as_ref());
    }

    /// Adds something that keeps the pool from working.
    pub fn fault(&mut self, problem: impl AsRef<str>, fix: impl AsRef<str>) {
        self.broken_step_if(self.is_step, problem, fix);
    }

    /// Adds what would end an `apply`. What the caller may not read is unknown, which is no fault of the pool.
    pub fn failure(&mut self, failure: &Failure) {
        let Advice { problem, fix } = &failure.advice;
        if failure.reason == Reason::Forbidden {
            let fix = "grant the rules from `talos-reconcile permissions --check`, or from `permissions --fleet`";
            self.warning(format!("not checked: {problem}"), fix);
        } else if failure.reason == Reason::Unavailable {
            self.is_incomplete = true;
            self.broken_step_if(false, problem, fix);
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

    fn add(&mut self, status: Status, is_broken_step: bool, message: &str, fix: &str) {
        let message = printable(message);
        // One missing CRD or rule is met by several checks.
        if let Some(known) = self.list.iter_mut().find(|known| known.message == message) {
            known.is_broken_step |= is_broken_step;
            return;
        }
        self.list.push(Finding {
            status,
            check: self.topic,
            is_broken_step,
            message,
            fix: if fix.is_empty() { None } else { Some(printable(fix)) },
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::assert_rows;

    #[test]
    fn each_finding_leads_those_that_say_less() {
        let mut found = Findings::default();
        found.about("template").ok("fine");
        found.about("template").warning("a doubt", "");
        found.about("permissions").fault("the caller's fault", "");
        found.about("template").fault("the pool's fault", "");
        found.about_step("trustd").fault("a broken step", "");
        let list = found.into_list();

        let leader_of_first = |count: usize| leading(&list[..count]).map(|finding| finding.message.as_str());

        assert_rows([
            ("nothing wrong", leader_of_first(1), None),
            ("a warning", leader_of_first(2), Some("a doubt")),
            ("permissions", leader_of_first(3), Some("the caller's fault")),
            ("a fault", leader_of_first(4), Some("the pool's fault")),
            ("a step", leader_of_first(5), Some("a broken step")),
        ]);
    }

    #[test]
    fn only_a_failure_of_the_pool_breaks_a_step() {
        // The status, whether the step is broken, and whether the diagnosis is incomplete.
        let rows = [
            ("forbidden", Reason::Forbidden, (Status::Warning, false, false)),
            ("unavailable", Reason::Unavailable, (Status::Fault, false, true)),
            ("unusable", Reason::UnusableInput, (Status::Fault, true, false)),
        ];
        assert_rows(rows.map(|(name, reason, expected)| {
            let mut found = Findings::default();
            found.about_step("inputs").failure(&reason.because("a", "b"));
            let finding = &found.list[0];
            (
                name,
                (finding.status, finding.is_broken_step, found.is_incomplete),
                expected,
            )
        }));
    }

    #[test]
    fn a_repeated_message_is_kept_once_and_may_become_a_broken_step() {
        let mut found = Findings::default();
        found.about("template").fault("no CRD", "");
        found.about_step("inputs").fault("no CRD", "");

        assert_eq!(found.list.len(), 1);
        assert!(found.list[0].is_broken_step);
    }
}
