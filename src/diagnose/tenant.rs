//! Checks, inside the tenant cluster, what a new kubelet needs there.

use std::time::Duration;

use futures::FutureExt;
use futures::future::select_ok;
use jiff::Timestamp;
use kube::ResourceExt;
use secrecy::ExposeSecret;
use talos_config::judge::Join;
use talos_config::text::words::some_of;

use super::machine::{Machine, Stage, aliases_of};
use super::{Depth, Finding, Found, Scene, machines};
use crate::agent::bootstrap::tenant::{self, TOKEN_TYPE, in_tenant};
use crate::agent::bootstrap::tenant_access::connect_with;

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

/// Finds what stands between a booted worker and a Node that is of use. `join` is `None` where CABPT gives the token.
pub async fn examine(api: &Api, scene: &Scene<'_>, depth: Depth<'_>, join: Option<&Join>) -> Found {
    if !depth.is_full() || scene.template.is_none() {
        return Ok(Vec::new());
    }
    let tenant = Box::pin(reach_tenant(api, scene))
        .await?
        .with_deadline(api.deadline.clone());
    let of_token = async {
        match join.and_then(|join| join.bootstrap_token.expose_secret().split_once('.')) {
            Some((id, secret)) => token(&tenant, id, secret).await,
            None => Ok(vec![Finding::holds("the tenant answers")]),
        }
    };
    let all = Box::pin(async { tokio::try_join!(of_token, bootstrapped(&tenant, scene), delays(&tenant, scene)) });
    let (of_token, bootstrapped, delays) = all.await.map_err(in_tenant)?;
    Ok([of_token, bootstrapped, delays].concat())
}

async fn token(tenant: &Api, id: &str, secret: &str) -> Result<Vec<Finding>, ApiError> {
    let target = kinds::SECRET.named("kube-system", &format!("bootstrap-token-{id}"));
    match usable_token(tenant.get(&target).await?.as_ref(), id, secret) {
        Ok(token) => bindings(tenant, id, token).await,
        Err(state) => Ok(vec![Finding::broken(
            format!("the bootstrap token, {target} in the tenant cluster, {state}"),
            "delete any such Secret, then run apply with bootstrap.tenant, or upgrade the parent chart",
        )]),
    }
}

/// The finding for a tenant that could not be asked.
pub fn not_checked(failure: &Failure) -> Finding {
    let Problem { cause, fix } = &failure.problem;
    Finding::unknown(
        format!("not checked: the tenant's bootstrap token and Nodes, because {cause}"),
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
    let for_nodes: Vec<&Machine> = machines.iter().filter(|machine| machine.awaits(Stage::Node)).collect();
    let list_nodes = async {
        if for_nodes.is_empty() {
            return Ok(Vec::new());
        }
        tenant
            .list(&kinds::NODE.all_in(""), "", |node| Some(Node::of(node)))
            .await
    };
    let all_requests = kinds::SIGNING_REQUEST.all_in("");
    let (requests, nodes) = tokio::try_join!(tenant.list(&all_requests, "", if_pending), list_nodes)?;
    let pending_with = |wanted: &str| {
        let of_signer = requests.iter().filter(|(signer, _)| signer == wanted);
        let names: Vec<String> = of_signer.map(|(_, name)| name.clone()).collect();
        (!names.is_empty()).then(|| some_of(&names, MOST_NAMED))
    };

    // Every join passes through these two states, and a request outlives its worker by a day.
    let mut waits = for_nodes.iter().filter_map(|machine| machine.wait.as_ref());
    let is_overdue = waits.any(|wait| wait.is_stuck(scene.now));
    let delay = if is_overdue { Finding::broken } else { Finding::warning };
    let mut findings = Vec::new();
    if let Some(names) = pending_with(JOINING_SIGNER).filter(|_| !for_nodes.is_empty()) {
        let problem = format!("kubelets wait for their certificates in the tenant: {names}");
        findings.push(delay(
            problem,
            "check that the tenant's controller manager runs, or approve them by hand",
        ));
    }
    for problem in for_nodes
        .iter()
        .filter_map(|machine| other_provider_id(machine, &nodes))
    {
        findings.push(delay(
            problem,
            "have the cloud controller manager, or the kubelet's provider-id, give the Machine's ID",
        ));
    }
    let without_id = nodes.iter().filter(|node| node.provider_id.is_none());
    let unclaimed: Vec<String> = without_id.map(|node| node.name.clone()).collect();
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

/// Tries each kubeconfig of the Cluster's own Secret and of Kamaji's, and returns the first client that gets an answer.
///
/// Cluster API's may name an address that only the management cluster reaches.
async fn reach_tenant(api: &Api, scene: &Scene<'_>) -> Result<Api, Failure> {
    let Scene { names, cluster, .. } = scene;
    let own = kinds::SECRET.named(&cluster.namespace, &format!("{}-kubeconfig", cluster.name));
    let mut places = vec![(&own, "value")];
    if scene.is_kamajis() {
        let AdminKubeconfig { secret, key } = &names.admin_kubeconfig;
        places.extend([(secret, key.as_str()), (secret, OUTSIDE_KEY)]);
    }
    let mut objects = Objects::default();
    objects
        .read(api, places.iter().map(|(target, _)| (*target).clone()))
        .await;

    let api = &api.within(TIME_TO_REACH);
    let mut attempts = Vec::new();
    for (target, key) in places {
        let Some(text) = objects.present(target).and_then(|secret| secret.secret_text(key)) else {
            continue;
        };
        let attempt = async move {
            let tenant = connect_with(api, target, &text).await?;
            tenant
                .get(&kinds::NAMESPACE.named("", "kube-system"))
                .await
                .map_err(in_tenant)?;
            Ok::<Api, Failure>(tenant)
        };
        attempts.push(attempt.boxed_local());
    }
    if attempts.is_empty() {
        // No list of ours has that rule, since it makes its holder the tenant's admin.
        objects
            .optional(&own)
            .map_err(|error| Reason::Forbidden.because(error.to_string(), "grant that rule"))?;
        return Err(Reason::Waiting.because(format!("{own} holds no kubeconfig"), "check the control plane's status"));
    }
    let (tenant, _) = select_ok(attempts).await?;
    Ok(tenant)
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

/// What matters of a Node that some Machine may be waiting for.
struct Node {
    name: String,
    provider_id: Option<String>,
    aliases: Vec<String>,
}

impl Node {
    fn of(node: &Object) -> Self {
        Self {
            name: node.name_any(),
            provider_id: node.text("/spec/providerID").map(str::to_owned),
            aliases: aliases_of(node),
        }
    }
}

/// The problem, if the Machine's Node has joined under an ID by which Cluster API does not look for it.
fn other_provider_id(machine: &Machine, nodes: &[Node]) -> Option<String> {
    let node = nodes
        .iter()
        .find(|node| node.aliases.iter().any(|alias| machine.aliases.contains(alias)))?;
    let wanted = machine.provider_id.as_ref()?;
    let found = node.provider_id.as_ref().filter(|found| *found != wanted)?;
    Some(format!(
        "Node {} has joined under another provider ID than its Machine has: {found}, and Machine {} has {wanted}",
        node.name, machine.name
    ))
}
