//! A pool with a machineconfig of its own, against the apiserver.

use crate::harness::*;

/// The pool file, with `more` under `machine`.
fn pool_file(more: &str) -> String {
    let config = fixture("own-config.yaml").replace("# MORE", more);
    json!({"machineConfig": config, "rollout": "onChange"}).to_string()
}

#[test]
fn a_template_of_ones_own_is_adopted_and_then_follows_the_cluster() {
    let site = STAND.site();
    let values = pool_file("");
    let own = site.render("-o machineconfig", &values).exits(0).stdout;
    let theirs = site.shell_template(|template| {
        template["spec"]["template"]["spec"]["data"] = format!("# by hand\n{own}").into();
    });
    site.put_deployment(TEMPLATE);

    site.apply(&values).did("configured");
    assert_eq!(site.uid(), theirs["metadata"]["uid"]);
    site.assert_no_writes(|| site.apply(&values).did("unchanged"));
    site.check(&values).says("is up to date");

    site.move_address();
    site.check(&values).exits(1).says("the apiserver address in");
    site.apply(&values).did("replaced");
    assert_eq!(site.address_in_config(), site.address());
    assert!(site.rollout_trigger().is_string());
}

#[test]
fn watch_follows_the_cluster_with_it() {
    let site = STAND.site();
    let mut watcher = site.agent("watch", &pool_file("")).start();
    watcher.await_log("done: create");

    let address = site.move_address();

    watcher.await_log("done: replace");
    assert_eq!(site.address_in_config(), address);
}

#[test]
fn its_own_secrets_are_masked_and_so_are_the_clusters_wherever_it_puts_them() {
    let site = STAND.site();
    let with_secrets = |password: &str| {
        let login = format!("registries: {{config: {{a.io: {{auth: {{username: a, password: {password}}}}}}}}}");
        pool_file(&format!("{login}\n  nodeAnnotations: {{a: '${{CLUSTER_SECRET}}'}}"))
    };
    site.apply(&pool_file("")).did("created");
    let secret = site.secret(TALOS_SECRETS, "clusterSecret");

    site.dry_run(&with_secrets("first-password"))
        .run()
        .says("nodeAnnotations")
        .omits("first-password")
        .omits(&secret);
}

#[test]
fn the_dns_service_is_read_only_for_a_config_that_names_it_and_an_instance_type_never_by_default() {
    let site = STAND.site();
    let permissions = |more: &str| site.agent("permissions", &pool_file(more)).run().exits(0);

    permissions("").omits("kube-dns").omits("u1.medium");
    permissions("env: {A: ${COREDNS_IP}}").says("kube-dns");
}
