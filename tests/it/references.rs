//! The Cluster is the control plane's owner, whatever it is called.

use crate::harness::*;

const OWNER: &str = "production";
const SUBNET: &str = "10.7.0.0/16";

fn put_owner(site: &Site) {
    let network = json!({"pods": {"cidrBlocks": [SUBNET]}});
    let cluster = site.put("Cluster", OWNER, json!({"spec": {"clusterNetwork": network}}));
    let uid = &cluster["metadata"]["uid"];
    let owner = json!({"apiVersion": cluster["apiVersion"], "kind": "Cluster", "name": OWNER, "uid": uid});
    site.patch(
        CONTROL_PLANE,
        RELEASE,
        json!({"metadata": {"ownerReferences": [owner]}}),
    );
}

/// Its only Cluster is not named like its control plane.
fn site_with_owner() -> Site<'static> {
    let site = STAND.site();
    site.delete("Cluster", RELEASE);
    put_owner(&site);
    site
}

fn pod_subnet(site: &Site) -> Value {
    site.config()["cluster"]["network"]["podSubnets"][0].take()
}

fn pause_owner(site: &Site, is_paused: bool) {
    site.patch("Cluster", OWNER, json!({"spec": {"paused": is_paused}}));
}

#[test]
fn a_template_from_the_guessed_name_is_corrected_once() {
    let site = STAND.site();
    put_owner(&site);
    site.apply(&format!("sources: {{cluster: {RELEASE}}}")).did("created");
    assert_eq!(pod_subnet(&site), "10.243.0.0/16");

    site.apply("").did("replaced");

    assert_eq!(pod_subnet(&site), SUBNET);
    assert_eq!(
        site.template()["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"],
        OWNER
    );
    site.assert_no_writes(|| site.apply("").did("unchanged"));
    site.check("")
        .says(&format!("are those of Cluster {}/{OWNER}", site.namespace));
    site.render("", "").exits(0).says(SUBNET);
}

#[test]
fn the_owners_pause_is_awaited() {
    let site = site_with_owner();
    pause_owner(&site, true);

    let mut agent = site.start_apply("");
    agent.await_log(&format!("{OWNER} is paused"));
    site.assert_untouched();

    pause_owner(&site, false);
    agent.finish().did("created");
}

#[test]
fn watch_follows_an_owner_that_comes_later() {
    let site = STAND.site();
    let _watch = site.agent("watch", "").start();
    site.await_config("10.243.0.0/16");

    put_owner(&site);
    site.await_config(SUBNET);

    let network = json!({"pods": {"cidrBlocks": ["10.8.0.0/16"]}});
    site.patch("Cluster", OWNER, json!({"spec": {"clusterNetwork": network}}));
    site.await_config("10.8.0.0/16");
}

#[test]
fn a_role_that_does_not_reach_the_owner_is_refused_and_told_what_to_set() {
    let site = site_with_owner();
    site.least_account("by-name", "");

    let refused = site.apply_as("by-name", "").failed(5, "Forbidden");

    refused.says(&format!("set sources.cluster to {OWNER}"));
    assert_eq!(site.get(KIND, TEMPLATE), None);
    let advised = format!("sources: {{cluster: {OWNER}}}");
    site.least_account("advised", &advised);
    site.apply_as("advised", &advised).did("created");
    assert_eq!(pod_subnet(&site), SUBNET);
}

#[test]
fn a_cluster_classs_template_is_left_alone() {
    let site = STAND.site();
    let theirs = site.shell_template(|template| {
        template["metadata"]["labels"] = json!({"topology.cluster.x-k8s.io/owned": ""});
    });

    site.apply(CHANGED).failed(5, "ForeignTemplate").says("ClusterClass");

    assert_eq!(site.template(), theirs);
}
