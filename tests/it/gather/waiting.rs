//! Waiting for inputs, for the end of a pause and for the apiserver.

use crate::harness::*;

#[test]
fn missing_inputs_are_awaited_on_name_scoped_watches() {
    let site = STAND.empty_site(json!({}));
    let service = format!("Service {}/{RELEASE}", site.namespace);

    let mut agent = site.start_apply("substrate: kubevirt");

    agent.await_log(&format!("waiting: {service} does not exist; Cluster"));
    site.put_service(RELEASE, json!({}));
    agent.await_log("waiting: Cluster");
    site.put_secret(KUBERNETES_CA, &[]);
    agent.await_log("has no ca.crt or tls.crt yet");
    site.assert_untouched();
    site.install_parent(RELEASE);
    agent.finish().did("created");

    let requests = site.requests();
    assert!(requests.iter().any(|request| request["verb"] == "watch"));
    for request in &requests {
        if request["verb"] == "list" || request["verb"] == "watch" {
            let uri = request["requestURI"].text();
            assert!(uri.contains("fieldSelector=metadata.name%3D"), "{uri}");
        }
    }
}

#[test]
#[ignore = "slow: waits thirty seconds for the reminder"]
fn what_is_awaited_is_logged_again_after_thirty_seconds_without_polling() {
    let site = STAND.site();
    site.delete("Secret", TALOS_CA);

    let agent = site.agent("apply --timeout 5m", "").start();
    eventually("a reminder", || agent.log().matches("waiting: Secret").count() == 2);

    let verbs: Vec<Value> = site
        .requests_for(TALOS_CA)
        .iter()
        .map(|request| request["verb"].clone())
        .collect();
    assert_eq!(verbs, ["get", "list", "watch"]);
}

#[test]
fn the_timeout_names_each_thing_that_is_still_missing() {
    let site = STAND.site();
    site.delete("Secret", TALOS_CA);
    site.delete(CONTROL_PLANE, RELEASE);

    let finished = site.short_apply("instanceType: u9.absent").json().run();

    finished
        .failed(4, "Waiting")
        .says("timed out")
        .says("talos-ca does not exist")
        .says("KamajiControlPlane")
        .says("u9.absent does not exist");
}

/// One of the ways in which Cluster API pauses a cluster.
#[derive(Debug)]
enum Pause {
    ClusterSpec,
    /// The kind and name of an object, and the annotation's value.
    Annotation(&'static str, &'static str, &'static str),
}

impl Pause {
    fn set(&self, site: &Site, is_paused: bool) {
        match *self {
            Self::ClusterSpec => site.set_cluster_paused(is_paused),
            Self::Annotation(kind, name, value) => site.set_pause_annotation(kind, name, is_paused.then_some(value)),
        }
    }
}

#[test]
fn nothing_is_written_while_paused() {
    let pauses = [
        Pause::ClusterSpec,
        Pause::Annotation("Cluster", RELEASE, ""),
        Pause::Annotation(CONTROL_PLANE, RELEASE, "false"),
        Pause::Annotation(KIND, TEMPLATE, ""),
    ];
    each_row_at_once(pauses, |pause| {
        let site = STAND.site();
        site.apply("").did("created");

        pause.set(&site, true);
        let mut waiting = site.assert_no_writes_or_events(|| {
            site.short_apply(CHANGED).json().run().failed(4, "Paused");
            site.apply("version: v1.31").failed(5, "VersionSkew");
            let mut agent = site.start_apply(CHANGED);
            agent.await_log("is paused");
            agent
        });

        pause.set(&site, false);
        waiting.finish().did("replaced");
    });
}

#[test]
fn rbac_that_arrives_a_moment_late_is_forgiven() {
    let site = STAND.site();
    site.put("ServiceAccount", "late", json!({}));
    let namespace = &site.namespace;
    let admin_binding = format!("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/{namespace}");
    let subject = json!({"kind": "ServiceAccount", "name": "late", "namespace": namespace});

    let mut agent = site.agent("apply", "").by_account("late").json().start();
    agent.await_log("not permitted");
    site.admin.patch(&admin_binding, &json!({"subjects": [subject]}));

    agent.finish().did("created");
}

#[test]
fn an_apiserver_that_keeps_failing_exits_1_at_the_timeout() {
    let site = STAND.site();

    let (finished, proxy) = run_intercepted(&site, site.short_apply("").json(), |_, _| Fault::Status(503));

    finished.failed(1, "Unavailable").says("HTTP 503");
    assert!(proxy.calls().len() < 100, "retries back off");
}

#[test]
fn a_kubelet_waits_until_the_control_plane_runs_its_minor() {
    let site = STAND.site();
    let control_plane_at = |wanted: &str, running: &str| {
        site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"version": wanted}}));
        site.set_status(CONTROL_PLANE, RELEASE, json!({"version": running}));
    };
    control_plane_at("v1.35.6", "v1.34.9");
    site.apply("version: v1.34").did("created");
    let old = site.template();

    let preview = site.dry_run("version: v1.35").json().run();
    preview
        .failed(4, "Waiting")
        .says("still upgrading from v1.34.9 to v1.35.6");
    site.render("", "version: v1.35").exits(0);
    site.check("version: v1.35").says("still upgrading");
    let mut agent = site.start_apply("version: v1.35");
    agent.await_log("still upgrading");
    assert_eq!(site.template(), old);

    control_plane_at("v1.35.6", "v1.35.6");
    agent.finish().did("replaced");
}

#[test]
fn a_restore_that_brings_the_cluster_back_last_replaces_nothing() {
    let site = STAND.site();
    let own_subnets = json!({"paused": false, "clusterNetwork": {"pods": {"cidrBlocks": ["10.7.0.0/16"]}}});
    site.put("Cluster", RELEASE, json!({"spec": own_subnets}));
    site.put_deployment(TEMPLATE);
    site.apply("rollout: onChange").did("created");
    site.delete("Cluster", RELEASE);

    site.assert_no_writes(|| {
        let mut agent = site.start_apply("rollout: onChange");
        agent.await_log("waiting: Cluster");
        site.put("Cluster", RELEASE, json!({"spec": own_subnets}));
        agent.finish().did("unchanged")
    });
}

#[test]
fn the_deployment_is_awaited_where_it_tells_what_the_workers_run_on() {
    each_row(
        [("Kubevirt", false), ("VSphere", true)],
        |(infrastructure, is_outside)| {
            let site = STAND.site();
            site.put_service(RELEASE, json!({"type": "LoadBalancer"}));
            site.set_status(
                "Service",
                RELEASE,
                json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}),
            );
            let mut agent = site.start_apply("");
            agent.await_log("waiting: MachineDeployment");
            site.assert_untouched();

            let mut machine = site.machine_spec(KIND, TEMPLATE);
            machine["infrastructureRef"]["kind"] = format!("{infrastructure}MachineTemplate").into();
            let spec = json!({"clusterName": RELEASE, "selector": {}, "template": {"spec": machine}});
            site.put("MachineDeployment", TEMPLATE, json!({"spec": spec}));

            agent.finish().did("created");
            assert_eq!(site.address_in_config() == "192.0.2.7", is_outside);
            for only_inside in ["kube-dns", "u1.medium"] {
                assert_eq!(site.requests_for(only_inside).is_empty(), is_outside, "{only_inside}");
            }
        },
    );
}

#[test]
fn an_account_that_may_not_watch_is_told_so_and_reads_again_instead() {
    let site = STAND.site();
    site.account("short", "", "", without("watch", "secrets", TALOS_SECRETS));
    site.delete("Secret", TALOS_SECRETS);

    let mut agent = site.agent("apply", "").by_account("short").json().start();
    agent.await_log("not permitted to watch secrets named kubernetes-demo-talos-secrets");
    site.put_secret(TALOS_SECRETS, &TOKENS);

    agent.finish().did("created");
}
