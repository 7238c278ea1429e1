//! Finds pools in the cluster, from their deployments alone. Nothing here writes.

mod cozystack;
mod discover;
mod helm;

use std::collections::BTreeSet;
use std::time::Duration;

pub use discover::{OUR_LABEL, PoolFiles, left_to_release};
use futures::future::join_all;
use kube::ResourceExt;

use crate::agent::managed::{self, OwnFile};
use crate::agent::permissions::POOL_KINDS;
use crate::diagnose::{GRANT_FIX, Subject};
use crate::kube::{Api, ApiError, Objects, Query};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};
use crate::support::{kinds, secrets};

/// More would only queue at the apiserver, and each holds its namespace's objects in memory.
const NAMESPACES_AT_ONCE: usize = 8;
/// A broken webhook fails in every namespace, and waiting for it in each would hold up the whole walk.
const ERROR_GRACE: Duration = Duration::from_secs(2);

/// What became of one pool, or of a namespace that could not be read.
pub struct Entry<T> {
    /// Empty if not even the namespaces could be listed.
    pub namespace: String,
    /// The deployment's. Empty for a whole namespace.
    pub name: String,
    /// A failure is scrubbed.
    pub result: Result<T, Failure>,
}

/// A walk through every pool of one namespace, or of all.
pub struct Fleet<'a> {
    pub api: &'a Api,
    /// For each read.
    pub timeout: Duration,
    /// For labelled pools, in place of their agents' own pool files.
    pub own: Option<&'a OwnFile>,
    /// Is told how many namespaces are done, and how many there are.
    pub progress: &'a dyn Fn(usize, usize),
}

impl Fleet<'_> {
    /// Has `visit` look at each pool, with a store that the pools of its namespace share. It must return only scrubbed text.
    ///
    /// Fails if no deployment can be listed at all. An empty `namespace` means all.
    pub async fn each_pool<T>(
        &self,
        namespace: &str,
        visit: impl AsyncFn(&Api, Subject, &mut Objects) -> T,
    ) -> Result<Vec<Entry<T>>, Failure> {
        self.api.log_in().await?;
        join_all(POOL_KINDS.map(|kind| self.api.prefer_stored_version(kind))).await;
        let namespaces = match namespace {
            "" => match self.namespaces().await {
                Err(refusal @ ApiError::Forbidden(_)) => return Ok(vec![unread("", "", refusal.into())]),
                listed => listed?,
            },
            only => vec![only.to_owned()],
        };

        // So long a walk is no picture of one moment anyway.
        let may_lag = namespaces.len() > NAMESPACES_AT_ONCE;
        let mut entries = Vec::new();
        for (index, batch) in namespaces.chunks(NAMESPACES_AT_ONCE).enumerate() {
            (self.progress)(index * NAMESPACES_AT_ONCE, namespaces.len());
            let walks = batch
                .iter()
                .map(|namespace| secrets::scoped(self.walk(namespace, may_lag, &visit)));
            for of_namespace in join_all(walks).await {
                entries.extend(of_namespace);
            }
        }
        Ok(entries)
    }

    /// A client with the whole timeout before it.
    fn fresh_api(&self) -> Api {
        let deadline = self.api.deadline.restarted(self.timeout);
        self.api.with_deadline(deadline.with_error_grace(ERROR_GRACE))
    }

    /// Those that have a pool. All of them, where a missing rule or one bad object keeps that from being told.
    async fn namespaces(&self) -> Result<Vec<String>, ApiError> {
        let namespace_of = |deployment: &Object| deployment.talos_template().and(deployment.namespace());
        let deployments = kinds::MACHINE_DEPLOYMENT.all_in("");
        let listed = match self.fresh_api().list(&deployments, "", namespace_of).await {
            Err(error @ (ApiError::Forbidden(_) | ApiError::Unavailable(_))) => {
                let name_of = |namespace: &Object| Some(namespace.name_any());
                let all = self.fresh_api().list(&kinds::NAMESPACE.all_in(""), "", name_of).await;
                all.map_err(|_| error)?
            }
            listed => listed?,
        };
        Ok(BTreeSet::from_iter(listed).into_iter().collect())
    }

    async fn walk<T>(
        &self,
        namespace: &str,
        may_lag: bool,
        visit: &impl AsyncFn(&Api, Subject, &mut Objects) -> T,
    ) -> Vec<Entry<T>> {
        let mut objects = Objects::shared_in(namespace, self.timeout, may_lag);
        let query = Query::from(kinds::MACHINE_DEPLOYMENT.all_in(namespace));
        objects.read(&self.fresh_api(), [query.clone()]).await;
        let deployments: Vec<Object> = match objects.listed(&query) {
            Ok(all) => all
                .into_iter()
                .filter(|deployment| deployment.talos_template().is_some())
                .cloned()
                .collect(),
            Err(error) => return vec![unread(namespace, "", error.into())],
        };
        if deployments.is_empty() {
            return Vec::new();
        }

        let mut files = PoolFiles::read(&self.fresh_api(), namespace, None).await;
        files.read_releases(&self.fresh_api(), &deployments).await;
        let mut entries = Vec::new();
        for deployment in &deployments {
            let name = deployment.name_any();
            let api = self.fresh_api();
            let entry = match files.subject_of(&api, deployment, self.own, &mut objects).await {
                Ok(subject) => Entry {
                    namespace: namespace.to_owned(),
                    name,
                    result: Ok(visit(&api, subject, &mut objects).await),
                },
                Err(failure) => unread(namespace, &name, failure),
            };
            entries.push(entry);
        }
        entries
    }
}

/// The pool of one deployment. Fails if that does not exist, or is not a Talos pool.
///
/// `own` is for a labelled one, in place of its agent's own pool file.
pub async fn find(api: &Api, namespace: &str, name: &str, own: Option<&OwnFile>) -> Result<Subject, Failure> {
    let target = kinds::MACHINE_DEPLOYMENT.named(namespace, name);
    let fix = "this lists the pools and their namespaces: talos-reconcile status -A";
    // The deployment goes first, since finding its version may take a second request.
    let (deployment, mut files) = tokio::join!(biased; api.get(&target), PoolFiles::read(api, namespace, Some(name)));
    let Some(deployment) = deployment? else {
        return Err(Reason::BadUsage.because(format!("{target} does not exist"), fix));
    };
    if deployment.talos_template().is_none() {
        return Err(Reason::BadUsage.because(format!("{target} refers to no TalosConfigTemplate"), fix));
    }
    files.read_releases(api, std::slice::from_ref(&deployment)).await;
    let subject = files.subject_of(api, &deployment, own, &mut Objects::default()).await?;
    if own.is_some() && subject.own_file.is_none() && subject.errors.is_empty() {
        let problem = format!("--file beside a name is the pool file of a fleet's agent, and none serves {target}");
        return Err(Reason::BadUsage.because(problem, "give either the name or the file"));
    }
    Ok(subject)
}

/// The Secret or ConfigMap in which our chart keeps the pool file of this deployment, which need not exist yet.
///
/// `None` if there is none, and the deployment is labelled.
pub async fn find_holder(api: &Api, namespace: &str, name: &str) -> Result<Option<Target>, Failure> {
    if let Some(holder) = PoolFiles::read(api, namespace, Some(name)).await.holder_of(name)? {
        return Ok(Some(holder));
    }
    let deployment = api.get(&kinds::MACHINE_DEPLOYMENT.named(namespace, name)).await?;
    if deployment.as_ref().is_some_and(managed::is_labelled) {
        return Ok(None);
    }
    let problem = format!("our chart has stored no pool file for {namespace}/{name}, and it is not labelled");
    Err(Reason::BadUsage.because(
        problem,
        "pass one with -f, or list the pools: talos-reconcile status -A",
    ))
}

/// The entry for what could not be read.
fn unread<T>(namespace: &str, name: &str, mut failure: Failure) -> Entry<T> {
    failure.problem.cause = secrets::printable(&failure.problem.cause);
    if failure.reason == Reason::Forbidden {
        GRANT_FIX.clone_into(&mut failure.problem.fix);
    }
    Entry {
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        result: Err(failure),
    }
}
