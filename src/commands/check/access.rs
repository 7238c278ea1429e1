//! Checks what `apply` needs from the management cluster itself: rights, CRDs and CABPT's webhook.

use futures::future::join_all;
use kube::ResourceExt;

use super::{Depth, Findings, Subject};
use crate::agent::gather::{Objects, cluster};
use crate::agent::permissions::{self, Rule, User};
use crate::client::{Api, ApiError, CABPT_WEBHOOK};

use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// What the apiserver says of the rules that `apply` needs, and of CABPT's webhook.
pub struct Answers {
    /// The service account that was asked about, as NAMESPACE/NAME. `None` for the caller.
    account: Option<String>,
    /// Each rule, and the part of it that is denied.
    rules: Vec<(Rule, Result<Rule, ApiError>)>,
    /// The configurations that register the webhook.
    webhooks: Result<Vec<String>, ApiError>,
}

impl Answers {
    /// `None` for a brief check. An account is given as NAME or NAMESPACE/NAME.
    pub async fn read(api: &Api, subject: &Subject, depth: Depth<'_>) -> Option<Self> {
        let Depth::Full { account, .. } = depth else {
            return None;
        };
        let pool = &subject.pool;
        let account = account.map(|text| text.split_once('/').unwrap_or((&pool.names.namespace, text)));
        let user = account.map(|(namespace, name)| User::of_service_account(namespace, name));

        let mut rules = permissions::to_reconcile(pool);
        // Whoever names a deployment is looking on, and is not the one who runs `apply`.
        if !subject.has_file || (subject.origin.is_some() && account.is_none()) {
            rules.clear();
        }
        let configurations = kinds::WEBHOOKS.all_in("");
        let (denied, webhooks) = tokio::join!(
            join_all(rules.iter().map(|rule| denied_part(api, rule, user.as_ref()))),
            api.list(&configurations, "", name_if_cabpts),
        );
        Some(Self {
            account: account.map(|(namespace, name)| format!("{namespace}/{name}")),
            rules: rules.into_iter().zip(denied).collect(),
            webhooks,
        })
    }

    /// Reports each rule that `apply` needs.
    pub fn permissions(&self, found: &mut Findings) {
        let (who, fix) = match &self.account {
            Some(account) => (account.as_str(), "grant it"),
            None => (
                "this account",
                "grant it, or name the account that runs apply with --service-account",
            ),
        };
        for (rule, denied) in &self.rules {
            let Some(denied) = found.or_report(denied.clone()) else {
                return;
            };
            if denied.verbs.is_empty() {
                found.ok(format!("{who} may {rule}"));
            } else if *rule.target.kind == kinds::EVENT {
                // A run succeeds without its Event.
                found.warning(format!("{who} may not {denied}"), fix);
            } else {
                found.fault(format!("{who} may not {denied}"), fix);
            }
        }
    }

    /// Looks for CABPT's webhook, as the sign that CABPT runs.
    pub fn webhook(&self, found: &mut Findings) {
        let Some(configurations) = found.or_report(self.webhooks.clone()) else {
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
}

/// The rule with only the verbs that the user, or else the caller, lacks.
async fn denied_part(api: &Api, rule: &Rule, user: Option<&User>) -> Result<Rule, ApiError> {
    let reviews = rule.verbs.iter().map(|verb| permissions::allows(api, rule, verb, user));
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
pub fn crds(api: &Api, subject: &Subject, objects: &Objects, found: &mut Findings) {
    let names = &subject.pool.names;
    let cluster = cluster::target(&names.cluster, objects);
    let mut targets = vec![
        &names.template,
        &names.control_plane,
        &cluster,
        &names.machine_deployment,
    ];
    if objects.was_asked_for(&names.instance_type) {
        targets.push(&names.instance_type);
    }
    // Without a pool file, the control plane may be another provider's.
    targets.retain(|target| subject.has_file || **target != names.control_plane);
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

fn name_if_cabpts(configuration: &Object) -> Option<String> {
    let webhooks = configuration.items("/webhooks");
    let is_cabpts = webhooks.iter().any(|webhook| webhook["name"] == CABPT_WEBHOOK);
    is_cabpts.then(|| configuration.name_any())
}
