//! The few verbs that the agent uses, each with retries and under a limit.

pub mod connect;
mod error;
mod follow;
pub mod kinds;
mod object;
mod request;
mod retry;
mod transport;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub use error::{ApiError, CABPT_WEBHOOK, describe_rule};
use http::Method;
pub use kinds::{Kind, Target};
use kube::core::ObjectList;
pub use object::{Fields, Object, fingerprint};
use request::{Payload, Request};
pub use retry::{Limit, backoff};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use transport::Transport;

pub const MANAGER: &str = "talos-reconcile";
const PAGE_SIZE: &str = "50";

/// What a write expects to find. If the object is otherwise, the write fails with a conflict.
#[derive(Clone, Copy)]
pub enum Expect<'a> {
    Absent,
    Unchanged(&'a Object),
}

#[derive(Clone)]
pub struct Api {
    transport: Rc<Transport>,
    pub limit: Limit,
    /// Makes every write a server-side dry run.
    pub dry_run: bool,
    versions: Rc<RefCell<HashMap<&'static Kind, String>>>,
    seen: Rc<RefCell<HashMap<Target, Option<u64>>>>,
}

impl Api {
    pub fn new(transport: Transport, limit: Limit, dry_run: bool) -> Self {
        Self {
            transport: Rc::new(transport),
            limit,
            dry_run,
            versions: Rc::default(),
            seen: Rc::default(),
        }
    }

    pub fn within(&self, limit: Limit) -> Self {
        Self { limit, ..self.clone() }
    }

    /// Lets a first request open the connection, which requests sent at the same moment could not share.
    pub async fn connected(&self) {
        self.transport.opened().await;
    }

    /// The version that last served this kind.
    pub fn version(&self, kind: &'static Kind) -> String {
        self.versions
            .borrow()
            .get(kind)
            .map_or(kind.versions[0], String::as_str)
            .to_owned()
    }

    /// Whether this is the state in which the agent last read or left the object.
    pub fn has_seen(&self, target: &Target, fingerprint: Option<u64>) -> bool {
        self.seen.borrow().get(target) == Some(&fingerprint)
    }

    pub fn forget_seen(&self) {
        self.seen.borrow_mut().clear();
    }

    pub async fn get(&self, target: &Target) -> Result<Option<Object>, ApiError> {
        let request = Request {
            verb: "get",
            method: Method::GET,
            target,
            query: String::new(),
            payload: Payload::None,
        };
        let object = match self.call(&request).await {
            Err(ApiError::NotFound(_)) => None,
            outcome => Some(outcome?),
        };
        self.seen
            .borrow_mut()
            .insert(target.clone(), fingerprint(object.as_ref()));
        Ok(object)
    }

    /// Reads page by page and keeps only what `keep` returns, so that memory stays flat.
    pub async fn list<T>(
        &self,
        target: &Target,
        labels: &str,
        keep: impl Fn(Object) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let (mut kept, mut token) = (Vec::new(), String::new());
        loop {
            let pairs = [("limit", PAGE_SIZE), ("labelSelector", labels), ("continue", &token)];
            let query = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(pairs)
                .finish();
            let request = Request {
                verb: "list",
                method: Method::GET,
                target,
                query,
                payload: Payload::None,
            };
            let page: ObjectList<Object> = self.call(&request).await?;
            kept.extend(page.items.into_iter().filter_map(&keep));
            token = page.metadata.continue_.unwrap_or_default();
            if token.is_empty() {
                return Ok(kept);
            }
        }
    }

    /// A forced server-side apply. Unlike a POST, it lets RBAC limit `create` by name.
    pub async fn apply(&self, target: &Target, mut body: Value, expect: Expect<'_>) -> Result<Object, ApiError> {
        let metadata = &mut body["metadata"];
        metadata["name"] = target.name.as_str().into();
        metadata["namespace"] = target.namespace.as_str().into();
        match expect {
            // A create ignores the version, and no stored object has this one.
            Expect::Absent => metadata["resourceVersion"] = "1".into(),
            Expect::Unchanged(live) => {
                metadata["resourceVersion"] = json!(live.metadata.resource_version);
                metadata["uid"] = json!(live.metadata.uid);
            }
        }
        self.patch(
            target,
            "force=true&",
            Payload::Object {
                content_type: "application/apply-patch+yaml",
                body,
            },
        )
        .await
    }

    /// A JSON merge patch, which can also remove what another manager set.
    pub async fn merge(&self, target: &Target, mut body: Value, live: &Object) -> Result<Object, ApiError> {
        body["metadata"]["resourceVersion"] = json!(live.metadata.resource_version);
        self.patch(
            target,
            "",
            Payload::Plain {
                content_type: "application/merge-patch+json",
                body,
            },
        )
        .await
    }

    async fn patch(&self, target: &Target, options: &str, payload: Payload) -> Result<Object, ApiError> {
        let query = format!(
            "{options}fieldManager={MANAGER}{}",
            if self.dry_run { "&dryRun=All" } else { "" }
        );
        let object = self
            .call(&Request {
                verb: "patch",
                method: Method::PATCH,
                target,
                query,
                payload,
            })
            .await?;
        if !self.dry_run {
            self.seen
                .borrow_mut()
                .insert(target.clone(), fingerprint(Some(&object)));
        }
        Ok(object)
    }

    /// Deletes exactly the object that was read, and neither a successor nor a later edit.
    pub async fn delete(&self, target: &Target, live: &Object) -> Result<(), ApiError> {
        let body = json!({
            "preconditions": {"uid": live.metadata.uid, "resourceVersion": live.metadata.resource_version},
            "propagationPolicy": "Background",
            "dryRun": self.dry_run.then_some(["All"]),
        });
        let payload = Payload::Plain {
            content_type: "application/json",
            body,
        };
        // The apiserver heeds only the body. The query shows the dry run in audit logs.
        let query = if self.dry_run { "dryRun=All" } else { "" }.to_owned();
        let request = Request {
            verb: "delete",
            method: Method::DELETE,
            target,
            query,
            payload,
        };
        self.call::<IgnoredAny>(&request).await.map(drop)
    }

    /// For Events and access reviews, which have no name to scope by.
    pub async fn post(&self, collection: &Target, body: Value) -> Result<Value, ApiError> {
        let payload = Payload::Object {
            content_type: "application/json",
            body,
        };
        self.call(&Request {
            verb: "create",
            method: Method::POST,
            target: collection,
            query: String::new(),
            payload,
        })
        .await
    }
}
