//! `watch`.

mod broken_watches;
mod config_map;
mod files;

use jiff::{SignedDuration, Timestamp};
use stand::client::Client;

use crate::harness::*;

/// A running `watch`, and a client for its probes and metrics.
struct Watcher {
    process: Running,
    http: Client,
}

impl Watcher {
    fn start(site: &Site, invocation: Invocation) -> Self {
        let mut process = invocation.args("--listen 127.0.0.1:0").start();
        process.await_log("watching for");

        let log = process.log();
        let (_, rest) = log.split_once("listening on ").unwrap();
        let address = rest.lines().next().unwrap();
        let http = Client::new(&format!("http://{address}"), "unused", &site.talos_ca.certificate, "");
        Self { process, http }
    }

    /// Starts, and returns after the first pass that succeeds.
    fn ready(site: &Site, invocation: Invocation) -> Self {
        let watcher = Self::start(site, invocation);
        watcher.await_readiness(200);
        watcher
    }

    fn status_of(&self, path: &str) -> u16 {
        let (status, _) = self.http.try_get(path);
        status
    }

    #[track_caller]
    fn await_readiness(&self, status: u16) {
        eventually("/readyz", || self.status_of("/readyz") == status);
    }

    /// A series that is not there yet counts as 0.
    fn metric(&self, name: &str) -> u64 {
        let metrics = self.http.get("/metrics").unwrap();
        let prefix = format!("talos_reconcile_{name} ");
        let value = metrics.text().lines().find_map(|line| line.strip_prefix(&prefix));
        value.map_or(0, |value| value.parse().unwrap())
    }

    fn passes(&self) -> u64 {
        self.metric("duration_seconds_count")
    }

    /// Starts a pass with a harmless change, and returns once that pass or an earlier one has ended.
    fn prompt_a_pass(&self, site: &Site) {
        let before = self.passes();
        let labels = json!({"prompt": Timestamp::now().as_nanosecond().to_string()});
        site.patch("Service", RELEASE, json!({"metadata": {"labels": labels}}));
        eventually("a pass", || self.passes() > before);
    }

    /// Returns once a pass has read the site as it is now, and has written all that it will.
    fn await_a_whole_pass(&self, site: &Site) {
        // A pass may be under way, with older reads.
        self.prompt_a_pass(site);
        self.prompt_a_pass(site);
        // A pass is counted before it records its Event, so only the next one shows that it is over.
        self.prompt_a_pass(site);
    }

    /// Asserts that SIGTERM ends it cleanly, and that it printed no secret.
    #[track_caller]
    fn stop(mut self, site: &Site) -> Finished {
        signal(self.process.pid(), "TERM");
        keeps_secrets(site, self.process.finish()).exits(0)
    }
}

/// Returns once another watcher has reacted to a later change, before a test asserts that its own started no pass.
///
/// Prompting the test's own watcher would not do: its debounce would merge the unwanted pass with the prompted one.
fn await_a_witness() {
    let site = STAND.site();
    let witness = Watcher::ready(&site, site.agent("watch", ""));
    witness.prompt_a_pass(&site);
}

#[track_caller]
fn assert_follows_a_new_address(site: &Site) {
    let new_address = site.move_address();
    site.await_config(&new_address);
}

#[track_caller]
fn assert_follows_a_new_ca(site: &Site) {
    let renewed = Identity::authority("renewed").certificate;
    site.put_secret(TALOS_CA, &[("tls.crt", &renewed)]);
    site.await_config(&encode(&renewed));
}

#[test]
fn it_follows_every_object_under_name_scoped_rbac() {
    let site = STAND.site();
    site.least_account("least", "");
    site.delete("Secret", TALOS_SECRETS);

    let mut watcher = Watcher::start(&site, site.agent("watch", ALL_SANS).by_account("least"));
    watcher.process.await_log("waiting");
    assert_eq!(watcher.status_of("/healthz"), 200);
    assert_eq!(watcher.status_of("/readyz"), 503);
    site.put_secret(TALOS_SECRETS, &TOKENS);
    watcher.await_readiness(200);

    let replaces = || watcher.metric(r#"runs_total{outcome="replaced"}"#);
    assert_follows_a_new_address(&site);
    // A pass that is still under way could take the next change along.
    eventually("the pass to end", || replaces() == 1);
    assert_follows_a_new_ca(&site);
    site.delete(KIND, TEMPLATE);
    site.await_config("worker");
    site.set_cert_sans(&["helm.example.com"]);
    eventually("the certSANs", || site.cert_sans().len() == 4);

    let ca_expiry = watcher.metric(r#"ca_expiry_timestamp_seconds{ca="talos"}"#);
    let last_success = watcher.metric("last_success_timestamp_seconds");
    assert_eq!(replaces(), 2);
    assert!(ca_expiry > last_success, "{ca_expiry} against {last_success}");
    assert!(last_success > 0);
    watcher.stop(&site).omits("not permitted");
}

#[test]
fn its_own_writes_and_status_changes_start_no_pass_and_a_burst_starts_few() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));

    site.set_status(CONTROL_PLANE, RELEASE, json!({"ready": true}));
    await_a_witness();
    assert_eq!(watcher.passes(), 1);

    // Several writers, so that it is still a burst when the apiserver is slow to answer each.
    let counts: Vec<String> = (0..30).map(|count| count.to_string()).collect();
    stand::in_parallel(&counts, 5, |count| {
        site.patch("Cluster", RELEASE, json!({"metadata": {"labels": {"count": count}}}))
    });
    eventually("a pass after the burst", || watcher.passes() >= 2);
    watcher.await_a_whole_pass(&site);
    let passes = watcher.passes();
    assert!((2..20).contains(&passes), "{passes} passes");
    assert_eq!(site.writes().len(), 2, "the template and one Event");
}

#[test]
fn bad_input_keeps_the_last_good_template_and_is_one_event() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));
    let good = site.template();

    site.put_secret(TALOS_CA, &[("tls.crt", "garbage")]);
    let failures = r#"runs_total{outcome="failed",reason="UnusableInput"}"#;
    eventually("retries", || watcher.metric(failures) >= 2);

    assert_eq!(site.template(), good);
    assert_eq!(site.list("Event").len(), 2, "the create and one failure");
    let log = watcher.stop(&site).stderr;
    assert_eq!(log.matches("is not a PEM certificate").count(), 1, "{log}");
}

#[track_caller]
fn assert_deleted_template_stays_away(site: &Site, watcher: &Watcher) {
    site.assert_no_writes_or_events(|| {
        site.delete(KIND, TEMPLATE);
        watcher.await_a_whole_pass(site);
    });
    assert_eq!(site.get(KIND, TEMPLATE), None);
}

#[test]
fn it_writes_nothing_while_paused_or_while_the_control_plane_is_being_deleted() {
    let site = STAND.site();
    let mut watcher = Watcher::ready(&site, site.agent("watch", ""));

    site.set_cluster_paused(true);
    watcher.process.await_log("is paused");
    assert_deleted_template_stays_away(&site, &watcher);

    site.set_cluster_paused(false);
    site.await_config("worker");

    site.add_finalizer(CONTROL_PLANE, RELEASE);
    site.delete(CONTROL_PLANE, RELEASE);
    watcher.process.await_log("is being deleted");
    assert_deleted_template_stays_away(&site, &watcher);
}

/// When the apiserver received each of the agent's writes to the control plane.
fn times_of_control_plane_writes(site: &Site) -> Vec<Timestamp> {
    let mut times = Vec::new();
    for request in site.requests() {
        let is_stored = request["verb"] == "patch" && request["responseStatus"]["code"] == 200;
        if is_stored && request["objectRef"]["resource"] == "kamajicontrolplanes" {
            times.push(request["requestReceivedTimestamp"].text().parse().unwrap());
        }
    }
    times
}

#[test]
#[ignore = "slow: waits out the agent's pauses between retries"]
fn it_backs_off_from_a_writer_that_undoes_its_work() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", "certSANs: always"));
    let undo_and_await_the_fix = || {
        let passes_before = watcher.passes();
        site.set_cert_sans(&[]);
        eventually("the certSANs", || !site.cert_sans().is_empty());
        eventually("the pass to end", || watcher.passes() > passes_before);
        eventually("its Event", || site.list("Event").len() as u64 == watcher.passes());
    };

    while !watcher.process.log().contains("waits 4s") {
        undo_and_await_the_fix();
    }
    undo_and_await_the_fix();

    // The apiserver's own record, so that it does not matter how promptly this thread runs.
    let [.., previous, last] = times_of_control_plane_writes(&site)[..] else {
        panic!("fewer than two writes");
    };
    let pause = last.duration_since(previous);
    assert!(pause >= SignedDuration::from_secs(4), "it waited only {pause:?}");
}

#[test]
fn two_at_once_replace_once_and_roll_once() {
    let site = STAND.site();
    site.put_deployment(TEMPLATE);
    // One that reads between the other's delete and create would also wake, which the audit log shows as a trigger does.
    let values = "rollout: onChange\nwakeDeployment: false";
    let one = Watcher::ready(&site, site.agent("watch", values));
    let other = Watcher::ready(&site, site.agent("watch", values));

    let writes = site.writes_of(|| {
        assert_follows_a_new_address(&site);
        eventually("the rollout", || site.rollout_trigger().is_string());
        one.await_a_whole_pass(&site);
        other.await_a_whole_pass(&site);
    });

    let expected_once = [
        "delete talosconfigtemplates",
        "patch talosconfigtemplates",
        "patch machinedeployments",
    ];
    for expected in expected_once {
        let matching = writes.iter().filter(|write| write.starts_with(expected));
        assert_eq!(matching.count(), 1, "{expected} in {writes:?}");
    }
    one.stop(&site);
    other.stop(&site);
}

#[test]
fn the_version_that_the_control_plane_runs_is_news() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));
    await_a_witness();
    assert_eq!(watcher.passes(), 1);

    let version = &site.object(CONTROL_PLANE, RELEASE)["spec"]["version"];
    site.set_status(CONTROL_PLANE, RELEASE, json!({"version": version}));

    eventually("another pass", || watcher.passes() == 2);
}
