//! The verbs, each with retries and under the deadline. Every write states what it expects to find.

use std::pin::pin;

use futures::StreamExt;
use kube::api::{ApiResource, DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::runtime::watcher;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::request::{Collection, collection_at};
use super::{Api, ApiError, MANAGER};
use crate::support::kinds::{self, Target};
use crate::support::object::Object;

const PAGE_SIZE: u32 = 50;
/// A Secret may hold a megabyte, as each of Helm's holds a whole chart.
const SECRETS_PAGE_SIZE: u32 = 20;
/// For a walk through a fleet, which has more memory than a Pod.
pub(super) const LARGE_PAGE_SIZE: u32 = 250;
/// The server is asked to end each watch after this long. In between, pings find a dead connection.
const HTTP2_WATCH_SECONDS: u32 = 120;
/// HTTP/1 has no pings, so only an end that does not come shows that the connection is dead.
const HTTP1_WATCH_SECONDS: u32 = 20;

/// What a write expects to find. If the object is otherwise, the write fails with a conflict.
#[derive(Clone, Copy)]
pub enum Expect<'a> {
    /// No object has the name.
    Absent,
    /// The object is still as it was read.
    Unchanged(&'a Object),
    /// Its spec and annotations are. A busy controller changes a status faster than we can read and write.
    AnyStatus(&'a Object),
    /// It is the object with this UID, whatever has changed in it.
    Uid(&'a str),
}

/// What a patch does.
pub enum Edit {
    /// A forced server-side apply. Unlike a POST, it lets RBAC limit `create` by name.
    Apply(Value),
    /// A JSON merge patch, which can also remove what another manager set.
    Merge(Value),
}

impl Expect<'_> {
    fn preconditions(self) -> Preconditions {
        let (uid, resource_version) = match self {
            // A create ignores the version, and no stored object has this one.
            Self::Absent => (None, Some("1".to_owned())),
            Self::Unchanged(live) | Self::AnyStatus(live) => {
                (live.metadata.uid.clone(), live.metadata.resource_version.clone())
            }
            Self::Uid(uid) => (Some(uid.to_owned()), None),
        };
        Preconditions { resource_version, uid }
    }
}

impl Api {
    /// Reads one object. A missing object is `None`, and a missing CRD an error.
    pub async fn get(&self, target: &Target) -> Result<Option<Object>, ApiError> {
        let get = async |collection: Collection| collection.api.get(&target.name).await;
        match self.call("get", target, get).await {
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
        self.list_with(collection, list_params(collection, labels), |object| keep(&object))
            .await
    }

    pub(super) async fn list_with<T>(
        &self,
        target: &Target,
        mut params: ListParams,
        keep: impl Fn(Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let mut kept = Vec::new();
        loop {
            let page = match self.list_page(target, &params).await {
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

    async fn list_page(
        &self,
        target: &Target,
        params: &ListParams,
    ) -> Result<kube::core::ObjectList<Object>, ApiError> {
        let list = async |collection: Collection| collection.api.list(params).await;
        self.call("list", target, list).await
    }

    /// Whether the object exists, and has labels that this selector matches. Only the server parses selectors.
    pub async fn matches(&self, target: &Target, selector: &str) -> Result<bool, ApiError> {
        let params = ListParams::default()
            .labels(selector)
            .fields(&format!("metadata.name={}", target.name));
        Ok(!self.list_page(target, &params).await?.items.is_empty())
    }

    /// Writes one object, and returns it as it is stored.
    pub async fn patch(&self, target: &Target, edit: &Edit, expect: Expect<'_>) -> Result<Object, ApiError> {
        let params = PatchParams {
            field_manager: Some(MANAGER.to_owned()),
            force: matches!(edit, Edit::Apply(_)),
            dry_run: self.dry_run,
            ..PatchParams::default()
        };
        let send = async |collection: Collection| {
            let patch = patch_of(target, &collection.resource, edit, expect);
            collection.api.patch(&target.name, &params, &patch).await
        };
        self.call("patch", target, send).await
    }

    /// Deletes one object, which may be gone already.
    pub async fn delete(&self, target: &Target, expect: Expect<'_>) -> Result<(), ApiError> {
        let mut params = DeleteParams::background().preconditions(expect.preconditions());
        params.dry_run = self.dry_run;
        let delete = async |Collection { api, .. }| {
            let request = kube::core::Request::new(api.resource_url()).delete(&target.name, &params);
            let mut request = request.map_err(kube::Error::BuildRequest)?;
            if self.dry_run {
                // The apiserver heeds only the body. Without the query, an audit log would show a real delete.
                let uri = format!("{}?dryRun=All", request.uri().path());
                *request.uri_mut() = uri.parse().expect("the path was a URI's");
            }
            api.into_client().request::<IgnoredAny>(request).await
        };
        match self.call("delete", target, delete).await {
            Ok(IgnoredAny) | Err(ApiError::NotFound(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A POST, for Events and access reviews, which have no name to scope by. Not held back by a dry run.
    pub async fn create(&self, target: &Target, body: &Value) -> Result<Object, ApiError> {
        let create = async |collection: Collection| {
            let object = serde_json::from_value(with_type(body, &collection.resource));
            collection
                .api
                .create(&PostParams::default(), &object.map_err(kube::Error::SerdeError)?)
                .await
        };
        self.call("create", target, create).await
    }

    /// How long the server is asked to keep one watch open.
    pub(super) fn watch_seconds(&self) -> u32 {
        if self.transport.last_answer().is_http2 {
            HTTP2_WATCH_SECONDS
        } else {
            HTTP1_WATCH_SECONDS
        }
    }

    /// Shows `is_awaited` one object as it is now, and after each change, until that says so.
    ///
    /// It heeds no deadline, and fails at the first error, after which only a new read can tell the object's state.
    pub async fn watch_until(
        &self,
        target: &Target,
        mut is_awaited: impl FnMut(Option<&Object>) -> bool,
    ) -> Result<(), ApiError> {
        let connection = self.transport.connection().await.map_err(ApiError::Credentials)?;
        let collection = collection_at(connection.for_watches(), target, &self.version(target.kind));
        let by_name = watcher::Config::default().fields(&format!("metadata.name={}", target.name));
        let mut events = pin!(watcher(collection.api, by_name.timeout(self.watch_seconds())));

        let mut listed = None;
        while let Some(event) = events.next().await {
            let state = match event {
                Ok(watcher::Event::Init) => continue,
                Ok(watcher::Event::InitApply(object)) => {
                    listed = Some(object);
                    continue;
                }
                Ok(watcher::Event::InitDone) => listed.take(),
                Ok(watcher::Event::Apply(object)) => Some(object),
                Ok(watcher::Event::Delete(_)) => None,
                Err(error) => return Err(connection.note(ApiError::of(&error, "watch", target))),
            };
            if is_awaited(state.as_ref()) {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn list_params(collection: &Target, labels: &str) -> ListParams {
    let page_size = match collection.scope() {
        None if *collection.kind == kinds::MACHINE_DEPLOYMENT => LARGE_PAGE_SIZE,
        _ if *collection.kind == kinds::SECRET => SECRETS_PAGE_SIZE,
        _ => PAGE_SIZE,
    };
    ListParams::default().labels(labels).limit(page_size)
}

fn patch_of(target: &Target, resource: &ApiResource, edit: &Edit, expect: Expect<'_>) -> Patch<Value> {
    let Preconditions { resource_version, uid } = expect.preconditions();
    match (edit, expect) {
        (Edit::Merge(body), Expect::AnyStatus(live)) => Patch::Json(whatever_the_status(body, live)),
        (Edit::Merge(body), _) => {
            let mut body = body.clone();
            body["metadata"]["resourceVersion"] = json!(resource_version);
            Patch::Merge(body)
        }
        (Edit::Apply(body), _) => {
            let mut body = with_type(body, resource);
            let metadata = json!({"name": target.name, "namespace": target.namespace, "resourceVersion": resource_version, "uid": uid});
            json_patch::merge(&mut body["metadata"], &metadata);
            Patch::Apply(body)
        }
    }
}

/// The JSON patch that merges `body` into `live`, and first tests all of it that a decision reads.
fn whatever_the_status(body: &Value, live: &Object) -> json_patch::Patch {
    let metadata = &live.metadata;
    // The generation rises with each change of the spec, and when a delete begins.
    let tests = json!([
        {"op": "test", "path": "/metadata/uid", "value": metadata.uid},
        {"op": "test", "path": "/metadata/generation", "value": metadata.generation},
        {"op": "test", "path": "/metadata/annotations", "value": metadata.annotations},
    ]);
    let mut patch: json_patch::Patch = serde_json::from_value(tests).expect("these are operations");
    let before = json!(live);
    let mut after = before.clone();
    json_patch::merge(&mut after, body);
    patch.0.extend(json_patch::diff(&before, &after).0);
    patch
}

fn with_type(body: &Value, resource: &ApiResource) -> Value {
    let mut body = body.clone();
    body["apiVersion"] = json!(resource.api_version);
    body["kind"] = json!(resource.kind);
    body
}
