//! What one Machine says of its way to a Node.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::Value;

use crate::config::version::Version;
use crate::support::object::{Fields, Object};
use crate::support::secrets;

/// Longer than a virtual machine takes to be made, to boot and to join.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(15);

/// What matters of one Machine.
pub struct Machine {
    pub name: String,
    /// The name of its `TalosConfig`.
    pub config: String,
    /// The Kubernetes version that it says it has.
    pub version: Option<Version>,
    pub created: Option<Timestamp>,
    pub has_node: bool,
    pub is_ready: bool,
    /// `None` once it has a Node, and before Cluster API has seen it.
    pub wait: Option<Wait>,
}

/// What a Machine lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    BootstrapData,
    Infrastructure,
    Node,
}

/// Where a Machine waits.
pub struct Wait {
    pub stage: Stage,
    since: Option<Timestamp>,
    /// In its provider's own words.
    message: Option<String>,
    has_failed: bool,
}

impl Machine {
    /// `None` for one that is on its way out.
    pub fn of(machine: &Object) -> Option<Self> {
        if machine.is_terminating() {
            return None;
        }
        let has_node = machine.text("/status/nodeRef/name").is_some();
        Some(Self {
            name: machine.name_any(),
            config: machine.text("/spec/bootstrap/configRef/name")?.to_owned(),
            version: machine.text("/spec/version").and_then(Version::release_of),
            created: machine.creation_timestamp().map(|time| time.0),
            has_node,
            is_ready: has_node && is_node_ready(machine),
            wait: if has_node { None } else { Wait::of(machine) },
        })
    }
}

impl Stage {
    /// The Machine's conditions that tell of this stage, in any version of Cluster API.
    fn condition_types(self) -> &'static [&'static str] {
        match self {
            Self::BootstrapData => &["BootstrapConfigReady", "BootstrapReady"],
            Self::Infrastructure => &["InfrastructureReady"],
            Self::Node => &["NodeHealthy", "NodeReady"],
        }
    }
}

impl Wait {
    fn of(machine: &Object) -> Option<Self> {
        let phase = machine.text("/status/phase")?;
        let stage = match phase {
            "Pending" => Stage::BootstrapData,
            "Provisioning" | "Failed" => Stage::Infrastructure,
            _ => Stage::Node,
        };

        let mut unmet = Vec::new();
        for condition_type in stage.condition_types() {
            unmet.extend(machine.conditions(condition_type));
        }
        unmet.retain(|condition| condition["status"] != "True");

        let has_error = unmet.iter().any(|condition| condition["severity"] == "Error");
        Some(Self {
            stage,
            since: waiting_since(machine, &unmet),
            message: providers_message(machine, &unmet).map(str::to_owned),
            has_failed: phase == "Failed" || has_error,
        })
    }

    /// Whether more time is unlikely to help.
    pub fn is_stuck(&self, now: Timestamp) -> bool {
        self.has_failed || self.duration(now) >= STUCK_AFTER
    }

    /// Such as "has had no Node for 5d: Waiting for a Node".
    pub fn describe(&self, now: Timestamp) -> String {
        let lacks = match self.stage {
            Stage::BootstrapData => "bootstrap data",
            Stage::Infrastructure => "infrastructure",
            Stage::Node => "Node",
        };
        let text = format!("has had no {lacks} for {}", roughly(self.duration(now)));
        match &self.message {
            Some(message) => format!("{text}: {}", secrets::decoder_message(message)),
            None => text,
        }
    }

    /// Where to look.
    pub fn fix(&self) -> &'static str {
        match self.stage {
            Stage::BootstrapData => "see its TalosConfig, and check that CABPT runs",
            Stage::Infrastructure => "see its infrastructure machine, and that provider's log",
            Stage::Node => {
                "check the bootstrap token in the tenant cluster, then the worker's route to the apiserver and its clock"
            }
        }
    }

    fn duration(&self, now: Timestamp) -> SignedDuration {
        self.since
            .map_or(SignedDuration::ZERO, |since| now.duration_since(since))
    }
}

/// A Node of which no condition tells is taken to be ready.
fn is_node_ready(machine: &Object) -> bool {
    for condition_type in ["NodeReady", "NodeHealthy"] {
        if let Some(condition) = machine.conditions(condition_type).first() {
            return condition["status"] == "True";
        }
    }
    true
}

/// A condition may have been false since an earlier stage, so the change of phase tells best.
fn waiting_since(machine: &Object, unmet: &[&Value]) -> Option<Timestamp> {
    let phase_changed = machine.text("/status/lastUpdated");
    let condition_changed = unmet
        .first()
        .and_then(|condition| condition["lastTransitionTime"].as_str());
    let changed = phase_changed.or(condition_changed).and_then(|time| time.parse().ok());
    let created = machine.creation_timestamp().map(|time| time.0);
    changed.or(created)
}

/// The Machine's failure, else the first message of a condition, else the first reason.
fn providers_message<'a>(machine: &'a Object, unmet: &[&'a Value]) -> Option<&'a str> {
    if let Some(failure) = machine.text("/status/failureMessage") {
        return Some(failure);
    }
    for field in ["message", "reason"] {
        for condition in unmet {
            let text = condition[field].as_str().unwrap_or_default();
            if !text.is_empty() {
                return Some(text);
            }
        }
    }
    None
}

/// In the largest unit of which there are two or more, as kubectl prints an age.
fn roughly(duration: SignedDuration) -> String {
    let seconds = duration.as_secs().max(0);
    for (unit, length) in [("d", 86_400), ("h", 3_600), ("m", 60)] {
        if seconds >= 2 * length {
            return format!("{}{unit}", seconds / length);
        }
    }
    format!("{seconds}s")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{assert_rows, now, parse};

    /// A Machine with this status, which was made ten minutes ago.
    fn machine(status: &str) -> Machine {
        let object = json!({
            "metadata": {"name": "a", "creationTimestamp": "2029-12-31T23:50:00Z"},
            "spec": {"bootstrap": {"configRef": {"name": "a"}}},
            "status": parse(status),
        });
        Machine::of(&serde_json::from_value(object).unwrap()).unwrap()
    }

    #[test]
    fn a_wait_says_what_is_lacking_and_whether_it_is_stuck() {
        let rows = [
            ("phase: Pending", "bootstrap data for 10m", false),
            ("phase: Provisioning", "infrastructure for 10m", false),
            (
                "{phase: Failed, failureMessage: no disk}",
                "infrastructure for 10m: no disk",
                true,
            ),
            (
                "{phase: Provisioned, lastUpdated: '2029-12-31T23:59:00Z'}",
                "Node for 60s",
                false,
            ),
            (
                "{phase: Provisioned, lastUpdated: '2029-12-31T23:45:00Z'}",
                "Node for 15m",
                true,
            ),
            (
                "{phase: Provisioned, lastUpdated: '2029-12-27T00:00:00Z'}",
                "Node for 5d",
                true,
            ),
            (
                "{phase: Provisioned, lastUpdated: '2031-01-01T00:00:00Z'}",
                "Node for 0s",
                false,
            ),
            (
                "{phase: Pending, conditions: [{type: BootstrapReady, severity: Error, reason: Broken}]}",
                "bootstrap data for 10m: Broken",
                true,
            ),
        ];
        assert_rows(rows.map(|(status, lacks, is_stuck)| {
            let wait = machine(status).wait.unwrap();
            let actual = (wait.describe(now()), wait.is_stuck(now()));
            (status, actual, (format!("has had no {lacks}"), is_stuck))
        }));
    }

    #[test]
    fn a_node_is_ready_unless_a_condition_denies_it() {
        let rows = [
            ("phase: Provisioned", false),
            ("nodeRef: {name: a}", true),
            (
                "{nodeRef: {name: a}, conditions: [{type: NodeReady, status: 'True'}]}",
                true,
            ),
            (
                "{nodeRef: {name: a}, conditions: [{type: NodeHealthy, status: Unknown}]}",
                false,
            ),
        ];
        assert_rows(rows.map(|(status, expected)| (status, machine(status).is_ready, expected)));
    }
}
