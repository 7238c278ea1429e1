//! A ResourceQuota on templates. The apiserver enforces it, and the test counts as its controller would.

use super::site_with_template;
use crate::harness::*;

const COUNT: &str = "count/talosconfigtemplates.bootstrap.cluster.x-k8s.io";

/// Returns once the apiserver's admission has seen the new numbers.
fn set_quota(site: &Site, used: u32, hard: u32) {
    let limit = json!({COUNT: hard.to_string()});
    let status = json!({"hard": limit, "used": {COUNT: used.to_string()}});
    site.put("ResourceQuota", "templates", json!({"spec": {"hard": limit}}));
    site.set_status("ResourceQuota", "templates", status);

    let probe = json!({"apiVersion": site.stand.crds.api_version(KIND), "kind": KIND, "metadata": {"name": "probe"}});
    let path = format!("{}?dryRun=All", site.path(KIND, ""));
    eventually("the quota", || {
        let (status, _) = site.admin.request("POST", &path, "application/json", &probe);
        (status == 403) == (used == hard)
    });
}

#[test]
fn a_full_quota_refuses_the_replace_and_asks_for_one_spare() {
    let (site, old) = site_with_template();
    set_quota(&site, 1, 1);

    let refused = site.apply(CHANGED).failed(5, "Denied");

    refused.says("kept the old template").says("needs one spare");
    assert_eq!(site.template(), old);
    set_quota(&site, 1, 2);
    site.apply(CHANGED).did("replaced");
}

#[test]
fn a_quota_that_is_slow_to_notice_the_delete_does_not_bring_the_old_template_back() {
    let (site, _) = site_with_template();
    let controller = site.clone();
    let creates = std::sync::atomic::AtomicUsize::new(0);
    let rule = move |call: &Call, _| {
        if call.creates_template() {
            match creates.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
                0 => set_quota(&controller, 2, 2),
                3 => set_quota(&controller, 1, 2),
                _ => {}
            }
        }
        Fault::None
    };

    apply_intercepted(&site, CHANGED, rule).did("replaced");

    assert_eq!(site.install_disk(), "/dev/sdb");
}
