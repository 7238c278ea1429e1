//! The chart as a dependency of another.

use std::path::PathBuf;
use std::process::Command;

use super::{helm, minimal_values, restricted_site, run_job};
use crate::harness::*;

/// The helpers of Cozystack's chart that the snippet of release 0.1.0 calls.
const COZYSTACK_HELPERS: &str = r#"
{{ define "kubernetes-nodes.groupName" }}md0{{ end }}
{{ define "kubernetes-nodes.talosConfigTemplateName" }}kubernetes-demo-md0{{ end }}"#;

/// Writes a chart to `parent` in the site's folder, with our chart under its `charts/`.
pub fn write_parent_chart(site: &Site, name: &str) -> PathBuf {
    let folder = site.folder.join("parent");
    std::fs::create_dir_all(folder.join("charts")).unwrap();
    std::fs::create_dir_all(folder.join("templates")).unwrap();

    let mut copy = Command::new("cp");
    copy.arg("-r").arg(project("deploy/chart"));
    copy.arg(folder.join("charts/talos-reconcile"));
    run(&mut copy).exits(0);

    let chart = json!({"apiVersion": "v2", "name": name, "version": "1.0.0"});
    site.write("parent/Chart.yaml", &chart.to_string());
    folder
}

#[test]
#[ignore = "slow: runs helm"]
fn it_works_as_a_dependency() {
    let site = restricted_site();
    let chart = write_parent_chart(&site, "kubernetes-nodes");
    let values = json!({"global": {"a": 1}, "talos-reconcile": minimal_values()});

    helm(&site, "install pool", &chart, &values).exits(0);

    run_job(&site).says(" created\n");
}

#[test]
#[ignore = "slow: runs helm"]
fn the_released_snippet_passes_a_parents_values_through() {
    let site = restricted_site();
    let chart = write_parent_chart(&site, "kubernetes-nodes");
    let cozystack_values = fixture("cozystack-values.yaml");
    let values = format!("talos-reconcile: {{enabled: false}}\n{cozystack_values}");
    site.write("parent/values.yaml", &values);
    site.write(
        "parent/templates/talos-reconcile.yaml",
        &fixture("released-cozystack-snippet.tpl"),
    );
    site.write("parent/templates/_helpers.tpl", COZYSTACK_HELPERS);
    STAND.install(&[stand::crds::schemaless("cilium.io", "CiliumNetworkPolicy", &["v2"])]);
    let theirs = site.shell_template(|_| {});

    helm(&site, "install kubernetes-nodes-demo-md0", &chart, &json!({})).exits(0);
    run_job(&site).says(" configured\n").omits("unknown key");

    let stored = super::stored_pool_file(&site);
    assert!(!stored.contains("root-host"), "the platform's other values stay out");
    assert_eq!(site.uid(), theirs["metadata"]["uid"]);
}
