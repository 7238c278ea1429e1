//! One watch for each kind that a pool reads, however many pools there are. Each queues the pools that a change concerns.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use futures::future::join_all;
use kube::ResourceExt;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::Event;
use tokio::sync::watch;
use tokio::time::sleep;

use super::Fleet;
use crate::agent::driver::warn_if_new;
use crate::agent::managed::{self, FLEET_LABEL};
use crate::cli::watch::pacing::{RESYNC_INTERVAL, doubling_pause};
use crate::diagnose::fleet::OUR_LABEL;
use crate::kube::{ApiError, Metadata};
use crate::support::kinds::{self, Kind, Target};

/// Beside the deployments. Infrastructure templates are of any kind, and are left to the resync.
const KINDS: [&Kind; 10] = [
    &kinds::SECRET,
    &kinds::CONFIG_MAP,
    &kinds::SERVICE,
    &kinds::CLUSTER,
    &kinds::CONTROL_PLANE,
    &kinds::DEPLOYMENT,
    &kinds::TEMPLATE,
    &kinds::MACHINE_SET,
    &kinds::MACHINE,
    &kinds::INSTANCE_TYPE,
];
/// Where our chart keeps a pool file.
const HOLDING_KINDS: [&Kind; 2] = [&kinds::SECRET, &kinds::CONFIG_MAP];

/// A broken watch is begun anew after 1, 2, 4 and then always 8 seconds.
const MOST_DOUBLINGS: u32 = 4;

impl Fleet {
    /// Keeps `store` at the deployments that are served. Never returns.
    pub(super) async fn watch_everything(&self, mut store: Writer<Metadata>) {
        // No pool is served before it is known whether it has a release of our chart.
        let listed = watch::Sender::new(HashSet::new());
        let others = KINDS.map(async |kind| {
            let note_if_listed = |event: &Event<Metadata>| {
                if matches!(event, Event::InitDone) {
                    listed.send_if_modified(|kinds| kinds.insert(kind));
                }
            };
            self.follow(kind, "", note_if_listed).await;
        });
        let deployments = async {
            let are_releases_known = |kinds: &HashSet<&Kind>| HOLDING_KINDS.iter().all(|kind| kinds.contains(kind));
            let _ = listed.subscribe().wait_for(are_releases_known).await;
            let selector = managed::selector(&self.claim.selector);
            self.follow(&kinds::MACHINE_DEPLOYMENT, &selector, |event| {
                store.apply_watcher_event(event);
            })
            .await;
        };
        tokio::join!(join_all(others), deployments);
    }

    /// Follows one kind for ever. `observe` sees each event before any pool is queued for it.
    async fn follow(&self, kind: &'static Kind, selector: &str, mut observe: impl FnMut(&Event<Metadata>)) {
        let is_namespaced = *kind != kinds::INSTANCE_TYPE;
        let collection = kind.all_in(if is_namespaced { &self.claim.namespace } else { "" });
        let mut last_error = None;
        let mut failures = 0;
        loop {
            // What a new list does not bring back was deleted while nobody watched.
            let mut unlisted = HashSet::new();
            let on_event = |mut event: Event<Metadata>| {
                if let Event::Apply(object) | Event::InitApply(object) = &mut event {
                    object.metadata.annotations = None;
                    object.metadata.managed_fields = None;
                }
                observe(&event);
                match event {
                    Event::Init => unlisted = self.known_objects(&collection),
                    Event::Apply(object) | Event::InitApply(object) => {
                        let target = target_of(kind, &object);
                        unlisted.remove(&target);
                        self.on_change(&target, Some(&object));
                        self.on_machines(&object);
                    }
                    Event::Delete(object) => {
                        self.on_change(&target_of(kind, &object), None);
                        self.on_machines(&object);
                    }
                    Event::InitDone => {
                        for target in unlisted.drain() {
                            self.on_change(&target, None);
                        }
                        failures = 0;
                        self.note_watching(kind, true);
                    }
                }
            };
            let error = self.fresh_api().follow(&collection, selector, on_event).await;
            self.note_watching(kind, false);

            // Only some clusters have KubeVirt.
            if !is_namespaced && matches!(error, ApiError::NotServed(_) | ApiError::Forbidden(_)) {
                sleep(RESYNC_INTERVAL).await;
                continue;
            }
            warn_if_new(Err(error), &mut last_error);
            failures = MOST_DOUBLINGS.min(failures + 1);
            sleep(doubling_pause(failures)).await;
        }
    }

    fn note_watching(&self, kind: &Kind, is_watching: bool) {
        if *kind != kinds::MACHINE_DEPLOYMENT {
            return;
        }
        self.metrics.is_watching.store(is_watching, Ordering::Relaxed);
        if is_watching {
            tracing::info!("watching for {} labelled deployments", self.pools.borrow().len());
        }
    }

    fn known_objects(&self, collection: &Target) -> HashSet<Target> {
        let mut known = HashSet::from_iter(self.readers.borrow().objects_of(collection.kind));
        known.extend(self.pools.borrow().keys().cloned());
        known.extend(self.releases.borrow().values().flatten().cloned());
        let is_in_scope = |target: &Target| collection.scope().is_none_or(|namespace| namespace == target.namespace);
        known.retain(|target| target.kind == collection.kind && is_in_scope(target));
        known
    }

    /// `object` is `None` if it is gone, which for a deployment may mean only that its labels have changed.
    fn on_change(&self, target: &Target, object: Option<&Metadata>) {
        if *target.kind == kinds::MACHINE_DEPLOYMENT {
            self.places.observe(target, object.map(ResourceExt::labels));
            self.set_served(target, object.is_some());
            self.queue_next_rollout();
        }
        if HOLDING_KINDS.contains(&target.kind) {
            self.on_possible_release(target, object);
        }
        let version = object.and_then(ResourceExt::resource_version);
        for pool in self.readers.borrow_mut().changed(target, &version) {
            self.queue_pass(&pool);
        }
    }

    fn on_possible_release(&self, target: &Target, object: Option<&Metadata>) {
        let (key, value) = OUR_LABEL;
        let labels = object.map(ResourceExt::labels);
        let is_holder = labels
            .is_some_and(|labels| labels.get(key).is_some_and(|own| own == value) && !labels.contains_key(FLEET_LABEL));

        let mut releases = self.releases.borrow_mut();
        let was_holder = releases
            .get_mut(&target.namespace)
            .is_some_and(|holders| holders.remove(target));
        if is_holder {
            releases
                .entry(target.namespace.clone())
                .or_default()
                .insert(target.clone());
        }
        if is_holder || was_holder {
            for pool in self
                .pools
                .borrow()
                .keys()
                .filter(|pool| pool.namespace == target.namespace)
            {
                self.queue_pass(pool);
            }
        }
    }

    /// A pool's Machines and `MachineSets` decide its verdict, and the end of its rollout.
    fn on_machines(&self, object: &Metadata) {
        let Some(name) = object.labels().get(kinds::DEPLOYMENT_NAME_LABEL) else {
            return;
        };
        let pool = kinds::MACHINE_DEPLOYMENT.named(&object.namespace().unwrap_or_default(), name);
        if self.places.is_held_by(&pool) {
            self.queue_pass(&pool);
        } else if self.pools.borrow().contains_key(&pool) {
            self.queue_verdict(&pool);
        }
    }
}

pub(super) fn target_of(kind: &'static Kind, object: &Metadata) -> Target {
    kind.named(&object.namespace().unwrap_or_default(), &object.name_any())
}
