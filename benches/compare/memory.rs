//! Whether the agent's memory grows with the cluster, with time, or past the chart's limit with the pool.

use std::time::Duration;

use stand::agent::Running;
use stand::crds::schemaless;
use stand::{Site, Stand, in_parallel};

use crate::measure::{
    create_and_no_op, peak_megabytes, peak_megabytes_exiting, peak_megabytes_so_far, resident_megabytes,
};
use crate::setup::{agent, new_site, write_pool};
use crate::shapes::SHAPES;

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

/// Prints the peaks of a small pool and of the largest of each shape, and of refusing the largest file.
pub fn at_the_limits(stand: &Stand) {
    println!("peak RSS in MB, at the limits of a pool's size");
    println!("a small pool: {}", describe_each_path(&new_site(stand), ""));
    for shape in &SHAPES {
        let site = new_site(stand);
        let accepted = describe_each_path(&site, &shape.largest());
        write_pool(&site, &shape.largest_file());
        let refused = peak_megabytes_exiting(&site, &agent(&site, "apply"), 2);
        println!("{}: {accepted}, refused {refused:.1}", shape.name);
    }
}

/// All but the create hold both the stored template and the next one.
fn describe_each_path(site: &Site, settings: &str) -> String {
    let use_disk = |disk: &str| write_pool(site, &format!("installDisk: /dev/{disk}\n{settings}"));
    let patient = |arguments: &str| agent(site, &format!("{arguments} --timeout 10m"));
    let peak = |arguments: &str| peak_megabytes(site, &patient(arguments));
    use_disk("sda");
    let create = peak("apply");
    use_disk("sdb");
    let dry_run = peak("apply --dry-run -o json");
    let replace = peak("apply");

    // After an edit, it also holds the last good pool.
    use_disk("sdc");
    let mut watcher = Running::start(&mut patient("watch"));
    let await_replaces = |watcher: &Running, count: usize| {
        let has_replaced = || watcher.log().matches("Running workers keep").count() >= count;
        stand::eventually("a replace", has_replaced);
    };
    await_replaces(&watcher, 1);
    let watch = peak_megabytes_so_far(watcher.pid());
    use_disk("sdd");
    await_replaces(&watcher, 2);
    let edit = peak_megabytes_so_far(watcher.pid());
    assert!(watcher.is_alive());
    format!("create {create:.1}, dry run {dry_run:.1}, replace {replace:.1}, watch {watch:.1}, edit {edit:.1}")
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
