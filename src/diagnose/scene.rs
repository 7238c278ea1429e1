//! Reads all that the steps look at, and holds it.

use jiff::Timestamp;
use kube::ResourceExt;
use talos_config::version::Version;

use super::{Depth, Subject, configs, deployment, job, machines};
use crate::agent::gather::{self, Facts, LiveTemplate};
use crate::agent::permissions;
use crate::agent::plan::rollout;
use crate::kube::{Api, Objects, Query};
use crate::pool::{Names, Pool};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

const SKIPPED_CHECKS_ANNOTATION: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";

/// One pool at one moment. Each step is a function of this.
pub struct Scene<'a> {
    pub subject: &'a Subject,
    pub names: &'a Names,
    pub objects: &'a Objects,
    pub facts: Facts<'a>,
    /// `None` if it is missing, or could not be read.
    pub template: Option<LiveTemplate<'a>>,
    /// Which Cluster counts.
    pub cluster: Target,
    pub now: Timestamp,
}

/// Reads what can be asked for by the pool's names alone.
pub async fn read_named(api: &Api, subject: &mut Subject, depth: Depth<'_>, objects: &mut Objects) {
    let names = &subject.pool.names;
    let mut targets = gather::targets(&subject.pool, &Objects::default());
    targets.extend(permissions::read_only_by_check(&subject.pool, depth.is_full()));
    targets.push(kinds::NAMESPACE.named("", &names.namespace));
    let mut queries: Vec<Query> = targets.into_iter().map(Query::from).collect();
    queries.extend([machines::query(names), machines::query_of_sets(names)]);
    if subject.own_file.is_none() {
        queries.push(job::query(names));
    }
    if depth.is_full() {
        queries.push(kinds::WEBHOOKS.all_in("").into());
    }
    // This round gets half of the time, so that a read which hangs is not blamed on those of the next.
    objects
        .read(&api.with_timeout(api.deadline.time_left() / 2), queries)
        .await;

    let names = &mut subject.pool.names;
    let in_use = objects
        .present(&names.machine_deployment)
        .and_then(Fields::talos_template);
    if let Some(name) = in_use.filter(|name| subject.may_have_hashed_name && is_hashed(name, &names.template.name)) {
        name.clone_into(&mut names.template.name);
    }
}

/// Whether `name` is `<stem>-<hash>`.
fn is_hashed(name: &str, stem: &str) -> bool {
    let hash = name.strip_prefix(&format!("{stem}-"));
    hash.is_some_and(|hash| hash.chars().all(|c| c.is_ascii_alphanumeric()))
}

/// Reads what the objects of [`read_named`] refer to.
pub async fn read_referred(api: &Api, pool: &Pool, objects: &mut Objects) {
    let names = &pool.names;
    let mut queries: Vec<Query> = gather::targets(pool, objects).into_iter().map(Query::from).collect();
    queries.extend(configs::query(names, &machines::staying(names, objects)));
    if let Some(object) = objects.present(&names.machine_deployment) {
        let targets = [
            deployment::bootstrap_template(object),
            deployment::infrastructure_template(object),
        ];
        queries.extend(targets.into_iter().flatten().map(Query::from));
    }
    objects.read(api, queries).await;
}

impl<'a> Scene<'a> {
    /// Registers the credentials in the `objects`, and so comes before any finding is worded.
    pub fn new(subject: &'a Subject, objects: &'a Objects) -> Self {
        let names = &subject.pool.names;
        let now = Timestamp::now();
        Self {
            subject,
            names,
            objects,
            facts: Facts::of(&subject.pool, objects, now),
            template: LiveTemplate::of(names, objects).unwrap_or_default(),
            cluster: gather::cluster::target(&names.cluster, objects),
            now,
        }
    }

    /// The pool's deployment, if it was read and exists.
    pub fn deployment(&self) -> Option<&'a Object> {
        self.objects.present(&self.names.machine_deployment)
    }

    /// What the control plane runs, else what it is meant to run.
    pub fn control_plane_version(&self) -> Option<Version> {
        let control_plane = self.objects.present(&self.names.control_plane)?;
        Version::release_of(
            control_plane
                .text("/status/version")
                .or(control_plane.text("/spec/version"))?,
        )
    }

    /// The version that the deployment gives its Machines.
    pub fn machine_version(&self) -> Option<Version> {
        Version::release_of(self.deployment()?.text(gather::MACHINE_VERSION)?)
    }

    /// The `MachineSet` that gets the pool's new Machines.
    pub fn current_set(&self) -> Option<&'a Object> {
        let sets = self
            .objects
            .listed(&machines::query_of_sets(self.names))
            .unwrap_or_default();
        let revision_of = |set: &Object| rollout::revision(set)?.parse::<u64>().ok();
        sets.into_iter()
            .max_by_key(|set| (revision_of(set), set.creation_timestamp()))
    }

    /// Whether Cluster API has been told to skip this preflight check of the pool.
    pub fn skips(&self, check: &str) -> bool {
        let objects = self.deployment().into_iter().chain(self.current_set());
        let lists = objects.filter_map(|object| object.annotation(SKIPPED_CHECKS_ANNOTATION));
        lists
            .flat_map(|list| list.split(','))
            .any(|name| [check, "All"].contains(&name.trim()))
    }

    /// Whether the template is known not to exist.
    pub fn lacks_template(&self) -> bool {
        matches!(self.objects.optional(&self.names.template), Ok(None))
    }

    /// Whether the pool's Cluster has a `KamajiControlPlane`, or should have. A pool file is only ever for such a one.
    pub fn is_kamajis(&self) -> bool {
        let cluster = self.objects.present(&self.cluster);
        match cluster.and_then(|cluster| cluster.text("/spec/controlPlaneRef/kind")) {
            _ if self.subject.has_file => true,
            Some(kind) => kind == kinds::CONTROL_PLANE.name,
            None => self.objects.present(&self.names.control_plane).is_some(),
        }
    }
}
