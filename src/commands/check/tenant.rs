//! Checks, inside the tenant cluster, what a new kubelet needs there.

use futures::FutureExt;
use futures::future::select_ok;
use jiff::Timestamp;
use kube::ResourceExt;
use secrecy::ExposeSecret;

use super::Findings;
use super::machine::{Machine, Stage};
use crate::agent::bootstrap::tenant::{self, SHORT_TIMEOUT, TOKEN_TYPE, in_tenant};
use crate::agent::bootstrap::tenant_access::connect_with;
use crate::agent::gather::{FROM_KAMAJI, Objects};
use crate::agent::permissions::{self, JOINING_NEEDS, User};
use crate::client::{Api, ApiError};
use crate::config::judge::Join;
use crate::config::pool::Pool;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};
use crate::support::words::some_of;

/// The key under which Kamaji keeps a kubeconfig that works from outside the management cluster.
const OUTSIDE_KEY: &str = "super-admin.conf";
/// A kubelet that gets no answer asks again and again, so there can be thousands of requests.
const MOST_NAMED: usize = 3;
const JOINING_SIGNER: &str = "kubernetes.io/kube-apiserver-client-kubelet";
const SERVING_SIGNER: &str = "kubernetes.io/kubelet-serving";

/// What stands between a booted worker and a Node that is of use.
pub struct Obstacles {
    /// Of the bootstrap token.
    token_faults: Vec<Advice>,
    /// What else `bootstrap.tenant` writes, and whether each is in place.
    bootstrapped: Vec<(Target, bool)>,
    /// The signer and the name of each.
    pending_requests: Vec<(String, String)>,
    /// Read only while a Machine awaits its Node.
    nodes_without_provider_id: Vec<String>,
    /// Whether some Machine has waited too long for its Node. `None` if none waits.
    is_overdue: Option<bool>,
}

/// `None` without a template that has a bootstrap token.
pub async fn ask(
    api: &Api,
    pool: &Pool,
    join: Option<&Join>,
    machines: &[&Machine],
) -> Option<Result<Obstacles, Failure>> {
    let token = join?.bootstrap_token.expose_secret().split_once('.')?;
    Some(Box::pin(Obstacles::find(api, pool, token, machines)).await)
}

/// Adds what was found. Where the token `was_probed`, it is no news that the tenant could not be asked.
pub fn report(answer: Option<Result<Obstacles, Failure>>, was_probed: bool, found: &mut Findings) {
    match answer {
        Some(Ok(obstacles)) => obstacles.report(found),
        Some(Err(failure)) if !was_probed => {
            let Advice { problem, fix } = failure.advice;
            let problem = format!("not checked: the tenant's bootstrap token, because {problem}");
            found.unknown(problem, format!("{fix}, or use --probe"));
        }
        Some(Err(_)) | None => {}
    }
}

impl Obstacles {
    async fn find(api: &Api, pool: &Pool, (id, secret): (&str, &str), machines: &[&Machine]) -> Result<Self, Failure> {
        let target = kinds::SECRET.named("kube-system", &format!("bootstrap-token-{id}"));
        let (tenant, stored) = reach_tenant(api, pool, &target).await?;
        let tenant = tenant.with_deadline(api.deadline.clone());
        let waits = machines.iter().filter_map(|machine| machine.wait.as_ref());
        let for_nodes = waits.filter(|wait| wait.stage == Stage::Node);
        let is_overdue = for_nodes.map(|wait| wait.is_stuck(Timestamp::now())).max();

        let token_faults = async {
            match usable_token(stored.as_ref(), id, secret) {
                Ok(token) => missing_bindings(&tenant, id, token).await,
                Err(state) => Ok(vec![Advice::new(
                    format!("the bootstrap token, {target} in the tenant cluster, {state}"),
                    "delete any such Secret, then run apply with bootstrap.tenant, or upgrade the parent chart",
                )]),
            }
        };
        let nodes = async {
            match is_overdue {
                Some(_) => tenant.list(&kinds::NODE.all_in(""), "", name_if_unclaimed).await,
                None => Ok(Vec::new()),
            }
        };
        let bootstrapped = async {
            if !pool.file.bootstrap.tenant {
                return Ok(Vec::new());
            }
            tenant::endpoint_access(&tenant).await
        };
        let requests = kinds::SIGNING_REQUEST.all_in("");
        let answers = tokio::try_join!(
            token_faults,
            bootstrapped,
            tenant.list(&requests, "", if_pending),
            nodes
        );
        let (token_faults, bootstrapped, pending_requests, nodes_without_provider_id) = answers.map_err(in_tenant)?;
        Ok(Self {
            token_faults,
            bootstrapped,
            pending_requests,
            nodes_without_provider_id,
            is_overdue,
        })
    }

    fn report(self, found: &mut Findings) {
        if self.token_faults.is_empty() {
            found.holds("the tenant accepts the template's bootstrap token, and lets it ask for a Node's certificate");
        }
        for fault in &self.token_faults {
            found.broken(&fault.problem, &fault.fix);
        }
        for (target, is_in_place) in &self.bootstrapped {
            if *is_in_place {
                found.ok(format!("{target} is in place in the tenant cluster"));
            } else {
                found.fault(
                    format!("{target} in the tenant cluster is missing or was changed"),
                    "run apply",
                );
            }
        }
        if let Some(names) = self.pending_with(JOINING_SIGNER) {
            let problem = format!("kubelets wait for their certificates in the tenant: {names}");
            let fix = "check that the tenant's controller manager runs, or approve them by hand";
            self.report_delay(&problem, fix, found);
        }
        if !self.nodes_without_provider_id.is_empty() {
            let names = some_of(&self.nodes_without_provider_id, MOST_NAMED);
            let problem = format!("a Node has joined, but has no provider ID by which its Machine finds it: {names}");
            let fix = "check that the tenant's cloud controller manager runs, since it sets spec.providerID";
            self.report_delay(&problem, fix, found);
        }
        if let Some(names) = self.pending_with(SERVING_SIGNER) {
            found.warning(
                format!("nobody approves the kubelets' serving CSRs, so logs and exec fail: {names}"),
                "run an approver for them in the tenant, or turn rotate-server-certificates off",
            );
        }
    }

    /// Every join passes through such a state, and a request outlives its worker by a day.
    fn report_delay(&self, problem: &str, fix: &str, found: &mut Findings) {
        match self.is_overdue {
            Some(true) => found.broken(problem, fix),
            Some(false) => found.warning(problem, fix),
            None => {}
        }
    }

    fn pending_with(&self, wanted_signer: &str) -> Option<String> {
        let requests = self
            .pending_requests
            .iter()
            .filter(|(signer, _)| signer == wanted_signer);
        let names: Vec<String> = requests.map(|(_, name)| name.clone()).collect();
        (!names.is_empty()).then(|| some_of(&names, MOST_NAMED))
    }
}

/// Tries the way from inside the management cluster and the one from outside, and reads `token` by the first that works.
async fn reach_tenant(api: &Api, pool: &Pool, token: &Target) -> Result<(Api, Option<Object>), Failure> {
    let place = &pool.names.admin_kubeconfig;
    let target = &place.secret;
    let objects = Objects::read(api, &[target]).await;
    let secret = objects.required(target, FROM_KAMAJI).map_err(|mut failure| {
        if failure.reason == Reason::Forbidden {
            // No list of ours has it, since it makes its holder the tenant's admin.
            "grant that rule".clone_into(&mut failure.advice.fix);
        }
        failure
    })?;
    let api = api.within(SHORT_TIMEOUT);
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
async fn missing_bindings(tenant: &Api, id: &str, token: &Object) -> Result<Vec<Advice>, ApiError> {
    let user = user_of(id, token);
    let mut missing = Vec::new();
    for need in &JOINING_NEEDS {
        if !permissions::allows(tenant, &need.rule(), "create", Some(&user)).await? {
            let problem = format!("the bootstrap token may not {} in the tenant cluster", need.purpose);
            missing.push(Advice::new(problem, need.fix()));
        }
    }
    Ok(missing)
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
