//! Checks the way from the deployment's replicas to Machines, and from each of those to a ready Node.

use jiff::Timestamp;
use kube::ResourceExt;
use serde::Serialize;

use super::condition::{self, Condition};
use super::machine::{Machine, Stage};
use super::{Findings, State};
use crate::agent::gather::Objects;
use crate::client::{Api, ApiError};
use crate::config::pool::Names;
use crate::support::kinds;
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

/// The pool's Machines, and what its sets say keeps them from making more.
pub struct Listed {
    machines: Result<Vec<Machine>, ApiError>,
    obstacles: Result<Vec<String>, ApiError>,
}

impl Listed {
    /// Needs only the deployment's name.
    pub async fn read(api: &Api, names: &Names) -> Self {
        let selector = names.machine_selector();
        let all_machines = kinds::MACHINE.all_in(&names.namespace);
        let all_sets = kinds::MACHINE_SET.all_in(&names.namespace);
        let (machines, obstacles) = tokio::join!(
            api.list(&all_machines, &selector, Machine::of),
            api.list(&all_sets, &selector, obstacle_of),
        );
        Self { machines, obstacles }
    }

    /// Those that are not on their way out. Empty if they could not be listed.
    pub fn staying(&self) -> Vec<&Machine> {
        let machines = self.machines.iter().flatten();
        machines.filter(|machine| !machine.awaits(Stage::Deletion)).collect()
    }

    /// Reports each Machine that is missing or waits. `None` if they could not be listed.
    pub fn examine(&self, names: &Names, objects: &Objects, now: Timestamp, found: &mut Findings) -> Option<Counts> {
        let all = found.or_report(self.machines.as_ref().map_err(Clone::clone))?;
        let staying = self.staying();
        let deployment = objects.present(&names.machine_deployment);
        let replicas = deployment.and_then(|deployment| deployment.at("/spec/replicas").as_u64());
        let wanted = usize::try_from(replicas.unwrap_or_default()).unwrap_or(usize::MAX);
        let ready = staying.iter().filter(|machine| machine.is_ready());
        let mut growth = Growth {
            last_success: ready.clone().map(|machine| machine.created).max(),
            shortage: deployment.and_then(|deployment| Condition::first(deployment, &["Available"])),
            now,
        };
        // An old Node that is down makes the pool short too, and says nothing of new ones.
        if staying
            .iter()
            .any(|machine| machine.awaits(Stage::ReadyNode) && !growth.depends_on(machine))
        {
            growth.shortage = None;
        }

        let is_short = staying.len() < wanted;
        let shortfall = is_short.then(|| format!("the pool has {} of its {wanted} Machines", staying.len()));
        let obstacles = found.or_report(self.obstacles.clone()).unwrap_or_default();
        let look_further = "if that lasts, check that Cluster API's controller runs, and the deployment's conditions";
        match (shortfall, obstacles.first()) {
            (Some(problem), Some(obstacle)) => {
                found.broken(format!("{problem}, and {obstacle}"), "remove that obstacle");
            }
            (None, Some(obstacle)) => found.broken(obstacle, "remove that obstacle"),
            (Some(problem), None) if staying.is_empty() => found.fault_showing(growth.doubt(), problem, look_further),
            (Some(problem), None) => growth.report_delay(&problem, look_further, found),
            (None, None) => {}
        }

        let mut is_growing = is_short;
        for machine in all {
            growth.report_wait(machine, found);
            is_growing |= growth.depends_on(machine);
        }
        let ready = ready.count();
        if is_growing {
            growth.report_shortage(names, found);
        } else if staying.is_empty() {
            found.holds("the pool has no Machines");
        } else {
            found.holds(format!("the newest Machine is ready, and {ready} of {wanted} in all"));
        }
        Some(Counts {
            wanted,
            ready,
            outdated: 0,
        })
    }
}

/// How a pool fares in getting the Machines that it lacks.
///
/// A Machine's own age tells too little, since a health check replaces each that does not join.
struct Growth {
    /// When the newest Machine with a ready Node was made. The way was open then.
    last_success: Option<Timestamp>,
    /// The deployment's word on whether it has enough Machines, which outlives each of them.
    shortage: Option<Condition>,
    now: Timestamp,
}

impl Growth {
    /// Whether this Machine is on its way, and no younger one has shown that the way is open.
    fn depends_on(&self, machine: &Machine) -> bool {
        if machine.has_joined {
            machine.awaits(Stage::ReadyNode) && Some(machine.created) > self.last_success
        } else {
            // Even while it is deleted, which is what a health check does to it.
            Some(machine.created) >= self.last_success
        }
    }

    /// Since when the pool has been short without getting a ready Machine, if the deployment tells.
    fn stalled_since(&self) -> Option<Timestamp> {
        let short_since = self.shortage.as_ref().filter(|available| available.is_false)?.since?;
        self.last_success.max(Some(short_since))
    }

    /// What a delay shows: nothing if the deployment tells how long it has lasted.
    fn doubt(&self) -> Option<State> {
        self.stalled_since().is_none().then_some(State::Unknown)
    }

    fn report_delay(&self, problem: &str, fix: &str, found: &mut Findings) {
        match self.doubt() {
            Some(_) => found.unknown(problem, fix),
            None => found.warning(problem, fix),
        }
    }

    fn report_wait(&self, machine: &Machine, found: &mut Findings) {
        let Some(wait) = &machine.wait else {
            return;
        };
        let problem = format!("Machine {} {}", machine.name, wait.describe(self.now));
        let be_patient = format!("give it time, or {}", wait.fix());
        if wait.is_stuck(self.now) {
            found.broken_if(self.depends_on(machine), problem, wait.fix());
        } else if self.depends_on(machine) {
            self.report_delay(&problem, &be_patient, found);
        } else if wait.stage != Stage::Deletion {
            found.warning(problem, be_patient);
        }
    }

    fn report_shortage(&self, names: &Names, found: &mut Findings) {
        let (Some(since), Some(shortage)) = (self.stalled_since(), &self.shortage) else {
            return;
        };
        let target = &names.machine_deployment;
        let message = format!("{target} has been short of Machines{}", shortage.describe(self.now));
        if condition::is_too_long(since, self.now) {
            let fix = "see why its newest Machine waits; a MachineHealthCheck may be replacing each that does not join";
            found.broken(message, fix);
        } else {
            found.holds(message);
        }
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
