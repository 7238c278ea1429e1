//! One pool: the whole process beside the baseline and the floor, and the two latencies.

use std::process::Command;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use stand::agent::{Running, run};
use stand::proxy::{Call, Fault, Proxy};
use stand::{RELEASE, Site, Stand, TEMPLATE, TOKENS, programs};

use crate::{agent, in_site, milliseconds, peak_megabytes, percentile, site, timed};

const ROUNDS: usize = 31;
const SAMPLES: usize = 100;
const KIND: &str = "TalosConfigTemplate";

fn reset(site: &Site) {
    site.delete(KIND, TEMPLATE);
    site.patch(
        "KamajiControlPlane",
        RELEASE,
        json!({"metadata": {"annotations": null}, "spec": {"network": {"certSANs": []}}}),
    );
}

/// The requests that the agent makes, for the floor to repeat.
fn record(site: &Site) -> Vec<Call> {
    let proxy = Proxy::start(&site.stand.server, |_| Fault::None);
    let kubeconfig = site.write("proxied", &site.kubeconfig(proxy.url(), &site.token));
    run(agent(site, "apply").env("KUBECONFIG", kubeconfig)).exits(0);
    proxy.calls()
}

/// Sends them one after another over one new connection, with no process to start and nothing to compute.
fn floor(site: &Site, calls: &[Call]) -> f64 {
    let client = site.stand.server.client(&site.token);
    milliseconds(|| {
        for call in calls {
            let mut body: Value = serde_json::from_str(&call.body).unwrap_or_default();
            let content_type = match call.method.as_str() {
                "POST" => {
                    body["metadata"] = json!({"generateName": "floor-"});
                    "application/json"
                }
                "PATCH" if call.creates_template() => "application/apply-patch+yaml",
                "PATCH" => {
                    body["metadata"].as_object_mut().unwrap().remove("resourceVersion");
                    "application/merge-patch+json"
                }
                _ => "application/json",
            };
            assert_eq!(
                Some(client.request(&call.method, &call.path, content_type, &body).0),
                call.status,
                "{call:?}"
            );
        }
    })
}

pub fn against_baseline(stand: &Stand) {
    let site = site(stand);
    let manifest = site.write("manifest.yaml", &run(&mut agent(&site, "render")).exits(0).stdout);
    let kubectl = programs::path("kubectl");
    let baseline = || {
        let mut script = in_site(
            &site,
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline.sh")),
        );
        script.arg(&kubectl).args([RELEASE, &site.namespace]).arg(&manifest);
        script
    };
    let calls = [record(&site), record(&site)];
    let mut samples: [[Vec<f64>; 2]; 3] = Default::default();
    for _ in 0..ROUNDS {
        for (contender, samples) in samples.iter_mut().enumerate() {
            reset(&site);
            for (step, word) in ["created", "unchanged"].into_iter().enumerate() {
                samples[step].push(match contender {
                    0 => timed(baseline(), "serverside-applied"),
                    1 => timed(agent(&site, "apply"), word),
                    _ => floor(&site, &calls[step]),
                });
            }
        }
    }
    for (step, name) in ["create", "no-op"].into_iter().enumerate() {
        let [baseline, agent, floor] = samples.each_ref().map(|samples| percentile(&samples[step], 50));
        let writes = calls[step].iter().filter(|call| call.method != "GET").count();
        println!(
            "{name}: agent {agent:.1} ms, baseline {baseline:.0} ms ({:.1}x), floor {floor:.1} ms; {} requests, {writes} writes",
            baseline / agent,
            calls[step].len()
        );
    }
    let before = site.requests().len();
    println!(
        "baseline: peak RSS {:.1} MB, {} requests",
        peak_megabytes(&site, &baseline()),
        site.requests().len() - before
    );
}

/// When each successful request with this verb reached the apiserver, and when it was answered.
fn template_writes(site: &Site, verb: &str) -> Vec<[Timestamp; 2]> {
    let is_wanted = |entry: &&Value| {
        entry["verb"] == verb
            && entry["objectRef"]["name"] == TEMPLATE
            && entry["responseStatus"]["code"].as_u64() < Some(300)
    };
    let times = |entry: &Value| {
        ["requestReceivedTimestamp", "stageTimestamp"].map(|key| entry[key].as_str().unwrap().parse().unwrap())
    };
    site.requests().iter().filter(is_wanted).map(times).collect()
}

fn report(name: &str, starts: Vec<Timestamp>, creates: &[[Timestamp; 2]]) {
    assert_eq!((starts.len(), creates.len()), (SAMPLES, SAMPLES));
    let spans: Vec<f64> = starts
        .iter()
        .zip(creates)
        .map(|(start, [_, end])| end.duration_since(*start).as_millis_f64())
        .collect();
    println!(
        "{name}: median {:.1} ms, p95 {:.1} ms",
        percentile(&spans, 50),
        percentile(&spans, 95)
    );
}

pub fn latency(stand: &Stand) {
    let (site, secret) = (site(stand), format!("{RELEASE}-talos-secrets"));
    let supply_last_input = |_| {
        site.delete("Secret", &secret);
        let mut waiting = Running::start(&mut agent(&site, "apply"));
        waiting.await_log("waiting");
        // Long enough for the watches to stand.
        std::thread::sleep(Duration::from_millis(200));
        let start = Timestamp::now();
        site.put_secret(&secret, &TOKENS);
        waiting.finish().exits(0);
        site.delete(KIND, TEMPLATE);
        start
    };
    report(
        "last input to template stored",
        (0..SAMPLES).map(supply_last_input).collect(),
        &template_writes(&site, "patch"),
    );

    timed(agent(&site, "apply"), "created");
    for round in 0..SAMPLES {
        site.write(
            "pool.yaml",
            &format!("cluster: demo\npool: md0\ninstallDisk: /dev/disk{round}\n"),
        );
        timed(agent(&site, "apply"), "replaced");
    }
    let deletes = template_writes(&site, "delete")
        .into_iter()
        .map(|[received, _]| received)
        .collect();
    report(
        "template absent during a replace",
        deletes,
        &template_writes(&site, "patch")[SAMPLES + 1..],
    );
}
