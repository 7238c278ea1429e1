//! `--max-rollouts`.

use super::*;
use crate::check::put_machine;

const PLACE: &str = "talos-reconcile/rollout";
const FLAGS: &str = "--max-rollouts 2 -f own.yaml";

/// The pools that have been told to roll, and the ones among them that still hold a place.
fn rolled_and_rolling(site: &Site) -> (usize, Vec<String>) {
    let mut rolled = site.list("MachineDeployment");
    rolled.retain(|deployment| deployment["spec"]["rolloutAfter"].is_string());
    let rolling = rolled
        .iter()
        .filter(|deployment| deployment["metadata"]["labels"][PLACE].is_string());
    (
        rolled.len(),
        rolling
            .map(|deployment| deployment["metadata"]["name"].text().to_owned())
            .collect(),
    )
}

/// Reports as Cluster API does once a pool without replicas has been rolled.
fn report_complete(site: &Site, pool: &str) {
    let generation = site.object("MachineDeployment", pool)["metadata"]["generation"].take();
    site.set_status("MachineDeployment", pool, json!({"observedGeneration": generation}));
}

/// Waits until each agent has `waiting` pools in its queue, and returns the pools that roll.
#[track_caller]
fn await_queue(site: &Site, agents: &[FleetAgent], rolled: usize, waiting: usize) -> Vec<String> {
    until(&format!("{rolled} rollouts, and {waiting} that wait"), || {
        let is_waiting = |line: &&str| line.starts_with("talos_reconcile_rollout_waiting") && line.ends_with(" 1");
        let have_queued = agents
            .iter()
            .all(|agent| agent.metrics().lines().filter(is_waiting).count() == waiting);
        let (so_far, rolling) = rolled_and_rolling(site);
        assert!(
            so_far <= rolled && rolling.len() <= 2,
            "{so_far} were rolled, and {rolling:?} are rolling"
        );
        (have_queued && so_far == rolled).then_some(rolling)
    })
}

#[test]
#[ignore = "slow: waits for templates to be old enough"]
fn one_edit_rolls_only_so_many_at_once_with_two_replicas_and_across_a_restart() {
    let site = healthy_site();
    let pools: Vec<String> = (0..6)
        .map(|number| put_labelled(&site, &format!("md{number}")))
        .collect();
    site.write("own.yaml", "rollout: onChange");
    let agents = [FleetAgent::start(&site, FLAGS), FleetAgent::start(&site, FLAGS)];
    for pool in &pools {
        agents[0].await_gauge("can_scale", pool, 1);
        put_machine(&site, pool, pool);
    }

    site.write("own.yaml", "{rollout: onChange, installDisk: /dev/sdb}");
    let rolling = await_queue(&site, &agents, 2, 4);
    assert!(pools.iter().all(|pool| config_of(&site, pool).contains("/dev/sdb")));

    drop(agents);
    let agents = [FleetAgent::start(&site, FLAGS)];
    assert_eq!(await_queue(&site, &agents, 2, 4), rolling);

    // The counts may still be those from before the trigger, so an old Machine keeps the place too.
    let [stuck, finishing] = &rolling[..] else {
        panic!("{rolling:?}")
    };
    report_complete(&site, finishing);
    let long_ago = json!({"talos-reconcile/rollout-since": "2020-01-01T00:00:00Z"});
    site.delete("Machine", stuck);
    site.patch(
        "MachineDeployment",
        stuck,
        json!({"metadata": {"annotations": long_ago}}),
    );
    agents[0].await_gauge("rollout_stuck", stuck, 1);
    assert_eq!(await_queue(&site, &agents, 2, 4), rolling);

    site.delete("Machine", finishing);
    assert!(await_queue(&site, &agents, 3, 3).contains(stuck));
    assert_eq!(agents[0].gauge("rollout_under_way", finishing), Some(0));
}

#[test]
fn a_place_that_another_replica_reserves_at_the_same_moment_is_counted() {
    let site = healthy_site();
    put_labelled(&site, "md0");
    site.apply("rollout: onChange").did("created");
    site.write("own.yaml", "{rollout: onChange, installDisk: /dev/sdb}");
    let replica = site.clone();
    let rival = move || set_labels(&replica, &put_labelled(&replica, "rival"), json!({PLACE: "begun"}));
    let rule = just_before(|call| call.body.contains("reserved"), rival);
    let proxy = Proxy::start(&STAND.server, move |call| rule(call, 0));
    site.write("proxied", &site.kubeconfig(proxy.url(), &site.token));

    let agent = FleetAgent::with_kubeconfig(&site, "--all --max-rollouts 1 -f own.yaml", "proxied");

    agent.await_gauge("rollout_waiting", TEMPLATE, 1);
    assert_eq!(site.rollout_trigger(), Value::Null);
    eventually("the reservation to be given up", || {
        site.object("MachineDeployment", TEMPLATE)["metadata"]["labels"][PLACE].is_null()
    });
}
