//! One line of a diagnosis.

use serde::Serialize;

use crate::api::ApiError;
use crate::failure::{Advice, Failure, Reason};
use crate::secrets::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warning,
    Fault,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub status: Status,
    pub check: &'static str,
    pub message: String,
    pub fix: Option<String>,
}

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

    pub fn ok(&mut self, message: impl Into<String>) {
        self.add(Status::Ok, &Advice::new(message, ""));
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers build the advice in place")]
    pub fn warning(&mut self, advice: Advice) {
        self.add(Status::Warning, &advice);
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers build the advice in place")]
    pub fn fault(&mut self, advice: Advice) {
        self.add(Status::Fault, &advice);
    }

    /// What the caller may not read is unknown, which is no fault of the pool.
    pub fn failure(&mut self, failure: Failure) {
        if failure.reason == Reason::Forbidden {
            let fix = "grant the rules from `talos-reconcile permissions --check`";
            self.warning(Advice::new(format!("not checked: {}", failure.advice.problem), fix));
        } else {
            self.fault(failure.advice);
        }
    }

    pub fn read<T>(&mut self, outcome: Result<T, ApiError>) -> Option<T> {
        outcome.map_err(|error| self.failure(error.into())).ok()
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }

    fn add(&mut self, status: Status, advice: &Advice) {
        let (message, fix) = (
            printable(&advice.problem),
            Some(printable(&advice.fix)).filter(|fix| !fix.is_empty()),
        );
        // One missing CRD or rule is met by several checks.
        if !self.list.iter().any(|known| known.message == message) {
            self.list.push(Finding {
                status,
                check: self.topic,
                message,
                fix,
            });
        }
    }
}
