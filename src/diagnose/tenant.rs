//! Checks, inside the tenant cluster, what a new kubelet needs there.

use std::time::Duration;

use futures::FutureExt;
use futures::future::select_ok;
use jiff::Timestamp;
use kube::ResourceExt;
use secrecy::ExposeSecret;
use talos_config::judge::Join;
use talos_config::text::words::some_of;

use super::machine::Stage;
use super::{Finding, Found, Scene, machines};
use crate::agent::bootstrap::tenant::{self, TOKEN_TYPE, in_tenant};
use crate::agent::bootstrap::tenant_access::connect_with;
use crate::agent::gather::FROM_KAMAJI;
use crate::agent::permissions::{self, JOINING_NEEDS, User};
use crate::kube::{Api, ApiError, Objects};
use crate::pool::AdminKubeconfig;
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// A tenant that can be reached from here answers well within this.
const TIME_TO_REACH: Duration = Duration::from_secs(3);
/// The key under which Kamaji keeps a kubeconfig that works from outside the management cluster.
const OUTSIDE_KEY: &str = "super-admin.conf";
/// A kubelet that gets no answer asks again and again, so there can be thousands of requests.
const MOST_NAMED: usize = 3;
const JOINING_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";
const SERVING_SIGNER: &str = "kubernetes.io/kubelet-serving";

/// Finds what stands between a booted worker and a Node that is of use. Asks nothing without a bootstrap token.
pub async fn examine(api: &Api, scene: &Scene<'_>, join: Option<&Join>) -> Found {
    let Some((id, secret)) = join.and_then(|join| join.bootstrap_token.expose_secret().split_once('.')) else {
        return Ok(Vec::new());
    };
    let target = kinds::SECRET.named("kube-system", &format!("bootstrap-token-{id}"));
    let (tenant, stored) = Box::pin(reach_tenant(api, &scene.names.admin_kubeconfig, &target)).await?;
    let tenant = tenant.with_deadline(api.deadline.clone());

    let of_token = async {
        match usable_token(stored.as_ref(), id, secret) {
            Ok(token) => bindings(&tenant, id, token).await,
            Err(state) => Ok(vec![Finding::broken(
                format!("the bootstrap token, {target} in the tenant cluster, {state}"),
                "delete any such Secret, then run apply with bootstrap.tenant, or upgrade the parent chart",
            )]),
        }
    };
    let all = Box::pin(async { tokio::try_join!(of_token, bootstrapped(&tenant, scene), delays(&tenant, scene)) });
    let (of_token, bootstrapped, delays) = all.await.map_err(in_tenant)?;
    Ok([of_token, bootstrapped, delays].concat())
}

/// The finding for a tenant that could not be asked.
pub fn not_checked(failure: &Failure) -> Finding {
    let Problem { cause, fix } = &failure.problem;
    Finding::unknown(
        format!("not checked: the tenant's bootstrap token, because {cause}"),
        format!("{fix}, or use --probe"),
    )
}

/// What `bootstrap.tenant` writes beside the token.
async fn bootstrapped(tenant: &Api, scene: &Scene<'_>) -> Result<Vec<Finding>, ApiError> {
    if !scene.subject.pool.file.bootstrap.tenant {
        return Ok(Vec::new());
    }
    let finding_of = |(target, is_in_place): (Target, bool)| {
        if is_in_place {
            return Finding::ok(format!("{target} is in place in the tenant cluster"));
        }
        Finding::fault(
            format!("{target} in the tenant cluster is missing or was changed"),
            "run apply",
        )
    };
    Ok(tenant::endpoint_access(tenant)
        .await?
        .into_iter()
        .map(finding_of)
        .collect())
}

/// Why workers that have reached the tenant get no further.
async fn delays(tenant: &Api, scene: &Scene<'_>) -> Result<Vec<Finding>, ApiError> {
    let machines = machines::staying(scene.names, scene.objects);
    let waits = machines.iter().filter_map(|machine| machine.wait.as_ref());
    let for_nodes: Vec<_> = waits.filter(|wait| wait.stage == Stage::Node).collect();
    let list_nodes = async {
        if for_nodes.is_empty() {
            return Ok(Vec::new());
        }
        tenant.list(&kinds::NODE.all_in(""), "", name_if_unclaimed).await
    };
    let all_requests = kinds::SIGNING_REQUEST.all_in("");
    let (requests, unclaimed) = tokio::try_join!(tenant.list(&all_requests, "", if_pending), list_nodes)?;
    let pending_with = |wanted: &str| {
        let of_signer = requests.iter().filter(|(signer, _)| signer == wanted);
        let names: Vec<String> = of_signer.map(|(_, name)| name.clone()).collect();
        (!names.is_empty()).then(|| some_of(&names, MOST_NAMED))
    };

    // Every join passes through these two states, and a request outlives its worker by a day.
    let is_overdue = for_nodes.iter().any(|wait| wait.is_stuck(scene.now));
    let delay = if is_overdue { Finding::broken } else { Finding::warning };
    let mut findings = Vec::new();
    if let Some(names) = pending_with(JOINING_SIGNER).filter(|_| !for_nodes.is_empty()) {
        let problem = format!("kubelets wait for their certificates in the tenant: {names}");
        findings.push(delay(
            problem,
            "check that the tenant's controller manager runs, or approve them by hand",
        ));
    }
    if !unclaimed.is_empty() {
        let names = some_of(&unclaimed, MOST_NAMED);
        let problem = format!("a Node has joined, but has no provider ID by which its Machine finds it: {names}");
        findings.push(delay(
            problem,
            "check that the tenant's cloud controller manager runs, since it sets spec.providerID",
        ));
    }
    if let Some(names) = pending_with(SERVING_SIGNER) {
        findings.push(Finding::warning(
            format!("nobody approves the kubelets' serving CSRs, so logs and exec fail: {names}"),
            "run an approver for them in the tenant, or turn rotate-server-certificates off",
        ));
    }
    Ok(findings)
}

/// Tries the way from inside the management cluster and the one from outside, and reads `token` by the first that works.
async fn reach_tenant(api: &Api, place: &AdminKubeconfig, token: &Target) -> Result<(Api, Option<Object>), Failure> {
    let target = &place.secret;
    let mut objects = Objects::default();
    objects.read(api, [target.clone()]).await;
    let secret = objects.required(target, FROM_KAMAJI).map_err(|mut failure| {
        if failure.reason == Reason::Forbidden {
            // No list of ours has it, since it makes its holder the tenant's admin.
            "grant that rule".clone_into(&mut failure.problem.fix);
        }
        failure
    })?;
    let api = api.within(TIME_TO_REACH);
    let mut attempts = Vec::new();
    for key in [&place.key, OUTSIDE_KEY] {
        let Some(text) = secret.secret_text(key) else {
            continue;
        };
        let api = &api;
        let attempt = async move {
            let tenant = connect_with(api, place, &text).await?;
            let stored = tenant.get(token).await.map_err(in_tenant)?;
            Ok::<_, Failure>((tenant, stored))
        };
        attempts.push(attempt.boxed_local());
    }
    if attempts.is_empty() {
        let problem = format!("{target} holds no kubeconfig");
        return Err(Reason::Waiting.because(problem, "name its key in sources.adminKubeconfigKey"));
    }
    let (reached, _) = select_ok(attempts).await?;
    Ok(reached)
}

/// Fails, with its state, unless the tenant would accept `secret` for the stored token.
fn usable_token<'a>(stored: Option<&'a Object>, id: &str, secret: &str) -> Result<&'a Object, &'static str> {
    let stored = stored.ok_or("is missing")?;
    let text = |key: &str| stored.secret_text(key).unwrap_or_default();
    let is_in_date = |end: &str| end.is_empty() || end.parse().is_ok_and(|end: Timestamp| Timestamp::now() < end);
    if text("token-id") != id || text("token-secret") != secret {
        Err("differs from the template's")
    } else if !is_in_date(&text("expiration")) {
        Err("has expired")
    } else if stored.text("/type") != Some(TOKEN_TYPE) || text("usage-bootstrap-authentication") != "true" {
        Err("is not for authentication")
    } else {
        Ok(stored)
    }
}

/// Asks the tenant's own authorizer, so that it does not matter what the bindings are called.
async fn bindings(tenant: &Api, id: &str, token: &Object) -> Result<Vec<Finding>, ApiError> {
    let user = user_of(id, token);
    let mut findings = Vec::new();
    for need in &JOINING_NEEDS {
        if !permissions::allows(tenant, &need.rule(), "create", Some(&user)).await? {
            let problem = format!("the bootstrap token may not {} in the tenant cluster", need.purpose);
            findings.push(Finding::broken(problem, need.fix()));
        }
    }
    if findings.is_empty() {
        findings.push(Finding::holds(
            "the tenant accepts the template's bootstrap token, and lets it ask for a Node's certificate",
        ));
    }
    Ok(findings)
}

/// Who a kubelet is, while it logs in with the token.
fn user_of(id: &str, token: &Object) -> User {
    let mut groups = vec!["system:bootstrappers".to_owned(), "system:authenticated".to_owned()];
    let extra_groups = token.secret_text("auth-extra-groups").unwrap_or_default();
    for group in extra_groups.split_terminator(',') {
        groups.push(group.to_owned());
    }
    User {
        name: format!("system:bootstrap:{id}"),
        groups,
    }
}

fn if_pending(request: &Object) -> Option<(String, String)> {
    let signer = request.text("/spec/signerName")?;
    let is_pending = request.text("/status/certificate").is_none() && request.conditions("Denied").is_empty();
    is_pending.then(|| (signer.to_owned(), request.name_any()))
}

fn name_if_unclaimed(node: &Object) -> Option<String> {
    node.text("/spec/providerID").is_none().then(|| node.name_any())
}
