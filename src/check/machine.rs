//! What one Machine says of its way to a Node.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use crate::api::{Fields, Object};
use crate::pool::version::Version;
use crate::secrets;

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
        let node_state = ["NodeReady", "NodeHealthy"]
            .map(|kind| machine.conditions(kind))
            .concat();
        Some(Self {
            name: machine.name_any(),
            config: machine.text("/spec/bootstrap/configRef/name")?.to_owned(),
            version: machine.text("/spec/version").and_then(Version::release_of),
            created: machine.creation_timestamp().map(|time| time.0),
            has_node,
            is_ready: has_node && node_state.first().is_none_or(|condition| condition["status"] == "True"),
            wait: if has_node { None } else { Wait::of(machine) },
        })
    }
}

impl Wait {
    fn of(machine: &Object) -> Option<Self> {
        let phase = machine.text("/status/phase")?;
        let (stage, condition_types) = match phase {
            "Pending" => (Stage::BootstrapData, ["BootstrapConfigReady", "BootstrapReady"]),
            "Provisioning" | "Failed" => (Stage::Infrastructure, ["InfrastructureReady"; 2]),
            _ => (Stage::Node, ["NodeHealthy", "NodeReady"]),
        };
        let mut conditions = condition_types.map(|kind| machine.conditions(kind)).concat();
        conditions.retain(|condition| condition["status"] != "True");

        let mut messages = Vec::from_iter(machine.text("/status/failureMessage"));
        messages.extend(conditions.iter().filter_map(|condition| condition["message"].as_str()));
        messages.extend(conditions.iter().filter_map(|condition| condition["reason"].as_str()));
        messages.retain(|message| !message.is_empty());

        // A condition may have been false since an earlier stage, so the change of phase tells best.
        let changed = conditions
            .first()
            .and_then(|condition| condition["lastTransitionTime"].as_str());
        let since = machine
            .text("/status/lastUpdated")
            .or(changed)
            .and_then(|time| time.parse().ok());
        Some(Self {
            stage,
            since: since.or(machine.creation_timestamp().map(|time| time.0)),
            message: messages.first().map(|message| (*message).to_owned()),
            has_failed: phase == "Failed" || conditions.iter().any(|condition| condition["severity"] == "Error"),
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
