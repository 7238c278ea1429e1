//! Checks, inside the tenant cluster, what a new kubelet needs there.

use futures::FutureExt;
use futures::future::select_ok;
use kube::ResourceExt;

use super::{Findings, stored};
use crate::agent::bootstrap::tenant::{self, SHORT_TIMEOUT, has_expired, in_tenant};
use crate::agent::bootstrap::tenant_access::connect_with;
use crate::agent::gather::{FROM_KAMAJI, Objects};
use crate::agent::permissions::{self, Rule, User};
use crate::client::{Api, ApiError};
use crate::config::pool::Pool;
use crate::support::failure::{Advice, Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// The key under which Kamaji keeps a kubeconfig that works from outside the management cluster.
const OUTSIDE_KEY: &str = "super-admin.conf";

/// What a bootstrap token must be allowed to create, of a signing request.
struct JoiningNeed {
    subresource: &'static str,
    purpose: &'static str,
    /// The built-in role that allows it.
    role: &'static str,
}

const JOINING_NEEDS: [JoiningNeed; 2] = [
    JoiningNeed {
        subresource: "",
        purpose: "ask for a certificate",
        role: "system:node-bootstrapper",
    },
    JoiningNeed {
        subresource: "nodeclient",
        purpose: "have its certificate approved",
        role: "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
    },
];

/// Each object of `bootstrap.tenant`, and what is wrong with it.
type Bootstrapped = Vec<(Target, Option<Advice>)>;

/// What the tenant said. A part is `None` where there was no reason to ask.
pub struct Answers {
    bootstrapped: Option<Result<Bootstrapped, Failure>>,
    obstacles: Option<Result<Obstacles, Failure>>,
}

/// What stands between a booted worker and its Node.
struct Obstacles {
    faults: Vec<Advice>,
    pending_requests: Vec<String>,
}

impl Answers {
    /// Asks nothing unless the check `is_full`.
    pub async fn read(api: &Api, pool: &Pool, objects: &Objects, is_full: bool, awaits_node: bool) -> Self {
        let mut answers = Self {
            bootstrapped: None,
            obstacles: None,
        };
        if is_full && pool.file.bootstrap.tenant {
            answers.bootstrapped = Some(Box::pin(tenant::inspect(api, pool, objects)).await);
        }
        if is_full
            && awaits_node
            && let Some(template) = objects.present(&pool.names.template)
        {
            let token = stored::config_of(template)["cluster"]["token"].take();
            if let Some(token) = token.as_str() {
                answers.obstacles = Some(Box::pin(find_obstacles(api, pool, token)).await);
            }
        }
        answers
    }

    /// Adds what was found.
    pub fn report(self, found: &mut Findings) {
        match self.obstacles {
            Some(Ok(obstacles)) => obstacles.report(found),
            Some(Err(failure)) => {
                let Advice { problem, fix } = failure.advice;
                found.warning(
                    format!("not checked: the tenant's bootstrap token, because {problem}"),
                    fix,
                );
            }
            None => {}
        }
        match self.bootstrapped {
            Some(Ok(states)) => report_bootstrapped(states, found),
            Some(Err(failure)) => found.failure(&failure),
            None => {}
        }
    }
}

fn report_bootstrapped(states: Bootstrapped, found: &mut Findings) {
    for (target, fault) in states {
        match fault {
            Some(fault) => {
                // A Node registers without the Role.
                let is_token = *target.kind == kinds::SECRET;
                found.broken_step_if(is_token, fault.problem, fault.fix);
            }
            None => found.ok(format!("{target} is in place in the tenant cluster")),
        }
    }
}

impl Obstacles {
    fn report(self, found: &mut Findings) {
        if self.faults.is_empty() {
            found.ok("the tenant accepts the template's bootstrap token, and lets it ask for a Node's certificate");
        }
        for fault in self.faults {
            found.broken_step(fault.problem, fault.fix);
        }
        if !self.pending_requests.is_empty() {
            found.broken_step(
                format!(
                    "kubelets wait for their certificates in the tenant: {}",
                    self.pending_requests.join(", ")
                ),
                "check that the tenant's controller manager runs, or approve them with `kubectl certificate approve`",
            );
        }
    }
}

async fn find_obstacles(api: &Api, pool: &Pool, token: &str) -> Result<Obstacles, Failure> {
    let (id, secret) = token.split_once('.').unwrap_or_default();
    let target = kinds::SECRET.named("kube-system", &format!("bootstrap-token-{id}"));
    let (tenant, stored) = reach_tenant(api, pool, &target).await?;
    let tenant = tenant.with_timeout(SHORT_TIMEOUT);

    let faults = match usable_token(stored.as_ref(), secret) {
        Ok(token) => missing_bindings(&tenant, id, token).await.map_err(in_tenant)?,
        Err(state) => {
            let problem = format!("the bootstrap token, {target} in the tenant cluster, {state}");
            let fix = "delete any such Secret, then run apply with bootstrap.tenant, or upgrade the parent chart";
            vec![Advice::new(problem, fix)]
        }
    };
    let requests = kinds::SIGNING_REQUEST.all_in("");
    let pending_requests = tenant.list(&requests, "", name_if_pending).await.map_err(in_tenant)?;
    Ok(Obstacles {
        faults,
        pending_requests,
    })
}

/// Tries the way from inside the management cluster and the one from outside, and reads `token` by the first that works.
async fn reach_tenant(api: &Api, pool: &Pool, token: &Target) -> Result<(Api, Option<Object>), Failure> {
    let place = &pool.names.admin_kubeconfig;
    let target = &place.secret;
    let objects = Objects::read(api, &[target]).await;
    let secret = objects.required(target, FROM_KAMAJI)?;
    let mut attempts = Vec::new();
    for key in [&place.key, OUTSIDE_KEY] {
        let Some(text) = secret.secret_text(key) else {
            continue;
        };
        let attempt = async move {
            let tenant = connect_with(&api.with_timeout(SHORT_TIMEOUT), place, &text).await?;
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
fn usable_token<'a>(stored: Option<&'a Object>, secret: &str) -> Result<&'a Object, &'static str> {
    let stored = stored.ok_or("is missing")?;
    if stored.secret_text("token-secret").as_deref() != Some(secret) {
        Err("differs from the template's")
    } else if has_expired(stored) {
        Err("has expired")
    } else if stored.secret_text("usage-bootstrap-authentication").as_deref() != Some("true") {
        Err("is not for authentication")
    } else {
        Ok(stored)
    }
}

/// Asks the tenant's own authorizer, so that it does not matter what the bindings are called.
async fn missing_bindings(tenant: &Api, id: &str, token: &Object) -> Result<Vec<Advice>, ApiError> {
    let user = user_of(id, token);
    let mut missing = Vec::new();
    for need in JOINING_NEEDS {
        let rule = Rule::on(&kinds::SIGNING_REQUEST.all_in(""), &["create"]).on_subresource(need.subresource);
        if !permissions::allows(tenant, &rule, "create", Some(&user)).await? {
            missing.push(Advice::new(
                format!("the bootstrap token may not {} in the tenant cluster", need.purpose),
                format!("bind the ClusterRole {} to one of its groups", need.role),
            ));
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

/// Requests for a serving certificate stay pending in most clusters, and keep no Node from joining.
fn name_if_pending(request: &Object) -> Option<String> {
    let is_for_joining = request.text("/spec/signerName") == Some("kubernetes.io/kube-apiserver-client-kubelet");
    let is_pending = request.text("/status/certificate").is_none() && request.conditions("Denied").is_empty();
    (is_for_joining && is_pending).then(|| request.name_any())
}
