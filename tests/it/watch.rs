//! `watch`.

use std::time::Duration;

use crate::harness::*;

/// Several debounces long, for tests that assert that nothing happens.
const QUIET: Duration = Duration::from_millis(1500);

struct Watcher {
    process: Running,
    http: stand::client::Client,
}

impl Watcher {
    fn start(site: &Site, invocation: Invocation) -> Self {
        let mut process = invocation.args("--listen 127.0.0.1:0").start();
        process.await_log("watching for");
        let address = process
            .log()
            .split("listening on ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .to_owned();
        Self {
            process,
            http: stand::client::Client::new(&format!("http://{address}"), "unused", &site.talos_ca.certificate, ""),
        }
    }

    fn ready(site: &Site, invocation: Invocation) -> Self {
        let watcher = Self::start(site, invocation);
        watcher.await_readiness(200);
        watcher
    }

    fn await_readiness(&self, status: u16) {
        eventually("/readyz", || self.http.try_get("/readyz").0 == status);
    }

    fn metric(&self, name: &str) -> u64 {
        let text = self.http.get("/metrics").unwrap();
        let value = text
            .as_str()
            .unwrap()
            .lines()
            .find_map(|line| line.strip_prefix(&format!("talos_reconcile_{name} ")));
        value.map_or(0, |value| value.parse().unwrap())
    }

    fn passes(&self) -> u64 {
        self.metric("duration_seconds_count")
    }

    fn stop(mut self, site: &Site) -> Finished {
        signal(self.process.pid(), "TERM");
        keeps_secrets(site, self.process.finish()).exits(0)
    }
}

#[track_caller]
fn await_config(site: &Site, text: &str) {
    eventually(&format!("the config to hold {text}"), || {
        site.get(KIND, TEMPLATE)
            .is_some_and(|template| data_of(&template).contains(text))
    });
}

#[test]
fn it_follows_every_object_under_name_scoped_rbac() {
    let site = STAND.site();
    site.account("least", "", "", |_| {});
    site.delete("Secret", TALOS_SECRETS);
    let mut watcher = Watcher::start(&site, site.agent("watch", "").by_account("least"));
    watcher.process.await_log("waiting");
    assert_eq!(
        (watcher.http.try_get("/healthz").0, watcher.http.try_get("/readyz").0),
        (200, 503)
    );
    site.put_secret(TALOS_SECRETS, &TOKENS);
    watcher.await_readiness(200);

    await_config(&site, &site.move_address());
    let renewed = Identity::authority("renewed").certificate;
    site.put_secret(TALOS_CA, &[("tls.crt", &renewed)]);
    await_config(&site, &encode(&renewed));
    site.delete(KIND, TEMPLATE);
    await_config(&site, "worker");
    site.patch(
        CONTROL_PLANE,
        RELEASE,
        json!({"spec": {"network": {"certSANs": ["helm.example.com"]}}}),
    );
    eventually("the certSANs", || site.cert_sans().len() == 4);

    assert_eq!(watcher.metric(r#"runs_total{outcome="replaced"}"#), 2);
    assert!(
        watcher.metric(r#"ca_expiry_timestamp_seconds{ca="talos"}"#) > watcher.metric("last_success_timestamp_seconds")
    );
    assert!(watcher.metric("last_success_timestamp_seconds") > 0);
    watcher.stop(&site).omits("not permitted");
}

#[test]
fn its_own_writes_and_status_changes_start_no_pass_and_a_burst_starts_few() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));
    site.patch(
        CONTROL_PLANE,
        &format!("{RELEASE}/status"),
        json!({"status": {"ready": true}}),
    );
    std::thread::sleep(QUIET);
    assert_eq!(watcher.passes(), 1);
    for count in 0..30 {
        site.patch(
            "Cluster",
            RELEASE,
            json!({"metadata": {"labels": {"count": count.to_string()}}}),
        );
    }
    std::thread::sleep(QUIET);
    assert!((2..20).contains(&watcher.passes()), "{}", watcher.passes());
    assert_eq!(site.writes().len(), 3, "the template, the certSANs and one Event");
}

#[test]
fn a_config_maps_symlink_swap_is_seen_and_a_bad_file_changes_nothing() {
    let site = STAND.site();
    let invocation = site.agent("watch", "");
    let publish = |revision: &str, text: &str| {
        std::fs::create_dir(site.folder.join(revision)).unwrap();
        site.write(&format!("{revision}/pool.yaml"), text);
        std::os::unix::fs::symlink(revision, site.folder.join("..data_tmp")).unwrap();
        std::fs::rename(site.folder.join("..data_tmp"), site.folder.join("..data")).unwrap();
    };
    publish("..1", "");
    std::fs::remove_file(&invocation.pool_file).unwrap();
    std::os::unix::fs::symlink("..data/pool.yaml", &invocation.pool_file).unwrap();
    let mut watcher = Watcher::ready(&site, invocation);
    publish("..2", CHANGED);
    await_config(&site, "/dev/sdb");

    publish("..3", "installDisk: sdc");
    watcher.process.await_log("kept the last good pool file");
    watcher.await_readiness(503);
    site.delete(KIND, TEMPLATE);
    await_config(&site, "/dev/sdb");
    publish("..4", "installDisk: /dev/sdc");
    await_config(&site, "/dev/sdc");
    watcher.await_readiness(200);
}

#[test]
fn bad_input_keeps_the_last_good_template_and_is_one_event() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));
    let good = site.template();
    site.put_secret(TALOS_CA, &[("tls.crt", "garbage")]);
    eventually("retries", || {
        watcher.metric(r#"runs_total{outcome="failed",reason="UnusableInput"}"#) >= 2
    });
    assert_eq!((site.template(), site.list("Event").len()), (good, 2));
    assert_eq!(
        watcher.stop(&site).stderr.matches("is not a PEM certificate").count(),
        1
    );
}

#[test]
fn it_writes_nothing_while_paused_or_while_the_control_plane_is_being_deleted() {
    let site = STAND.site();
    let mut watcher = Watcher::ready(&site, site.agent("watch", ""));
    let mut stays_away = |words: &str| {
        watcher.process.await_log(words);
        let before = site.writes();
        site.delete(KIND, TEMPLATE);
        std::thread::sleep(QUIET);
        assert_eq!((site.get(KIND, TEMPLATE), site.writes()), (None, before));
    };
    site.patch("Cluster", RELEASE, json!({"spec": {"paused": true}}));
    stays_away("is paused");
    site.patch("Cluster", RELEASE, json!({"spec": {"paused": false}}));
    await_config(&site, "worker");
    site.patch(
        CONTROL_PLANE,
        RELEASE,
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    site.delete(CONTROL_PLANE, RELEASE);
    stays_away("is being deleted");
}

#[test]
fn it_backs_off_from_a_writer_that_undoes_its_work() {
    let site = STAND.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));
    let undo = || {
        site.patch(CONTROL_PLANE, RELEASE, json!({"spec": {"network": {"certSANs": []}}}));
    };
    while !watcher.process.log().contains("waits 4s") {
        undo();
        eventually("the certSANs", || !site.cert_sans().is_empty());
        eventually("the pass to end", || {
            watcher.passes() == site.list("Event").len() as u64
        });
    }
    undo();
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(site.cert_sans(), [""; 0]);
    eventually("the certSANs", || !site.cert_sans().is_empty());
}

#[test]
fn two_at_once_replace_once_and_roll_once() {
    let site = STAND.site();
    site.put_machine_group("MachineDeployment", TEMPLATE, TEMPLATE);
    let watchers = [0, 1].map(|_| Watcher::ready(&site, site.agent("watch", "rollout: onChange")));
    let writes = site.writes_of(|| {
        await_config(&site, &site.move_address());
        eventually("the rollout", || {
            site.get("MachineDeployment", TEMPLATE).unwrap()["spec"]["rolloutAfter"].is_string()
        });
        std::thread::sleep(QUIET);
    });
    for write in [
        "delete talosconfigtemplates",
        "patch talosconfigtemplates",
        "patch kamajicontrolplanes",
        "patch machinedeployments",
    ] {
        assert_eq!(
            writes.iter().filter(|done| done.starts_with(write)).count(),
            1,
            "{writes:?}"
        );
    }
    watchers.into_iter().for_each(|watcher| drop(watcher.stop(&site)));
}

#[test]
fn it_survives_expired_and_broken_watches() {
    let (site, faults) = (
        STAND.site(),
        std::sync::Mutex::new(vec![Fault::Status(410), Fault::DropBefore, Fault::Status(500)]),
    );
    let proxy = Proxy::start(&STAND.server, move |call| {
        let is_watch = call.path.contains("watch=true") && call.path.contains("talos-ca");
        is_watch
            .then(|| faults.lock().unwrap().pop())
            .flatten()
            .unwrap_or(Fault::None)
    });
    let _watcher = Watcher::ready(&site, site.agent("watch", "").via(&proxy));
    eventually("a watch that holds", || {
        proxy
            .calls()
            .iter()
            .any(|call| call.path.contains("watch=true") && call.path.contains("talos-ca") && call.status == Some(200))
    });
    let renewed = Identity::authority("renewed").certificate;
    site.put_secret(TALOS_CA, &[("tls.crt", &renewed)]);
    await_config(&site, &encode(&renewed));
}

#[test]
fn it_survives_an_apiserver_restart() {
    let stand = Stand::start(Crds::default());
    let site = stand.site();
    let watcher = Watcher::ready(&site, site.agent("watch", ""));
    stand.server.halt();
    stand.server.resume();
    await_config(&site, &site.move_address());
    watcher.stop(&site);
}

#[test]
fn a_pipe_is_read_only_once() {
    let (site, (reader, mut writer)) = (STAND.site(), std::io::pipe().unwrap());
    std::io::Write::write_all(&mut writer, CHANGED.as_bytes()).unwrap();
    drop(writer);
    let mut invocation = site.agent("watch", "").args("-f /dev/stdin");
    invocation.command.stdin(reader);
    let watcher = Watcher::ready(&site, invocation);
    std::thread::sleep(QUIET);
    assert_eq!(
        (watcher.passes(), &site.config()["machine"]["install"]["disk"]),
        (1, &json!("/dev/sdb"))
    );
}
