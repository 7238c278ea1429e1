//! The chart, installed by real helm on a site whose Pods run.

use std::process::Command;

use super::management::kubelet_log;
use super::node::has_condition;
use crate::harness::*;

const NAME: &str = "pool";

/// An installed chart. If its test fails, it prints what became of its Pods.
pub struct Release<'a> {
    site: &'a Site<'a>,
}

impl<'a> Release<'a> {
    /// Installs the chart for the pool `md0` of the cluster `demo`, with these further values, as YAML.
    #[track_caller]
    pub fn install(site: &'a Site<'a>, values: &str) -> Self {
        let release = Self { site };
        release.upgrade("--install", values).exits(0);
        release
    }

    /// Installs the chart with just these values, and waits until its Pod is ready.
    #[track_caller]
    pub fn install_fleet(site: &'a Site<'a>, values: &str) -> Self {
        let release = Self { site };
        let mut install = helm(site);
        install.args(["install", NAME, "--wait"]).arg(project("deploy/chart"));
        run(install.arg("--values").arg(site.write("values.yaml", values))).exits(0);
        release
    }

    /// Runs `helm upgrade` with these flags, and with these values in place of the last ones.
    pub fn upgrade(&self, flags: &str, values: &str) -> Finished {
        let mut upgrade = helm(self.site);
        upgrade.args(["upgrade", NAME]).arg(project("deploy/chart"));
        upgrade.args(flags.split_whitespace());
        upgrade.args(["--set", "pool=md0,config.cluster=demo"]);
        upgrade.arg("--values").arg(self.site.write("values.yaml", values));
        run(&mut upgrade)
    }

    /// Rolls back to the revision before this one, and waits for its Job.
    #[track_caller]
    pub fn roll_back(&self) {
        run(helm(self.site).args(["rollback", NAME, "--wait", "--wait-for-jobs"])).exits(0);
    }

    /// Uninstalls the chart, and does not wait for its Pods.
    #[track_caller]
    pub fn uninstall(&self) {
        run(helm(self.site).args(["uninstall", NAME])).exits(0);
    }

    /// Waits until the Job is over, and returns the reason that its controller gives.
    #[track_caller]
    pub fn await_job_end(&self) -> String {
        let job = until("the Job to end", || {
            let job = self.site.list("Job").pop()?;
            let is_over = has_condition(&job, "Complete") || has_condition(&job, "Failed");
            is_over.then_some(job)
        });
        let last_condition = job["status"]["conditions"].items().last().unwrap();
        last_condition["reason"].text().to_owned()
    }

    /// Waits for a Pod in this phase, and returns it.
    #[track_caller]
    pub fn await_pod(&self, phase: &str) -> Value {
        until(&format!("a Pod to be {phase}"), || {
            let pods = self.site.list("Pod");
            pods.into_iter().find(|pod| pod["status"]["phase"] == phase)
        })
    }
}

impl Drop for Release<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        for pod in self.site.list("Pod") {
            eprintln!("Pod {}: {}", pod["metadata"]["name"], pod["status"]);
        }
        for event in self.site.list("Event") {
            eprintln!("Event {}: {}", event["reason"], event["message"]);
        }
        eprintln!("{}", kubelet_log(self.site));
    }
}

/// Helm, as the site's administrator.
fn helm(site: &Site) -> Command {
    let mut helm = programs::command("helm");
    helm.env("KUBECONFIG", site.folder.join("kubeconfig"));
    helm.env("HOME", &site.folder);
    helm
}
