//! What a run did, or would do, and the words for it. Nothing that writes ever reads a report.

pub mod event;

use std::fmt::Display;

use serde::Serialize;

use crate::agent::execute::{Action, Change, Outcome, TemplateChange};
use crate::agent::plan::diff;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::secrets::{printable, scrub};

/// The result of one `apply`, dry run or pass of `watch`.
#[derive(Default)]
pub struct Report {
    /// `None` if the pool file gave no usable name.
    pub template: Option<Target>,
    pub dry_run: bool,
    /// The changes and the warnings.
    pub outcome: Outcome,
    /// What ended the run early.
    pub failure: Option<Failure>,

    /// Where the pool file was found, if the user gave none.
    pub origin: Option<String>,
    /// The command with which an operator rolls this pool.
    pub roll_command: String,
}

/// A report as `apply -o json` prints it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Printed {
    pub template: Option<String>,
    pub namespace: Option<String>,
    pub action: Action,
    pub adopted: bool,
    pub dry_run: bool,
    pub changes: Vec<String>,
    pub rollout: bool,
    pub rollout_begun: Option<bool>,
    pub workers: Option<String>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_checked: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Report {
    /// For a run that could not start.
    pub fn failed(template: Option<Target>, dry_run: bool, failure: Failure) -> Self {
        Self {
            template,
            dry_run,
            failure: Some(failure),
            ..Self::default()
        }
    }

    /// The run in one word.
    pub fn action(&self) -> Action {
        if self.failure.is_some() {
            return Action::Failed;
        }
        let actions = self.outcome.changes.iter().map(|change| self.action_of(change));
        actions.max().unwrap_or(Action::Unchanged)
    }

    /// A superseded pool file may have named another template than the one that is reported.
    fn action_of(&self, change: &Change) -> Action {
        match change {
            Change::Template { target, .. } if Some(target) != self.template.as_ref() => Action::Configured,
            _ => change.action(),
        }
    }

    /// Whether the run ended on something that somebody else is expected to fix.
    pub fn is_waiting(&self) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| matches!(failure.reason, Reason::Waiting | Reason::Paused))
    }

    /// One capitalised word, as the reason of an Event.
    pub fn headline(&self) -> String {
        match &self.failure {
            Some(failure) => format!("{:?}", failure.reason),
            None => format!("{:?}", self.action()),
        }
    }

    /// Whether an existing template only got our labels and owner, and kept its config.
    pub fn is_adoption(&self) -> bool {
        let adopts = |change: &Change| {
            matches!(
                change,
                Change::Template {
                    how: TemplateChange::Adopt,
                    ..
                }
            )
        };
        self.outcome.changes.iter().any(adopts)
    }

    /// The deployment, if it was told to roll.
    fn rolled(&self) -> Option<&Target> {
        self.outcome.changes.iter().find_map(|change| match change {
            Change::Roll(deployment) => Some(deployment),
            _ => None,
        })
    }

    /// What the changes mean for running workers, if anything.
    pub fn effect_on_workers(&self) -> Option<String> {
        if let Some(deployment) = self.rolled() {
            return Some(match self.outcome.rollout_begun {
                Some(false) => format!("The rollout has not begun. Once it does, {deployment} replaces every Machine."),
                _ => format!("Running workers are affected: {deployment} replaces every Machine."),
            });
        }
        let changes_config = |change: &Change| {
            matches!(
                change,
                Change::Template {
                    changes_config: true,
                    ..
                }
            )
        };
        if self.outcome.changes.iter().any(changes_config) {
            let command = &self.roll_command;
            return Some(format!(
                "Running workers keep their config; only new Machines get this one. To roll the pool: {command}"
            ));
        }
        // Whoever previews a change wants to be told even that.
        if self.dry_run && self.failure.is_none() {
            return Some("Running workers are not affected.".to_owned());
        }
        None
    }

    /// The diffs of a dry run, scrubbed. Empty for a real run.
    pub fn diff(&self) -> String {
        let mut text = self.outcome.template_diff.clone();
        for change in &self.outcome.changes {
            if self.dry_run
                && let Change::CertSans { control_plane, edit } = change
            {
                text.push_str(&diff::cert_sans(control_plane, edit));
            }
        }
        scrub(&text)
    }

    /// All of it as text that is safe to print.
    pub fn printed(&self) -> Printed {
        let template = self.template.as_ref();
        let is_checked = !self.outcome.unchecked && self.failure.is_none();
        Printed {
            template: template.map(|target| target.name.clone()),
            namespace: template.map(|target| target.namespace.clone()),
            action: self.action(),
            adopted: self.is_adoption(),
            dry_run: self.dry_run,
            changes: scrubbed_texts(&self.outcome.changes),
            rollout: self.rolled().is_some(),
            rollout_begun: self.outcome.rollout_begun,
            workers: self.effect_on_workers(),
            warnings: scrubbed_texts(&self.outcome.warnings),
            pool_file: self.origin.as_deref().map(scrub),
            server_checked: self.dry_run.then_some(is_checked),
            diff: self.dry_run.then(|| self.diff()),
            reason: self.failure.as_ref().map(|failure| failure.reason),
            message: self.failure.as_ref().map(|failure| scrub(&failure.to_string())),
        }
    }

    /// One line, for Events and the termination log.
    pub fn summary(&self) -> String {
        let changes = scrubbed_texts(&self.outcome.changes).join("; ");
        let failure = self
            .failure
            .as_ref()
            .map(|failure| scrubbed_texts(failure.problems()).join("; "));
        let line = match failure {
            Some(failure) if changes.is_empty() => failure,
            Some(failure) => format!("{failure} (already done: {changes})"),
            None if changes.is_empty() => "nothing to change".to_owned(),
            None => changes,
        };
        printable(&line)
    }
}

fn scrubbed_texts(items: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    items.into_iter().map(|item| scrub(&item.to_string())).collect()
}
