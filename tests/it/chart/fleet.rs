//! `mode: fleet`, and its alerts under the real promtool.

use super::*;

fn fleet_values(config: Value, fleet: Value) -> Value {
    json!({"mode": "fleet", "config": config, "fleet": fleet, "watch": {"address": "127.0.0.1"}})
}

#[test]
#[ignore = "slow: runs helm"]
fn its_cluster_role_serves_a_pool_in_another_namespace_and_status_finds_its_settings() {
    let home = restricted_site();
    let site = STAND.site();
    site.delete_talos_pki();
    site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": true}));
    put_labelled(&site, "md0");
    set_labels(&site, TEMPLATE, json!({"site": site.namespace}));
    let config = json!({"bootstrap": {"pki": true}, "rollout": "onChange", "template": {"prune": true}});
    install(
        &home,
        &fleet_values(config, json!({"selector": format!("site={}", site.namespace)})),
    );

    let pod = the_only(&home, "Deployment")["spec"]["template"]["spec"].take();
    home.write(
        "pod",
        &home.kubeconfig(&home.admin.url, &home.token_for(pod["serviceAccountName"].text())),
    );
    let arguments: Vec<&str> = pod["containers"][0]["args"].items().iter().map(Typed::text).collect();
    assert_eq!(arguments[..2], ["watch", "--listen=127.0.0.1:8080"]);
    let agent = FleetAgent::with_kubeconfig(&home, &arguments[2..].join(" "), "pod");

    eventually("a yes", || {
        agent.metrics().contains(&format!(
            "pool=\"{TEMPLATE}\"}} 1\n# HELP talos_reconcile_template_stale"
        ))
    });
    run_without_file(&site, "status --strict -o json")
        .exits(0)
        .says("pool-talos-reconcile-agent");
    put_settings(&site, "MachineDeployment", TEMPLATE, CHANGED);
    eventually("the rollout", || site.rollout_trigger().is_string());
    agent.stop(&home).omits("not permitted");
}

#[test]
fn secrets_may_be_written_only_for_the_pki_and_what_is_for_one_pool_is_refused() {
    let site = STAND.site();
    let writes_secrets = |config: Value| {
        let manifests = manifests(&site, "a", &fleet_values(config, json!({})));
        let is_it = |rule: &Value| {
            rule["resources"].to_string().contains("secrets") && rule["verbs"].to_string().contains("patch")
        };
        of_kind(&manifests, "ClusterRole")["rules"].items().iter().any(is_it)
    };
    assert!(!writes_secrets(json!({})));
    assert!(writes_secrets(json!({"bootstrap": {"pki": true}})));

    let values = json!({"mode": "fleet", "pool": "md0"});
    helm(&site, "template a", &project("deploy/chart"), &values)
        .exits(1)
        .says("so remove pool");
}

#[test]
#[ignore = "slow: needs promtool"]
fn each_alert_fires_for_its_pool_and_none_for_a_healthy_one() {
    let site = healthy_labelled_site();
    let agent = FleetAgent::start(&site, "");
    agent.await_gauge("can_scale", TEMPLATE, 1);
    let manifests = manifests(
        &site,
        "a",
        &fleet_values(json!({}), json!({"podMonitor": true, "prometheusRule": true})),
    );
    let monitor = of_kind(&manifests, "PodMonitor");
    assert_eq!(
        monitor["spec"]["podMetricsEndpoints"],
        json!([{"port": "metrics", "honorLabels": true}])
    );
    site.write("rules.json", &of_kind(&manifests, "PrometheusRule")["spec"].to_string());
    let job = format!("{}/{}", site.namespace, monitor["metadata"]["name"].text());

    // The agent's own series, so that a renamed metric fails this test.
    let metrics = agent.metrics();
    let series_with = |spoilt: &str, bad_value: &str| -> Vec<Value> {
        let samples = metrics
            .lines()
            .filter_map(|line| line.strip_prefix("talos_reconcile_")?.split_once(' '));
        let series_of = |(series, value): (&str, &str)| {
            let (name, labels) = series.split_once('{').unwrap_or((series, "}"));
            let value = if series.starts_with(spoilt) { bad_value } else { value };
            json!({"series": format!("talos_reconcile_{name}{{job=\"{job}\",{labels}"), "values": format!("{value}+0x130")})
        };
        samples.map(series_of).collect()
    };
    let talos_ca = "ca_expiry_timestamp_seconds";
    let rows = [
        (series_with("nothing", ""), "", 0),
        (series_with("can_scale", "-1"), "", 0),
        (series_with("can_scale", "0"), "TalosPoolCannotScale", 1),
        (series_with("template_stale", "1"), "TalosTemplateStale", 1),
        (series_with("pool_file_valid", "0"), "TalosTemplateStale", 1),
        (series_with(talos_ca, "86400"), "TalosCAEndsSoon", 2),
        (series_with("rollout_stuck", "1"), "TalosRolloutStuck", 1),
        (Vec::new(), "TalosReconcileGone", 1),
    ];
    let tests = rows.map(|(series, alert, count)| {
        let firing = json!({"labels": format!("{{alertname=\"{alert}\"}}"), "value": count});
        let expected = if count == 0 { json!([]) } else { json!([firing]) };
        let query = json!({"expr": "count by (alertname) (ALERTS{alertstate='firing'})", "eval_time": "2h", "exp_samples": expected});
        json!({"interval": "1m", "input_series": series, "promql_expr_test": [query]})
    });
    let file = site.write(
        "tests.json",
        &json!({"rule_files": ["rules.json"], "tests": tests}).to_string(),
    );

    run(programs::command("promtool").args(["test", "rules"]).arg(file))
        .exits(0)
        .says("SUCCESS");
}

fn healthy_labelled_site() -> Site<'static> {
    let site = STAND.site();
    site.make_healthy();
    put_labelled(&site, "md0");
    site
}
