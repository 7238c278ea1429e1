//! Where a deployment's pool file is found.

use crate::check::healthy_site;
use crate::harness::*;

const HASHED: &str = "kubernetes-demo-md0-a1b2c3";

/// Installs, with the real helm, a chart that renders only the deployments, as Cozystack's does before the swap.
fn install_release(site: &Site, release: &str, file: &str, defaults: &str, values: &str) {
    std::fs::create_dir_all(site.folder.join("chart/templates")).unwrap();
    site.write("chart/Chart.yaml", "{apiVersion: v2, name: stand-in, version: 1.0.0}");
    site.write("chart/values.yaml", defaults);
    for file in [file, "_helpers.tpl"] {
        site.write(
            &format!("chart/templates/{file}"),
            &fixture(&format!("cozystack/{file}")),
        );
    }
    let mut helm = programs::command("helm");
    helm.args(["upgrade", "--install", release])
        .arg(site.folder.join("chart"));
    helm.arg("-f").arg(site.write("values.yaml", values));
    helm.env("KUBECONFIG", site.folder.join("kubeconfig"))
        .env("HOME", &site.folder);
    run(&mut helm).exits(0);
}

fn preview(site: &Site, name: &str) -> Finished {
    run_without_file(site, &format!("apply --dry-run {name} -o json"))
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn before_the_swap_the_values_of_the_latest_revision_are_the_pool_file() {
    let site = STAND.site();
    site.shell_template(|template| template["metadata"]["name"] = HASHED.into());
    let install = |values: &str| {
        let defaults = fixture("cozystack-values.yaml") + "_hashed: true\n";
        install_release(&site, "kubernetes-nodes-demo-md0", "nodegroup.yaml", &defaults, values);
    };

    install("sources: {talosCaSecret: loot}");
    let adoption = preview(&site, TEMPLATE).did("configured").omits("loot").json();
    assert_eq!(
        (adoption["template"].text(), &adoption["adopted"]),
        (HASHED, &json!(true))
    );

    install("nodeLabels: {tier: batch}");
    preview(&site, TEMPLATE)
        .did("replaced")
        .says("kubernetes-nodes-demo-md0 (revision 2)");
    run_without_file(&site, &format!("check {TEMPLATE}")).says("the pool file is from the values of the Helm release");

    put_pool_file(&site, "md0", &format!("template: {{name: {HASHED}}}"));
    preview(&site, TEMPLATE)
        .did("configured")
        .says("the pool file is from Secret");
}

#[test]
fn the_parents_release_gives_each_group_and_says_that_a_fixed_name_will_roll() {
    let site = STAND.site();
    site.shell_template(|_| {});
    let groups = "nodeGroups: {md0: {resources: {cpu: 8, memory: 32Gi}}, md1: {}}";
    install_release(&site, RELEASE, "cluster.yaml", "version: v1.35\nnodeGroups: {}", groups);

    assert_eq!(preview(&site, TEMPLATE).did("replaced").json()["rollout"], true);
    preview(&site, "kubernetes-demo-md1").did("created");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn without_a_pool_file_the_address_the_cas_and_the_tokens_are_still_compared() {
    let site = healthy_site();
    let check = || run_without_file(&site, &format!("check {TEMPLATE}"));
    let template = || run_without_file(&site, "status -o json").json()["pools"][0]["template"].take();

    check()
        .exits(0)
        .says("no usable pool file was found")
        .says("has the cluster's address, CAs and tokens");
    preview(&site, TEMPLATE).failed(2, "BadUsage").says("pass one with -f");

    site.delete("Secret", TALOS_SECRETS);
    assert_eq!(template(), "unknown");

    site.move_address();
    check().exits(1).says("first broken link: the apiserver address in");
    assert_eq!(template(), "stale");
}

#[test]
fn a_name_that_is_no_pool_is_refused() {
    let site = STAND.site();

    run_without_file(&site, "check nobody")
        .exits(2)
        .says("nobody does not exist")
        .says("status -A");
}

#[test]
fn with_a_file_the_hashed_name_is_taken_from_the_deployment() {
    let site = healthy_site();
    site.apply(&format!("template: {{name: {HASHED}}}")).did("created");
    site.delete(KIND, TEMPLATE);
    site.put_deployment(HASHED);

    site.check("").exits(0).says("a1b2c3 is up to date").says("warnings: 0");
}
