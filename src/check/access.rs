//! Checks what `apply` needs from the management cluster itself: rights, CRDs and CABPT's webhook.

use futures::future::join_all;
use kube::ResourceExt;

use super::Findings;
use crate::api::{Api, ApiError, CABPT_WEBHOOK, Fields, Object, kinds};
use crate::gather::Objects;
use crate::permissions::{self, Account, Rule};
use crate::pool::Pool;

/// Asks the apiserver about each rule that `apply` needs. `account` is NAME or NAMESPACE/NAME.
pub async fn permissions(api: &Api, pool: &Pool, account: Option<&str>, found: &mut Findings) {
    let account = account.map(|text| {
        let (namespace, name) = text.split_once('/').unwrap_or((&pool.names.namespace, text));
        Account { namespace, name }
    });
    let (who, fix) = match account {
        Some(Account { namespace, name }) => (format!("{namespace}/{name}"), "grant it"),
        None => (
            "this account".to_owned(),
            "grant it, or name the account that runs apply with --service-account",
        ),
    };
    for rule in permissions::to_reconcile(pool) {
        let Some(denied) = found.or_report(denied_part(api, &rule, account).await) else {
            return;
        };
        if denied.verbs.is_empty() {
            found.ok(format!("{who} may {rule}"));
        } else if is_optional(pool, &rule) {
            found.warning(format!("{who} may not {denied}"), fix);
        } else {
            found.fault(format!("{who} may not {denied}"), fix);
        }
    }
}

/// A run succeeds without its Event and without waking the deployment.
fn is_optional(pool: &Pool, rule: &Rule) -> bool {
    let deployment = &pool.names.machine_deployment;
    let is_only_woken = rule.target == *deployment && !pool.targets().contains(&deployment);
    is_only_woken || *rule.target.kind == kinds::EVENT
}

/// The rule with only the verbs that the account lacks.
async fn denied_part(api: &Api, rule: &Rule, account: Option<Account<'_>>) -> Result<Rule, ApiError> {
    let reviews = rule
        .verbs
        .iter()
        .map(|verb| permissions::allows(api, rule, verb, account));
    let answers = join_all(reviews).await;
    let mut denied = rule.clone();
    denied.verbs.clear();
    for (verb, is_allowed) in rule.verbs.iter().zip(answers) {
        if !is_allowed? {
            denied.verbs.push(verb);
        }
    }
    Ok(denied)
}

/// Reports the version at which each provider's kind was read.
pub fn crds(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let names = &pool.names;
    let mut targets = vec![
        &names.template,
        &names.control_plane,
        &names.cluster,
        &names.machine_deployment,
    ];
    targets.extend(&names.instance_type);
    for target in targets {
        if found.or_report(objects.optional(target)).is_none() {
            continue;
        }
        let version = api.version(target.kind);
        let served = format!("{} is served at {version}", target.kind.resource());
        if target.kind.versions.contains(&version.as_str()) {
            found.ok(served);
        } else {
            found.warning(
                format!("{served}, which this agent was not tested with"),
                "upgrade the agent",
            );
        }
    }
}

/// Looks for CABPT's webhook, as the sign that CABPT runs.
pub async fn webhook(api: &Api, found: &mut Findings) {
    let listed = api.list(&kinds::WEBHOOKS.all_in(""), "", name_if_cabpts).await;
    let Some(configurations) = found.or_report(listed) else {
        return;
    };
    match configurations.first() {
        Some(configuration) => found.ok(format!("{CABPT_WEBHOOK} is registered by {configuration}")),
        None => found.warning(
            format!("{CABPT_WEBHOOK} is not registered, so a changed template is edited in place"),
            "check that CABPT is fully installed, since only it can bootstrap a Machine",
        ),
    }
}

#[expect(clippy::needless_pass_by_value, reason = "a list hands over each object")]
fn name_if_cabpts(configuration: Object) -> Option<String> {
    let webhooks = configuration.items("/webhooks");
    let is_cabpts = webhooks.iter().any(|webhook| webhook["name"] == CABPT_WEBHOOK);
    is_cabpts.then(|| configuration.name_any())
}
