//! Checks the way from the deployment's replicas to Machines, and from each of those to a ready Node.

use jiff::Timestamp;
use kube::ResourceExt;
use serde::Serialize;

use super::condition::{self, Condition};
use super::machine::{Machine, Stage};
use super::{Finding, Found, Scene, State};
use crate::kube::{Objects, Query};
use crate::pool::Names;
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// How many Machines a pool has.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// The deployment's replicas.
    pub wanted: usize,
    pub ready: usize,
    /// Those whose config differs from today's template.
    pub outdated: usize,
}

/// Asks for the pool's Machines.
pub fn query(names: &Names) -> Query {
    Query::labelled(kinds::MACHINE.all_in(&names.namespace), &names.machine_selector())
}

/// Asks for the pool's `MachineSets`.
pub fn query_of_sets(names: &Names) -> Query {
    Query::labelled(kinds::MACHINE_SET.all_in(&names.namespace), &names.machine_selector())
}

/// The Machines that are not on their way out. Empty if they could not be listed.
pub fn staying(names: &Names, objects: &Objects) -> Vec<Machine> {
    let machines = objects
        .listed(&query(names))
        .unwrap_or_default()
        .into_iter()
        .filter_map(Machine::of);
    machines.filter(|machine| !machine.awaits(Stage::Deletion)).collect()
}

/// The deployment's replicas.
pub fn wanted(scene: &Scene<'_>) -> usize {
    let replicas = scene
        .deployment()
        .and_then(|deployment| deployment.at("/spec/replicas").as_u64());
    usize::try_from(replicas.unwrap_or_default()).unwrap_or(usize::MAX)
}

/// Reports each Machine that is missing or waits.
pub fn examine(scene: &Scene<'_>) -> Found {
    let Scene { names, objects, .. } = scene;
    let all: Vec<Machine> = objects
        .listed(&query(names))?
        .into_iter()
        .filter_map(Machine::of)
        .collect();
    let staying = staying(names, objects);
    let wanted = wanted(scene);
    let growth = Growth::of(scene, &staying);

    let mut findings = Vec::new();
    let sets = objects.listed(&query_of_sets(names)).unwrap_or_else(|error| {
        findings = Finding::of_failure(&error.into(), State::Broken);
        Vec::new()
    });
    let is_short = staying.len() < wanted;
    let shortfall = is_short.then(|| format!("the pool has {} of its {wanted} Machines", staying.len()));
    let look_further = "if that lasts, check that Cluster API's controller runs, and the deployment's conditions";
    findings.extend(match (shortfall, sets.into_iter().find_map(obstacle_of)) {
        (Some(problem), Some(obstacle)) => Some(Finding::broken(
            format!("{problem}, and {obstacle}"),
            "remove that obstacle",
        )),
        (None, Some(obstacle)) => Some(Finding::broken(obstacle, "remove that obstacle")),
        (Some(problem), None) if staying.is_empty() => {
            Some(Finding::fault(problem, look_further).showing(growth.state_during_delay()))
        }
        (Some(problem), None) => Some(Finding::warning(problem, look_further).showing(growth.state_during_delay())),
        (None, None) => None,
    });
    findings.extend(all.iter().filter_map(|machine| growth.wait_of(machine)));

    if is_short || all.iter().any(|machine| growth.depends_on(machine)) {
        findings.extend(growth.lasting_shortage(&names.machine_deployment));
    } else if staying.is_empty() {
        findings.push(Finding::holds("the pool has no Machines"));
    } else {
        let ready = staying.iter().filter(|machine| machine.is_ready()).count();
        findings.push(Finding::holds(format!(
            "the newest Machine has joined, and {ready} of {wanted} are ready"
        )));
    }
    Ok(findings)
}

/// How a pool fares in getting the Machines that it lacks.
///
/// A Machine's own age tells too little, since a health check replaces each that does not join.
struct Growth {
    /// When the newest Machine that has joined was made. The way was open then.
    last_success: Option<Timestamp>,
    /// The deployment's word on whether it has enough Machines, which outlives each of them.
    shortage: Option<Condition>,
    now: Timestamp,
}

impl Growth {
    fn of(scene: &Scene<'_>, staying: &[Machine]) -> Self {
        let joined = staying.iter().filter(|machine| machine.has_joined);
        // A Node that is down makes the pool short too, and says nothing of new ones.
        let has_node_down = staying.iter().any(|machine| machine.awaits(Stage::ReadyNode));
        let available = scene
            .deployment()
            .and_then(|deployment| Condition::first(deployment, &["Available"]));
        Self {
            last_success: joined.map(|machine| machine.created).max(),
            shortage: available.filter(|_| !has_node_down),
            now: scene.now,
        }
    }

    /// Whether this Machine has yet to join, and no younger one has shown that the way is open.
    ///
    /// That holds even while it is deleted, which is what a health check does to it.
    fn depends_on(&self, machine: &Machine) -> bool {
        !machine.has_joined && Some(machine.created) >= self.last_success
    }

    /// Since when the pool has been short without getting a ready Machine, if the deployment tells.
    fn stalled_since(&self) -> Option<Timestamp> {
        let short_since = self.shortage.as_ref().filter(|available| available.is_false)?.since?;
        self.last_success.max(Some(short_since))
    }

    /// A delay leaves the step unknown, unless the deployment tells how long it has lasted. That then decides.
    fn state_during_delay(&self) -> Option<State> {
        self.stalled_since().is_none().then_some(State::Unknown)
    }

    fn wait_of(&self, machine: &Machine) -> Option<Finding> {
        let wait = machine.wait.as_ref()?;
        let problem = format!("Machine {} {}", machine.name, wait.describe(self.now));
        if wait.is_stuck(self.now) {
            return Some(Finding::fault(problem, wait.fix()).breaking_if(self.depends_on(machine)));
        }
        let warning = Finding::warning(problem, format!("give it time, or {}", wait.fix()));
        if self.depends_on(machine) {
            return Some(warning.showing(self.state_during_delay()));
        }
        (wait.stage != Stage::Deletion).then_some(warning)
    }

    fn lasting_shortage(&self, deployment: &Target) -> Option<Finding> {
        let since = self.stalled_since()?;
        let message = format!(
            "{deployment} has been short of Machines{}",
            self.shortage.as_ref()?.describe(self.now)
        );
        if !condition::is_too_long(since, self.now) {
            return Some(Finding::holds(message));
        }
        let fix = "see why its newest Machine waits; a MachineHealthCheck may be replacing each that does not join";
        Some(Finding::broken(message, fix))
    }
}

/// Only a set says why it makes no Machine. Its deployment does not.
fn obstacle_of(set: &Object) -> Option<String> {
    if set.at("/spec/replicas").as_u64() == Some(0) {
        return None;
    }
    let blocked = Condition::first(set, &["ScalingUp"]).filter(|scaling| scaling.words.contains("blocked"));
    let failed = Condition::first(set, &["MachinesCreated"]).filter(|created| created.is_false);
    Some(format!(
        "MachineSet {} says: {}",
        set.name_any(),
        blocked.or(failed)?.words
    ))
}
