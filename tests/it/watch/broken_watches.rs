//! `watch` when the apiserver's watches break.

use std::sync::{Arc, Mutex, OnceLock};

use super::{Watcher, assert_follows_a_new_address, assert_follows_a_new_ca};
use crate::harness::*;

fn watches_the_ca(call: &Call) -> bool {
    call.path.contains("watch=true") && call.path.contains("talos-ca")
}

#[test]
fn it_survives_expired_and_broken_watches() {
    let site = STAND.site();
    let faults = Mutex::new([Fault::Status(500), Fault::DropBefore, Fault::Status(410)].into_iter());
    let proxy = Proxy::start(&STAND.server, move |call| {
        if !watches_the_ca(call) {
            return Fault::None;
        }
        faults.lock().unwrap().next().unwrap_or(Fault::None)
    });

    let _watcher = Watcher::ready(&site, site.agent("watch", "").via(&proxy));
    let is_working_watch = |call: &Call| watches_the_ca(call) && call.status == Some(200);
    eventually("a watch that works", || proxy.calls().iter().any(is_working_watch));

    assert_follows_a_new_ca(&site);
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn it_survives_an_apiserver_restart() {
    let stand = Stand::start(Crds::default());
    let site = stand.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));

    stand.server.halt();
    stand.server.resume();

    assert_follows_a_new_address(&site);
    watcher.stop(&site);
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn a_change_that_comes_with_a_new_crd_version_is_not_missed() {
    let stand = Stand::start(Crds::default());
    let both_versions = ["v1beta1", "v1beta2"];
    stand.install(&[stand::crds::schemaless("cluster.x-k8s.io", "Cluster", &both_versions)]);
    let site = stand.site();

    // The watch on the old version delivers nothing, and then finds that version gone.
    let upgraded = Arc::new(OnceLock::new());
    let upgraded_for_rule = Arc::clone(&upgraded);
    let proxy = Proxy::start(&stand.server, move |call| {
        let is_old_version = call.path.contains("/v1beta2/") && call.path.contains("/clusters");
        if is_old_version && call.path.contains("watch=true") {
            upgraded_for_rule.wait();
        }
        match upgraded_for_rule.get() {
            Some(()) if is_old_version => Fault::Status(404),
            _ => Fault::None,
        }
    });
    let _watcher = Watcher::ready(&site, site.agent("watch", "").via(&proxy));
    let watches_the_cluster = |call: &Call| call.path.contains("/clusters") && call.path.contains("watch=true");
    eventually("the old watch", || proxy.calls().iter().any(watches_the_cluster));

    let new_domain = json!({"spec": {"clusterNetwork": {"serviceDomain": "upgraded.test"}}});
    site.patch("Cluster", RELEASE, new_domain);
    upgraded.set(()).unwrap();

    site.await_config("upgraded.test");
}
