//! `check --probe`, and the pool key `probe`.

mod servers;

use std::net::{Ipv4Addr, TcpListener};

use servers::{TlsServer, flood, forward, loopback_address};
use stand::Server;

use crate::check::healthy_site;
use crate::harness::*;

const APISERVER_PORT: u16 = 6443;
const TRUSTD_PORT: u16 = 50001;

/// A healthy pool whose workers dial a loopback address.
struct Probed {
    site: Site<'static>,
    address: Ipv4Addr,
    values: String,
}

impl Probed {
    fn with(values: &str) -> Self {
        let site = healthy_site();
        let address = loopback_address();
        let values = format!("network: {{apiserverAddress: {address}}}\n{values}");
        site.apply(&values).did("replaced");
        Self { site, address, values }
    }

    /// Starts an apiserver with the site's CA there, which knows no token yet.
    fn start_tenant(&self) -> Server {
        let tenant = Server::start_with(&[&self.site.host()], self.site.kubernetes_ca.clone(), &[]);
        forward(self.address, APISERVER_PORT, &tenant);
        tenant
    }

    fn start_trustd(&self) -> TlsServer {
        TlsServer::start(
            self.address,
            TRUSTD_PORT,
            self.site.talos_ca.issue(&[&self.site.host()]),
        )
    }

    fn check(&self) -> Value {
        self.site.agent("check --probe", &self.values).json().run().json()
    }

    /// What the probe says of the apiserver and of trustd, each as `status: message`.
    fn findings(&self) -> [String; 2] {
        let mut lines = Vec::new();
        for finding in self.check()["findings"].items() {
            if finding["check"] == "probe" {
                lines.push(format!("{}: {}", finding["status"].text(), finding["message"].text()));
            }
        }
        lines.try_into().unwrap()
    }

    /// A token takes a moment to reach the apiserver's cache.
    #[track_caller]
    fn await_of_apiserver(&self, status: &str, words: &str) {
        let expected = format!("{status}: the apiserver at {}:6443 {words}", self.address);
        eventually(&expected, || self.findings()[0].starts_with(&expected));
    }

    #[track_caller]
    fn assert_of_trustd(&self, status: &str, words: &str) {
        let [_, line] = self.findings();
        let expected = format!("{status}: trustd at {}:50001 {words}", self.address);
        assert!(line.starts_with(&expected), "{line}");
    }
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn each_obstacle_on_a_workers_way_is_found_in_its_turn() {
    let pool = Probed::with("");
    pool.site.delete("Secret", ADMIN_KUBECONFIG);
    pool.await_of_apiserver("fault", "does not answer");
    pool.assert_of_trustd("fault", "does not answer");
    assert_eq!(pool.check()["canScale"], false);

    let tenant = pool.start_tenant();
    pool.await_of_apiserver("fault", "does not accept the bootstrap token");
    put_bootstrap_token(&tenant);
    pool.await_of_apiserver("fault", "does not let the bootstrap token ask for a certificate");
    bind_to_bootstrappers(&tenant, JOINING_ROLES[0]);
    pool.await_of_apiserver(
        "fault",
        "does not let the bootstrap token have its certificate approved",
    );
    bind_to_bootstrappers(&tenant, JOINING_ROLES[1]);
    pool.await_of_apiserver("ok", "lets the bootstrap token ask");
    let trustd = pool.start_trustd();

    let report = pool.site.assert_no_writes_or_events(|| pool.check());

    assert_eq!(report["canScale"], true, "{report}");
    assert_eq!(report["warnings"], 0, "{report}");
    assert!(!trustd.was_sent_anything());
    let requests = tenant
        .admin
        .get("/apis/certificates.k8s.io/v1/certificatesigningrequests");
    assert_eq!(requests.unwrap()["items"], json!([]));
}

#[test]
fn the_token_goes_only_to_a_server_that_the_ca_vouches_for() {
    let pool = Probed::with("");
    let host = pool.site.host();
    let server = TlsServer::start(pool.address, APISERVER_PORT, pool.site.talos_ca.issue(&[&host]));
    pool.await_of_apiserver("fault", "shows a certificate that a worker refuses");
    server.restart_with(
        pool.site
            .kubernetes_ca
            .issue(&["other.example.com", &pool.address.to_string()]),
    );
    pool.await_of_apiserver("fault", "shows a certificate that a worker refuses");
    assert!(!server.was_sent_anything());

    // This shows that it would have noticed.
    server.restart_with(pool.site.kubernetes_ca.issue(&[&host]));
    pool.check();
    assert!(server.was_sent_anything());
}

#[test]
fn an_endpoint_without_tls_is_not_dialled() {
    let pool = Probed::with("");
    let listener = TcpListener::bind((pool.address, APISERVER_PORT)).unwrap();
    listener.set_nonblocking(true).unwrap();
    let mut spec = pool.site.template()["spec"].take();
    let data = &mut spec["template"]["spec"]["data"];
    *data = data
        .text()
        .replace("https://kubernetes-demo", "http://kubernetes-demo")
        .into();
    pool.site.delete(KIND, TEMPLATE);
    pool.site.put(KIND, TEMPLATE, json!({"spec": spec}));

    let report = pool.site.agent("check --probe --timeout 6s", &pool.values).run();

    report.exits(1).says("nothing was dialled");
    assert!(listener.accept().is_err());
}

#[test]
fn a_ca_that_the_config_only_accepts_is_trusted_too() {
    let next_ca = Identity::authority("next");
    let patch = json!({"machine": {"acceptedCAs": [{"crt": encode(&next_ca.certificate)}]}});
    let pool = Probed::with(&format!("talos: {{patches: [{patch}]}}"));

    TlsServer::start(pool.address, TRUSTD_PORT, next_ca.issue(&[&pool.site.host()]));

    pool.assert_of_trustd("ok", "");
}

#[test]
#[ignore = "slow: runs the agent many times"]
fn trustd_is_greeted_as_this_pools_talos_would() {
    let rows = [("v1.12.2", "fault", "ok"), ("v1.12.3", "ok", "fault")];
    each_row(rows, |(talos, with_name, with_address)| {
        let pool = Probed::with(&format!("version: v1.34\ntalos: {{version: {talos}}}"));
        let trustd = pool.start_trustd();
        pool.assert_of_trustd(with_name, "");

        trustd.restart_with(pool.site.talos_ca.issue(&[&pool.address.to_string()]));
        pool.assert_of_trustd(with_address, "");
    });
}

#[test]
#[ignore = "slow: waits for --timeout"]
fn servers_that_never_answer_are_faults_and_only_the_probe_dials_them() {
    let pool = Probed::with("");
    let listeners = [APISERVER_PORT, TRUSTD_PORT].map(|port| TcpListener::bind((pool.address, port)).unwrap());
    pool.site.check(&pool.values).exits(0);
    for listener in &listeners {
        listener.set_nonblocking(true).unwrap();
        assert!(listener.accept().is_err());
    }

    let report = pool.site.agent("check --probe --timeout 4s", &pool.values).run();

    report
        .exits(1)
        .says(":6443 does not answer: no answer in time")
        .says(":50001 does not answer: no answer in time");
}

#[test]
#[ignore = "slow: starts an apiserver of its own"]
fn a_rollout_is_held_while_trustd_shows_another_certificate_than_its_secret() {
    let pool = Probed::with("");
    let site = &pool.site;
    let values = format!("{}rollout: onChange\nprobe: true", pool.values);
    let tenant = pool.start_tenant();
    admit_workers(&tenant);
    let trustd = pool.start_trustd();
    pool.await_of_apiserver("ok", "");
    site.apply(&values).did("configured");
    let show_certificate_from = |ca: &Identity| trustd.restart_with(ca.issue(&[&site.host()]));
    let values = format!("{values}\n{CHANGED}");

    show_certificate_from(&Identity::authority("another"));
    let held = site.short_apply(&values).json().run().failed(4, "Waiting");
    held.says("the rollout is held: trustd at");
    assert_eq!(site.install_disk(), "/dev/sdb");
    assert_eq!(site.rollout_trigger(), Value::Null);

    let mut waiting = site.start_apply(&values);
    waiting.await_log("the rollout is held");
    show_certificate_from(&site.talos_ca);
    assert_eq!(waiting.finish().exits(0).json()["rollout"], true);
    let first_trigger = site.rollout_trigger();

    show_certificate_from(&Identity::authority("another"));
    let mut watcher = site.agent("watch", &values.replace("sdb", "sdc")).start();
    watcher.await_log("the rollout is held");
    assert_eq!(site.rollout_trigger(), first_trigger);
    show_certificate_from(&site.talos_ca);
    eventually("the rollout", || site.rollout_trigger() != first_trigger);
}

#[test]
fn the_key_alone_says_that_it_holds_nothing() {
    let site = STAND.site();

    site.apply("{probe: true, rollout: never}")
        .did("created")
        .says("probe: has no effect");
}

#[test]
fn an_answer_without_an_end_is_cut_off() {
    let pool = Probed::with("");
    flood(
        pool.address,
        APISERVER_PORT,
        pool.site.kubernetes_ca.issue(&[&pool.site.host()]),
    );

    pool.await_of_apiserver(
        "fault",
        "does not answer: the answer is larger than any that is expected",
    );
}
