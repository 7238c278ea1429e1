//! One pool: the agent's whole process, beside the shell Job's kubectl calls and the bare requests.

use serde_json::{Value, json};
use stand::agent::run;
use stand::client::Client;
use stand::proxy::{Call, Fault, Proxy};
use stand::{RELEASE, Site, Stand, TEMPLATE};

use crate::measure::{median, milliseconds, peak_megabytes, process_milliseconds};
use crate::setup::{KIND, agent, baseline, new_site};

const ROUNDS: usize = 31;

/// A create or a no-op, and the milliseconds that each contender took for it.
struct Scenario {
    name: &'static str,
    /// What the agent reports.
    action: &'static str,
    /// The agent's requests, for the floor to repeat.
    calls: Vec<Call>,
    baseline: Vec<f64>,
    agent: Vec<f64>,
    floor: Vec<f64>,
}

impl Scenario {
    /// Runs the agent once through a proxy, to learn its requests.
    fn record(site: &Site, name: &'static str, action: &'static str) -> Self {
        let proxy = Proxy::start(&site.stand.server, |_| Fault::None);
        let kubeconfig = site.write("proxied", &site.kubeconfig(proxy.url(), &site.token));
        run(agent(site, "apply").env("KUBECONFIG", kubeconfig)).exits(0);
        Self {
            name,
            action,
            calls: proxy.calls(),
            baseline: Vec::new(),
            agent: Vec::new(),
            floor: Vec::new(),
        }
    }

    fn print(&self) {
        let name = self.name;
        let baseline = median(&self.baseline);
        let agent = median(&self.agent);
        let floor = median(&self.floor);
        let ratio = baseline / agent;
        let requests = self.calls.len();
        let writes = self.calls.iter().filter(|call| call.method != "GET").count();
        println!(
            "{name}: agent {agent:.1} ms, baseline {baseline:.0} ms ({ratio:.1}x), floor {floor:.1} ms; \
             {requests} requests, {writes} writes"
        );
    }
}

/// Prints the three contenders' medians over interleaved rounds, and what else the baseline costs.
pub fn against_baseline(stand: &Stand) {
    let site = new_site(stand);
    let rendered = run(&mut agent(&site, "render")).exits(0);
    let manifest = site.write("manifest.yaml", &rendered.stdout);
    let mut scenarios = [
        Scenario::record(&site, "create", "created"),
        Scenario::record(&site, "no-op", "unchanged"),
    ];

    for _ in 0..ROUNDS {
        undo_create(&site);
        for scenario in &mut scenarios {
            let sample = process_milliseconds(baseline(&site, &manifest), "serverside-applied");
            scenario.baseline.push(sample);
        }
        undo_create(&site);
        for scenario in &mut scenarios {
            let sample = process_milliseconds(agent(&site, "apply"), scenario.action);
            scenario.agent.push(sample);
        }
        undo_create(&site);
        for scenario in &mut scenarios {
            let sample = floor_milliseconds(&site, &scenario.calls);
            scenario.floor.push(sample);
        }
    }
    for scenario in &scenarios {
        scenario.print();
    }

    let requests_before = site.requests().len();
    let peak = peak_megabytes(&site, &baseline(&site, &manifest));
    let requests = site.requests().len() - requests_before;
    println!("baseline: peak RSS {peak:.1} MB, {requests} requests");
}

fn undo_create(site: &Site) {
    site.delete(KIND, TEMPLATE);
    let without_sans = json!({
        "metadata": {"annotations": null},
        "spec": {"network": {"certSANs": []}},
    });
    site.patch("KamajiControlPlane", RELEASE, without_sans);
}

/// Sends `calls` one after another over one new connection, with no process to start and nothing to compute.
fn floor_milliseconds(site: &Site, calls: &[Call]) -> f64 {
    let client = site.stand.server.client(&site.token);
    milliseconds(|| {
        for call in calls {
            repeat(&client, call);
        }
    })
}

/// Sends a recorded request again, without what could be used only once: an Event's name, or a patch's tests.
fn repeat(client: &Client, call: &Call) {
    let mut body: Value = serde_json::from_str(&call.body).unwrap_or_default();
    let content_type = match call.method.as_str() {
        "POST" => {
            body["metadata"] = json!({"generateName": "floor-"});
            "application/json"
        }
        "PATCH" if call.creates_template() => "application/apply-patch+yaml",
        "PATCH" => {
            body.as_array_mut()
                .unwrap()
                .retain(|operation| operation["op"] != "test");
            "application/json-patch+json"
        }
        _ => "application/json",
    };
    let (status, _) = client.request(&call.method, &call.path, content_type, &body);
    assert_eq!(Some(status), call.status, "{call:?}");
}
