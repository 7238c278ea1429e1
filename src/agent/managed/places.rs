//! Limits how many of an agent's rollouts are under way at once.
//!
//! A pool holds a place by a label on its deployment, so the count outlives the agent. It first marks the place as
//! reserved, then lists all the marks, and rolls only if they are within the limit. Of two replicas that race, the one
//! that lists later sees both marks, so they cannot both go past the limit.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use indexmap::IndexSet;
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::agent::execute::Writer;
use crate::kube::{Api, ApiError, Edit, Expect};
use crate::support::failure::{Failure, Reason, Retry};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// [`RESERVED`] or [`BEGUN`].
const PLACE_LABEL: &str = "talos-reconcile/rollout";
const RESERVED: &str = "reserved";
const BEGUN: &str = "begun";
/// When that label was set. A write expects the annotations that it read, so none acts on a place that was given up.
const SINCE_ANNOTATION: &str = "talos-reconcile/rollout-since";

/// One agent's places.
pub struct Places {
    limit: usize,
    /// Where its deployments are, and what selects them.
    deployments: Target,
    selector: String,
    /// As far as this process knows. It spares a pool that has to wait the list, and decides nothing else.
    holders: RefCell<HashSet<Target>>,
    /// In the order in which they came.
    waiting: RefCell<IndexSet<Target>>,
}

/// A rollout that is under way.
#[derive(Clone, Copy)]
pub struct Rolling {
    /// When it began, or when its newest Machine that has joined was made.
    pub progressed_at: Timestamp,
}

impl Places {
    /// For the deployments in `namespace`, or with an empty one anywhere, that `selector` matches.
    pub fn new(limit: usize, namespace: &str, selector: &str) -> Self {
        Self {
            limit,
            deployments: kinds::MACHINE_DEPLOYMENT.all_in(namespace),
            selector: format!("{selector},{PLACE_LABEL}"),
            holders: RefCell::default(),
            waiting: RefCell::default(),
        }
    }

    /// Adds the mark of a begun rollout to the `trigger`'s patch. Fails until the pool has a place.
    pub async fn take(&self, writer: &mut Writer<'_>, deployment: &Object, trigger: &mut Value) -> Result<(), Failure> {
        let target = &writer.names.machine_deployment;
        let place = deployment.label(PLACE_LABEL);
        let now = writer.api.server_time();
        if place.is_none() {
            let is_free = self.holders.borrow().contains(target) || self.has_free_place();
            if !is_free {
                return Err(self.wait(target));
            }
            self.holders.borrow_mut().insert(target.clone());
            writer.patch(target, &reservation(Some(now)), deployment).await?;
            return Err(Failure::read_again(
                Duration::ZERO,
                "a place for the rollout had just been reserved",
            ));
        }

        if place != Some(BEGUN) {
            let marked = writer.api.list(&self.deployments, &self.selector, |_| Some(())).await?;
            if marked.len() > self.limit {
                // Both replicas may step back now, and then nothing else would tell them to try again.
                return Err(self.wait(target).retried(Retry::Polling));
            }
        }
        trigger["metadata"]["labels"][PLACE_LABEL] = BEGUN.into();
        trigger["metadata"]["annotations"][SINCE_ANNOTATION] = format!("{now:.0}").into();
        Ok(())
    }

    fn wait(&self, target: &Target) -> Failure {
        self.waiting.borrow_mut().insert(target.clone());
        Reason::Waiting.because(
            format!(
                "the rollout of {target} waits for a place, since {} are under way",
                self.limit
            ),
            format!("let those finish; this lists them: kubectl get machinedeployments -A -l {PLACE_LABEL}"),
        )
    }

    /// Gives up the pool's place, unless its rollout is under way. Call it after each run, which uses a reserved one.
    pub async fn settle(&self, api: &Api, target: &Target, deployment: &Object) -> Result<Option<Rolling>, ApiError> {
        let Some(place) = deployment.label(PLACE_LABEL) else {
            self.note(target, false);
            return Ok(None);
        };
        if place == BEGUN
            && let Some(rolling) = under_way(api, target, deployment).await?
        {
            return Ok(Some(rolling));
        }
        match api
            .patch(target, &Edit::Merge(reservation(None)), Expect::AnyStatus(deployment))
            .await
        {
            // The watch tells of this write, or of the one that came first.
            Ok(_) | Err(ApiError::Conflict(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Takes note of a deployment's labels, or with `None` of its end.
    pub fn observe(&self, target: &Target, labels: Option<&BTreeMap<String, String>>) {
        if labels.is_none() {
            self.leave_queue(target);
        }
        self.note(target, labels.is_some_and(|labels| labels.contains_key(PLACE_LABEL)));
    }

    fn note(&self, target: &Target, has_place: bool) {
        let mut holders = self.holders.borrow_mut();
        if has_place {
            holders.insert(target.clone());
        } else {
            holders.remove(target);
        }
    }

    fn has_free_place(&self) -> bool {
        self.holders.borrow().len() < self.limit
    }

    /// Whether this pool is known to hold a place.
    pub fn is_held_by(&self, target: &Target) -> bool {
        self.holders.borrow().contains(target)
    }

    /// Whether this pool's rollout waits for one.
    pub fn is_awaited_by(&self, target: &Target) -> bool {
        self.waiting.borrow().contains(target)
    }

    /// For a pool that is about to say anew whether it waits.
    pub fn leave_queue(&self, target: &Target) {
        self.waiting.borrow_mut().shift_remove(target);
    }

    /// The pool that has waited longest, if there is a place for it.
    pub fn next_in_turn(&self) -> Option<Target> {
        self.waiting.borrow().first().filter(|_| self.has_free_place()).cloned()
    }
}

/// The merge patch that reserves a place at this time, or with `None` gives up any.
fn reservation(since: Option<Timestamp>) -> Value {
    let labels = json!({PLACE_LABEL: since.map(|_| RESERVED)});
    let annotations = json!({SINCE_ANNOTATION: since.map(|since| format!("{since:.0}"))});
    json!({"metadata": {"labels": labels, "annotations": annotations}})
}

/// `None` once the deployment counts all its Machines as new and available, and no older one is left.
async fn under_way(api: &Api, target: &Target, deployment: &Object) -> Result<Option<Rolling>, ApiError> {
    let since = deployment
        .annotation(SINCE_ANNOTATION)
        .and_then(|text| text.parse().ok());
    let since: Timestamp = since.unwrap_or_default();
    // Just after a trigger the counts may still be those from before it, and only the Machines' age shows that.
    let age_of = |machine: &Object| {
        Some((
            machine.creation_timestamp()?.0,
            machine.text("/status/nodeRef/name").is_some(),
        ))
    };
    let selector = format!("{}={}", kinds::DEPLOYMENT_NAME_LABEL, target.name);
    let machines = api
        .list(&kinds::MACHINE.all_in(&target.namespace), &selector, age_of)
        .await?;

    let has_old_machine = machines.iter().any(|(created, _)| *created < since);
    if !has_old_machine && is_complete(deployment) {
        return Ok(None);
    }
    let joined = machines
        .iter()
        .filter(|(_, has_joined)| *has_joined)
        .map(|(created, _)| *created);
    Ok(Some(Rolling {
        progressed_at: joined.fold(since, Timestamp::max),
    }))
}

fn is_complete(deployment: &Object) -> bool {
    let status = deployment.at("/status");
    // Each version of Cluster API has its own names, and leaves out a count of zero.
    let count = |fields: &[&str]| {
        fields
            .iter()
            .find_map(|field| status[field].as_i64())
            .unwrap_or_default()
    };
    let wanted = deployment.at("/spec/replicas").as_i64().unwrap_or_default();
    let counts = [
        count(&["replicas"]),
        count(&["updatedReplicas", "upToDateReplicas"]),
        count(&["availableReplicas", "readyReplicas"]),
    ];
    status["observedGeneration"].as_i64() >= deployment.metadata.generation && counts == [wanted; 3]
}
