//! `watch --config-map`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Watcher, assert_deleted_template_stays_away};
use crate::harness::*;

#[test]
#[ignore = "slow: runs the agent many times"]
fn after_each_kind_of_bad_edit_the_last_good_file_stays_in_force() {
    let bad_edits = [
        "installDisk: sdc",
        "talos: {patches: [{machine: {sysctls: {a.b: {$patch: delete}}}}]}",
    ];
    each_row(bad_edits, |bad_edit| {
        let site = STAND.site();
        site.store_pool_file("");
        let mut watcher = Watcher::ready(&site, site.follower("watch"));
        site.store_pool_file(CHANGED);
        site.await_config("/dev/sdb");

        site.store_pool_file(bad_edit);
        watcher.process.await_log("kept the last good pool file");
        watcher.await_readiness(503);
        site.delete(KIND, TEMPLATE);
        site.await_config("/dev/sdb");
        assert_eq!(watcher.process.log().matches("the pool file changed").count(), 2);

        // Going back to the very file that is in force is an edit too.
        site.store_pool_file(CHANGED);
        watcher.await_readiness(200);
        site.store_pool_file("installDisk: /dev/sdc");
        site.await_config("/dev/sdc");
        watcher.stop(&site);
    });
}

#[test]
fn it_writes_nothing_while_the_config_map_is_gone() {
    let site = STAND.site();
    site.store_pool_file("");
    let mut watcher = Watcher::ready(&site, site.follower("watch"));
    eventually("the create's Event", || site.list("Event").len() == 1);

    site.delete("ConfigMap", POOL_CONFIG_MAP);
    watcher.process.await_log("is gone");
    watcher.await_readiness(503);
    assert_deleted_template_stays_away(&site, &watcher);

    site.store_pool_file(CHANGED);
    site.await_config("/dev/sdb");
    watcher.await_readiness(200);
}

#[test]
fn a_pass_finds_the_new_file_when_its_watch_does_not() {
    let site = STAND.site();
    site.store_pool_file("");
    let is_cut = Arc::new(AtomicBool::new(false));
    let is_cut_for_rule = Arc::clone(&is_cut);
    let proxy = Proxy::start(&STAND.server, move |call| {
        if call.path.contains("configmaps") && call.path.contains("watch=true") {
            is_cut_for_rule.store(true, Ordering::SeqCst);
            return Fault::Hang;
        }
        Fault::None
    });
    let watcher = Watcher::ready(&site, site.follower("watch").via(&proxy));
    eventually("its watch to hang", || is_cut.load(Ordering::SeqCst));

    site.store_pool_file(CHANGED);
    site.delete(KIND, TEMPLATE);

    let first_template = until("a template", || site.get(KIND, TEMPLATE));
    assert_eq!(
        parse(data_of(&first_template))["machine"]["install"]["disk"],
        "/dev/sdb"
    );
    assert_eq!(watcher.metric(r#"runs_total{outcome="failed",reason="Superseded"}"#), 0);
}

#[test]
fn after_an_edit_that_loads_but_cannot_be_served_it_still_follows_the_address() {
    let site = STAND.site();
    site.store_pool_file(CHANGED);
    let mut watcher = Watcher::ready(&site, site.follower("watch"));

    site.store_pool_file("talos: {registryConfig: {a.io: {authSecretName: logn}}}");
    watcher.process.await_log("kept the last good pool file");
    assert_eq!(watcher.metric("pool_file_valid"), 0);
    site.await_config(&site.move_address());
    assert_eq!(site.install_disk(), "/dev/sdb");

    site.put_secret("logn", &[("username", "puller"), ("password", PASSWORD)]);
    site.await_config("puller");
    eventually("the edit to count", || watcher.metric("pool_file_valid") == 1);
}
