//! How soon a template follows its last input, and how long a replace leaves none. The audit log is the clock.

use std::time::Duration;

use jiff::Timestamp;
use stand::agent::Running;
use stand::{RELEASE, Site, Stand, TEMPLATE, TOKENS};

use crate::measure::{median, percentile, process_milliseconds};
use crate::setup::{KIND, agent, new_site, write_pool};

const SAMPLES: usize = 100;

/// The audit log's fields for when a request reached the apiserver, and when it was answered.
const RECEIVED: &str = "requestReceivedTimestamp";
const ANSWERED: &str = "stageTimestamp";

/// Prints the median and the 95th percentile of both latencies.
pub fn both(stand: &Stand) {
    after_the_last_input(&new_site(stand));
    during_a_replace(&new_site(stand));
}

fn after_the_last_input(site: &Site) {
    let secret = format!("{RELEASE}-talos-secrets");
    let mut inputs_sent = Vec::new();
    for _ in 0..SAMPLES {
        site.delete("Secret", &secret);
        let mut waiting = Running::start(&mut agent(site, "apply"));
        waiting.await_log("waiting");
        // Long enough for the watches to stand.
        std::thread::sleep(Duration::from_millis(200));
        inputs_sent.push(Timestamp::now());
        site.put_secret(&secret, &TOKENS);
        waiting.finish().exits(0);
        site.delete(KIND, TEMPLATE);
    }
    let creates = template_write_times(site, "patch", ANSWERED);
    print_spans("last input to template stored", &inputs_sent, &creates);
}

fn during_a_replace(site: &Site) {
    process_milliseconds(agent(site, "apply"), "created");
    for round in 0..SAMPLES {
        write_pool(site, &format!("installDisk: /dev/disk{round}\n"));
        process_milliseconds(agent(site, "apply"), "replaced");
    }
    let deletes = template_write_times(site, "delete", RECEIVED);
    let creates = template_write_times(site, "patch", ANSWERED);
    // The first create followed no delete.
    print_spans("template absent during a replace", &deletes, &creates[1..]);
}

/// The time in `field` of each successful request for the template with this verb.
fn template_write_times(site: &Site, verb: &str, field: &str) -> Vec<Timestamp> {
    let mut times = Vec::new();
    for entry in site.requests() {
        let is_template = entry["objectRef"]["name"] == TEMPLATE;
        let succeeded = entry["responseStatus"]["code"].as_u64() < Some(300);
        if entry["verb"] == verb && is_template && succeeded {
            let time = entry[field].as_str().unwrap();
            times.push(time.parse().unwrap());
        }
    }
    times
}

fn print_spans(name: &str, starts: &[Timestamp], ends: &[Timestamp]) {
    assert_eq!(starts.len(), SAMPLES);
    assert_eq!(ends.len(), SAMPLES);
    let mut spans = Vec::new();
    for (start, end) in starts.iter().zip(ends) {
        spans.push(end.duration_since(*start).as_millis_f64());
    }
    let median = median(&spans);
    let p95 = percentile(&spans, 95);
    println!("{name}: median {median:.1} ms, p95 {p95:.1} ms");
}
