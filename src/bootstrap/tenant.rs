//! `bootstrap.tenant`: the bootstrap token and the endpoint Role, inside the tenant cluster.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::pki::MANAGED_BY;
use super::tenant_access::{connect, kubeconfig_text};
use crate::api::{Api, ApiError, Expect, Fields, MANAGER, Object, Target, kinds};
use crate::execute::Run;
use crate::failure::{Advice, Failure, Reason};
use crate::gather::{self, Objects, Patience, Tokens};
use crate::report::Action;

const ROLE: &str = "talos:node-apiserver-endpoint-discovery";
/// How long a caller that does not wait gives the tenant, so that `watch` stays free for the template.
pub const BRIEF: Duration = Duration::from_secs(3);

/// Runs after the template is in place, so that a tenant which is down holds nothing back.
pub async fn ensure(
    run: &mut Run<'_>,
    objects: &mut Objects,
    tokens: &Tokens,
    patience: Patience,
) -> Result<(), Failure> {
    let (api, pool) = (run.api, run.pool);
    if !pool.file.bootstrap.tenant {
        return Ok(());
    }
    let limit = if patience == Patience::Wait {
        let gaps = |objects: &Objects| kubeconfig_text(pool, objects).err().into_iter().collect();
        gather::until_usable(api, &[&pool.names.admin_kubeconfig], objects, gaps).await?;
        api.limit.clone()
    } else {
        api.limit.renewed(BRIEF)
    };
    let outcome = async { apply_all(run, &connect(&api.within(limit), pool, objects).await?, tokens).await }.await;
    match outcome {
        // An operator's machine seldom reaches the tenant's in-cluster address.
        Err(failure) if api.dry_run && failure.reason == Reason::Waiting => {
            run.report.unchecked = true;
            run.report
                .warn(failure.context("the tenant cluster was not checked").advice);
            Ok(())
        }
        outcome => outcome,
    }
}

async fn apply_all(run: &mut Run<'_>, tenant: &Api, tokens: &Tokens) -> Result<(), Failure> {
    for (target, mut body) in wanted(tokens) {
        let live = tenant.get(&target).await.map_err(in_tenant)?;
        if live.as_ref().is_some_and(|live| satisfies(live, &body)) {
            continue;
        }
        body["metadata"] = json!({"labels": {MANAGED_BY: MANAGER}});
        let expect = live.as_ref().map_or(Expect::Absent, Expect::Unchanged);
        run.checked(tenant.apply(&target, body, expect).await)
            .map_err(in_tenant)?;
        run.report
            .changed(Action::Configured, format!("apply {target} in the tenant cluster"));
    }
    Ok(())
}

/// For `check`: each wanted object, and what is wrong with it.
pub async fn inspect(tenant: &Api, tokens: &Tokens) -> Result<Vec<(Target, Option<Advice>)>, Failure> {
    let mut states = Vec::new();
    for (target, body) in wanted(tokens) {
        let expiry = |live: &Object| live.secret_text("expiration")?.parse::<jiff::Timestamp>().ok();
        let fault = match tenant.get(&target).await.map_err(in_tenant)? {
            None => Some(("is missing", "run apply")),
            Some(live) if !satisfies(&live, &body) => Some(("differs from what workers need", "run apply")),
            Some(live) if expiry(&live).is_some_and(|end| end < jiff::Timestamp::now()) => {
                Some(("has expired", "delete it and run apply"))
            }
            Some(_) => None,
        };
        let advice = fault.map(|(fault, fix)| Advice::new(format!("{target} in the tenant cluster {fault}"), fix));
        states.push((target, advice));
    }
    Ok(states)
}

fn in_tenant(error: ApiError) -> Failure {
    match error {
        ApiError::Unavailable(cause) => Reason::Waiting.because(
            format!("the tenant apiserver is not answering: {cause}"),
            "check the control plane's Pods and the network path to them",
        ),
        other => Failure::from(other).context("in the tenant cluster"),
    }
}

fn wanted(tokens: &Tokens) -> [(Target, Value); 3] {
    let (id, secret) = tokens.bootstrap.expose_secret().split_once('.').unwrap_or_default();
    let data = [
        ("token-id", id),
        ("token-secret", secret),
        ("usage-bootstrap-authentication", "true"),
        ("usage-bootstrap-signing", "true"),
        ("auth-extra-groups", "system:bootstrappers:kubeadm:default-node-token"),
    ];
    let data: Value = data
        .into_iter()
        .map(|(key, value)| (key, BASE64_STANDARD.encode(value)))
        .collect();
    // No resourceNames: Talos lists without a field selector.
    let verbs = ["get", "list", "watch"];
    let read = |group: &str, resource: &str| json!({"apiGroups": [group], "resources": [resource], "verbs": verbs});
    let rbac = kinds::ROLE.group;
    [
        (
            kinds::SECRET.named("kube-system", &format!("bootstrap-token-{id}")),
            json!({"type": "bootstrap.kubernetes.io/token", "data": data}),
        ),
        (
            kinds::ROLE.named("default", ROLE),
            json!({"rules": [read("", "endpoints"), read("discovery.k8s.io", "endpointslices")]}),
        ),
        (
            kinds::ROLE_BINDING.named("default", ROLE),
            json!({
                "roleRef": {"apiGroup": rbac, "kind": "Role", "name": ROLE},
                "subjects": [{"apiGroup": rbac, "kind": "Group", "name": "system:nodes"}],
            }),
        ),
    ]
}

/// Whether an apply of `body` would change nothing that matters. Other people's keys may stay.
fn satisfies(live: &Object, body: &Value) -> bool {
    fn covers(live: &Value, wanted: &Value) -> bool {
        wanted.as_object().map_or(live == wanted, |fields| {
            fields.iter().all(|(key, value)| covers(&live[key], value))
        })
    }
    covers(&live.data, body)
}
