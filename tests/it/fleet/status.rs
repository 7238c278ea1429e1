//! Every pool at once.

use super::{put_pool, run_with};
use crate::check::{healthy_site, put_machine};
use crate::harness::*;

/// `md0` is healthy, `missing` has no template, `stale` another config, `shell` is not adopted, and `bare` has no file.
fn fill_with_pools(site: &Site) {
    site.make_healthy();
    for pool in ["md0", "stale", "bare"] {
        site.apply(&format!("pool: {pool}")).did("created");
    }
    site.shell_template(|template| template["metadata"]["name"] = "kubernetes-demo-shell".into());
    for pool in ["md0", "missing", "shell", "bare"] {
        put_pool(site, pool, "");
    }
    put_pool(site, "stale", CHANGED);
    site.delete("Secret", "bare-agent");
    let kubeadm = json!({"template": {"spec": site.machine_spec("KubeadmConfig", "other")}});
    site.put("MachineDeployment", "not-talos", json!({"spec": kubeadm}));
}

fn summaries(report: &Value) -> Vec<String> {
    let summarise = |row: &Value| format!("{} {} {}", row["name"].text(), row["canScale"], row["template"].text());
    report["pools"].items().iter().map(summarise).collect()
}

#[test]
#[ignore = "slow: starts the apiserver with the coming API versions"]
fn one_row_a_pool_problems_first_on_either_api_version() {
    each_row_at_once(["today's", "coming"], |versions| {
        let stand = if versions == "coming" { &NEXT_STAND } else { &STAND };
        let site = stand.site();
        fill_with_pools(&site);

        let report = site.assert_no_writes_or_events(|| run_without_file(&site, "status -o json").exits(1).json());

        let expected = [
            "kubernetes-demo-missing false missing",
            "kubernetes-demo-stale true stale",
            "kubernetes-demo-bare true current",
            "kubernetes-demo-md0 true current",
            "kubernetes-demo-shell true current",
        ];
        assert_eq!(summaries(&report), expected);
    });
}

#[test]
fn the_table_counts_machines_that_are_ready_and_outdated() {
    let site = healthy_site();
    put_machine(&site, "old", TEMPLATE);
    site.patch("MachineDeployment", TEMPLATE, json!({"spec": {"replicas": 1}}));
    site.apply(CHANGED).did("replaced");

    let table = run_without_file(&site, "status").exits(0).stdout;

    let lines: Vec<Vec<&str>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(lines[0][..2], ["NAMESPACE", "NAME"]);
    assert_eq!(
        lines[1][..7],
        [&site.namespace, TEMPLATE, "yes", "current", "1/1", "1", "these"]
    );
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_preview_of_a_namespace_tells_adoption_from_a_change() {
    let site = STAND.site();
    fill_with_pools(&site);
    let preview = format!("apply --dry-run -n {}", site.namespace);

    let text = site.assert_no_writes_or_events(|| run_without_file(&site, &preview).exits(0));
    let report = run_without_file(&site, &format!("{preview} -o json --exit-code"))
        .exits(3)
        .json();

    let counts = "1 adopted, 1 created, 1 replaced, 1 skipped, 1 unchanged (dry run)\n";
    assert!(text.stdout.ends_with(counts), "{}", text.stdout);
    text.says("+      disk: /dev/sdb").says("no pool file was found");
    let shell = &report["pools"][3];
    assert_eq!(
        (shell["action"].text(), &shell["adopted"]),
        ("configured", &json!(true))
    );
    assert_eq!(report["pools"][4]["adopted"], false);
    let bare = &report["pools"][0];
    assert_eq!((bare["action"].text(), &bare["reason"]), ("skipped", &Value::Null));
}

#[test]
fn nothing_without_a_pool_file_may_write() {
    let site = STAND.site();
    put_pool(&site, "md0", "");
    let rows = ["apply -A", "apply -n default", "apply --dry-run", "check"];

    each_row(rows, |words| {
        run_without_file(&site, words).exits(2);
    });

    site.assert_untouched();
}

fn one_failing_namespace_costs_only_its_own_rows(healthy: &Site, failing: &Site) {
    let in_healthy = format!("/namespaces/{}/", healthy.namespace);
    let proxy = Proxy::start(&healthy.stand.server, move |call| {
        let meets_bad_object = call.path.contains("/machinedeployments") && !call.path.contains(&in_healthy);
        if meets_bad_object {
            Fault::Status(500)
        } else {
            Fault::None
        }
    });

    let report = run_with(healthy, proxy.url(), &healthy.token, "status -A -o json")
        .exits(1)
        .json();

    let row_of = |site: &Site| {
        let mut rows = report["pools"].items().iter();
        rows.find(|row| row["namespace"] == site.namespace).unwrap()
    };
    assert_eq!(row_of(healthy)["canScale"], true);
    assert!(
        row_of(failing)["cause"]
            .text()
            .contains("cannot list machinedeployments")
    );
}

/// On a stand of its own, since `-A` sees every test's pools.
#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn the_whole_cluster_is_read_in_its_stored_versions_and_no_refusal_is_silent() {
    let stand = Stand::start(Crds::default());
    let open = stand.site();
    let closed = stand.site();
    for site in [&open, &closed] {
        site.apply("").did("created");
        site.make_healthy();
        put_pool(site, "md0", "");
    }
    one_failing_namespace_costs_only_its_own_rows(&open, &closed);
    // As after an upgrade of Cluster API, which still serves the old version.
    let group = "cluster.x-k8s.io";
    stand.install(&[stand::crds::schemaless(group, "MachineSet", &["v1beta2", "v1beta1"])]);
    let proxy = Proxy::start(&stand.server, |_| Fault::None);

    eventually("discovery to tell the stored version", || {
        let report = run_with(&open, proxy.url(), &open.token, "status -A -o json")
            .exits(0)
            .json();
        assert_eq!(report["pools"].items().len(), 2);
        let calls = proxy.calls();
        calls
            .iter()
            .rfind(|call| call.path.contains("machinesets"))
            .unwrap()
            .path
            .contains("v1beta2")
    });
    assert!(
        !proxy.calls().iter().any(|call| call.path.contains("owner%3Dhelm")),
        "Helm's releases were listed"
    );
    run_without_file(&open, "apply --dry-run -A")
        .exits(0)
        .says("2 unchanged");

    let flags = format!("--fleet -n {}", open.namespace);
    open.account_with(
        "fleet",
        run_without_file(&open, &format!("permissions {flags} -o json")),
        |_| {},
    );
    let as_reader = |words: &str| run_with(&open, &open.admin.url, &open.token_for("fleet"), words);
    as_reader("status").exits(0).omits("not checked");
    let report = as_reader(&format!("check {TEMPLATE}")).exits(0);
    report.omits("not checked");
    as_reader("apply --dry-run -n tenant-0").exits(0).says("1 unchanged");
    as_reader("status -A")
        .exits(1)
        .says("not permitted to list machinedeployments");

    open.admin.apply(&json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": format!("{}-fleet", open.namespace)},
        "rules": [{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list"]}],
    }));
    let report = until("RBAC", || {
        Some(as_reader("status -A -o json").json()).filter(|report| report["pools"][1].is_object())
    });
    let row_of = |site: &Site| {
        report["pools"]
            .items()
            .iter()
            .find(|row| row["namespace"] == site.namespace)
            .unwrap()
    };
    assert_eq!(row_of(&open)["canScale"], true);
    assert_eq!(row_of(&closed)["canScale"], Value::Null);
    assert!(row_of(&closed)["cause"].text().contains("not permitted to list"));
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn what_may_not_be_read_makes_the_answer_unknown_and_is_named() {
    let site = healthy_site();
    put_pool(&site, "md0", "");
    put_machine(&site, "running", TEMPLATE);
    let resources = [
        "secrets",
        "services",
        "kamajicontrolplanes",
        "clusters",
        "talosconfigtemplates",
        "machines",
        "talosconfigs",
    ];

    each_row(resources, |resource| {
        let rules = run_without_file(&site, &format!("permissions --fleet -n {} -o json", site.namespace));
        site.account_with(resource, rules, |rule| {
            without("get", resource, "")(rule);
            without("list", resource, "")(rule);
            if resource == "kamajicontrolplanes" && rule["resources"] == json!(["*"]) {
                rule["apiGroups"] = json!(["infrastructure.cluster.x-k8s.io"]);
            }
        });

        let report = run_with(&site, &site.admin.url, &site.token_for(resource), "status -o json");

        let row = report.exits(1).json()["pools"][0].take();
        assert_eq!(row["canScale"], Value::Null, "{row}");
        assert!(row["cause"].text().contains("not permitted to"), "{row}");
        assert!(row["cause"].text().contains(&format!(" {resource}")), "{row}");
    });
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn a_slow_walk_shows_progress_on_a_terminal_only() {
    let site = healthy_site();
    let proxy = Proxy::start(&STAND.server, |call| {
        if call.path.contains("machinesets") {
            std::thread::sleep(std::time::Duration::from_millis(1500));
        }
        Fault::None
    });
    let kubeconfig = site.write("slow", &site.kubeconfig(proxy.url(), &site.token));

    on_terminal(&site, &format!("status --kubeconfig {}", kubeconfig.display())).says("0 of 1 namespaces");
    run_with(&site, proxy.url(), &site.token, "status").omits("of 1 namespaces");
}
