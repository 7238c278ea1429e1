//! What users feel: how soon the real Cluster API and CABPT act on a run. Needs Go.

use std::time::Duration;

use serde_json::json;
use stand::agent::run;
use stand::controllers::{ClusterApi, Management};
use stand::{Server, Site, TEMPLATE, eventually, in_parallel};

use crate::measure::{median, milliseconds, process_milliseconds};
use crate::setup::{KIND, agent, baseline, write_pool};

const VERSION: &str = "v1.35.6";
/// How long a pool has lacked its template when the run starts.
const WAIT: Duration = Duration::from_secs(100);
const POOLS_EACH: u32 = 3;
const ROLLOUTS: usize = 11;
/// Between two pools, so that their runs do not share the processors.
const STAGGER: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Waiting {
    NewPool,
    BlockedScaleUp,
}

#[derive(Clone, Copy, PartialEq)]
enum Contender {
    Agent,
    ShellJob,
}

struct Sample {
    waiting: Waiting,
    contender: Contender,
    delay: Duration,
}

/// Prints the time to a waiting pool's bootstrap Secret, and to the beginning of a rollout.
pub fn on_the_real_controllers() {
    let management = Management::start(Server::start(&[]), ClusterApi::V1_10);
    let tenant = Server::start(&[]);
    waiting_pools(&management, &tenant);
    rollouts(&management.site(&tenant, VERSION), &tenant);
}

fn waiting_pools(management: &Management, tenant: &Server) {
    let mut samples = Vec::new();
    let mut delay = Duration::ZERO;
    for _ in 0..POOLS_EACH {
        for waiting in [Waiting::NewPool, Waiting::BlockedScaleUp] {
            for contender in [Contender::Agent, Contender::ShellJob] {
                samples.push(Sample {
                    waiting,
                    contender,
                    delay,
                });
                delay += STAGGER;
            }
        }
    }
    let times = in_parallel(&samples, samples.len(), |sample| {
        std::thread::sleep(sample.delay);
        seconds_to_bootstrap_secret(&management.site(tenant, VERSION), tenant, sample)
    });

    for waiting in [Waiting::NewPool, Waiting::BlockedScaleUp] {
        let times_of = |contender: Contender| {
            let mut own = Vec::new();
            for (sample, time) in samples.iter().zip(&times) {
                if sample.waiting == waiting && sample.contender == contender {
                    own.push(*time);
                }
            }
            own
        };
        let agent = times_of(Contender::Agent);
        let shell = times_of(Contender::ShellJob);
        let ratio = median(&shell) / median(&agent);
        println!("{waiting:?}, run to bootstrap Secret: agent {agent:.2?} s, baseline {shell:.1?} s ({ratio:.0}x)");
    }
}

fn seconds_to_bootstrap_secret(site: &Site, tenant: &Server, sample: &Sample) -> f64 {
    write_pool(site, "");
    let rendered = run(&mut agent(site, "render")).exits(0);
    let manifest = site.write("manifest.yaml", &rendered.stdout);
    let mut replicas = 1;
    if sample.waiting == Waiting::BlockedScaleUp {
        start_pool(site, tenant);
        site.delete(KIND, TEMPLATE);
        replicas += 1;
    }
    site.put_pool(TEMPLATE, VERSION, replicas);
    std::thread::sleep(WAIT);

    let mut command = match sample.contender {
        Contender::Agent => agent(site, "apply"),
        Contender::ShellJob => baseline(site, &manifest),
    };
    let time = milliseconds(|| {
        run(&mut command).exits(0);
        eventually("the bootstrap Secret", || {
            // Slowly enough that the pools which are still waiting do not load the apiserver.
            std::thread::sleep(Duration::from_millis(50));
            let machines = site.list("Machine");
            machines
                .iter()
                .filter_map(|machine| site.bootstrap_data(machine))
                .count()
                == replicas as usize
        });
    });
    time / 1000.0
}

/// Gives the pool its template and one Machine, and lets it come to rest.
fn start_pool(site: &Site, tenant: &Server) {
    process_milliseconds(agent(site, "apply"), "created");
    site.put_pool(TEMPLATE, VERSION, 1);
    settle(site, tenant);
}

fn settle(site: &Site, tenant: &Server) {
    eventually("one Running Machine", || {
        std::thread::sleep(Duration::from_millis(200));
        site.boot_machines(tenant);
        matches!(&site.list("Machine")[..], [machine] if machine["status"]["phase"] == "Running")
    });
    std::thread::sleep(Duration::from_secs(3));
}

fn rollouts(site: &Site, tenant: &Server) {
    write_pool(site, "rollout: onChange\n");
    start_pool(site, tenant);
    let mut seconds = Vec::new();
    for round in 0..ROLLOUTS {
        write_pool(site, &format!("rollout: onChange\ninstallDisk: /dev/disk{round}\n"));
        // The run ends when it has seen the new MachineSet.
        let time = milliseconds(|| {
            let report = run(&mut agent(site, "apply -o json")).did("replaced").json();
            assert_eq!(report["rolloutBegun"], json!(true));
        });
        seconds.push(time / 1000.0);
        eventually("the new Machine", || site.list("Machine").len() == 2);
        settle(site, tenant);
    }
    let longest = seconds.iter().copied().fold(0.0, f64::max);
    println!(
        "run to new MachineSet: median {:.2} s, longest {longest:.2} s",
        median(&seconds)
    );
}
