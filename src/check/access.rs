//! Checks what `apply` needs from the management cluster itself: rights, CRDs and CABPT's webhook.

use futures::future::join_all;
use kube::ResourceExt;

use super::Findings;
use crate::api::{Api, ApiError, CABPT_WEBHOOK, Fields, Object, kinds};
use crate::failure::Advice;
use crate::gather::Objects;
use crate::permissions;
use crate::pool::Pool;

pub async fn permissions(api: &Api, pool: &Pool, account: Option<&str>, found: &mut Findings) {
    let account = account.map(|name| name.split_once('/').unwrap_or((&pool.names.namespace, name)));
    let who = account.map_or_else(
        || "this account".to_owned(),
        |(namespace, name)| format!("{namespace}/{name}"),
    );
    let fix = if account.is_some() {
        "grant it"
    } else {
        "grant it, or name the account that runs apply with --service-account"
    };
    for rule in permissions::to_reconcile(pool) {
        let answers = join_all(
            rule.verbs
                .iter()
                .map(|verb| permissions::allows(api, &rule, verb, account)),
        )
        .await;
        let Some(answers) = found.read(answers.into_iter().collect::<Result<Vec<bool>, ApiError>>()) else {
            return;
        };
        let denied = rule.with_verbs(
            rule.verbs
                .iter()
                .zip(answers)
                .filter(|(_, allowed)| !allowed)
                .map(|(verb, _)| *verb)
                .collect(),
        );
        let advice = Advice::new(format!("{who} may not {denied}"), fix);
        match rule.target.kind {
            _ if denied.verbs.is_empty() => found.ok(format!("{who} may {rule}")),
            // A lost Event never fails a run.
            kind if *kind == kinds::EVENT => found.warning(advice),
            _ => found.fault(advice),
        }
    }
}

pub fn crds(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let names = &pool.names;
    for target in [
        &names.template,
        &names.control_plane,
        &names.cluster,
        &names.machine_deployment,
    ]
    .into_iter()
    .chain(&names.instance_type)
    {
        let (resource, version) = (target.kind.resource(), api.version(target.kind));
        match found.read(objects.optional(target)) {
            Some(_) if target.kind.versions.contains(&version.as_str()) => {
                found.ok(format!("{resource} is served at {version}"))
            }
            Some(_) => found.warning(Advice::new(
                format!("{resource} is served at {version}, which this agent was not tested with"),
                "upgrade the agent",
            )),
            None => {}
        }
    }
}

pub async fn webhook(api: &Api, found: &mut Findings) {
    let holder = |configuration: Object| {
        configuration
            .items("/webhooks")
            .iter()
            .any(|webhook| webhook["name"] == CABPT_WEBHOOK)
            .then(|| configuration.name_any())
    };
    match found
        .read(api.list(&kinds::WEBHOOKS.all_in(""), "", holder).await)
        .as_deref()
    {
        Some([configuration, ..]) => found.ok(format!("{CABPT_WEBHOOK} is registered by {configuration}")),
        Some([]) => found.warning(Advice::new(
            format!("{CABPT_WEBHOOK} is not registered, so a changed template is edited in place"),
            "check that CABPT is fully installed, since only it can bootstrap a Machine",
        )),
        None => {}
    }
}
