//! `watch -A` on a fleet of labelled pools, among many Secrets that are none of its business.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use stand::agent::Running;
use stand::client::Client;
use stand::{RELEASE, Site, Stand, eventually, in_parallel};

use crate::fleet_objects::healthy_site;
use crate::measure::{median, milliseconds, peak_megabytes_so_far, percentile, processor_seconds_so_far};
use crate::setup::{KIND, agent_without_file};

const POOLS_PER_NAMESPACE: usize = 10;
const SECRET_BYTES: usize = 100_000;
const CHANGES: usize = 100;
const REST: Duration = Duration::from_secs(60);

/// Prints every figure for this many `pools`, beside this many unrelated `secrets`.
pub fn one_agent(stand: &Stand, pools: usize, secrets: usize) {
    let numbers: Vec<usize> = (0..pools / POOLS_PER_NAMESPACE).collect();
    let sites = in_parallel(&numbers, 4, |_| site_with_deployments(stand, secrets / numbers.len()));
    let home = &sites[0];

    let started = Instant::now();
    let mut agent = Running::start(&mut agent_without_file(home, "watch -A --listen 127.0.0.1:0"));
    agent.await_log("listening on");
    let log = agent.log();
    let address = log.split_once("listening on ").unwrap().1.lines().next().unwrap();
    let http = Client::new(&format!("http://{address}"), "unused", &home.talos_ca.certificate, "");
    let await_all = |series: &str, value: &str| loop {
        std::thread::sleep(Duration::from_millis(pools as u64 / 2));
        let metrics = http.get("/metrics").unwrap();
        let lines = metrics.as_str().unwrap().lines();
        if lines
            .filter(|line| line.contains(series) && line.ends_with(value))
            .count()
            == pools
        {
            break started.elapsed();
        }
    };
    let until_templates = await_all("outcome=\"created\"", " 1");
    let until_verdicts = await_all("can_scale{", " 1");
    let own = processor_seconds_so_far(agent.pid());
    println!(
        "watch -A, {pools} pools: templates after {until_templates:.1?}, verdicts after {until_verdicts:.1?}, {own:.1} s its own"
    );

    let at_rest = requests_at_rest(home);
    println!("at rest for {REST:?}: {at_rest} requests but watches");

    let samples: Vec<f64> = sites
        .iter()
        .cycle()
        .take(CHANGES)
        .enumerate()
        .map(change_one_pool)
        .collect();
    println!(
        "from a change to its template: {:.0} ms, p95 {:.0} ms",
        median(&samples),
        percentile(&samples, 95)
    );
    println!("peak RSS: {:.1} MB", peak_megabytes_so_far(agent.pid()));
}

fn site_with_deployments(stand: &Stand, secrets: usize) -> Site<'_> {
    let site = healthy_site(stand);
    site.put("ConfigMap", "md0", json!({"data": {"pool.yaml": "{}"}}));

    for number in 0..POOLS_PER_NAMESPACE {
        let name = format!("{RELEASE}-md{number}");
        site.put_machine_group("MachineDeployment", &name, &name);
        let mut metadata = json!({"labels": {"talos-reconcile/managed": "true"}});
        if number == 0 {
            metadata["annotations"] = json!({"talos-reconcile/config-map": "md0"});
        }
        site.patch("MachineDeployment", &name, json!({"metadata": metadata}));
    }
    let data = json!({"blob": BASE64_STANDARD.encode(vec![7; SECRET_BYTES])});
    for number in 0..secrets {
        let secret = json!({"metadata": {"name": format!("unrelated-{number}")}, "data": data});
        site.admin.post(&site.path("Secret", ""), &secret);
    }
    site
}

/// Counts them once the agent has been quiet for a moment.
fn requests_at_rest(home: &Site) -> usize {
    let count = || {
        home.requests()
            .iter()
            .filter(|request| request["verb"] != "watch")
            .count()
    };
    let mut before = 0;
    while std::mem::replace(&mut before, count()) != before {
        std::thread::sleep(Duration::from_secs(5));
    }
    std::thread::sleep(REST);
    count() - before
}

/// The milliseconds from an edit of a pool's settings to the template that has it.
fn change_one_pool((number, site): (usize, &Site)) -> f64 {
    let disk = format!("/dev/changed{number}");
    milliseconds(|| {
        site.patch(
            "ConfigMap",
            "md0",
            json!({"data": {"pool.yaml": format!("installDisk: {disk}")}}),
        );
        eventually("the change", || {
            let template = site.get(KIND, &format!("{RELEASE}-md0"));
            template.is_some_and(|template| template.to_string().contains(&disk))
        });
    })
}
