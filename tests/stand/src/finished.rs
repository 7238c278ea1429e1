//! How a program ended, and the assertions that tests chain on that.

use serde_json::Value;

/// A program that has ended. Each assertion hands it back, and shows its output on failure.
#[derive(Debug)]
pub struct Finished {
    /// The exit code, or `None` if a signal killed it.
    pub code: Option<i32>,
    /// All that it printed on stdout.
    pub stdout: String,
    /// All that it printed on stderr.
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.transcript());
        self
    }

    /// Asserts that stdout or stderr contains `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.printed(text), "no {text:?} in{}", self.transcript());
        self
    }

    /// Asserts that neither stdout nor stderr contains `text`.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.printed(text), "{text:?} is in{}", self.transcript());
        self
    }

    /// Parses stdout. Panics unless it is JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error} in{}", self.transcript()),
        }
    }

    /// Asserts that `apply -o json` succeeded with this action.
    #[track_caller]
    pub fn did(self, action: &str) -> Self {
        assert_eq!(self.json()["action"], action, "{}", self.transcript());
        self.exits(0)
    }

    /// Asserts that `apply -o json` failed with this exit code and reason.
    #[track_caller]
    pub fn failed(self, code: i32, reason: &str) -> Self {
        let report = self.json();
        assert_eq!(report["action"], "failed", "{}", self.transcript());
        assert_eq!(report["reason"], reason, "{}", self.transcript());
        self.exits(code)
    }

    fn printed(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    fn transcript(&self) -> String {
        format!("\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr)
    }
}
