//! The pre-delete hook that releases a tenant's volumes.

use std::path::PathBuf;

use super::parent::write_parent_chart;
use super::{as_administrator, helm, minimal_values, of_kind, start_pod_of};
use crate::harness::*;
use crate::volumes::tenant::Tenant;

/// Stands for the CSI driver, which the parent's release holds.
const DRIVER: &str = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: driver}}";

/// A parent chart of this name, with the guide's line.
fn parent_with_hook(site: &Site, chart_name: &str) -> PathBuf {
    let chart = write_parent_chart(site, chart_name);
    let guides_line = &blocks_in("proxmox.md", "gotemplate")[0];
    site.write("parent/values.yaml", "talos-reconcile: {enabled: false}");
    site.write("parent/templates/volumes.yaml", guides_line);
    chart
}

fn hook_of(site: &Site, chart_name: &str, values: &Value) -> Vec<Value> {
    let chart = parent_with_hook(site, chart_name);
    let rendered = helm(site, "template kubernetes-demo", &chart, values).exits(0);
    serde_saphyr::from_multiple(&rendered.stdout).unwrap()
}

/// Runs `helm uninstall`, and plays the controller and the kubelet of its hook's Job.
///
/// Returns how the Job's Pod ended, and then how helm did.
fn uninstall(site: &Site) -> (Finished, Finished) {
    let mut helm = Running::start(as_administrator(site, "helm").args(["uninstall", "kubernetes-demo"]));
    let job = until("a Job that has not run", || {
        site.list("Job").into_iter().find(|job| job["status"] == json!({}))
    });

    let pod = start_pod_of(site, &job).finish();

    let path = site.path("Job", job["metadata"]["name"].text());
    let status = final_status(pod.code == Some(0));
    site.admin.patch(&format!("{path}/status"), &json!({"status": status}));
    (pod, helm.finish())
}

/// As the Job controller writes it.
fn final_status(has_succeeded: bool) -> Value {
    let time = "2030-01-01T00:00:00Z";
    let condition = |name: &str| json!({"type": name, "status": "True"});
    if has_succeeded {
        let conditions = [condition("SuccessCriteriaMet"), condition("Complete")];
        json!({"startTime": time, "completionTime": time, "succeeded": 1, "conditions": conditions})
    } else {
        let conditions = [condition("FailureTarget"), condition("Failed")];
        json!({"startTime": time, "failed": 1, "conditions": conditions})
    }
}

#[test]
#[ignore = "slow: starts an apiserver with controllers"]
fn an_uninstall_keeps_the_driver_until_the_volumes_are_gone() {
    let tenant = Tenant::new();
    let site = &tenant.site;
    tenant.put_claim("data", &tenant.name, "Delete");
    let chart = parent_with_hook(site, "kubernetes");
    site.write("parent/templates/driver.yaml", DRIVER);
    let values = json!({"_talosReconcile": {"releaseVolumes": {"driver": tenant.name}}});
    helm(site, "install kubernetes-demo", &chart, &values).exits(0);
    assert_eq!(site.list("Job").len(), 0);

    site.set_cluster_paused(true);
    let (pod, helm) = uninstall(site);
    pod.exits(4).says("is paused");
    helm.exits(1);
    assert!(site.get("ServiceAccount", "driver").is_some());
    assert_eq!(tenant.volumes(), ["data"]);

    site.set_cluster_paused(false);
    let (pod, helm) = tenant.with_driver(|| uninstall(site));
    pod.exits(0).omits("no Event");
    helm.exits(0);
    assert_eq!(tenant.volumes().len(), 0);
    assert_eq!(site.get("ServiceAccount", "driver"), None);
    assert!(!json!(site.list("Secret")).to_string().contains("pool.yaml"));
    for kind in ["Job", "Role"] {
        assert_eq!(site.list(kind).len(), 0, "objects of the kind {kind}");
    }
}

#[test]
fn its_role_names_each_object_and_no_tenant_value_reaches_it() {
    let site = STAND.site();
    let tenants_values = json!({"talos-reconcile": {"image": {"repository": "loot"}}});

    let manifests = hook_of(&site, "kubernetes", &tenants_values);

    assert!(!json!(manifests).to_string().contains("loot"));
    for rule in of_kind(&manifests, "Role")["rules"].items() {
        let is_for_events = rule["resources"] == json!(["events"]);
        assert!(rule["resourceNames"].is_array() || is_for_events, "{rule}");
    }
    let hook = &of_kind(&manifests, "Job")["metadata"]["annotations"];
    assert_eq!(hook["helm.sh/hook-weight"], "-10");
}

#[test]
fn a_pools_own_release_never_renders_it() {
    let site = STAND.site();

    assert_eq!(hook_of(&site, "kubernetes-nodes", &json!({})).len(), 0);
    helm(&site, "template pool", &project("deploy/chart"), &minimal_values())
        .exits(0)
        .omits("release-volumes");
}
