//! The chart's Job and its Deployment, as real Pods.

use super::container::{self, Process, assert_ended};
use super::management::site_with_pods;
use super::node::has_condition;
use super::release::Release;
use crate::harness::*;

#[track_caller]
fn assert_confined(pod: &Value) {
    let process = Process::of(pod);
    assert_eq!(process.user(), 65532);
    assert!(process.has_read_only_root(), "the root is writable");
    assert_eq!(process.memory_limit(), (128 * 1024 * 1024).to_string());
}

fn has_event(site: &Site, text: &str) -> bool {
    let events = site.list("Event");
    events.iter().any(|event| event["message"].text().contains(text))
}

#[test]
fn the_job_creates_the_template_from_a_confined_container() {
    let site = site_with_pods();
    // The agent waits for this Secret, which leaves time to look at it.
    site.delete("Secret", TALOS_SECRETS);

    let release = Release::install(&site, "");
    assert_confined(&release.await_pod("Running"));
    site.put_secret(TALOS_SECRETS, &TOKENS);

    assert_eq!(release.await_job_end(), "CompletionsReached");
    assert_eq!(site.list("Pod").len(), 1);
    assert_ended(
        &release.await_pod("Succeeded"),
        0,
        "Created: create TalosConfigTemplate",
    );
    validate(data_of(&site.template()));
}

#[test]
fn an_invalid_pool_file_fails_the_job_without_a_retry() {
    let site = site_with_pods();

    let release = Release::install(&site, "config: {instalDisk: /dev/sdb}");

    assert_eq!(release.await_job_end(), "PodFailurePolicy");
    assert_eq!(site.list("Pod").len(), 1);
    let pod = release.await_pod("Failed");
    assert_ended(&pod, 2, "InvalidPool");
    assert_ended(&pod, 2, "instalDisk");
    assert_eq!(site.get(KIND, TEMPLATE), None);
}

#[test]
fn a_run_that_times_out_gets_another_pod() {
    let site = site_with_pods();
    site.delete("Secret", TALOS_SECRETS);

    let release = Release::install(&site, &format!("job: {{timeout: {}s}}", SHORT_TIMEOUT.as_secs()));
    assert_ended(&release.await_pod("Failed"), 4, TALOS_SECRETS);
    site.put_secret(TALOS_SECRETS, &TOKENS);

    assert_eq!(release.await_job_end(), "CompletionsReached");
    assert_ended(&release.await_pod("Succeeded"), 0, "Created");
}

#[test]
fn watch_passes_its_probes_restores_the_template_and_ends_cleanly() {
    let site = site_with_pods();
    site.delete("Secret", TALOS_SECRETS);
    let release = Release::install(&site, "mode: watch");
    let pod = release.await_pod("Running");
    let name = pod["metadata"]["name"].text();
    assert_confined(&pod);

    // It is Ready only once the pool is reconciled.
    eventually("the readiness probe to be refused", || {
        has_event(&site, "Readiness probe failed: HTTP probe failed with statuscode: 503")
    });
    site.put_secret(TALOS_SECRETS, &TOKENS);
    eventually("the Pod to be Ready", || {
        has_condition(&site.object("Pod", name), "Ready")
    });

    let config = site.config();
    site.delete(KIND, TEMPLATE);
    until("the template to be restored", || site.get(KIND, TEMPLATE));
    assert_eq!(site.config(), config);

    // The finalizer keeps the Pod's last status.
    site.add_finalizer("Pod", name);
    release.uninstall();
    let ended = release.await_pod("Succeeded");
    let status = container::status(&ended);
    assert_eq!(status["state"]["terminated"]["exitCode"], 0);
    assert_eq!(status["restartCount"], 0);
    assert!(!has_event(&site, "Liveness probe failed: HTTP probe failed"));
}

fn completed_jobs(site: &Site) -> usize {
    let jobs = site.list("Job");
    jobs.iter().filter(|job| has_condition(job, "Complete")).count()
}

#[test]
fn a_failed_upgrades_job_does_not_bring_its_values_back() {
    let site = site_with_pods();
    let release = Release::install(&site, "");
    assert_eq!(release.await_job_end(), "CompletionsReached");

    // Its Job waits for a Secret that no later revision needs, so it is certain to write last.
    let stuck = "config: {installDisk: /dev/old, sources: {talosTokenSecret: late}}";
    release.upgrade("--wait --wait-for-jobs --timeout 5s", stuck).exits(1);
    release.await_pod("Running");
    release
        .upgrade("--wait --wait-for-jobs", "config: {installDisk: /dev/new}")
        .exits(0);
    let uid = site.uid();
    site.put_secret("late", &TOKENS);

    eventually("the leftover Job to end too", || completed_jobs(&site) == 2);
    assert_eq!(site.install_disk(), "/dev/new");
    assert_eq!(site.uid(), uid);
}

#[test]
fn an_unchanged_upgrade_and_a_rollback_each_run_the_job() {
    let site = site_with_pods();
    let release = Release::install(&site, "");
    assert_eq!(release.await_job_end(), "CompletionsReached");

    let address = site.move_address();
    release.upgrade("--wait --wait-for-jobs", "").exits(0);
    assert_eq!(site.address_in_config(), address);

    let address = site.move_address();
    release.roll_back();
    assert_eq!(site.address_in_config(), address);
}

#[test]
fn in_watch_mode_an_invalid_pool_file_fails_the_upgrade_and_the_old_pod_serves_on() {
    let site = site_with_pods();
    let release = Release::install(&site, "{mode: watch, config: {installDisk: /dev/sdb}}");
    site.await_config("/dev/sdb");
    let old_pod = release.await_pod("Running");
    let name = old_pod["metadata"]["name"].text();
    eventually("the Pod to be Ready", || {
        has_condition(&site.object("Pod", name), "Ready")
    });

    let invalid = "{mode: watch, config: {installDisk: sdc}}";
    release
        .upgrade("--wait --timeout 20s", invalid)
        .exits(1)
        .says("Deployment");
    site.delete(KIND, TEMPLATE);
    site.await_config("/dev/sdb");

    release
        .upgrade("--wait", "{mode: watch, config: {installDisk: /dev/sdc}}")
        .exits(0);
    assert_eq!(site.install_disk(), "/dev/sdc");
}
