//! `watch -A` and `watch --all`: one agent for every labelled deployment.

mod boundaries;
mod rollouts;
mod settings;

use std::time::Duration;

use crate::harness::*;

fn healthy_site() -> Site<'static> {
    let site = STAND.site();
    site.make_healthy();
    site
}

#[test]
fn a_labelled_pool_is_served_as_its_own_job_would_and_left_in_place_without_the_label() {
    let site = healthy_site();
    site.put_machine_group("MachineDeployment", "unlabelled", "unlabelled");
    let agent = FleetAgent::start(&site, "");

    put_labelled(&site, "md0");
    agent.await_gauge("can_scale", TEMPLATE, 1);
    site.apply("").did("unchanged");
    site.await_config(&site.move_address());
    assert_eq!(site.get(KIND, "unlabelled"), None);

    site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": null}));
    agent.await_gauge("can_scale", TEMPLATE, -1);
    site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": false}));
    agent.await_gauge("can_scale", TEMPLATE, 0);

    let template = site.template();
    set_labels(&site, TEMPLATE, json!({"talos-reconcile/managed": null}));
    eventually("its series to go", || !agent.metrics().contains(TEMPLATE));
    site.move_address();
    let witness = put_labelled(&site, "witness");
    eventually("another pool", || config_of(&site, &witness).contains(&site.address()));
    assert_eq!(site.template(), template);
    agent.stop(&site);
}

#[test]
fn a_pool_that_lacks_an_input_cannot_scale_and_says_so_on_its_deployment() {
    let site = healthy_site();
    site.delete("Secret", TALOS_CA);
    put_labelled(&site, "md0");

    let agent = FleetAgent::start(&site, "");

    agent.await_gauge("can_scale", TEMPLATE, 0);
    await_warning(&site, TEMPLATE, "talos-ca does not exist");
    site.install_parent(RELEASE);
    site.await_config(&site.address());
}

#[test]
fn nothing_is_written_in_a_pause() {
    let site = healthy_site();
    site.set_cluster_paused(true);
    put_labelled(&site, "md0");

    let mut agent = FleetAgent::start(&site, "");

    agent.process.await_log("is paused");
    agent.await_gauge("can_scale", TEMPLATE, 0);
    site.assert_untouched();
    site.set_cluster_paused(false);
    site.await_config(&site.address());
}

#[test]
#[ignore = "slow: waits to see that nothing happens"]
fn at_rest_there_are_only_the_watches_and_as_many_for_six_pools_as_for_one() {
    let watches = [1, 6].map(|count| {
        let site = healthy_site();
        let pools: Vec<String> = (0..count)
            .map(|number| put_labelled(&site, &format!("p{number}")))
            .collect();
        let agent = FleetAgent::start(&site, "");
        for pool in &pools {
            agent.await_gauge("can_scale", pool, 1);
        }

        eventually("a rest", || {
            let before = site.requests().len();
            std::thread::sleep(Duration::from_secs(5));
            site.requests().len() == before
        });
        site.requests()
            .iter()
            .filter(|request| request["verb"] == "watch")
            .count()
    });

    assert_eq!(watches, [11, 11]);
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn an_apiserver_that_dies_under_load_costs_no_template_and_no_change() {
    let stand = Stand::start(Crds::default());
    let sites = [stand.site(), stand.site()];
    let mut pools = Vec::new();
    for site in &sites {
        pools.extend((0..15).map(|number| (site, put_labelled(site, &format!("p{number}")))));
    }
    let agent = FleetAgent::with_kubeconfig(&sites[0], "-A", "kubeconfig");
    let await_addresses = || {
        for (site, pool) in &pools {
            eventually(pool, || {
                config_of(site, pool).contains(&format!("{:?}", site.address()))
            });
        }
    };
    await_addresses();

    for site in &sites {
        site.move_address();
    }
    eventually("the first replace", || agent.process.log().contains("done: replace"));
    stand.server.halt();
    stand.server.resume();
    await_addresses();

    sites[1].delete(KIND, &pools[29].1);
    await_addresses();
    agent.stop(&sites[0]);
}

#[test]
fn bad_flags_and_a_bad_file_of_its_own_are_refused_at_the_start() {
    let site = STAND.site();
    let file = site.write("own.yaml", "instancetype: a");

    run_without_file(&site, "watch --all --selector a==(")
        .exits(2)
        .says("--selector is refused");
    run_without_file(&site, &format!("watch -A -f {}", file.display()))
        .exits(2)
        .says("did you mean instanceType?");
    run_without_file(&site, "watch -A --pool a").exits(2);
    site.agent("watch --max-rollouts 2", "").run().exits(2);
}
