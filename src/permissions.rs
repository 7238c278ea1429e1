//! The RBAC rules that a pool needs. The chart grants exactly these, and a test holds the two together.

use std::fmt;

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::api::{Api, ApiError, Target, describe_rule, kinds};
use crate::pool::file::Rollout;
use crate::pool::{HELM_RELEASE_PREFIX, Names, Pool};

const FOLLOW: &[&str] = &["get", "list", "watch"];

#[derive(Debug)]
pub struct Rule {
    pub target: Target,
    subresource: &'static str,
    pub verbs: Vec<&'static str>,
}

impl Rule {
    pub fn on(target: &Target, verbs: &[&'static str]) -> Self {
        Self {
            target: target.clone(),
            subresource: "",
            verbs: verbs.to_vec(),
        }
    }

    pub fn with_verbs(&self, verbs: Vec<&'static str>) -> Self {
        Self {
            target: self.target.clone(),
            subresource: self.subresource,
            verbs,
        }
    }

    fn qualify(&self, resource: &str) -> String {
        if self.subresource.is_empty() {
            resource.to_owned()
        } else {
            format!("{resource}/{}", self.subresource)
        }
    }

    /// A `PolicyRule`, with the namespace of the Role that would hold it.
    pub fn to_json(&self) -> Value {
        let Target { kind, namespace, name } = &self.target;
        json!({
            "namespace": (!namespace.is_empty()).then_some(namespace),
            "apiGroups": [kind.group],
            "resources": [self.qualify(kind.plural)],
            "resourceNames": if name.is_empty() { vec![] } else { vec![name] },
            "verbs": self.verbs,
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Target { kind, namespace, name } = &self.target;
        f.write_str(&describe_rule(
            &self.verbs.join(", "),
            &self.qualify(&kind.resource()),
            name,
            namespace,
        ))
    }
}

/// For `apply` and `watch`.
pub fn to_reconcile(pool: &Pool) -> Vec<Rule> {
    let (file, names) = (&pool.file, &pool.names);
    let mut rules: Vec<Rule> = pool
        .targets()
        .into_iter()
        .map(|target| Rule::on(target, FOLLOW))
        .collect();
    rules.extend([
        Rule::on(&names.template, &["create", "patch", "delete"]),
        Rule::on(&names.preflight(), &["create", "patch"]),
        Rule::on(&names.control_plane, &["patch"]),
        Rule {
            subresource: "finalizers",
            ..Rule::on(&names.control_plane, &["update"])
        },
        Rule::on(&kinds::EVENT.all_in(&names.namespace), &["create"]),
    ]);
    if file.rollout == Rollout::OnChange {
        rules.push(Rule::on(&names.machine_deployment, &["patch"]));
    }
    if file.template.prune {
        rules.push(Rule::on(&kinds::TEMPLATE.all_in(&names.namespace), &["list", "delete"]));
        rules.extend(
            [&kinds::MACHINE_DEPLOYMENT, &kinds::MACHINE_SET]
                .map(|kind| Rule::on(&kind.all_in(&names.namespace), &["list"])),
        );
    }
    if file.bootstrap.pki {
        rules.extend(
            [&names.talos_secrets, &names.talos_ca, &names.trustd].map(|secret| Rule::on(secret, &["create", "patch"])),
        );
    }
    merged(rules)
}

/// For `check` and an unchecked dry run. None of these stores anything.
pub fn to_check(pool: &Pool) -> Vec<Rule> {
    let names = &pool.names;
    let [own_release, parent_release] = helm_releases(names);
    let by_name =
        pool.targets()
            .into_iter()
            .chain([&names.trustd, &names.machine_deployment, &own_release, &parent_release]);
    let mut rules: Vec<Rule> = by_name.map(|target| Rule::on(target, &["get"])).collect();
    rules.extend([
        Rule::on(&kinds::MACHINE.all_in(&names.namespace), &["list"]),
        Rule::on(&kinds::TALOS_CONFIG.all_in(&names.namespace), &["list"]),
        Rule::on(&kinds::WEBHOOKS.all_in(""), &["list"]),
        Rule::on(&kinds::SUBJECT_REVIEW.all_in(""), &["create"]),
    ]);
    merged(rules)
}

/// The pool's own Flux release, and its parent's.
pub fn helm_releases(names: &Names) -> [Target; 2] {
    let own = format!("{HELM_RELEASE_PREFIX}{}-{}", names.cluster_name, names.pool);
    [&own, &names.release].map(|name| kinds::HELM_RELEASE.named(&names.namespace, name))
}

fn merged(rules: Vec<Rule>) -> Vec<Rule> {
    let mut by_object: IndexMap<(Target, &str), Rule> = IndexMap::new();
    for rule in rules {
        let verbs = &mut by_object
            .entry((rule.target.clone(), rule.subresource))
            .or_insert_with(|| rule.with_verbs(Vec::new()))
            .verbs;
        verbs.extend(
            rule.verbs
                .iter()
                .filter(|verb| !verbs.contains(verb))
                .collect::<Vec<_>>(),
        );
    }
    by_object.into_values().collect()
}

/// Asks the apiserver about one verb, for ourselves or for a `(namespace, name)` service account.
pub async fn allows(api: &Api, rule: &Rule, verb: &str, account: Option<(&str, &str)>) -> Result<bool, ApiError> {
    let Target { kind, namespace, name } = &rule.target;
    let mut spec = json!({"resourceAttributes": {
        "verb": verb, "group": kind.group, "resource": kind.plural, "subresource": rule.subresource,
        "namespace": namespace, "name": name,
    }});
    if let Some((namespace, name)) = account {
        spec["user"] = format!("system:serviceaccount:{namespace}:{name}").into();
        spec["groups"] = json!([
            "system:authenticated",
            "system:serviceaccounts",
            format!("system:serviceaccounts:{namespace}")
        ]);
    }
    let review = if account.is_some() {
        &kinds::SUBJECT_REVIEW
    } else {
        &kinds::SELF_REVIEW
    };
    Ok(api.post(&review.all_in(""), json!({"spec": spec})).await?["status"]["allowed"] == true)
}
