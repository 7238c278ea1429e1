//! Whether the agent's memory grows with the cluster, or with time.

use std::time::Duration;

use stand::agent::Running;
use stand::crds::schemaless;
use stand::{Site, Stand, in_parallel};

use crate::measure::{create_and_no_op, peak_megabytes, resident_megabytes};
use crate::setup::{agent, new_site};

/// Measures the peak RSS of a create and of a no-op, and words the result.
pub fn describe_peaks(site: &Site) -> String {
    let (create, no_op) = create_and_no_op(site, |_| peak_megabytes(site, &agent(site, "apply")));
    format!("peak RSS {create:.1} MB to create, {no_op:.1} MB for a no-op")
}

/// Prints the peaks as the cluster fills with objects that are none of the agent's business.
pub fn in_a_growing_cluster(stand: &Stand) {
    let site = new_site(stand);
    println!("plain cluster: {}", describe_peaks(&site));

    let numbers: Vec<usize> = (0..5000).collect();
    let filler = "x".repeat(1024);
    in_parallel(&numbers, 8, |number| {
        site.put_secret(&format!("unrelated-{number}"), &[("key", &filler)]);
    });
    println!("with 5,000 Secrets: {}", describe_peaks(&site));

    let mut definitions = Vec::new();
    for number in 0..500 {
        let group = format!("g{}.example.com", number / 10);
        let kind = format!("Kind{number}");
        definitions.push(schemaless(&group, &kind, &["v1"]));
    }
    stand.install(&definitions);
    println!("and 500 CRDs: {}", describe_peaks(&site));
}

/// Prints the RSS of a `watch` that has nothing to do for five minutes, and how often it wrote.
pub fn idle_watcher(stand: &Stand) {
    let site = new_site(stand);
    let mut watcher = Running::start(&mut agent(&site, "watch --listen 127.0.0.1:0"));
    watcher.await_log("is up to date");
    std::thread::sleep(Duration::from_secs(5));

    let writes_before = site.writes().len();
    let sample = || format!("{:.1}", resident_megabytes(watcher.pid()));
    let mut samples = vec![sample()];
    for _ in 0..5 {
        std::thread::sleep(Duration::from_secs(60));
        samples.push(sample());
    }
    let writes = site.writes().len() - writes_before;
    println!(
        "idle watch: RSS by the minute {} MB; {writes} writes",
        samples.join(", ")
    );
}
