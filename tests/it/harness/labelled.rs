//! Labelled pools, and the agent that serves them.

use stand::client::Client;

use super::*;

/// Gives the site's cluster a deployment `RELEASE-POOL` that asks to be served, and returns its name.
pub fn put_labelled(site: &Site, pool: &str) -> String {
    let name = format!("{RELEASE}-{pool}");
    site.put_machine_group("MachineDeployment", &name, &name);
    set_labels(site, &name, json!({"talos-reconcile/managed": "true"}));
    name
}

/// Merges these into a deployment's labels.
pub fn set_labels(site: &Site, deployment: &str, labels: Value) {
    site.patch("MachineDeployment", deployment, json!({"metadata": {"labels": labels}}));
}

/// Stores `values` in a ConfigMap, and has this Cluster or deployment name it.
pub fn put_settings(site: &Site, kind: &str, name: &str, values: &str) {
    let holder = format!("{name}-settings");
    site.put("ConfigMap", &holder, json!({"data": {"pool.yaml": values}}));
    site.patch(
        kind,
        name,
        json!({"metadata": {"annotations": {"talos-reconcile/config-map": holder}}}),
    );
}

/// The config in a pool's template. Empty while there is none.
pub fn config_of(site: &Site, name: &str) -> String {
    site.get(KIND, name)
        .map(|template| data_of(&template).to_owned())
        .unwrap_or_default()
}

/// Waits for a Warning on the deployment that has these words, as `kubectl describe` finds it.
#[track_caller]
pub fn await_warning(site: &Site, deployment: &str, words: &str) {
    let uid = site.uid_of("MachineDeployment", deployment);
    eventually(&format!("an Event on {deployment} with {words:?}"), || {
        let is_it = |event: &Value| {
            event["involvedObject"]["uid"] == uid
                && event["type"] == "Warning"
                && event["message"].text().contains(words)
        };
        site.list("Event").iter().any(is_it)
    });
}

/// A running `watch` of labelled pools.
pub struct FleetAgent {
    pub process: Running,
    http: Client,
    namespace: String,
}

impl FleetAgent {
    /// Serves the site's namespace, with further `flags`.
    pub fn start(site: &Site, flags: &str) -> Self {
        Self::with_kubeconfig(site, &format!("--all {flags}"), "kubeconfig")
    }

    /// With a kubeconfig in the site's folder. Returns once it watches.
    pub fn with_kubeconfig(site: &Site, flags: &str, kubeconfig: &str) -> Self {
        let mut command = binary();
        command
            .args(["watch", "--listen", "127.0.0.1:0"])
            .args(flags.split_whitespace());
        command
            .env("KUBECONFIG", site.folder.join(kubeconfig))
            .current_dir(&site.folder);
        let mut process = Running::start(&mut command);
        process.await_log("watching for");

        let log = process.log();
        let address = log.split_once("listening on ").unwrap().1.lines().next().unwrap();
        let http = Client::new(&format!("http://{address}"), "unused", &site.talos_ca.certificate, "");
        Self {
            process,
            http,
            namespace: site.namespace.clone(),
        }
    }

    /// The body of `/metrics`.
    pub fn metrics(&self) -> String {
        self.http.get("/metrics").unwrap().text().to_owned()
    }

    /// A gauge of one pool, if it has the series.
    pub fn gauge(&self, name: &str, pool: &str) -> Option<i64> {
        let prefix = format!(
            "talos_reconcile_{name}{{namespace=\"{}\",pool=\"{pool}\"}} ",
            self.namespace
        );
        self.metrics()
            .lines()
            .find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
    }

    /// Waits until that gauge has this value.
    #[track_caller]
    pub fn await_gauge(&self, name: &str, pool: &str, value: i64) {
        eventually(&format!("{name} of {pool} to be {value}"), || {
            self.gauge(name, pool) == Some(value)
        });
    }

    /// Asserts that SIGTERM ends it cleanly, and that it printed no secret.
    #[track_caller]
    pub fn stop(mut self, site: &Site) -> Finished {
        signal(self.process.pid(), "TERM");
        keeps_secrets(site, self.process.finish()).exits(0)
    }
}

impl Drop for FleetAgent {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.process.log());
        }
    }
}
