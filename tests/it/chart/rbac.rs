//! What the chart's accounts may do.

use std::collections::BTreeSet;

use super::{install, manifests, minimal_values, of_kind, restricted_site, run_job};
use crate::harness::*;

const ACCOUNT: &str = "pool-talos-reconcile-agent";
const READER: &str = "pool-talos-reconcile-agent-check";

/// The HTTP status of one request with this token. An empty `name` means the whole collection.
fn status_of(site: &Site, token: &str, method: &str, kind: &str, name: &str) -> u16 {
    let object = json!({
        "apiVersion": site.stand.crds.api_version(kind),
        "kind": kind,
        "metadata": {"name": if name.is_empty() { TEMPLATE } else { name }},
    });
    let (content_type, body) = match method {
        "PATCH" => ("application/apply-patch+yaml", object),
        "POST" => ("application/json", object),
        _ => ("application/json", Value::Null),
    };
    let path = format!("{}?fieldManager=test", site.path(kind, name));
    let (status, _) = site
        .stand
        .server
        .client(token)
        .request(method, &path, content_type, &body);
    status
}

#[test]
#[ignore = "slow: runs helm"]
fn the_account_can_reach_no_other_secret_and_no_other_template() {
    let site = restricted_site();
    let mut values = minimal_values();
    values["config"]["bootstrap"] = json!({"pki": true});
    values["rbac"] = json!({"check": {"enabled": true}});
    install(&site, &values);
    site.put_secret("other", &[]);
    site.apply("pool: md1").did("created");
    let agent = site.token_for(ACCOUNT);
    let reader = site.token_for(READER);
    for token in [&agent, &reader] {
        eventually("RBAC", || status_of(&site, token, "GET", "Secret", TALOS_CA) == 200);
    }

    let denied = [
        ("GET", "Secret", "other"),
        ("GET", "Secret", ""),
        ("GET", "ConfigMap", ""),
        ("PATCH", "Secret", ACCOUNT),
        ("PATCH", "Secret", "new"),
        ("PATCH", "Secret", KUBERNETES_CA),
        ("DELETE", "Secret", KUBERNETES_CA),
        ("GET", KIND, "kubernetes-demo-md1"),
        ("DELETE", KIND, "kubernetes-demo-md1"),
        ("PATCH", KIND, "new"),
        ("POST", KIND, ""),
        ("GET", KIND, ""),
    ];
    each_row(denied, |(method, kind, name)| {
        assert_eq!(status_of(&site, &agent, method, kind, name), 403);
    });
    assert_eq!(status_of(&site, &reader, "PATCH", KIND, TEMPLATE), 403);

    // Both accounts can still do their own work.
    run_job(&site);
    let check = site.agent(&format!("check --service-account {ACCOUNT}"), "bootstrap: {pki: true}");
    let report = check.by_account(READER).run().exits(0);
    // The reader is not made the tenant's admin.
    assert_eq!(report.stdout.matches("not checked").count(), 1);
    report.says("not checked: the tenant's bootstrap token");
}

/// Each `namespace group resource name verb` that a rule allows.
fn grants_of_rule(namespace: &Value, rule: &Value) -> BTreeSet<String> {
    let groups = &rule["apiGroups"];
    let resources = &rule["resources"];
    let mut names = rule["resourceNames"].as_array().cloned().unwrap_or_default();
    if names.is_empty() {
        names.push(Value::Null);
    }

    let mut grants = BTreeSet::new();
    for name in &names {
        for verb in rule["verbs"].items() {
            grants.insert(format!("{namespace} {groups} {resources} {name} {verb}"));
        }
    }
    grants
}

/// What the roles whose names end in `suffix` allow.
fn granted_by_chart(manifests: &[Value], suffix: &str) -> BTreeSet<String> {
    let mut grants = BTreeSet::new();
    for manifest in manifests {
        let metadata = &manifest["metadata"];
        if let Some(rules) = manifest["rules"].as_array()
            && metadata["name"].text().ends_with(suffix)
        {
            for rule in rules {
                grants.extend(grants_of_rule(&metadata["namespace"], rule));
            }
        }
    }
    grants
}

/// What a `permissions` command lists for the pool file in the chart's Secret.
fn needed_by_agent(site: &Site, command: &str) -> BTreeSet<String> {
    let mut permissions = binary();
    permissions.args(command.split(' '));
    permissions.args(["--secret", ACCOUNT, "-o", "json"]);
    permissions.env("KUBECONFIG", site.folder.join("kubeconfig"));
    let rules = run(&mut permissions).exits(0).json();
    let mut grants = BTreeSet::new();
    for rule in rules.items() {
        grants.extend(grants_of_rule(&rule["namespace"], rule));
    }
    grants
}

#[test]
#[ignore = "slow: runs helm"]
fn the_charts_rules_are_exactly_the_agents_own_list() {
    let site = STAND.empty_site(json!({}));
    let configs = [
        "{}",
        "wakeDeployment: false",
        "{wakeDeployment: false, rollout: never}",
        "substrate: other",
        "{substrate: other, instanceType: u1.large}",
        r"machineConfig: 'machine: {token: a} # ${COREDNS_IP}'",
        r"machineConfig: 'machine: {network: {nameservers: [${COREDNS_IP}]}}'",
        "nodeGroups: {md0: {instanceType: u1.large}, md1: {instanceType: u1.small}}",
        "{instanceType: u1.large, nodeGroups: {md0: {instanceType: ''}}}",
        "nodeGroups: {md0: {resources: {cpu: 2, memory: 4Gi}, rollout: onChange}}",
        "nodeGroups: {md0: null}",
        "{wakeDeployment: 'No', template: {prune: true}}",
        "
clusterReleaseName: own
template: {name: hashed-a1b2c3, prune: 'yes'}
instanceType: u1.large",
        "
rollout: onChange
instanceType: ''
bootstrap: {pki: true, tenant: 'false'}",
        "
substrate: proxmox
resources: {cpu: 2, memory: 4Gi}
proxmox: {dnsServers: [192.0.2.1]}
bootstrap: {tenant: true}",
        "
network: {apiserverAddress: 192.0.2.1, nameservers: [192.0.2.1]}
talos: {registryConfig: {a.io: {authSecretName: x}, b.io: {}, c.io: null}}",
        "
template: ''
sources: null
talos: ''
network: {nameservers: []}
resources: {}
instanceType: null
clusterReleaseName: ''",
        "
sources:
  apiserverService: a
  dnsService: b
  dnsNamespace: c
  talosCaSecret: d
  kubernetesCaSecret: e
  talosSecrets: f
  talosTokenSecret: k
  trustdSecret: g
  adminKubeconfigSecret: h
  controlPlane: i
  cluster: j
  machineDeployment: '12'
rollout: onChange
template: {prune: true}
bootstrap: {pki: true, tenant: true}",
    ];

    each_row(configs, |config| {
        let mut values = json!({"pool": "md0", "config": parse(config), "rbac": {"check": {"enabled": true}}});
        values["config"]["cluster"] = "demo".into();

        let manifests = manifests(&site, "pool", &values);

        site.admin.apply(of_kind(&manifests, "Secret"));
        for (command, role_suffix) in [("permissions", "-agent"), ("permissions --check", "-check")] {
            let granted = granted_by_chart(&manifests, role_suffix);
            let needed = needed_by_agent(&site, command);
            assert_eq!(granted, needed, "{command}");
        }
    });
}
