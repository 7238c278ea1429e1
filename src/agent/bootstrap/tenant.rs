//! `bootstrap.tenant`: the bootstrap token and the endpoint Role, inside the tenant cluster.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::tenant_access::connect;
use crate::agent::execute::{Change, Writer};
use crate::agent::gather::ownership::MANAGED_BY_LABEL;
use crate::kube::{Api, ApiError, Edit, Expect, MANAGER, Objects};
use crate::pool::AdminKubeconfig;
use crate::pool::inputs::Tokens;
use crate::support::failure::{Failure, Reason, Retry};
use crate::support::kinds::{self, Target};

const ROLE: &str = "talos:node-apiserver-endpoint-discovery";
/// The apiserver looks for bootstrap tokens only in Secrets of this type.
pub const TOKEN_TYPE: &str = "bootstrap.kubernetes.io/token";
/// How long a pass gives the tenant to answer, so that the next one can come for the template.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Applies each object that the tenant lacks. Fails if the tenant does not answer in time.
pub async fn ensure(
    writer: &mut Writer<'_>,
    place: &AdminKubeconfig,
    objects: &Objects,
    tokens: &Tokens,
) -> Result<(), Failure> {
    let applied = match connect(writer.api, place, objects).await {
        Ok(tenant) => apply_all(&tenant, writer, tokens).await,
        Err(failure) => Err(failure),
    };
    match applied {
        // An operator's machine seldom reaches the tenant's in-cluster address.
        Err(failure) if writer.api.dry_run && failure.reason == Reason::Waiting => {
            writer.warn_unchecked(failure.context("the tenant cluster was not checked").problem);
            Ok(())
        }
        other => other,
    }
}

async fn apply_all(tenant: &Api, writer: &mut Writer<'_>, tokens: &Tokens) -> Result<(), Failure> {
    for (target, mut body) in [bootstrap_token(tokens), endpoint_role(), endpoint_role_binding()] {
        let live = tenant.within(TIMEOUT).get(&target).await.map_err(in_tenant)?;
        let expect = match &live {
            Some(live) if has_all_fields(&live.data, &body) => continue,
            Some(live) => Expect::Unchanged(live),
            None => Expect::Absent,
        };
        body["metadata"] = json!({"labels": {MANAGED_BY_LABEL: MANAGER}});
        let edit = Edit::Apply(body);
        let apply = async |api: &Api| api.patch(&target, &edit, expect).await;
        writer.send(tenant, apply).await?.accepted().map_err(in_tenant)?;
        writer.record(Change::ApplyInTenant(target));
    }
    Ok(())
}

/// For `check`: the endpoint Role and its binding, and whether each is in place. A Node registers without them.
pub async fn endpoint_access(tenant: &Api) -> Result<Vec<(Target, bool)>, ApiError> {
    let mut states = Vec::new();
    for (target, body) in [endpoint_role(), endpoint_role_binding()] {
        let live = tenant.get(&target).await?;
        let is_in_place = live.is_some_and(|live| has_all_fields(&live.data, &body));
        states.push((target, is_in_place));
    }
    Ok(states)
}

/// Words an error as the tenant's. One that does not answer is worth waiting for.
pub fn in_tenant(error: ApiError) -> Failure {
    if !error.is_transient() {
        return Failure::from(error).context("in the tenant cluster");
    }
    let problem = format!("the tenant apiserver is not answering: {error}");
    Reason::Waiting
        .because(problem, "check the control plane's Pods and the network path to them")
        .retried(Retry::Polling)
}

fn bootstrap_token(tokens: &Tokens) -> (Target, Value) {
    let (id, secret) = tokens.bootstrap.expose_secret().split_once('.').unwrap_or_default();
    let encode = |text: &str| BASE64_STANDARD.encode(text);
    let body = json!({
        "type": TOKEN_TYPE,
        "data": {
            "token-id": encode(id),
            "token-secret": encode(secret),
            "usage-bootstrap-authentication": encode("true"),
            "usage-bootstrap-signing": encode("true"),
            "auth-extra-groups": encode("system:bootstrappers:kubeadm:default-node-token"),
        },
    });
    (
        kinds::SECRET.named("kube-system", &format!("bootstrap-token-{id}")),
        body,
    )
}

/// It has no `resourceNames`, because Talos lists without a field selector.
fn endpoint_role() -> (Target, Value) {
    let verbs = ["get", "list", "watch"];
    let body = json!({
        "rules": [
            {"apiGroups": [""], "resources": ["endpoints"], "verbs": verbs},
            {"apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"], "verbs": verbs},
        ],
    });
    (kinds::ROLE.named("default", ROLE), body)
}

fn endpoint_role_binding() -> (Target, Value) {
    let rbac = kinds::ROLE.group;
    let body = json!({
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": ROLE},
        "subjects": [{"apiGroup": rbac, "kind": "Group", "name": "system:nodes"}],
    });
    (kinds::ROLE_BINDING.named("default", ROLE), body)
}

/// Whether an apply of `wanted` would change nothing that matters. Other people's keys may stay.
fn has_all_fields(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(key, value)| has_all_fields(&live[key], value)),
        _ => live == wanted,
    }
}
