//! The chart as a dependency of another.

use std::path::PathBuf;
use std::process::Command;

use super::{helm, minimal_values, restricted_site, run_job};
use crate::harness::*;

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
