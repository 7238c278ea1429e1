//! Three webhooks: one that answers as CABPT's does, and a policy and a mutator that tests script.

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
/// The name of a mutating webhook. It sees only namespaces with the label `<this name>=on`.
pub const MUTATOR: &str = "mutator.example.com";
/// On a namespace, the label `<webhook name>=off` exempts it.
pub const OFF: &str = "off";

/// What the apiserver asks a webhook about one write of a template.
pub struct Review {
    /// [`CABPT`], [`POLICY`] or [`MUTATOR`].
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
    /// Refuses the write, with this whole `Status`.
    DenyWith(Value),
    /// Allows the write, with this JSON patch. Only for [`MUTATOR`].
    Mutate(Value),
    /// Makes the apiserver's call of the webhook fail.
    Unreachable,
}

type Script = Arc<dyn Fn(&Review) -> Verdict + Send + Sync>;
type ScriptsByNamespace = Arc<Mutex<HashMap<String, Script>>>;

/// The server behind the webhooks. Tests reach it through [`crate::Site::script_webhooks`].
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

    /// The object that registers the validating webhooks with the apiserver.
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

    /// The object that registers the mutating webhook.
    pub(crate) fn mutating_configuration(&self, ca: &Identity) -> Value {
        let mut registration = self.registration(ca, MUTATOR, &["CREATE", "UPDATE"]);
        registration["namespaceSelector"] = json!({"matchLabels": {MUTATOR: "on"}});
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": "stand"},
            "webhooks": [registration],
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
    let mut response = json!({"uid": asked["uid"]});
    match verdict {
        Verdict::Usual => response["status"] = usual_refusal(&review).into(),
        Verdict::Allow => {}
        Verdict::Deny(code, message) => response["status"] = json!({"code": code, "message": message}),
        Verdict::DenyWith(status) => response["status"] = status,
        Verdict::Mutate(patch) => {
            response["patchType"] = "JSONPatch".into();
            response["patch"] = pki::encode(&patch.to_string()).into();
        }
        // Not a dropped connection, which the apiserver shares between all tests.
        Verdict::Unreachable => return Some(json_reply(503, &Value::Null)),
    }
    response["allowed"] = response["status"].is_null().into();

    let answer = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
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
