//! The RBAC rules that a pool needs. The chart grants exactly these, and a test holds the two together.

use std::fmt;

use serde_json::{Value, json};

use crate::kube::{Api, ApiError, describe_rule};
use crate::pool::file::Rollout;
use crate::pool::{HELM_RELEASE_PREFIX, Names, Pool};
use crate::support::kinds::{self, Kind, Target};
use crate::support::object::Fields;

const FOLLOW: &[&str] = &["get", "list", "watch"];

/// The providers' kinds that a walk through a fleet lists in each namespace.
pub const POOL_KINDS: [&Kind; 7] = [
    &kinds::MACHINE_DEPLOYMENT,
    &kinds::MACHINE_SET,
    &kinds::MACHINE,
    &kinds::CLUSTER,
    &kinds::CONTROL_PLANE,
    &kinds::TEMPLATE,
    &kinds::TALOS_CONFIG,
];

/// Some verbs on one object, or on a whole collection.
#[derive(Clone, Debug)]
pub struct Rule {
    pub target: Target,
    subresource: &'static str,
    pub verbs: Vec<&'static str>,
}

impl Rule {
    /// A rule on the object itself.
    pub fn on(target: &Target, verbs: &[&'static str]) -> Self {
        Self {
            target: target.clone(),
            subresource: "",
            verbs: verbs.to_vec(),
        }
    }

    /// The same rule on a subresource. An empty one means the object itself.
    pub fn on_subresource(self, subresource: &'static str) -> Self {
        Self { subresource, ..self }
    }

    /// A `PolicyRule`, with the namespace of the Role that would hold it.
    pub fn to_json(&self) -> Value {
        let Target { kind, name, .. } = &self.target;
        let names = if name.is_empty() { vec![] } else { vec![name] };
        json!({
            "namespace": self.target.scope(),
            "apiGroups": [kind.group],
            "resources": [self.with_subresource(kind.plural)],
            "resourceNames": names,
            "verbs": self.verbs,
        })
    }

    fn with_subresource(&self, resource: &str) -> String {
        match self.subresource {
            "" => resource.to_owned(),
            subresource => format!("{resource}/{subresource}"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Target { kind, namespace, name } = &self.target;
        let resource = self.with_subresource(&kind.resource());
        f.write_str(&describe_rule(&self.verbs.join(", "), &resource, name, namespace))
    }
}

/// A list with one rule for each object.
#[derive(Default)]
struct Rules {
    list: Vec<Rule>,
}

impl Rules {
    fn allow(&mut self, target: &Target, verbs: &[&'static str]) {
        let is_same = |rule: &&mut Rule| rule.target == *target && rule.subresource.is_empty();
        let Some(rule) = self.list.iter_mut().find(is_same) else {
            self.list.push(Rule::on(target, verbs));
            return;
        };
        for verb in verbs {
            if !rule.verbs.contains(verb) {
                rule.verbs.push(verb);
            }
        }
    }
}

/// The rules for `apply` and `watch`.
pub fn to_reconcile(pool: &Pool) -> Vec<Rule> {
    let names = &pool.names;
    let namespace = &names.namespace;
    let mut rules = Rules::default();
    for target in pool.targets() {
        rules.allow(target, FOLLOW);
    }
    rules.allow(&names.template, &["create", "patch", "delete"]);
    rules.allow(&names.preflight(), &["create", "patch"]);
    rules.allow(&names.control_plane, &["patch"]);
    let finalizers = Rule::on(&names.control_plane, &["update"]).on_subresource("finalizers");
    rules.list.push(finalizers);
    rules.allow(&kinds::EVENT.all_in(namespace), &["create"]);
    if pool.file.rollout != Rollout::Never || pool.file.wakes_deployment() {
        rules.allow(&names.machine_deployment, &["patch"]);
    }
    if pool.file.template.prune {
        rules.allow(&kinds::TEMPLATE.all_in(namespace), &["list", "delete"]);
        rules.allow(&kinds::MACHINE_DEPLOYMENT.all_in(namespace), &["list"]);
        rules.allow(&kinds::MACHINE_SET.all_in(namespace), &["list"]);
    }
    if pool.file.bootstrap.pki {
        for secret in names.pki() {
            // Where owner references are enforced, only those who may delete an object may give it an owner.
            rules.allow(secret, &["create", "patch", "delete"]);
        }
        rules.allow(&kinds::MACHINE.all_in(namespace), &["list"]);
    }
    rules.list
}

/// The rules for `check` and an unchecked dry run. None of these stores anything.
pub fn to_check(pool: &Pool) -> Vec<Rule> {
    let namespace = &pool.names.namespace;
    let mut rules = Rules::default();
    for target in pool.targets().into_iter().chain(&read_only_by_check(pool, true)) {
        rules.allow(target, &["get"]);
    }
    // A Role can grant its own namespace.
    rules.allow(&kinds::NAMESPACE.named(namespace, namespace), &["get"]);
    rules.allow(&kinds::ANY_INFRASTRUCTURE.all_in(namespace), &["get"]);
    rules.allow(&kinds::MACHINE_SET.all_in(namespace), &["list"]);
    rules.allow(&kinds::MACHINE.all_in(namespace), &["list"]);
    rules.allow(&kinds::TALOS_CONFIG.all_in(namespace), &["list"]);
    rules.allow(&kinds::JOB.all_in(namespace), &["list"]);
    rules.allow(&kinds::WEBHOOKS.all_in(""), &["list"]);
    rules.allow(&kinds::SUBJECT_REVIEW.all_in(""), &["create"]);
    rules.list
}

/// The rules for `status`, and for `check` and a dry run without a pool file. An empty `namespace` means all.
pub fn to_read_fleet(namespace: &str) -> Vec<Rule> {
    let mut rules = Rules::default();
    // Secrets are listed only for pool files and Helm's releases.
    let others = [
        &kinds::ANY_INFRASTRUCTURE,
        &kinds::ANY_CONTROL_PLANE,
        &kinds::DEPLOYMENT,
        &kinds::SERVICE,
        &kinds::CONFIG_MAP,
        &kinds::SECRET,
    ];
    for kind in POOL_KINDS.into_iter().chain(others) {
        rules.allow(&kind.all_in(namespace), &["get", "list"]);
    }
    rules.allow(&kinds::JOB.all_in(namespace), &["list"]);
    rules.allow(&kinds::HELM_RELEASE.all_in(namespace), &["get"]);
    if namespace.is_empty() {
        rules.allow(&kinds::NAMESPACE.all_in(""), &["get", "list"]);
    } else {
        rules.allow(&kinds::NAMESPACE.named(namespace, namespace), &["get"]);
        rules.allow(&kinds::SERVICE.named("kube-system", "kube-dns"), &["get"]);
    }
    rules.allow(&kinds::INSTANCE_TYPE.all_in(""), &["get"]);
    rules.allow(&kinds::WEBHOOKS.all_in(""), &["list"]);
    rules.list
}

/// What `check` reads by name even where a reconcile does not. Only one that `is_full` reads Flux's releases.
pub fn read_only_by_check(pool: &Pool, is_full: bool) -> Vec<Target> {
    let names = &pool.names;
    let mut targets = vec![names.service.clone()];
    if is_full {
        targets.extend(helm_releases(names));
    }
    targets
}

/// The pool's own Flux release, and its parent's.
pub fn helm_releases(names: &Names) -> [Target; 2] {
    let own = format!("{HELM_RELEASE_PREFIX}{}-{}", names.cluster_name, names.pool);
    [
        kinds::HELM_RELEASE.named(&names.namespace, &own),
        kinds::HELM_RELEASE.named(&names.namespace, &names.release),
    ]
}

/// Something that a bootstrap token must be allowed to do in the tenant cluster.
pub struct JoiningNeed {
    /// Of a signing request.
    subresource: &'static str,
    pub purpose: &'static str,
    /// The built-in role that allows it.
    role: &'static str,
}

/// All that a kubelet needs for its first certificate.
pub const JOINING_NEEDS: [JoiningNeed; 2] = [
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

impl JoiningNeed {
    /// The rule that allows it.
    pub fn rule(&self) -> Rule {
        Rule::on(&kinds::SIGNING_REQUEST.all_in(""), &["create"]).on_subresource(self.subresource)
    }

    /// What to do if it is not allowed.
    pub fn fix(&self) -> String {
        format!("bind the ClusterRole {} to one of its groups", self.role)
    }
}

/// Somebody other than the caller, whose permissions are asked about.
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}

impl User {
    /// As the apiserver sees a service account.
    pub fn of_service_account(namespace: &str, name: &str) -> Self {
        Self {
            name: format!("system:serviceaccount:{namespace}:{name}"),
            groups: vec![
                "system:authenticated".to_owned(),
                "system:serviceaccounts".to_owned(),
                format!("system:serviceaccounts:{namespace}"),
            ],
        }
    }
}

/// Asks the apiserver whether `user`, or without one the caller, may use `verb` on the rule's object.
pub async fn allows(api: &Api, rule: &Rule, verb: &str, user: Option<&User>) -> Result<bool, ApiError> {
    let Target { kind, namespace, name } = &rule.target;
    let attributes = json!({
        "verb": verb,
        "group": kind.group,
        "resource": kind.plural,
        "subresource": rule.subresource,
        "namespace": namespace,
        "name": name,
    });
    let mut spec = json!({"resourceAttributes": attributes});
    let mut review = &kinds::SELF_REVIEW;
    if let Some(user) = user {
        spec["user"] = json!(user.name);
        spec["groups"] = json!(user.groups);
        review = &kinds::SUBJECT_REVIEW;
    }
    let answer = api
        .create(&review.all_in(""), &json!({"metadata": {}, "spec": spec}))
        .await?;
    Ok(*answer.at("/status/allowed") == true)
}
