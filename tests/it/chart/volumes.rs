//! The pre-delete hook that releases a tenant's volumes.

use super::parent::write_parent_chart;
use super::{helm, minimal_values, of_kind, start_pod_of};
use crate::harness::*;
use crate::volumes::tenant::Tenant;

/// What a parent chart of this name renders from the guide's line.
fn hook_of(site: &Site, chart_name: &str, values: &Value) -> Vec<Value> {
    let chart = write_parent_chart(site, chart_name);
    site.write("parent/values.yaml", "talos-reconcile: {enabled: false}");
    site.write(
        "parent/templates/volumes.yaml",
        &blocks_in("proxmox.md", "gotemplate")[0],
    );
    let rendered = helm(site, "template kubernetes-demo", &chart, values).exits(0);
    serde_saphyr::from_multiple(&rendered.stdout).unwrap()
}

#[test]
fn the_hooks_job_releases_the_volumes_under_its_own_account() {
    let tenant = Tenant::new();
    let site = &tenant.site;
    tenant.put_claim("data", &tenant.name, "Delete");
    let values = json!({
        "_talosReconcile": {"releaseVolumes": {"driver": tenant.name}},
        "talos-reconcile": {"image": {"repository": "loot"}},
    });

    let manifests = hook_of(site, "kubernetes", &values);

    assert!(!json!(manifests).to_string().contains("loot"));
    for manifest in &manifests {
        let annotations = &manifest["metadata"]["annotations"];
        let weight = if manifest["kind"] == "Job" { "-10" } else { "-11" };
        assert_eq!(
            (
                annotations["helm.sh/hook"].text(),
                annotations["helm.sh/hook-weight"].text()
            ),
            ("pre-delete", weight)
        );
        site.admin.apply(manifest);
    }
    for rule in of_kind(&manifests, "Role")["rules"].items() {
        assert!(
            rule["resourceNames"].is_array() || rule["resources"] == json!(["events"]),
            "{rule}"
        );
    }
    let job = of_kind(&manifests, "Job");
    tenant
        .with_driver(|| start_pod_of(site, job).finish())
        .exits(0)
        .omits("no Event");
    assert_eq!(tenant.volumes().len(), 0);
}

#[test]
fn a_pools_own_release_never_renders_it() {
    let site = STAND.site();

    assert_eq!(hook_of(&site, "kubernetes-nodes", &json!({})).len(), 0);
    helm(&site, "template pool", &project("deploy/chart"), &minimal_values())
        .exits(0)
        .omits("release-volumes");
}
