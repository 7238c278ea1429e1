//! What a run did, or would do.

use serde::Serialize;
use serde_json::{Value, json};

use crate::api::Target;
use crate::failure::{Advice, Failure};
use crate::secrets::{printable, scrub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Unchanged,
    Configured,
    Created,
    Replaced,
    Failed,
}

impl Action {
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Report {
    pub template: Option<Target>,
    pub template_uid: Option<String>,
    pub dry_run: bool,
    action: Action,
    /// Every write, in order, as an instruction: the same words serve the dry run.
    pub changes: Vec<String>,
    pub warnings: Vec<Advice>,
    /// What the change means for running workers.
    pub workers: Option<String>,
    pub rollout: bool,
    pub diff: String,
    /// A dry run met a missing permission, so part of it is the agent's own prediction.
    pub unchecked: bool,
    pub failure: Option<Failure>,
    /// Nothing at all may be written, not even an Event.
    pub paused: bool,
    /// For `watch`: which config was wanted, and when each CA ends.
    pub digest: Option<String>,
    pub ca_expiry: Vec<(&'static str, i64)>,
}

impl Report {
    pub fn new(template: Option<Target>, dry_run: bool) -> Self {
        Self {
            template,
            dry_run,
            ..Self::default()
        }
    }

    pub fn failed(template: Option<Target>, dry_run: bool, failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::new(template, dry_run)
        }
    }

    /// One word, as the reason of an Event.
    pub fn headline(&self) -> String {
        self.failure.as_ref().map_or_else(
            || format!("{:?}", self.action),
            |failure| format!("{:?}", failure.reason),
        )
    }

    pub fn action(&self) -> Action {
        if self.failure.is_some() {
            Action::Failed
        } else {
            self.action
        }
    }

    pub fn changed(&mut self, action: Action, change: String) {
        if !self.dry_run {
            tracing::info!("done: {change}");
        }
        self.action = self.action.max(action);
        self.changes.push(change);
    }

    pub fn warn(&mut self, warning: Advice) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// A dry run also says so when nothing happens to workers.
    pub fn workers(&self) -> Option<String> {
        let is_preview = self.dry_run && self.failure.is_none();
        self.workers
            .clone()
            .or_else(|| is_preview.then(|| "Running workers are not affected.".to_owned()))
    }

    pub fn to_json(&self) -> Value {
        let scrubbed = |text: &dyn ToString| scrub(&text.to_string());
        let mut report = json!({
            "template": self.template.as_ref().map(|target| &target.name),
            "namespace": self.template.as_ref().map(|target| &target.namespace),
            "action": self.action(),
            "dryRun": self.dry_run,
            "changes": self.changes.iter().map(|change| scrubbed(change)).collect::<Value>(),
            "rollout": self.rollout,
            "workers": self.workers(),
            "warnings": self.warnings.iter().map(|warning| scrubbed(warning)).collect::<Value>(),
        });
        if self.dry_run {
            report["serverChecked"] = (!self.unchecked && self.failure.is_none()).into();
            report["diff"] = self.diff.as_str().into();
        }
        if let Some(failure) = &self.failure {
            report["reason"] = json!(failure.reason);
            report["message"] = scrubbed(failure).into();
        }
        report
    }

    /// One line, for Events and the termination log.
    pub fn summary(&self) -> String {
        let changes = self.changes.join("; ");
        printable(&match &self.failure {
            Some(failure) if changes.is_empty() => failure.to_string().replace('\n', "; "),
            Some(failure) => format!("{} (already done: {changes})", failure.to_string().replace('\n', "; ")),
            None if changes.is_empty() => "nothing to change".to_owned(),
            None => changes,
        })
    }
}
