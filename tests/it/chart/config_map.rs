//! A pool file that is stored in the cluster. `--secret` and `--config-map` share one reader.

use crate::harness::*;

const OLD: &str = "installDisk: /dev/old";
const NEW: &str = "installDisk: /dev/new";

/// Starts an `apply` on these values, which waits until the site has its tokens again.
fn start_waiting_apply(site: &Site, values: &str) -> Running {
    site.store_pool_file(values);
    site.delete("Secret", TALOS_SECRETS);
    let mut agent = site.follower("apply").json().start();
    agent.await_log("waiting: Secret");
    agent
}

/// Runs `apply` on [`OLD`], and stores `values` just before its create takes effect.
fn apply_superseded_at_its_create(site: &Site<'static>, values: &'static str) -> Finished {
    site.store_pool_file(OLD);
    let rival = site.clone();
    let rule = just_before(Call::creates_template, move || rival.store_pool_file(values));
    let (finished, _proxy) = run_intercepted(site, site.follower("apply").json(), rule);
    finished
}

#[test]
#[ignore = "slow: runs helm"]
fn every_command_reads_it_as_it_would_the_file() {
    let site = STAND.site();
    let text = "\u{feff}cluster: demo\r\npool: own\r\nnodeLabels: {a: b}\r\n";
    site.put("ConfigMap", POOL_CONFIG_MAP, json!({"data": {"pool.yaml": text}}));

    site.follower("apply --dry-run").run().exits(0).says("demo-own created");
    site.follower("apply").json().run().did("created");
    site.apply(text).did("unchanged");
    site.follower("check").run().says("configmaps named pool-file");
    let rendered = site.follower("render").start().finish().exits(0);
    assert_eq!(rendered.stdout, site.render("", text).stdout);

    site.patch("ConfigMap", POOL_CONFIG_MAP, json!({"data": {"pool": "keyed"}}));
    site.follower("permissions").run().exits(0).says("demo-keyed");
    site.follower("permissions --pool flag")
        .run()
        .exits(0)
        .says("demo-flag");
}

#[test]
fn each_mistake_names_the_config_map() {
    let site = STAND.site();
    let dry_run = |flags: &str| site.follower(&format!("apply --dry-run {flags}")).json().run();
    let name = format!("ConfigMap {}/{POOL_CONFIG_MAP}", site.namespace);

    dry_run("").failed(4, "Waiting").says(&format!("{name} does not exist"));

    site.put("ConfigMap", POOL_CONFIG_MAP, json!({"data": {"pool.yml": ""}}));
    dry_run("")
        .failed(2, "InvalidPool")
        .says(&format!("{name}: has no key pool.yaml"));

    site.store_pool_file("installDisk: sdb");
    dry_run("")
        .failed(2, "InvalidPool")
        .says(&format!("{name}:2: installDisk"));
    dry_run("-n default").failed(4, "Waiting").says("ConfigMap default/");

    site.least_account("for-files", "");
    let refused = site.follower("apply --dry-run").by_account("for-files").json().run();
    refused.failed(5, "Forbidden").says("get configmaps named pool-file");
    site.assert_untouched();
}

#[test]
fn apply_waits_for_a_config_map_that_is_yet_to_come() {
    let site = STAND.site();
    let mut agent = site.follower("apply").json().start();
    agent.await_log("waiting: ConfigMap");

    site.store_pool_file("");

    agent.finish().did("created");
}

#[test]
#[ignore = "slow: runs helm"]
fn a_waiting_run_goes_on_with_the_new_file_and_writes_nothing_of_the_old() {
    let site = STAND.site();
    let mut agent = start_waiting_apply(&site, &format!("{OLD}\nbrandNewChartKey: 1"));

    site.store_pool_file(NEW);
    agent.await_log("the pool file changed");
    site.put_secret(TALOS_SECRETS, &TOKENS);

    agent.finish().did("created").omits("brandNewChartKey");
    assert_eq!(site.install_disk(), "/dev/new");
    assert_eq!(site.writes().len(), 2, "the template and one Event");
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn a_new_file_does_not_move_the_deadline() {
    let site = STAND.site();
    site.store_pool_file("");
    site.delete("Secret", TALOS_SECRETS);
    let mut agent = site.follower("apply --timeout 3s").json().start();

    let mut edits = 0;
    eventually("the run to end in spite of the edits", || {
        edits += 1;
        site.store_pool_file(&format!("# {edits}"));
        !agent.is_alive()
    });

    let finished = agent.finish().says("the pool file changed");
    assert_eq!(finished.json()["action"], "failed");
    assert_ne!(finished.json()["reason"], "Superseded");
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn a_run_whose_config_map_has_gone_writes_nothing() {
    each_row_at_once([false, true], |has_finalizer| {
        let site = STAND.site();
        site.store_pool_file("bootstrap: {pki: true}");
        site.delete_talos_pki();
        site.set_cluster_paused(true);
        let timeout = SHORT_TIMEOUT.as_secs();
        let mut agent = site.follower(&format!("apply --timeout {timeout}s")).json().start();
        agent.await_log("is paused");

        if has_finalizer {
            site.add_finalizer("ConfigMap", POOL_CONFIG_MAP);
        }
        site.delete("ConfigMap", POOL_CONFIG_MAP);
        site.set_cluster_paused(false);

        agent
            .finish()
            .failed(4, "Paused")
            .says("which held the pool file, is gone");
        site.assert_untouched();
    });
}

#[test]
#[ignore = "slow: waits out the agent's grace for new permissions"]
fn a_run_that_cannot_read_its_config_map_again_writes_nothing() {
    let site = STAND.site();
    site.store_pool_file("");
    let is_first = once();
    let rule = inject(Fault::Status(401), move |call| {
        call.path.contains("configmaps") && !is_first()
    });

    let (finished, _proxy) = run_intercepted(&site, site.follower("apply").json(), rule);

    finished.failed(5, "Unauthorized");
    site.assert_untouched();
}

#[test]
#[ignore = "slow: runs helm"]
fn a_write_that_was_under_way_is_followed_by_the_new_files_and_both_are_reported() {
    let site = STAND.site();

    let report = apply_superseded_at_its_create(&site, NEW).did("replaced").json();

    let changes = report["changes"].items();
    assert!(changes[0].text().starts_with("create "), "{changes:?}");
    assert!(changes[1].text().starts_with("replace "), "{changes:?}");
    assert_eq!(site.install_disk(), "/dev/new");
}

#[test]
fn an_invalid_new_file_fails_the_run_and_the_report_keeps_what_was_written() {
    let site = STAND.site();

    let finished = apply_superseded_at_its_create(&site, "installDisk: new");

    let report = finished.failed(2, "InvalidPool").json();
    assert_eq!(report["changes"].items().len(), 1);
}

#[test]
#[ignore = "slow: runs helm"]
fn the_action_is_about_the_template_that_the_new_file_names() {
    let site = STAND.site();
    site.apply("template: {name: other}").did("created");

    let finished = apply_superseded_at_its_create(&site, "template: {name: other}");

    assert_eq!(finished.did("configured").json()["template"], "other");
}

#[test]
fn a_secret_reads_as_the_file_would_and_is_followed() {
    let site = STAND.site();
    let store = |values: &str| {
        site.put_secret(
            "file",
            &[("pool.yaml", &format!("\u{feff}cluster: demo\r\npool: md0\r\n{values}"))],
        )
    };
    store(OLD);
    let mut watch = binary();
    watch
        .args(["watch", "--secret", "file"])
        .env("KUBECONFIG", site.folder.join("kubeconfig"));
    let _watcher = Running::start(&mut watch);
    site.await_config("/dev/old");

    store(NEW);

    site.await_config("/dev/new");
    site.patch("Secret", "file", json!({"data": {"pool.yaml": "YTog6Q=="}}));
    run_without_file(&site, "apply --secret file")
        .exits(2)
        .says("save it as UTF-8");
}

#[test]
fn apply_and_render_find_the_charts_file_by_the_deployments_name() {
    let site = STAND.site();
    let of_release_0_2 = json!({
        "metadata": {"labels": {"app.kubernetes.io/name": "talos-reconcile"}},
        "data": {"pool": "md0", "pool.yaml": format!("cluster: demo\n{OLD}")},
    });
    let apply = || run_without_file(&site, &format!("apply {TEMPLATE} -o json"));
    apply().failed(2, "BadUsage").says("our chart has stored no pool file");

    site.put("ConfigMap", "md0-agent", of_release_0_2);
    apply().did("created");
    assert_eq!(site.install_disk(), "/dev/old");

    put_pool_file(&site, "md0", NEW);
    apply().did("replaced");
    let mut render = binary();
    render
        .args(["render", TEMPLATE])
        .env("KUBECONFIG", site.folder.join("kubeconfig"));
    assert_eq!(run(&mut render).exits(0).stdout, site.render("", NEW).stdout);
}
