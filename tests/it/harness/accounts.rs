//! Service accounts with exactly the rules that the agent asks for, or with one less.

use std::collections::BTreeMap;

use stand::client::Client;

use super::*;

/// Creates service accounts on a site. Each method returns once the rules are in force.
pub trait Accounts {
    /// An account with the rules that `permissions <flags>` lists for `values`, each after `edit`.
    fn account(&self, name: &str, flags: &str, values: &str, edit: impl Fn(&mut Value));
    /// An account with the rules that a run of `permissions -o json` has `listed`, each after `edit`.
    fn account_with(&self, name: &str, listed: Finished, edit: impl Fn(&mut Value));

    /// An account with no more than `apply` and `watch` need for `values`.
    fn least_account(&self, name: &str, values: &str) {
        self.account(name, "", values, |_| {});
    }

    /// An account with no more than `check` needs for `values`.
    fn reader_account(&self, name: &str, values: &str) {
        self.account(name, "--check", values, |_| {});
    }
}

impl Accounts for Site<'_> {
    fn account(&self, name: &str, flags: &str, values: &str, edit: impl Fn(&mut Value)) {
        let listed = self.agent(&format!("permissions {flags}"), values).json().run();
        self.account_with(name, listed, edit);
    }

    fn account_with(&self, name: &str, listed: Finished, edit: impl Fn(&mut Value)) {
        self.put("ServiceAccount", name, json!({}));
        let mut rules_by_namespace: BTreeMap<Option<String>, Vec<Value>> = BTreeMap::new();
        for mut rule in listed.exits(0).json().items().to_vec() {
            edit(&mut rule);
            let namespace = rule.as_object_mut().unwrap().remove("namespace").unwrap();
            let namespace = namespace.as_str().map(str::to_owned);
            if !rule["verbs"].items().is_empty() {
                rules_by_namespace.entry(namespace).or_default().push(rule);
            }
        }

        for (namespace, rules) in &rules_by_namespace {
            grant(self, name, namespace.as_deref(), rules);
        }
        // A role comes into force as a whole, so its first rule stands for the others.
        for (namespace, rules) in &rules_by_namespace {
            await_rule(self, name, namespace.as_deref(), &rules[0]);
        }
    }
}

/// An `edit` for [`Accounts::account`] that takes one verb away. An empty `name` means a rule without names.
pub fn without(verb: &'static str, resource: &'static str, name: &'static str) -> impl Fn(&mut Value) {
    move |rule| {
        let name_in_rule = rule["resourceNames"][0].as_str().unwrap_or_default();
        if rule["resources"][0] == resource && name_in_rule == name {
            rule["verbs"].as_array_mut().unwrap().retain(|granted| granted != verb);
        }
    }
}

/// Waits until the apiserver allows what the spec of a SubjectAccessReview asks.
pub fn await_access(admin: &Client, spec: Value) {
    let review = json!({"spec": spec});
    eventually(&format!("RBAC to allow {spec}"), || {
        let answer = admin.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
        answer["status"]["allowed"] == true
    });
}

/// Binds a role with these rules to the account. Without a namespace, they hold in the whole cluster.
fn grant(site: &Site, account: &str, namespace: Option<&str>, rules: &[Value]) {
    let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
    let name = format!("{}-{account}", site.namespace);
    site.admin.apply(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "rules": rules,
    }));
    site.admin.apply(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": format!("{kind}Binding"),
        "metadata": {"name": name, "namespace": namespace},
        "roleRef": {"kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": site.namespace}],
    }));
}

fn await_rule(site: &Site, account: &str, namespace: Option<&str>, rule: &Value) {
    let resource = rule["resources"][0].text();
    let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
    let request = json!({
        "user": site.user(account),
        "resourceAttributes": {
            "namespace": namespace,
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": resource,
            "subresource": subresource,
            "name": rule["resourceNames"][0],
        },
    });
    await_access(site.admin, request);
}
