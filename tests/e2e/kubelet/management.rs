//! Gives the management cluster what it needs to run Pods: a scheduler, a node and its `kubernetes` Service.

use std::sync::LazyLock;

use stand::Server;

use super::node::Node;
use super::sandbox;
use crate::harness::*;
use crate::pool::MANAGEMENT_1_10;

static POD_RUNNER: LazyLock<PodRunner> = LazyLock::new(|| PodRunner::start(&MANAGEMENT_1_10.stand.server));

struct PodRunner {
    node: Node,
    _scheduler: Running,
    _service: Running,
}

impl PodRunner {
    fn start(server: &Server) -> Self {
        let service = sandbox::expose(server, "10.96.0.1", 443);
        let scheduler = start_scheduler(server);

        let kubeconfig = server.kubeconfig("https://10.96.0.1", &server.admin_token, "default");
        let mut node = Node::boot("management", &kubeconfig);
        node.await_ready(&server.admin);
        // Every new Node is tainted as not ready, and the controller that lifts that does not run here.
        server.admin.patch(&node.path(), &json!({"spec": {"taints": null}}));
        Self {
            node,
            _scheduler: scheduler,
            _service: service,
        }
    }
}

/// A site with a parent cluster, whose Pods really run, and must meet the strictest Pod Security level.
pub fn site_with_pods() -> Site<'static> {
    sandbox::require();
    LazyLock::force(&POD_RUNNER);
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let site = MANAGEMENT_1_10.stand.empty_site(labels);
    site.install_parent(RELEASE);
    site
}

/// The lines in which the management cluster's kubelet mentions this site.
pub fn kubelet_log(site: &Site) -> String {
    let log = POD_RUNNER.node.log();
    let mention = format!("{}/", site.namespace);
    let lines: Vec<&str> = log.lines().filter(|line| line.contains(&mention)).collect();
    lines.join("\n")
}

fn start_scheduler(server: &Server) -> Running {
    let kubeconfig = server.kubeconfig(&server.admin.url, &server.admin_token, "default");
    let kubeconfig_file = server.folder.join("scheduler.kubeconfig");
    std::fs::write(&kubeconfig_file, kubeconfig.to_string()).unwrap();

    let mut scheduler = programs::command("kube-scheduler");
    scheduler.arg("--kubeconfig").arg(kubeconfig_file);
    scheduler.args(["--leader-elect=false", "--secure-port=0"]);
    Running::start(&mut scheduler)
}
