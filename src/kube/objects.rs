//! The one store of what was read, by name, by list or from files. Errors are kept, so that `check` can carry on past them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use futures::future::join_all;
use indexmap::IndexSet;
use kube::ResourceExt;
use kube::api::ListParams;

use super::verbs::{LARGE_PAGE_SIZE, list_params};
use super::{Api, ApiError};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// What each read gave. Nothing is read twice.
#[derive(Clone, Default)]
pub struct Objects {
    by_name: HashMap<Target, Result<Option<Object>, ApiError>>,
    lists: HashMap<Target, Result<BTreeMap<String, Object>, ApiError>>,
    shared: Option<Shared>,
}

/// For a store that all the pools of a namespace share.
#[derive(Clone)]
struct Shared {
    namespace: String,
    /// For each round of reads, so that one which hangs costs no other its time.
    timeout: Duration,
    /// Lets the apiserver answer from its cache, which may be a moment behind, and is several times faster.
    may_lag: bool,
    /// A read by name that got no answer. Waiting as long for each of the others would take hours.
    silence: Option<ApiError>,
}

/// One object, or some of a collection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    target: Target,
    labels: String,
    /// If set, the objects of other names are dropped as they arrive.
    names: Option<BTreeSet<String>>,
}

impl From<Target> for Query {
    fn from(target: Target) -> Self {
        Self::labelled(target, "")
    }
}

impl Query {
    /// Those of a collection that have this `key=value`.
    pub fn labelled(target: Target, label: &str) -> Self {
        Self {
            target,
            labels: label.to_owned(),
            names: None,
        }
    }

    /// Those of a collection that have one of these names, for an account that may only list.
    pub fn named(collection: Target, names: BTreeSet<String>) -> Self {
        Self {
            names: Some(names),
            ..collection.into()
        }
    }
}

impl Objects {
    /// A store that reads each small kind in `namespace` as one list, whichever object of it is asked for.
    pub fn shared_in(namespace: &str, timeout: Duration, may_lag: bool) -> Self {
        let namespace = namespace.to_owned();
        Self {
            shared: Some(Shared {
                namespace,
                timeout,
                may_lag,
                silence: None,
            }),
            ..Self::default()
        }
    }

    /// Reads, all at the same time, whatever of these it does not have yet.
    pub async fn read(&mut self, api: &Api, queries: impl IntoIterator<Item = impl Into<Query>>) {
        let queries: Vec<Query> = queries.into_iter().map(Into::into).collect();
        let widened = queries.iter().map(|query| {
            self.whole_kind(&query.target)
                .map_or_else(|| query.clone(), Query::from)
        });
        self.read_round(api, widened.collect()).await;
        // A Role may name an object whose kind it does not let anybody list.
        self.read_round(api, queries).await;
    }

    async fn read_round(&mut self, api: &Api, queries: Vec<Query>) {
        let unread: IndexSet<Query> = queries
            .into_iter()
            .filter(|query| !self.was_asked_for(&query.target))
            .collect();
        let (lists, singles): (Vec<Query>, Vec<Query>) =
            unread.into_iter().partition(|query| query.target.name.is_empty());
        let api = &self
            .shared
            .as_ref()
            .map_or_else(|| api.clone(), |shared| api.with_timeout(shared.timeout));
        let (listed, got) = tokio::join!(
            join_all(lists.iter().map(|query| self.list(api, query))),
            join_all(singles.iter().map(|query| self.get(api, &query.target))),
        );
        for (query, answer) in lists.into_iter().zip(listed) {
            self.lists.insert(query.target, answer);
        }
        for (query, answer) in singles.into_iter().zip(got) {
            if let (Some(shared), Err(error @ ApiError::Unanswered(_))) = (&mut self.shared, &answer) {
                shared.silence = Some(error.clone());
            }
            self.by_name.insert(query.target, answer);
        }
    }

    async fn get(&self, api: &Api, target: &Target) -> Result<Option<Object>, ApiError> {
        match self.shared.as_ref().and_then(|shared| shared.silence.clone()) {
            Some(error) => Err(error),
            None => api.get(target).await,
        }
    }

    async fn list(&self, api: &Api, query: &Query) -> Result<BTreeMap<String, Object>, ApiError> {
        let params = match &self.shared {
            Some(shared) if shared.may_lag => ListParams::default().labels(&query.labels).match_any(),
            Some(_) => ListParams::default().labels(&query.labels).limit(LARGE_PAGE_SIZE),
            None => list_params(&query.target, &query.labels),
        };
        let keep = |object: Object| {
            let name = object.name_any();
            query
                .names
                .as_ref()
                .is_none_or(|names| names.contains(&name))
                .then_some((name, object))
        };
        Ok(api.list_with(&query.target, params, keep).await?.into_iter().collect())
    }

    /// The collection that a shared store lists for `target`. Secrets and `ConfigMaps` are large, and mostly not ours.
    fn whole_kind(&self, target: &Target) -> Option<Target> {
        let is_small = !target.kind.group.is_empty() || *target.kind == kinds::SERVICE;
        let is_inside = self.shared.as_ref()?.namespace == target.namespace;
        (is_small && is_inside).then(|| target.kind.all_in(&target.namespace))
    }

    /// Notes a later state of one object.
    pub fn set(&mut self, target: &Target, object: Option<Object>) {
        self.by_name.insert(target.clone(), Ok(object));
    }

    /// Whether there was a read of this object or collection, however it ended.
    pub fn was_asked_for(&self, target: &Target) -> bool {
        self.lists.contains_key(target) || self.answer_for(target).is_some()
    }

    fn answer_for(&self, target: &Target) -> Option<Result<Option<&Object>, &ApiError>> {
        if let Some(answer) = self.by_name.get(target) {
            return Some(answer.as_ref().map(Option::as_ref));
        }
        match self.lists.get(&self.whole_kind(target)?)? {
            Ok(objects) => Some(Ok(objects.get(&target.name))),
            Err(ApiError::Forbidden(_)) => None,
            Err(error) => Some(Err(error)),
        }
    }

    /// The object, or `None` if it is missing or was not asked for. Fails if its read did.
    pub fn optional(&self, target: &Target) -> Result<Option<&Object>, ApiError> {
        self.answer_for(target).unwrap_or(Ok(None)).map_err(Clone::clone)
    }

    /// The object, if it was read and exists.
    pub fn present(&self, target: &Target) -> Option<&Object> {
        self.answer_for(target)?.ok()?
    }

    /// The object. If it is missing, that is worth waiting for, and `fix` says who should create it.
    pub fn required(&self, target: &Target, fix: &str) -> Result<&Object, Failure> {
        match self.optional(target)? {
            Some(object) => Ok(object),
            None => Err(Reason::Waiting.because(format!("{target} does not exist"), fix)),
        }
    }

    /// What a query of a collection found, in the order of the names. Fails if its read did.
    pub fn listed(&self, query: &Query) -> Result<Vec<&Object>, ApiError> {
        let objects = match self.lists.get(&query.target) {
            Some(answer) => answer.as_ref().map_err(Clone::clone)?,
            None => return Ok(Vec::new()),
        };
        if let Some(names) = &query.names {
            return Ok(names.iter().filter_map(|name| objects.get(name)).collect());
        }
        let label = query.labels.split_once('=');
        let has_label = |object: &&Object| label.is_none_or(|(key, value)| object.label(key) == Some(value));
        Ok(objects.values().filter(has_label).collect())
    }

    /// Each object that was read by name and whose state is known, with that state.
    pub fn known(&self) -> impl Iterator<Item = (&Target, Option<&Object>)> {
        self.by_name
            .iter()
            .filter_map(|(target, answer)| Some((target, answer.as_ref().ok()?.as_ref())))
    }
}
