//! What is another namespace's, another pool's or another agent's stays so.

use super::*;

#[test]
#[ignore = "slow: runs many pools"]
fn a_pools_file_reaches_nothing_that_is_not_the_pools_and_costs_no_other() {
    let site = healthy_site();
    let neighbour = healthy_site();
    let elsewhere = &neighbour.namespace;
    let rows = [
        (format!("namespace: {elsewhere}"), "namespace: is tenant-"),
        (
            format!("sources: {{dnsNamespace: {elsewhere}, dnsService: {RELEASE}}}"),
            "is outside the pool's namespace",
        ),
        (format!("template: {{name: {TEMPLATE}}}"), "template.name: is"),
        (
            format!("sources: {{machineDeployment: {TEMPLATE}}}"),
            "sources.machineDeployment: is",
        ),
        ("pool: md0".to_owned(), "pool: is md0"),
        ("a: [".to_owned(), "-settings"),
        ("a".repeat(900_000), "-settings"),
        (
            format!(
                "talos: {{patches: ['machine: {{certSANs: [{}]}}']}}",
                "a, ".repeat(80_000)
            ),
            "past the limit of 5000 values",
        ),
    ];
    let mut pools = Vec::new();
    for (number, (values, words)) in rows.iter().enumerate() {
        let pool = put_labelled(&site, &format!("p{number}"));
        put_settings(&site, "MachineDeployment", &pool, values);
        pools.push((pool, words));
    }
    put_labelled(&site, "md0");

    let agent = FleetAgent::start(&site, "");

    agent.await_gauge("can_scale", TEMPLATE, 1);
    for (pool, words) in pools {
        await_warning(&site, &pool, words);
        agent.await_gauge("can_scale", &pool, 0);
    }
    assert_eq!(site.list(KIND).len(), 1);
    assert!(
        site.requests()
            .iter()
            .all(|request| request["objectRef"]["namespace"] != *elsewhere)
    );
}

#[test]
fn a_deployment_cannot_take_the_template_that_another_refers_to() {
    let site = healthy_site();
    site.put_deployment(TEMPLATE);
    let of_shell_job = site.shell_template(|_| {});
    let _agent = FleetAgent::start(&site, "");
    let intrude = |name: &str| {
        site.put_machine_group("MachineDeployment", name, TEMPLATE);
        put_settings(&site, "MachineDeployment", name, CHANGED);
        set_labels(&site, name, json!({"talos-reconcile/managed": "true"}));
    };

    intrude("later");
    await_warning(&site, "later", &format!("is that of the deployment {TEMPLATE}"));
    assert_eq!(site.template(), of_shell_job);

    put_labelled(&site, "md0");
    eventually("the adoption", || {
        site.template()["metadata"]["labels"]["talos-reconcile/pool"] == "md0"
    });
    intrude(&format!("{RELEASE}-other"));
    await_warning(&site, &format!("{RELEASE}-other"), "so it is another pool's");
    intrude("md0");
    await_warning(&site, "md0", &format!("is that of the deployment {TEMPLATE}"));
    assert_eq!(site.uid(), of_shell_job["metadata"]["uid"]);
}

#[test]
fn a_pool_that_has_a_release_of_the_chart_is_left_to_it_until_that_is_gone() {
    let site = healthy_site();
    put_pool_file(&site, "md0", CHANGED);
    put_labelled(&site, "md0");

    let _agent = FleetAgent::start(&site, "");

    await_warning(&site, TEMPLATE, "is left to the release of our chart");
    assert_eq!(site.get(KIND, TEMPLATE), None);
    run_without_file(&site, &format!("check {TEMPLATE}")).says("is left to the release of our chart");
    site.delete("Secret", "md0-agent");
    site.await_config("/dev/vda");
}

#[test]
fn of_two_agents_that_select_one_pool_the_first_keeps_it_for_as_long_as_it_selects_it() {
    let site = healthy_site();
    put_labelled(&site, "md0");
    set_labels(&site, TEMPLATE, json!({"a": "1", "b": "1"}));
    site.write("a.yaml", "installDisk: /dev/first");
    site.write("b.yaml", "installDisk: /dev/second");
    let first = FleetAgent::start(&site, "--selector a -f a.yaml");
    site.await_config("/dev/first");

    let _second = FleetAgent::start(&site, "--selector b -f b.yaml");

    await_warning(&site, TEMPLATE, "had it first");
    assert_eq!(site.install_disk(), "/dev/first");
    set_labels(&site, TEMPLATE, json!({"a": null}));
    site.await_config("/dev/second");
    eventually("the first to drop it", || !first.metrics().contains(TEMPLATE));
}

#[test]
fn a_forged_claim_gets_no_other_secret_read_as_settings() {
    let site = healthy_site();
    let neighbour = STAND.site();
    put_pool_file(&neighbour, "md0", "installDisk: /dev/theirs");
    put_labelled(&site, "md0");
    let claim = json!({"hasFile": true, "secret": [neighbour.namespace, "md0-agent"]});
    site.patch(
        "MachineDeployment",
        TEMPLATE,
        json!({"metadata": {"annotations": {"talos-reconcile/agent": claim.to_string()}}}),
    );

    run_without_file(&site, &format!("apply {TEMPLATE}")).exits(2);

    assert_eq!(site.get(KIND, TEMPLATE), None);
}

#[test]
#[ignore = "slow: runs many pools"]
fn pools_whose_tenant_hangs_hold_up_no_other() {
    let site = healthy_site();
    let hanging = Proxy::start(&STAND.server, |_| Fault::Hang);
    site.put_secret(
        "hanging",
        &[("super-admin.svc", &site.kubeconfig(hanging.url(), PASSWORD))],
    );
    for number in 0..24 {
        let pool = put_labelled(&site, &format!("p{number}"));
        put_settings(
            &site,
            "MachineDeployment",
            &pool,
            "{bootstrap: {tenant: true}, sources: {adminKubeconfigSecret: hanging}}",
        );
    }
    let _agent = FleetAgent::start(&site, "--timeout 1h");
    eventually("the others to hang", || hanging.calls().len() >= 24);

    put_labelled(&site, "md0");

    site.await_config(&site.address());
}
