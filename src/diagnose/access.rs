//! Checks what `apply` needs from the management cluster itself: rights, CRDs and CABPT's webhook.

use futures::future::try_join_all;
use kube::ResourceExt;

use super::{Depth, Finding, Found, Scene, Subject};
use crate::agent::permissions::{self, Rule, User};
use crate::kube::{Api, ApiError, CABPT_WEBHOOK};
use crate::support::kinds;
use crate::support::object::{Fields, Object};

/// Asks the apiserver about each rule that `apply` needs. An account is given as NAME or NAMESPACE/NAME.
pub async fn permissions(api: &Api, subject: &Subject, depth: Depth<'_>) -> Found {
    let Depth::Full { account, .. } = depth else {
        return Ok(Vec::new());
    };
    // Whoever names a deployment is looking on, and is not the one who runs `apply`.
    if !subject.has_file || (subject.origin.is_some() && account.is_none()) {
        return Ok(Vec::new());
    }
    let pool = &subject.pool;
    let account = account.map(|text| text.split_once('/').unwrap_or((&pool.names.namespace, text)));
    let user = account.map(|(namespace, name)| User::of_service_account(namespace, name));
    let (who, fix) = match account {
        Some((namespace, name)) => (format!("{namespace}/{name}"), "grant it"),
        None => (
            "this account".to_owned(),
            "grant it, or name the account that runs apply with --service-account",
        ),
    };
    let examine = async |rule: &Rule| {
        let denied = denied_part(api, rule, user.as_ref()).await?;
        if denied.verbs.is_empty() {
            return Ok(Finding::ok(format!("{who} may {rule}")));
        }
        Ok(Finding::fault(format!("{who} may not {denied}"), fix))
    };
    try_join_all(permissions::to_reconcile(pool).iter().map(examine)).await
}

/// The rule with only the verbs that the user, or else the caller, lacks.
async fn denied_part(api: &Api, rule: &Rule, user: Option<&User>) -> Result<Rule, ApiError> {
    let reviews = rule.verbs.iter().map(|verb| permissions::allows(api, rule, verb, user));
    let mut answers = try_join_all(reviews).await?.into_iter();
    let mut denied = rule.clone();
    denied.verbs.retain(|_| answers.next() == Some(false));
    Ok(denied)
}

/// Looks for CABPT's webhook, as the sign that CABPT runs.
pub fn webhook(scene: &Scene<'_>) -> Found {
    let configurations = scene.objects.listed(&kinds::WEBHOOKS.all_in("").into())?;
    let is_cabpts = |object: &&Object| {
        object
            .items("/webhooks")
            .iter()
            .any(|webhook| webhook["name"] == CABPT_WEBHOOK)
    };
    let finding = match configurations.into_iter().find(is_cabpts) {
        Some(configuration) => Finding::ok(format!("{CABPT_WEBHOOK} is registered by {}", configuration.name_any())),
        None => Finding::warning(
            format!("{CABPT_WEBHOOK} is not registered, so a changed template is edited in place"),
            "check that CABPT is fully installed, since only it can bootstrap a Machine",
        ),
    };
    Ok(vec![finding])
}

/// Reports the version at which each provider's kind was read.
pub fn crds(api: &Api, scene: &Scene<'_>) -> Vec<Finding> {
    let Scene { names, objects, .. } = scene;
    let mut targets = vec![
        &names.template,
        &names.control_plane,
        &scene.cluster,
        &names.machine_deployment,
        &names.instance_type,
    ];
    targets.retain(|target| objects.was_asked_for(target));
    // Without a pool file, the control plane may be another provider's.
    targets.retain(|target| scene.subject.has_file || **target != names.control_plane);

    let mut findings = Vec::new();
    for target in targets {
        let version = api.version(target.kind);
        let served = format!("{} is served at {version}", target.kind.resource());
        match objects.optional(target) {
            Err(error) => findings.extend(Finding::of_failure(&error.into(), None)),
            Ok(_) if target.kind.versions.contains(&version.as_str()) => findings.push(Finding::ok(served)),
            Ok(_) => findings.push(Finding::warning(
                format!("{served}, which this agent was not tested with"),
                "upgrade the agent",
            )),
        }
    }
    findings
}
