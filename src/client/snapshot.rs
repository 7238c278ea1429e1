//! Answers the reads of all pools in one namespace from a few lists.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use kube::ResourceExt;
use kube::api::ListParams;
use tokio::sync::OnceCell;

use super::{Api, ApiError, LARGE_PAGE_SIZE};
use crate::support::kinds::{self, Target};
use crate::support::object::Object;

type Answers<T> = RefCell<HashMap<Target, Rc<OnceCell<Result<T, ApiError>>>>>;

/// One kind's objects. Both ways in are lookups, so that no pool has to search those of all the others.
#[derive(Default)]
struct Listing {
    by_name: BTreeMap<String, Object>,
    /// The names of those with each label, which is spelt `key=value`.
    names_by_label: HashMap<String, Vec<String>>,
}

/// Each answer is fetched when it is first asked for, and never again.
pub struct Snapshot {
    /// Reads from the apiserver itself.
    api: Api,
    namespace: String,
    timeout: Duration,
    /// Lets the apiserver answer from its cache, which may be a moment behind, and is several times faster.
    may_lag: bool,
    listings: Answers<Rc<Listing>>,
    singles: Answers<Option<Object>>,
    /// A single read that got no answer. Waiting as long for each of the others would take hours.
    silence: RefCell<Option<ApiError>>,
}

impl Snapshot {
    pub(super) fn new(api: Api, namespace: &str, timeout: Duration, may_lag: bool) -> Self {
        Self {
            api,
            namespace: namespace.to_owned(),
            timeout,
            may_lag,
            listings: RefCell::default(),
            singles: RefCell::default(),
            silence: RefCell::default(),
        }
    }

    /// Reads from the apiserver itself, with the whole timeout before it.
    pub(super) fn fresh_api(&self) -> Api {
        self.api.with_timeout(self.timeout)
    }

    /// Whether the whole kind is read at once. Secrets and `ConfigMaps` are large, and mostly none of our business.
    pub(super) fn lists(&self, target: &Target) -> bool {
        let is_small = !target.kind.group.is_empty() || *target.kind == kinds::SERVICE;
        is_small && target.namespace == self.namespace
    }

    pub(super) async fn get(&self, target: &Target) -> Result<Option<Object>, ApiError> {
        if self.lists(target) {
            match self.listing(&target.kind.all_in(&target.namespace)).await {
                // A Role may name the object.
                Err(ApiError::Forbidden(_)) => {}
                listing => return Ok(listing?.by_name.get(&target.name).cloned()),
            }
        }
        let answer = slot(&self.singles, target);
        answer.get_or_init(|| self.fetch_single(target)).await.clone()
    }

    async fn fetch_single(&self, target: &Target) -> Result<Option<Object>, ApiError> {
        if let Some(error) = self.silence.borrow().clone() {
            return Err(error);
        }
        let answer = self.fresh_api().get_now(target).await;
        if let Err(error @ ApiError::Unanswered(_)) = &answer {
            self.silence.replace(Some(error.clone()));
        }
        answer
    }

    /// `label` is empty, or of the form `key=value`.
    pub(super) async fn list<T>(
        &self,
        collection: &Target,
        label: &str,
        keep: impl Fn(&Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let listing = self.listing(collection).await?;
        if label.is_empty() {
            return Ok(listing.by_name.values().filter_map(keep).collect());
        }
        let names = listing.names_by_label.get(label).into_iter().flatten();
        Ok(names.filter_map(|name| keep(&listing.by_name[name])).collect())
    }

    pub(super) async fn list_named<T>(
        &self,
        collection: &Target,
        names: &BTreeSet<&str>,
        keep: impl Fn(&Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let listing = self.listing(collection).await?;
        let objects = names.iter().filter_map(|name| listing.by_name.get(*name));
        Ok(objects.filter_map(keep).collect())
    }

    async fn listing(&self, collection: &Target) -> Result<Rc<Listing>, ApiError> {
        let fetch = async || {
            let params = if self.may_lag {
                ListParams::default().match_any()
            } else {
                ListParams::default().limit(LARGE_PAGE_SIZE)
            };
            let objects = self.fresh_api().list_now(collection, params, Some).await?;
            Ok(Rc::new(Listing::of(objects)))
        };
        let answer = slot(&self.listings, collection);
        answer.get_or_init(fetch).await.clone()
    }
}

impl Listing {
    fn of(objects: Vec<Object>) -> Self {
        let mut listing = Self::default();
        for object in objects {
            for (key, value) in object.labels() {
                let names = listing.names_by_label.entry(format!("{key}={value}")).or_default();
                names.push(object.name_any());
            }
            listing.by_name.insert(object.name_any(), object);
        }
        listing
    }
}

/// Readers that ask at the same time share it, and so share one request.
fn slot<T>(answers: &Answers<T>, target: &Target) -> Rc<OnceCell<Result<T, ApiError>>> {
    Rc::clone(answers.borrow_mut().entry(target.clone()).or_default())
}
