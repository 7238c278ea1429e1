//! Two validating webhooks: one that answers as CABPT's does, and a policy that tests script.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use http::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::pki::{self, Identity};
use crate::serve::{Listener, Reply, json_reply};

pub const CABPT: &str = "vtalosconfigtemplate.cluster.x-k8s.io";
pub const POLICY: &str = "policy.example.com";
/// On a namespace, `<webhook name>=off` exempts it.
pub const OFF: &str = "off";

pub struct Review {
    pub webhook: String,
    pub operation: String,
    pub name: String,
    pub dry_run: bool,
    pub object: Value,
    pub old: Value,
}

pub enum Verdict {
    Usual,
    Allow,
    Deny(u16, String),
    Unreachable,
}

type Script = Arc<dyn Fn(&Review) -> Verdict + Send + Sync>;
type Scripts = Arc<Mutex<HashMap<String, Script>>>;

pub struct Webhooks {
    listener: Listener,
    scripts: Scripts,
}

impl Webhooks {
    pub(crate) fn start(ca: &Identity) -> Self {
        let scripts = Scripts::default();
        let shared = Arc::clone(&scripts);
        let listener = Listener::start(ca, move |request| {
            let scripts = Arc::clone(&shared);
            // A script may block, or call the apiserver.
            async move {
                tokio::task::spawn_blocking(move || answer(&request, &scripts))
                    .await
                    .ok()
                    .flatten()
            }
        });
        Self { listener, scripts }
    }

    pub(crate) fn script(&self, namespace: &str, script: Script) {
        self.scripts.lock().unwrap().insert(namespace.into(), script);
    }

    pub(crate) fn configuration(&self, ca: &Identity) -> Value {
        let webhook = |name: &str, operations: &[&str]| {
            json!({
                "name": name, "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Fail", "timeoutSeconds": 30,
                "clientConfig": {"url": format!("{}/{name}", self.listener.url), "caBundle": pki::encode(&ca.certificate)},
                "namespaceSelector": {"matchExpressions": [{"key": name, "operator": "NotIn", "values": [OFF]}]},
                "rules": [{"apiGroups": ["bootstrap.cluster.x-k8s.io"], "apiVersions": ["*"], "resources": ["talosconfigtemplates"], "operations": operations}],
            })
        };
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "stand"},
            "webhooks": [webhook(CABPT, &["UPDATE"]), webhook(POLICY, &["CREATE", "UPDATE", "DELETE"])],
        })
    }
}

fn answer(request: &Request<Bytes>, scripts: &Scripts) -> Option<Reply> {
    let asked = serde_json::from_slice::<Value>(request.body()).ok()?["request"].take();
    let text = |key: &str| asked[key].as_str().unwrap_or_default().to_owned();
    let review = Review {
        webhook: request.uri().path()[1..].to_owned(),
        operation: text("operation"),
        name: text("name"),
        dry_run: asked["dryRun"] == true,
        object: asked["object"].clone(),
        old: asked["oldObject"].clone(),
    };
    let script = scripts.lock().unwrap().get(&text("namespace")).cloned();
    let refusal = match script.map_or(Verdict::Usual, |script| script(&review)) {
        // Not a dropped connection, which the apiserver shares between all tests.
        Verdict::Unreachable => return Some(json_reply(503, &Value::Null)),
        Verdict::Allow => None,
        Verdict::Deny(code, message) => Some(json!({"code": code, "message": message})),
        Verdict::Usual => (review.webhook == CABPT && review.object["spec"] != review.old["spec"])
            .then(|| json!({"code": 400, "reason": "BadRequest", "message": "TalosConfigTemplate.Spec is immutable"})),
    };
    let response = json!({"uid": asked["uid"], "allowed": refusal.is_none(), "status": refusal});
    Some(json_reply(
        200,
        &json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}),
    ))
}
