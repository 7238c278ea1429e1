//! The chart, installed by real helm, and its Pod's own arguments run under its own account.

use std::collections::BTreeSet;
use std::path::Path;

use crate::harness::*;

const ACCOUNT: &str = "pool-talos-reconcile-agent";

fn helm(site: &Site, verb: &str, chart: &Path, values: &Value) -> Finished {
    let mut helm = programs::command("helm");
    helm.args(verb.split(' '))
        .arg(chart)
        .args(["-n", &site.namespace, "-f"])
        .arg(site.write("values.json", &values.to_string()));
    let kubeconfig = site.write(
        "helm-kubeconfig",
        &site.kubeconfig(&site.admin.url, &site.stand.server.admin_token),
    );
    run(helm.env("KUBECONFIG", kubeconfig).env("HOME", &site.folder))
}

fn install(site: &Site, values: &Value) {
    helm(site, "upgrade --install pool", &project("deploy/chart"), values)
        .exits(0)
        .omits("PodSecurity");
}

fn manifests(site: &Site, release: &str, values: &Value) -> Vec<Value> {
    serde_saphyr::from_multiple(
        &helm(site, &format!("template {release}"), &project("deploy/chart"), values)
            .exits(0)
            .stdout,
    )
    .unwrap()
}

fn of_kind<'a>(manifests: &'a [Value], kind: &str) -> &'a Value {
    manifests.iter().find(|manifest| manifest["kind"] == kind).unwrap()
}

fn restricted_site() -> Site<'static> {
    let site = STAND.empty_site(
        json!({"pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted"}),
    );
    site.install_parent(RELEASE);
    site
}

/// Does what the kubelet would with the workload's Pod, once the apiserver has admitted it.
fn start_pod(site: &Site, kind: &str) -> Running {
    let [workload] = &site.list(kind)[..] else {
        panic!("not exactly one {kind}")
    };
    let spec = &workload["spec"]["template"]["spec"];
    site.admin.post(
        &format!("{}?dryRun=All", site.path("Pod", "")),
        &json!({"metadata": {"name": "admitted"}, "spec": spec}),
    );
    let config_map = site
        .get("ConfigMap", spec["volumes"][0]["configMap"]["name"].as_str().unwrap())
        .unwrap();
    site.write("pool.yaml", config_map["data"]["pool.yaml"].as_str().unwrap());
    let container = &spec["containers"][0];
    let mount = container["volumeMounts"][0]["mountPath"].as_str().unwrap();
    let args = container["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|arg| arg.as_str().unwrap().replace(mount, site.folder.to_str().unwrap()));
    let token = site.token_for(spec["serviceAccountName"].as_str().unwrap());
    Running::start(binary().args(args).env(
        "KUBECONFIG",
        site.write("pod-kubeconfig", &site.kubeconfig(&site.admin.url, &token)),
    ))
}

#[test]
fn the_job_creates_waits_and_replaces_under_its_own_account() {
    let site = restricted_site();
    let mut values = json!({"pool": "md0", "config": {"cluster": "demo"}});
    install(&site, &values);
    let job = site.list("Job").remove(0);
    assert_eq!(
        (
            &job["metadata"]["annotations"]["helm.sh/hook"],
            &job["spec"]["ttlSecondsAfterFinished"]
        ),
        (&Value::Null, &Value::Null)
    );
    let fail_fast =
        json!({"action": "FailJob", "onExitCodes": {"containerName": "agent", "operator": "In", "values": [2]}});
    assert!(
        job["spec"]["podFailurePolicy"]["rules"]
            .as_array()
            .unwrap()
            .contains(&fail_fast)
    );
    let container = &job["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(
        (
            &container["resources"]["limits"]["memory"],
            &container["securityContext"]["readOnlyRootFilesystem"]
        ),
        (&json!("32Mi"), &json!(true))
    );

    site.delete("Secret", TALOS_SECRETS);
    let mut pod = start_pod(&site, "Job");
    pod.await_log("waiting: Secret");
    site.put_secret(TALOS_SECRETS, &TOKENS);
    pod.finish().exits(0).says(" created\n").omits("no Event");

    install(&site, &values);
    assert_eq!(site.list("Job")[0]["metadata"]["uid"], job["metadata"]["uid"]);
    assert_eq!(site.list("Job")[0]["spec"], job["spec"]);

    let text = "https://m.test/$(id)/`x`/{{ .Values }}/\"a\\b\u{2028}\n# é";
    values["config"]["talos"] = json!({"registryMirrors": {"*": {"endpoints": [text]}}});
    values["config"]["sysctls"] = json!({"vm.max_map_count": 1_048_576});
    install(&site, &values);
    assert_ne!(site.list("Job")[0]["metadata"]["name"], job["metadata"]["name"]);
    start_pod(&site, "Job").finish().exits(0).says(" replaced\n");
    assert_eq!(
        site.config()["machine"]["registries"]["mirrors"]["*"]["endpoints"][0],
        text
    );
    assert_eq!(site.config()["machine"]["sysctls"]["vm.max_map_count"], "1048576");
}

#[test]
fn the_account_can_reach_no_other_secret_and_no_other_template() {
    let site = restricted_site();
    install(
        &site,
        &json!({"pool": "md0", "config": {"cluster": "demo", "bootstrap": {"pki": true}}, "rbac": {"check": {"enabled": true}}}),
    );
    site.put_secret("other", &[]);
    site.apply("pool: md1").did("created");
    let status = |account: &str, method: &str, kind: &str, name: &str| {
        let body = json!({"apiVersion": STAND.crds.api_version(kind), "kind": kind, "metadata": {"name": if name.is_empty() { TEMPLATE } else { name }}});
        let (content_type, body) = match method {
            "PATCH" => ("application/apply-patch+yaml", body),
            "POST" => ("application/json", body),
            _ => ("application/json", Value::Null),
        };
        STAND
            .server
            .client(&site.token_for(account))
            .request(
                method,
                &format!("{}?fieldManager=test", site.path(kind, name)),
                content_type,
                &body,
            )
            .0
    };
    let reader = format!("{ACCOUNT}-check");
    eventually("RBAC", || {
        [ACCOUNT, &reader]
            .iter()
            .all(|account| status(account, "GET", "Secret", TALOS_CA) == 200)
    });
    let denied = [
        ("GET", "Secret", "other"),
        ("GET", "Secret", ""),
        ("PATCH", "Secret", "new"),
        ("PATCH", "Secret", KUBERNETES_CA),
        ("DELETE", "Secret", TALOS_CA),
    ];
    let md1 = "kubernetes-demo-md1";
    for (method, kind, name) in denied.into_iter().chain([
        ("GET", KIND, md1),
        ("DELETE", KIND, md1),
        ("PATCH", KIND, "new"),
        ("POST", KIND, ""),
        ("GET", KIND, ""),
    ]) {
        assert_eq!(status(ACCOUNT, method, kind, name), 403, "{method} {kind} {name}");
    }
    assert_eq!(status(&reader, "PATCH", KIND, TEMPLATE), 403);
    start_pod(&site, "Job").finish().exits(0);
    site.agent(&format!("check --service-account {ACCOUNT}"), "bootstrap: {pki: true}")
        .by_account(&reader)
        .run()
        .exits(0)
        .omits("not checked");
}

/// Each `namespace group resource name verb` that these rules allow.
fn grants(namespace: &Value, rules: &Value) -> Vec<String> {
    let each = |rule: &Value| {
        let names = rule["resourceNames"]
            .as_array()
            .filter(|names| !names.is_empty())
            .cloned()
            .unwrap_or(vec![Value::Null]);
        let namespace = rule.get("namespace").unwrap_or(namespace);
        let line = |name: &Value, verb: &Value| {
            format!("{namespace} {} {} {name} {verb}", rule["apiGroups"], rule["resources"])
        };
        names
            .iter()
            .flat_map(|name| rule["verbs"].as_array().unwrap().iter().map(|verb| line(name, verb)))
            .collect::<Vec<_>>()
    };
    rules.as_array().unwrap().iter().flat_map(each).collect()
}

#[test]
fn the_charts_rules_are_exactly_the_agents_own_list() {
    let site = STAND.empty_site(json!({}));
    let sources = "sources: {apiserverService: a, dnsService: b, dnsNamespace: c, talosCaSecret: d, kubernetesCaSecret: e, talosSecrets: f, \
                   trustdSecret: g, adminKubeconfigSecret: h, controlPlane: i, cluster: j, machineDeployment: 12}";
    let configs = [
        "{}",
        "{clusterReleaseName: own, template: {name: hashed-a1b2c3, prune: 'yes'}, instanceType: u1.large}",
        "{rollout: onChange, instanceType: '', bootstrap: {pki: true, tenant: 'false'}}",
        "{substrate: proxmox, resources: {cpu: 2, memory: 4Gi}, proxmox: {dnsServers: [192.0.2.1]}, bootstrap: {tenant: true}}",
        "{network: {apiserverAddress: 192.0.2.1, nameservers: [192.0.2.1]}, talos: {registryConfig: {a.io: {authSecretName: x}, b.io: {}, c.io: null}}}",
        "{template: '', sources: null, talos: '', network: {nameservers: []}, resources: {}, instanceType: null, clusterReleaseName: ''}",
        &format!("{{{sources}, rollout: onChange, template: {{prune: true}}, bootstrap: {{pki: true, tenant: true}}}}"),
    ];
    for text in configs {
        let mut config = parse(text);
        config["cluster"] = "demo".into();
        let manifests = manifests(
            &site,
            "pool",
            &json!({"pool": "md0", "config": config, "rbac": {"check": {"enabled": true}}}),
        );
        for (command, suffix) in [("permissions", "-agent"), ("permissions --check", "-check")] {
            let roles = manifests.iter().filter(|role| {
                role["rules"].is_array() && role["metadata"]["name"].as_str().unwrap().ends_with(suffix)
            });
            let granted: BTreeSet<String> = roles
                .flat_map(|role| grants(&role["metadata"]["namespace"], &role["rules"]))
                .collect();
            let needed = site
                .agent(
                    command,
                    of_kind(&manifests, "ConfigMap")["data"]["pool.yaml"].as_str().unwrap(),
                )
                .json()
                .run()
                .exits(0)
                .json();
            assert_eq!(
                granted,
                grants(&Value::Null, &needed).into_iter().collect(),
                "{command} for {text}"
            );
        }
    }
}

#[test]
fn watch_mode_is_a_deployment_that_answers_its_probes() {
    let site = restricted_site();
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let mut values = json!({"pool": "md0", "config": {"cluster": "demo"}, "mode": "watch", "watch": {"address": "127.0.0.1", "port": port}});
    install(&site, &values);
    let (_pod, spec) = (
        start_pod(&site, "Deployment"),
        site.list("Deployment")[0]["spec"].clone(),
    );
    let kubelet = stand::client::Client::new(
        &format!("http://127.0.0.1:{port}"),
        "unused",
        &site.talos_ca.certificate,
        "",
    );
    for probe in ["livenessProbe", "readinessProbe"] {
        eventually(probe, || {
            kubelet
                .try_get(
                    spec["template"]["spec"]["containers"][0][probe]["httpGet"]["path"]
                        .as_str()
                        .unwrap(),
                )
                .0
                == 200
        });
    }
    assert_eq!((site.list("Job").len(), site.list(KIND).len()), (0, 1));
    values["config"]["installDisk"] = "/dev/sdb".into();
    install(&site, &values);
    assert_eq!(
        site.list("Deployment")[0]["spec"],
        spec,
        "a new pool file needs no restart"
    );
}

#[test]
fn long_release_names_give_distinct_job_names_within_63_characters() {
    let site = STAND.empty_site(json!({}));
    let [one, other] = ["a", "b"].map(|last| {
        let manifests = manifests(
            &site,
            &format!("{}{last}", "r".repeat(52)),
            &json!({"pool": "md0", "config": {"cluster": "demo"}}),
        );
        of_kind(&manifests, "Job")["metadata"]["name"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert!(one != other && one.len() <= 63, "{one} {other}");
}

#[test]
fn the_network_policy_is_optional_and_opens_the_tenant_only_for_bootstrap() {
    let site = STAND.empty_site(json!({}));
    let render = |enabled: bool, tenant: bool| {
        manifests(
            &site,
            "pool",
            &json!({"pool": "md0", "config": {"cluster": "demo", "bootstrap": {"tenant": tenant}}, "networkPolicy": {"enabled": enabled}}),
        )
    };
    assert!(
        render(false, true)
            .iter()
            .all(|manifest| manifest["kind"] != "CiliumNetworkPolicy")
    );
    for (tenant, third_rule) in [(false, Value::Null), (true, json!({"kamaji.clastix.io/name": RELEASE}))] {
        let manifests = render(true, tenant);
        let policy = &of_kind(&manifests, "CiliumNetworkPolicy")["spec"];
        assert_eq!(
            policy["endpointSelector"]["matchLabels"],
            of_kind(&manifests, "Job")["spec"]["template"]["metadata"]["labels"]
        );
        assert_eq!(
            [
                &policy["egress"][0]["toEntities"][0],
                &policy["egress"][1]["toPorts"][0]["ports"][0]["port"]
            ],
            ["kube-apiserver", "53"]
        );
        assert_eq!(policy["egress"][2]["toEndpoints"][0]["matchLabels"], third_rule);
    }
}

#[test]
fn bad_values_are_refused_by_helm() {
    let site = STAND.empty_site(json!({}));
    let cases = [
        (json!({"config": {"cluster": "demo"}}), "set pool"),
        (json!({"pool": "md0"}), "set config.cluster"),
        (
            json!({"pool": "md0", "config": {"cluster": "demo", "namespace": "other"}}),
            "install the chart in the pool's namespace",
        ),
        (
            json!({"pool": "md0", "config": {"cluster": "demo"}, "mode": "cron"}),
            "mode",
        ),
    ];
    for (values, words) in cases {
        helm(&site, "template pool", &project("deploy/chart"), &values)
            .exits(1)
            .says(words);
    }
}

/// A parent chart with our chart under `charts/`.
fn parent(site: &Site) -> std::path::PathBuf {
    let folder = site.folder.join("parent");
    ["charts", "templates"]
        .iter()
        .for_each(|name| std::fs::create_dir_all(folder.join(name)).unwrap());
    run(std::process::Command::new("cp")
        .arg("-r")
        .arg(project("deploy/chart"))
        .arg(folder.join("charts/talos-reconcile")))
    .exits(0);
    site.write(
        "parent/Chart.yaml",
        &json!({"apiVersion": "v2", "name": "kubernetes-nodes", "version": "1.0.0"}).to_string(),
    );
    folder
}

#[test]
fn it_works_as_a_dependency() {
    let site = restricted_site();
    let chart = parent(&site);
    let values = json!({"global": {"a": 1}, "talos-reconcile": {"pool": "md0", "config": {"cluster": "demo"}}});
    helm(&site, "install pool", &chart, &values).exits(0);
    start_pod(&site, "Job").finish().exits(0).says(" created\n");
}

#[test]
fn the_cozystack_guides_template_passes_a_parents_values_through() {
    let (site, guide) = (
        restricted_site(),
        std::fs::read_to_string(project("docs/cozystack.md")).unwrap(),
    );
    let template = guide
        .split_once("```gotemplate\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    let chart = parent(&site);
    site.write("parent/templates/talos-reconcile.yaml", template);
    site.write(
        "parent/values.yaml",
        &format!(
            "talos-reconcile: {{enabled: false}}\n{}",
            std::fs::read_to_string(project("tests/fixtures/cozystack-values.yaml")).unwrap()
        ),
    );
    let helpers = r#"{{ define "kubernetes-nodes.groupName" }}md0{{ end }}{{ define "kubernetes-nodes.talosConfigTemplateName" }}kubernetes-demo-md0{{ end }}"#;
    site.write("parent/templates/_helpers.tpl", helpers);
    STAND.install(&[stand::crds::schemaless("cilium.io", "CiliumNetworkPolicy", &["v2"])]);
    let uid = site.shell_template(|_| {})["metadata"]["uid"].clone();
    helm(&site, "install kubernetes-nodes-demo-md0", &chart, &json!({})).exits(0);
    start_pod(&site, "Job")
        .finish()
        .exits(0)
        .says(" configured\n")
        .omits("unknown key");
    assert!(
        !json!(site.list("ConfigMap")).to_string().contains("root-host"),
        "the platform's other values stay out"
    );
    assert_eq!(site.uid(), uid);
}
