//! A pool gets its Machines, whatever the agent is doing.

use crate::harness::*;
use crate::pool::*;

test_on_both_releases!(
    a_pool_scales_from_zero_with_the_agents_config,
    a_woken_pool_overtakes_one_that_is_left_to_cluster_apis_backoff,
    replaces_during_a_scale_up_leave_every_machine_with_a_whole_config,
);

fn a_pool_scales_from_zero_with_the_agents_config(cluster_api: ClusterApi) {
    let site = running_pool(cluster_api, CHANGED, 0);
    assert_eq!(site.list("Machine").len(), 0);

    site.scale(2);

    site.await_running(2, "/dev/sdb");
    for config in site.machine_configs() {
        validate(&config);
    }
    site.assert_no_writes(|| site.apply(CHANGED).did("unchanged"));
}

/// A new pool that waits for its first Machine, or a running one whose scale-up is blocked.
fn waiting_pool(cluster_api: ClusterApi, is_new: bool) -> Site<'static> {
    if is_new {
        let site = cluster(cluster_api);
        site.put_pool(TEMPLATE, VERSION, 2);
        return site;
    }
    let site = running_pool(cluster_api, "", 1);
    site.delete(KIND, TEMPLATE);
    site.scale(2);
    site
}

/// The pool that is not woken gets its template first, and is still waiting when the other has its Machines.
fn a_woken_pool_overtakes_one_that_is_left_to_cluster_apis_backoff(cluster_api: ClusterApi) {
    each_row_at_once([("new pool", true), ("blocked scale-up", false)], |(_, is_new)| {
        let sites = stand::in_parallel(&[is_new, is_new], 2, |is_new| waiting_pool(cluster_api, *is_new));
        let [left, woken] = &sites[..] else { unreachable!() };
        woken.least_account("least", "");
        stand::in_parallel(&sites, 2, |site| management(cluster_api).await_long_backoff(site));

        left.apply("wakeDeployment: false").did("created");
        woken.apply_as("least", "").did("created");

        eventually("the bootstrap data", || woken.machine_configs().len() == 2);
        assert!(left.list("Machine").len() < 2, "something else woke the pools");
        woken.await_running(2, "");
        assert_eq!(woken.revision(), 1, "the wake rolled the pool");
    });
}

fn replaces_during_a_scale_up_leave_every_machine_with_a_whole_config(cluster_api: ClusterApi) {
    let site = running_pool(cluster_api, "", 1);
    let first_uid = site.uid();

    for replicas in 2..=6 {
        site.scale(replicas);
        site.apply(&format!("installDisk: /dev/disk{replicas}")).did("replaced");
    }

    site.await_running(6, "");
    for config in site.machine_configs() {
        validate(&config);
    }
    assert_ne!(site.uid(), first_uid);
    assert_eq!(site.revision(), 1, "a replace alone rolls nothing");
    site.scale(7);
    site.await_running(7, "");
    assert!(
        site.machine_configs()
            .iter()
            .any(|config| config.contains("/dev/disk6"))
    );
}

#[test]
fn watch_does_not_bring_back_the_template_of_a_deleted_cluster() {
    let values = "rollout: onChange";
    let site = running_pool(ClusterApi::V1_10, values, 1);
    let mut watcher = site.agent("watch", values).start();
    watcher.await_log("nothing to change");

    site.assert_no_writes(|| {
        site.delete("Cluster", RELEASE);
        for (kind, name) in [("Cluster", RELEASE), (CONTROL_PLANE, RELEASE), (KIND, TEMPLATE)] {
            eventually(&format!("the {kind} to go"), || site.get(kind, name).is_none());
        }
        watcher.await_log("waiting: ");
        site.let_rest();
    });

    assert_eq!(site.get(KIND, TEMPLATE), None);
    signal(watcher.pid(), "TERM");
    keeps_secrets(&site, watcher.finish()).exits(0).omits("ERROR");
}
