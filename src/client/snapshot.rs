//! Answers the reads of all pools in one namespace from a few lists.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use kube::ResourceExt;
use kube::api::ListParams;
use tokio::sync::OnceCell;

use super::{Api, ApiError, LARGE_PAGE_SIZE};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// By name.
type Listing = Rc<BTreeMap<String, Object>>;
type Answers<T> = RefCell<HashMap<Target, Rc<OnceCell<Result<T, ApiError>>>>>;

/// Each answer is fetched when it is first asked for, and never again.
pub struct Snapshot {
    /// Reads from the apiserver itself.
    api: Api,
    namespace: String,
    /// Lets the apiserver answer from its cache, which may be a moment behind, and is several times faster.
    may_lag: bool,
    listings: Answers<Listing>,
    singles: Answers<Option<Object>>,
}

impl Snapshot {
    pub(super) fn new(api: Api, namespace: &str, may_lag: bool) -> Self {
        Self {
            api,
            namespace: namespace.to_owned(),
            may_lag,
            listings: RefCell::default(),
            singles: RefCell::default(),
        }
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
                listing => return Ok(listing?.get(&target.name).cloned()),
            }
        }
        let answer = slot(&self.singles, target);
        answer.get_or_init(|| self.api.get_now(target)).await.clone()
    }

    /// `labels` may hold only terms of the form `key=value`.
    pub(super) async fn list<T>(
        &self,
        collection: &Target,
        labels: &str,
        keep: impl Fn(&Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let terms: Vec<(&str, &str)> = labels.split(',').filter_map(|term| term.split_once('=')).collect();
        let is_selected = |object: &&Object| terms.iter().all(|(key, value)| object.label(key) == Some(value));
        let listing = self.listing(collection).await?;
        Ok(listing.values().filter(is_selected).filter_map(keep).collect())
    }

    async fn listing(&self, collection: &Target) -> Result<Listing, ApiError> {
        let fetch = async || {
            let params = if self.may_lag {
                ListParams::default().match_any()
            } else {
                ListParams::default().limit(LARGE_PAGE_SIZE)
            };
            let mut listing = BTreeMap::new();
            let mut add = |object: Object| {
                listing.insert(object.name_any(), object);
            };
            self.api.for_each_listed(collection, params, &mut add).await?;
            Ok(Rc::new(listing))
        };
        let answer = slot(&self.listings, collection);
        answer.get_or_init(fetch).await.clone()
    }
}

/// Readers that ask at the same time share it, and so share one request.
fn slot<T>(answers: &Answers<T>, target: &Target) -> Rc<OnceCell<Result<T, ApiError>>> {
    Rc::clone(answers.borrow_mut().entry(target.clone()).or_default())
}
