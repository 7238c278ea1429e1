//! The few verbs that the agent uses, each with retries and under a deadline.

pub mod connect;
mod deadline;
mod decision;
mod error;
mod follow;
mod json_patch;
mod proxy_variables;
mod request;
mod retry;
mod snapshot;
mod transport;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

pub use deadline::Deadline;
pub use decision::{Decision, Stop};
pub use error::{ApiError, CABPT_WEBHOOK, describe_rule, is_about_certificate};
use http::HeaderValue;
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::ObjectList;
use request::Endpoint;
pub use retry::backoff;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use snapshot::Snapshot;
use transport::Transport;

use crate::support::kinds::{self, Kind, Target};
use crate::support::object::Object;

/// The agent's name as a field manager, and as the source of its Events.
pub const MANAGER: &str = "talos-reconcile";
const PAGE_SIZE: u32 = 50;
/// A Secret may hold a megabyte, as each of Helm's holds a whole chart.
const SECRETS_PAGE_SIZE: u32 = 20;
/// For a walk through a fleet, which has more memory than a Pod.
const LARGE_PAGE_SIZE: u32 = 250;

/// What a write expects to find. If the object is otherwise, the write fails with a conflict.
#[derive(Clone, Copy)]
pub enum Expect<'a> {
    /// No object has the name.
    Absent,
    /// The object is still as it was read.
    Unchanged(&'a Object),
}

/// A client for one apiserver. Clones share the connection, and it knows nothing of any pool.
#[derive(Clone)]
pub struct Api {
    transport: Rc<Transport>,
    /// The version that last served each kind.
    versions: Rc<RefCell<HashMap<&'static Kind, String>>>,
    /// Answers reads in place of the apiserver.
    snapshot: Option<Rc<Snapshot>>,
    /// If set, a request is sent only once, and may take this long.
    single_attempt: Option<Duration>,
    /// In bytes.
    largest_answer: usize,
    /// When requests and their retries give up.
    pub deadline: Deadline,
    /// Makes every write a server-side dry run.
    pub dry_run: bool,
}

impl Api {
    /// A client that has not connected yet.
    pub fn new(transport: Transport, deadline: Deadline, dry_run: bool) -> Self {
        Self {
            transport: Rc::new(transport),
            versions: Rc::default(),
            snapshot: None,
            single_attempt: None,
            largest_answer: usize::MAX,
            deadline,
            dry_run,
        }
    }

    /// The same client, for a server that must not be able to use up our memory.
    pub fn with_largest_answer(self, bytes: usize) -> Self {
        Self {
            largest_answer: bytes,
            ..self
        }
    }

    /// The same client under another deadline.
    pub fn with_deadline(&self, deadline: Deadline) -> Self {
        Self {
            deadline,
            ..self.clone()
        }
    }

    /// The same client with this long from now. A signal still stops it.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.with_deadline(self.deadline.restarted(timeout))
    }

    /// The same client with this long from now, unless its own time is up sooner.
    pub fn within(&self, limit: Duration) -> Self {
        self.with_deadline(self.deadline.within(limit))
    }

    /// The same client, which repeats no request, and cuts each off after `limit`.
    pub fn once(&self, limit: Duration) -> Self {
        Self {
            single_attempt: Some(limit),
            ..self.clone()
        }
    }

    /// The same client, which reads each object once, and most kinds in `namespace` as one list.
    ///
    /// Each of those reads has `timeout` to itself, so that one which hangs costs no other its time.
    pub fn with_snapshot(&self, namespace: &str, timeout: Duration, may_lag: bool) -> Self {
        Self {
            snapshot: Some(Rc::new(Snapshot::new(self.clone(), namespace, timeout, may_lag))),
            ..self.clone()
        }
    }

    /// The same client, whose writes the server checks but does not store.
    pub fn as_dry_run(&self) -> Self {
        Self {
            dry_run: true,
            ..self.clone()
        }
    }

    /// The whole second in which the apiserver last answered, by its own clock. Ours may be off.
    pub fn server_time(&self) -> Timestamp {
        self.transport.last_date().unwrap_or_else(Timestamp::now)
    }

    /// The version that last served this kind, else another of its provider's, else the first that will be tried.
    pub fn version(&self, kind: &'static Kind) -> String {
        let versions = self.versions.borrow();
        let mut siblings = versions.iter().filter(|(other, _)| other.provider == kind.provider);
        let served = versions.get(kind).or(siblings.next().map(|(_, version)| version));
        served.map_or(kind.versions[0], String::as_str).to_owned()
    }

    /// Connects and makes the TLS handshake, once, and sends nothing. Fails with the cause.
    pub async fn shake_hands(&self) -> Result<(), String> {
        match self.deadline.run(self.transport.shake_hands()).await {
            Ok(Some(outcome)) => outcome,
            Ok(None) | Err(_) => Err("no answer in time".to_owned()),
        }
    }

    /// Reads one object. A missing object is `None`, and a missing CRD an error.
    pub async fn get(&self, target: &Target) -> Result<Option<Object>, ApiError> {
        match &self.snapshot {
            Some(snapshot) => Box::pin(snapshot.get(target)).await,
            None => self.get_now(target).await,
        }
    }

    async fn get_now(&self, target: &Target) -> Result<Option<Object>, ApiError> {
        let build = |endpoint: &Endpoint| endpoint.requests.get(&target.name, &GetParams::default());
        match self.call("get", target, &build).await {
            Ok(object) => Ok(Some(object)),
            Err(ApiError::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Reads page by page and keeps only what `keep` returns, so that memory stays flat.
    pub async fn list<T>(
        &self,
        collection: &Target,
        labels: &str,
        keep: impl Fn(&Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        if let Some(snapshot) = self.snapshot.as_ref().filter(|snapshot| snapshot.lists(collection)) {
            return Box::pin(snapshot.list(collection, labels, keep)).await;
        }
        let page_size = match collection.scope() {
            None if *collection.kind == kinds::MACHINE_DEPLOYMENT => LARGE_PAGE_SIZE,
            _ if *collection.kind == kinds::SECRET => SECRETS_PAGE_SIZE,
            _ => PAGE_SIZE,
        };
        let params = ListParams::default().labels(labels).limit(page_size);
        let api = self.snapshot.as_deref().map_or(self.clone(), Snapshot::fresh_api);
        api.list_now(collection, params, |object| keep(&object)).await
    }

    /// As [`Api::list`], for those objects that have one of these `names`.
    pub async fn list_named<T>(
        &self,
        collection: &Target,
        names: &BTreeSet<&str>,
        keep: impl Fn(&Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        if let Some(snapshot) = self.snapshot.as_ref().filter(|snapshot| snapshot.lists(collection)) {
            return Box::pin(snapshot.list_named(collection, names, keep)).await;
        }
        let keep_if_named = |object: &Object| names.get(object.metadata.name.as_deref()?).and_then(|_| keep(object));
        self.list(collection, "", keep_if_named).await
    }

    async fn list_now<T>(
        &self,
        collection: &Target,
        mut params: ListParams,
        keep: impl Fn(Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let mut kept = Vec::new();
        loop {
            let build = |endpoint: &Endpoint| endpoint.requests.list(&params);
            let page: ObjectList<Object> = match self.call("list", collection, &build).await {
                // As client-go does, start again in one piece, which cannot expire.
                Err(ApiError::ListExpired(_)) if params.continue_token.is_some() => {
                    kept.clear();
                    params.continue_token = None;
                    params.limit = None;
                    continue;
                }
                answer => answer?,
            };
            kept.extend(page.items.into_iter().filter_map(&keep));
            match page.metadata.continue_ {
                Some(token) if !token.is_empty() => params.continue_token = Some(token),
                _ => return Ok(kept),
            }
        }
    }

    /// A forced server-side apply. Unlike a POST, it lets RBAC limit `create` by name.
    pub async fn apply(&self, target: &Target, body: &Value, expect: Expect<'_>) -> Result<Object, ApiError> {
        let params = self.patch_params().force();
        let build = |endpoint: &Endpoint| {
            let mut object = body.clone();
            object["apiVersion"] = json!(endpoint.api_version);
            object["kind"] = json!(target.kind.name);
            let metadata = &mut object["metadata"];
            metadata["name"] = json!(target.name);
            metadata["namespace"] = json!(target.namespace);
            match expect {
                // A create ignores the version, and no stored object has this one.
                Expect::Absent => metadata["resourceVersion"] = json!("1"),
                Expect::Unchanged(live) => {
                    metadata["resourceVersion"] = json!(live.metadata.resource_version);
                    metadata["uid"] = json!(live.metadata.uid);
                }
            }
            endpoint.requests.patch(&target.name, &params, &Patch::Apply(object))
        };
        self.call("patch", target, &build).await
    }

    /// A JSON merge patch, which can also remove what another manager set. Conflicts if `live` is out of date.
    pub async fn merge(&self, target: &Target, body: &Value, live: &Object) -> Result<Object, ApiError> {
        let mut body = body.clone();
        body["metadata"]["resourceVersion"] = json!(live.metadata.resource_version);
        self.send_merge(target, body).await
    }

    /// Merges fields into an object that a controller keeps updating. Conflicts if its spec or annotations have changed.
    pub async fn merge_any_status(&self, target: &Target, body: &Value, live: &Object) -> Result<Object, ApiError> {
        // kube builds JSON patches only with a further crate, so this changes the type of a merge patch.
        let operations = Patch::Merge(json_patch::operations(body, live));
        let content_type = HeaderValue::from_static("application/json-patch+json");
        let params = self.patch_params();
        let build = |endpoint: &Endpoint| {
            let mut request = endpoint.requests.patch(&target.name, &params, &operations)?;
            request.headers_mut().insert(CONTENT_TYPE, content_type.clone());
            Ok(request)
        };
        self.call("patch", target, &build).await
    }

    /// A merge patch that is right whatever else has changed in `live`. Fails only if the object is another one.
    pub async fn merge_any_version(&self, target: &Target, body: &Value, live: &Object) -> Result<Object, ApiError> {
        let mut body = body.clone();
        body["metadata"]["uid"] = json!(live.metadata.uid);
        self.send_merge(target, body).await
    }

    async fn send_merge(&self, target: &Target, body: Value) -> Result<Object, ApiError> {
        let patch = Patch::Merge(body);
        let params = self.patch_params();
        let build = |endpoint: &Endpoint| endpoint.requests.patch(&target.name, &params, &patch);
        self.call("patch", target, &build).await
    }

    fn patch_params(&self) -> PatchParams {
        PatchParams {
            field_manager: Some(MANAGER.to_owned()),
            dry_run: self.dry_run,
            ..PatchParams::default()
        }
    }

    /// Deletes exactly the object that was read, and neither a successor nor a later edit. It may be gone already.
    pub async fn delete(&self, target: &Target, live: &Object) -> Result<(), ApiError> {
        let expected = Preconditions {
            uid: live.metadata.uid.clone(),
            resource_version: live.metadata.resource_version.clone(),
        };
        self.send_delete(target, expected).await
    }

    /// Deletes the object with this UID, whatever has changed in it since it was read.
    pub async fn delete_any_version(&self, target: &Target, uid: &str) -> Result<(), ApiError> {
        let expected = Preconditions {
            uid: Some(uid.to_owned()),
            resource_version: None,
        };
        self.send_delete(target, expected).await
    }

    async fn send_delete(&self, target: &Target, expected: Preconditions) -> Result<(), ApiError> {
        let mut params = DeleteParams::background().preconditions(expected);
        params.dry_run = self.dry_run;
        let build = |endpoint: &Endpoint| {
            let request = endpoint.requests.delete(&target.name, &params)?;
            if self.dry_run {
                request::mark_dry_run(request)
            } else {
                Ok(request)
            }
        };
        match self.call("delete", target, &build).await {
            Ok(IgnoredAny) | Err(ApiError::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A POST, for Events and access reviews, which have no name to scope by. Not held back by a dry run.
    pub async fn create<Answer: DeserializeOwned>(
        &self,
        collection: &Target,
        object: &impl Serialize,
    ) -> Result<Answer, ApiError> {
        let build = |endpoint: &Endpoint| {
            let body = serde_json::to_vec(object).map_err(request::BuildError::SerializeBody)?;
            endpoint.requests.create(&PostParams::default(), body)
        };
        self.call("create", collection, &build).await
    }
}
