//! Two validating webhooks: one that answers as CABPT's does, and a policy that tests script.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use http::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::client::text;
use crate::pki::{self, Identity};
use crate::serve::{Listener, Reply, json_reply};

/// The name of CABPT's webhook, which refuses any change to a template's spec.
pub const CABPT: &str = "vtalosconfigtemplate.cluster.x-k8s.io";
/// The name of a webhook that sees every write of a template, and allows it unless a script says otherwise.
pub const POLICY: &str = "policy.example.com";
/// On a namespace, the label `<webhook name>=off` exempts it.
pub const OFF: &str = "off";

/// What the apiserver asks a webhook about one write of a template.
pub struct Review {
    /// [`CABPT`] or [`POLICY`].
    pub webhook: String,
    /// `CREATE`, `UPDATE` or `DELETE`.
    pub operation: String,
    /// The template's name.
    pub name: String,
    /// Whether the write is only a rehearsal.
    pub dry_run: bool,
    /// The template as it would be stored. Null in a delete.
    pub object: Value,
    /// The template as it is stored. Null in a create.
    pub old: Value,
}

/// A script's answer to a [`Review`].
pub enum Verdict {
    /// Answers as that webhook does without a script.
    Usual,
    /// Allows the write.
    Allow,
    /// Refuses the write, with this status and message.
    Deny(u16, String),
    /// Makes the apiserver's call of the webhook fail.
    Unreachable,
}

type Script = Arc<dyn Fn(&Review) -> Verdict + Send + Sync>;
type ScriptsByNamespace = Arc<Mutex<HashMap<String, Script>>>;

/// The server behind both webhooks. Tests reach it through [`crate::Site::script_webhooks`].
pub struct Webhooks {
    listener: Listener,
    scripts: ScriptsByNamespace,
}

impl Webhooks {
    pub(crate) fn start(ca: &Identity) -> Self {
        let scripts = ScriptsByNamespace::default();
        let shared = Arc::clone(&scripts);
        let listener = Listener::start(ca, move |request| {
            let scripts = Arc::clone(&shared);
            // A script may block, or call the apiserver.
            let task = tokio::task::spawn_blocking(move || answer(&request, &scripts));
            async { task.await.ok()? }
        });
        Self { listener, scripts }
    }

    pub(crate) fn set_script(&self, namespace: &str, script: Script) {
        self.scripts.lock().unwrap().insert(namespace.into(), script);
    }

    /// The object that registers both webhooks with the apiserver.
    pub(crate) fn configuration(&self, ca: &Identity) -> Value {
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "stand"},
            "webhooks": [
                self.registration(ca, CABPT, &["UPDATE"]),
                self.registration(ca, POLICY, &["CREATE", "UPDATE", "DELETE"]),
            ],
        })
    }

    fn registration(&self, ca: &Identity, name: &str, operations: &[&str]) -> Value {
        json!({
            "name": name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "timeoutSeconds": 30,
            "clientConfig": {
                "url": format!("{}/{name}", self.listener.url),
                "caBundle": pki::encode(&ca.certificate),
            },
            "namespaceSelector": {
                "matchExpressions": [{"key": name, "operator": "NotIn", "values": [OFF]}],
            },
            "rules": [{
                "apiGroups": ["bootstrap.cluster.x-k8s.io"],
                "apiVersions": ["*"],
                "resources": ["talosconfigtemplates"],
                "operations": operations,
            }],
        })
    }
}

fn answer(request: &Request<Bytes>, scripts: &ScriptsByNamespace) -> Option<Reply> {
    let body: Value = serde_json::from_slice(request.body()).ok()?;
    let asked = &body["request"];
    let review = Review {
        webhook: request.uri().path().trim_start_matches('/').to_owned(),
        operation: text(&asked["operation"]).to_owned(),
        name: text(&asked["name"]).to_owned(),
        dry_run: asked["dryRun"] == true,
        object: asked["object"].clone(),
        old: asked["oldObject"].clone(),
    };

    let script = scripts.lock().unwrap().get(text(&asked["namespace"])).cloned();
    let verdict = match script {
        Some(script) => script(&review),
        None => Verdict::Usual,
    };
    let refusal = match verdict {
        Verdict::Usual => usual_refusal(&review),
        Verdict::Allow => None,
        Verdict::Deny(code, message) => Some(json!({"code": code, "message": message})),
        // Not a dropped connection, which the apiserver shares between all tests.
        Verdict::Unreachable => return Some(json_reply(503, &Value::Null)),
    };

    let answer = json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "response": {"uid": asked["uid"], "allowed": refusal.is_none(), "status": refusal},
    });
    Some(json_reply(200, &answer))
}

fn usual_refusal(review: &Review) -> Option<Value> {
    let changes_spec = review.object["spec"] != review.old["spec"];
    if review.webhook == CABPT && changes_spec {
        return Some(json!({
            "code": 400,
            "reason": "BadRequest",
            "message": "TalosConfigTemplate.Spec is immutable",
        }));
    }
    None
}
