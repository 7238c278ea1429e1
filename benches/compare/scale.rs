//! Memory, and how the cost grows with the cluster, the pools, the mirrors and time.

use std::time::Duration;

use stand::agent::Running;
use stand::{Site, Stand, TEMPLATE, in_parallel};

use crate::{agent, megabytes, milliseconds, peak_megabytes, percentile, site, timed};

const POOLS_PER_CLUSTER: usize = 10;

/// The median of several runs of a create and then a no-op.
fn create_and_no_op(site: &Site, measure: impl Fn(&str) -> f64) -> [f64; 2] {
    let round = |_| {
        let pair = [measure("created"), measure("unchanged")];
        site.delete("TalosConfigTemplate", TEMPLATE);
        pair
    };
    let rounds: Vec<[f64; 2]> = (0..11).map(round).collect();
    [0, 1].map(|step| percentile(&rounds.iter().map(|pair| pair[step]).collect::<Vec<_>>(), 50))
}

fn peaks(site: &Site) -> String {
    let [create, no_op] = create_and_no_op(site, |_| peak_megabytes(site, &agent(site, "apply")));
    format!("peak RSS {create:.1} MB to create, {no_op:.1} MB for a no-op")
}

pub fn memory(stand: &Stand) {
    let site = site(stand);
    println!("plain cluster: {}", peaks(&site));
    let (numbers, filler): (Vec<usize>, _) = ((0..5000).collect(), "x".repeat(1024));
    in_parallel(&numbers, 8, |number| {
        site.put_secret(&format!("unrelated-{number}"), &[("key", &filler)])
    });
    println!("with 5,000 Secrets: {}", peaks(&site));
    let crd = |number: usize| {
        stand::crds::schemaless(
            &format!("g{}.example.com", number / 10),
            &format!("Kind{number}"),
            &["v1"],
        )
    };
    stand.install(&(0..500).map(crd).collect::<Vec<_>>());
    println!("and 500 CRDs: {}", peaks(&site));
}

pub fn mirrors(stand: &Stand) {
    let site = site(stand);
    for count in [0, 100, 1000, 2000] {
        let mirror =
            |number| format!("    r{number}.example.com: {{endpoints: [https://mirror.example.com/v2/r{number}]}}\n");
        site.write(
            "pool.yaml",
            &format!(
                "cluster: demo\npool: md0\ntalos:\n  registryMirrors:\n{}",
                (0..count).map(mirror).collect::<String>()
            ),
        );
        let [create, no_op] = create_and_no_op(&site, |word| timed(agent(&site, "apply"), word));
        println!(
            "{count} mirrors: {create:.1} ms to create, {no_op:.1} ms for a no-op; {}",
            peaks(&site)
        );
    }
}

pub fn pools(stand: &Stand) {
    for count in [200, 2000] {
        let (site, pools): (_, Vec<usize>) = (site(stand), (0..count).collect());
        for cluster in 0..count / POOLS_PER_CLUSTER {
            site.install_parent(&format!("kubernetes-c{cluster}"));
            site.write(&format!("c{cluster}.yaml"), &format!("cluster: c{cluster}"));
        }
        for word in ["created", "unchanged"] {
            let before = site.requests().len();
            let reconcile = |pool: &usize| {
                let mut command = agent(&site, &format!("apply --pool p{pool}"));
                command.args(["-f", &format!("c{}.yaml", pool / POOLS_PER_CLUSTER)]);
                timed(command, word)
            };
            let seconds = milliseconds(|| drop(in_parallel(&pools, 16, reconcile))) / 1000.0;
            let requests = (site.requests().len() - before) as f64 / count as f64;
            println!("{count} pools {word}: none failed, {seconds:.1} s, {requests:.1} requests a pool");
        }
    }
}

pub fn idle(stand: &Stand) {
    let site = site(stand);
    let mut watcher = Running::start(&mut agent(&site, "watch --listen 127.0.0.1:0"));
    watcher.await_log("is up to date");
    std::thread::sleep(Duration::from_secs(5));
    let writes = site.writes().len();
    let resident = |minute: u64| {
        std::thread::sleep(Duration::from_secs(minute.min(1) * 60));
        let status = std::fs::read_to_string(format!("/proc/{}/status", watcher.pid())).unwrap();
        format!(
            "{:.1}",
            megabytes(status.split_once("VmRSS:").unwrap().1.split_once("kB").unwrap().0)
        )
    };
    let samples: Vec<String> = (0..=5).map(resident).collect();
    println!(
        "idle watch: RSS by the minute {} MB; {} writes",
        samples.join(", "),
        site.writes().len() - writes
    );
}
