//! What one Machine says of its way to a Node.

use jiff::Timestamp;
use kube::ResourceExt;
use talos_config::version::Version;

use super::condition::{self, Condition};
use crate::support::object::{Fields, Object};
use crate::support::secrets;

/// What matters of one Machine.
pub struct Machine {
    pub name: String,
    /// The name of its `TalosConfig`.
    pub config: String,
    /// The Kubernetes version that it says it has.
    pub version: Option<Version>,
    pub created: Timestamp,
    /// Whether it has ever had a Node.
    pub has_joined: bool,
    /// By which Cluster API looks for its Node.
    pub provider_id: Option<String>,
    /// Its own name, and the names and addresses that its provider reports. Its Node has one of them.
    pub aliases: Vec<String>,
    /// Set while it is being updated in place.
    pub updating: Option<Condition>,
    /// `None` once its Node is ready.
    pub wait: Option<Wait>,
}

/// What a Machine waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    BootstrapData,
    Infrastructure,
    Node,
    ReadyNode,
    Deletion,
}

/// Where a Machine waits.
pub struct Wait {
    pub stage: Stage,
    since: Timestamp,
    /// Its controller's own.
    words: String,
    has_failed: bool,
}

impl Machine {
    /// `None` for one that has no config to boot from.
    pub fn of(machine: &Object) -> Option<Self> {
        let created = machine.creation_timestamp()?.0;
        Some(Self {
            name: machine.name_any(),
            provider_id: machine.text("/spec/providerID").map(str::to_owned),
            aliases: aliases_of(machine),
            updating: Condition::first(machine, &["Updating"]).filter(|updating| updating.is_true),
            config: machine.text("/spec/bootstrap/configRef/name")?.to_owned(),
            version: machine.text("/spec/version").and_then(Version::release_of),
            created,
            has_joined: machine.text("/status/nodeRef/name").is_some(),
            wait: Stage::of(machine).map(|stage| Wait::of(machine, stage, created)),
        })
    }

    /// Whether it has a Node, and that is ready.
    pub fn is_ready(&self) -> bool {
        self.wait.is_none()
    }

    /// Whether this is what it waits for.
    pub fn awaits(&self, stage: Stage) -> bool {
        self.wait.as_ref().is_some_and(|wait| wait.stage == stage)
    }
}

/// The name of a Machine or a Node, and the addresses in its status.
pub fn aliases_of(object: &Object) -> Vec<String> {
    let addresses = object
        .items("/status/addresses")
        .iter()
        .filter_map(|entry| entry["address"].as_str());
    addresses.map(str::to_owned).chain([object.name_any()]).collect()
}

impl Stage {
    fn of(machine: &Object) -> Option<Self> {
        if machine.is_terminating() {
            return Some(Self::Deletion);
        }
        if machine.text("/status/nodeRef/name").is_some() {
            let readiness = Condition::first(machine, Self::ReadyNode.condition_types());
            return readiness.filter(|ready| !ready.is_true).map(|_| Self::ReadyNode);
        }
        Some(match machine.text("/status/phase") {
            None | Some("Pending") => Self::BootstrapData,
            Some("Provisioning" | "Failed") => Self::Infrastructure,
            Some(_) => Self::Node,
        })
    }

    /// The Machine's conditions that tell of this stage, in any version of Cluster API.
    fn condition_types(self) -> &'static [&'static str] {
        match self {
            Self::BootstrapData => &["BootstrapConfigReady", "BootstrapReady"],
            Self::Infrastructure => &["InfrastructureReady"],
            Self::Node | Self::ReadyNode => &["NodeReady", "NodeHealthy"],
            Self::Deletion => &["DrainingSucceeded", "VolumeDetachSucceeded"],
        }
    }
}

impl Wait {
    fn of(machine: &Object, stage: Stage, created: Timestamp) -> Self {
        let mut conditions = Condition::all(machine, stage.condition_types());
        conditions.retain(|condition| !condition.is_true);
        // This one is the other way round, and says more than the older ones.
        if let Some(deleting) = Condition::first(machine, &["Deleting"]).filter(|deleting| deleting.is_true) {
            conditions.insert(0, deleting);
        }

        let condition_changed = conditions.first().and_then(|condition| condition.since);
        let phase_changed = machine.text("/status/lastUpdated").and_then(|time| time.parse().ok());
        let since = match stage {
            Stage::Deletion => {
                let deleted = machine.metadata.deletion_timestamp.as_ref().map(|time| time.0);
                deleted.into_iter().chain(condition_changed).min()
            }
            Stage::ReadyNode => condition_changed,
            // A condition may have been false since an earlier stage, so the change of phase tells best.
            _ => phase_changed.or(condition_changed),
        };

        let failure = machine.text("/status/failureMessage").map(secrets::decoder_message);
        let has_error = conditions.iter().any(|condition| condition.is_error);
        let mut said = conditions.into_iter().map(|condition| condition.words);
        Self {
            stage,
            since: since.unwrap_or(created),
            words: failure.or(said.find(|words| !words.is_empty())).unwrap_or_default(),
            has_failed: has_error || machine.text("/status/phase") == Some("Failed"),
        }
    }

    /// Whether more time is unlikely to help.
    pub fn is_stuck(&self, now: Timestamp) -> bool {
        self.has_failed || condition::is_too_long(self.since, now)
    }

    /// Such as "has had no Node for 5d: Waiting for a Node".
    pub fn describe(&self, now: Timestamp) -> String {
        let state = match self.stage {
            Stage::BootstrapData => "has had no bootstrap data",
            Stage::Infrastructure => "has had no infrastructure",
            Stage::Node => "has had no Node",
            Stage::ReadyNode => "has had no ready Node",
            Stage::Deletion => "has been deleting",
        };
        format!("{state}{}", condition::describe(Some(self.since), &self.words, now))
    }

    /// Where to look.
    pub fn fix(&self) -> &'static str {
        match self.stage {
            Stage::BootstrapData => "see its TalosConfig, and check that CABPT runs",
            Stage::Infrastructure => "see its infrastructure machine, and that provider's log",
            Stage::Node => "see what `check --probe` finds, then the worker's console and its clock",
            Stage::ReadyNode => "see that Node in the tenant cluster, and check that a CNI runs there",
            Stage::Deletion => "remove what holds it, such as a PodDisruptionBudget; a rollout waits until then",
        }
    }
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
    fn a_deletion_that_its_controller_has_yet_to_see_is_not_stuck() {
        let unseen = json!({"type": "Deleting", "status": "False", "lastTransitionTime": "2020-01-01T00:00:00Z"});
        let object = json!({
            "metadata": {"creationTimestamp": "2020-01-01T00:00:00Z", "deletionTimestamp": "2029-12-31T23:59:00Z"},
            "spec": {"bootstrap": {"configRef": {"name": "a"}}},
            "status": {"conditions": [unseen]},
        });

        let machine = Machine::of(&serde_json::from_value(object).unwrap()).unwrap();

        assert_eq!(machine.wait.unwrap().describe(now()), "has been deleting for 60s");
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
        assert_rows(rows.map(|(status, expected)| (status, machine(status).is_ready(), expected)));
    }
}
