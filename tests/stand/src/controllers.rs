//! A management cluster with the real Cluster API, CABPT and kube-controller-manager. Needs Go.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::agent::run;
use crate::process::Guard;
use crate::{Crds, RELEASE, Server, Site, Stand, crds, eventually, programs};

const CLUSTER_API_LOG: &str = "controllers.log";
const CLUSTER_API_MODULE: &str = "sigs.k8s.io/cluster-api";
const CABPT_MODULE: &str = "github.com/siderolabs/cluster-api-bootstrap-provider-talos";
/// Those that delete what has lost its owner, and those that a chart's Pods need.
const BUILT_IN_CONTROLLERS: [&str; 6] = [
    "garbage-collector-controller",
    "job-controller",
    "deployment-controller",
    "replicaset-controller",
    "serviceaccount-controller",
    "root-ca-certificate-publisher-controller",
];

/// A release of Cluster API. Each has a program under `tests/controllers`.
#[derive(Clone, Copy, Debug)]
pub enum ClusterApi {
    /// Serves only v1beta1. Its program also holds CABPT, which imports this release.
    V1_10,
    /// Stores v1beta2, and serves v1beta1 through its conversion webhook.
    V1_14,
}

impl ClusterApi {
    /// Builds the program if it has changed, and returns it. Only a first build needs the network.
    pub fn build(self) -> PathBuf {
        let program = project().join("target/controllers").join(self.name());
        run(self.go().args(["build", "-o"]).arg(&program)).exits(0);
        program
    }

    fn name(self) -> &'static str {
        match self {
            Self::V1_10 => "v1.10",
            Self::V1_14 => "v1.14",
        }
    }

    /// The versions at which tests write objects. On 1.14 they play Kamaji's provider v0.20.
    fn crds(self) -> Crds {
        Crds {
            next: matches!(self, Self::V1_14),
            old_cabpt: true,
            published: None,
        }
    }

    /// Where Go keeps a module that the program imports.
    fn folder_of(self, module: &str) -> String {
        let listed = run(self.go().args(["list", "-m", "-f", "{{.Dir}}", module])).exits(0);
        listed.stdout.trim().to_owned()
    }

    fn go(self) -> Command {
        let mut go = Command::new("go");
        go.current_dir(project().join("tests/controllers").join(self.name()));
        go.env("CGO_ENABLED", "0");
        go
    }
}

/// A stand on which controllers act. Tests play Kamaji and the infrastructure provider.
// Fields are dropped in order, so the controllers end before their apiserver.
pub struct Management {
    _providers: Vec<Guard>,
    _controller_manager: Guard,
    /// The cluster, whose only webhooks are the providers' own.
    pub stand: Stand,
}

impl Management {
    /// Starts the controllers beside `server`, and waits until they run. Panics with their log if they fail.
    pub fn start(server: Server, cluster_api: ClusterApi) -> Self {
        let crds = cluster_api.crds();
        let played = crds::of_played_providers(&crds);
        let stand = Stand::on(server, crds, &played);
        let providers = start_providers(&stand.server, cluster_api);
        // Last, because the garbage collector looks for new kinds only twice a minute.
        let controller_manager = start_controller_manager(&stand.server, &BUILT_IN_CONTROLLERS);
        Self {
            _providers: providers,
            _controller_manager: controller_manager,
            stand,
        }
    }

    /// A new namespace with a provisioned cluster in it, whose apiserver is `tenant`.
    pub fn site(&self, tenant: &Server, version: &str) -> Site<'_> {
        let site = self.stand.empty_site(json!({}));
        site.publish_kubeconfig(tenant);
        site.create_cluster();
        site.install_parent(RELEASE);
        site.provision_cluster(tenant, version);
        site
    }

    /// Returns just after a retry of a pool that lacks its template, when the next one is 20 s away or more.
    pub fn await_long_backoff(&self, site: &Site) {
        // The pause starts at 5 ms, and doubles with each failure. 1.14 adds a second to it.
        const FAILURES_FOR_20_S: usize = 13;
        let mut failures = 0;
        let mut last_failure = Instant::now();
        eventually("a long backoff", || {
            std::thread::sleep(Duration::from_millis(200));
            let failures_before = std::mem::replace(&mut failures, self.missing_template_failures(site));
            if failures == failures_before {
                return false;
            }
            // A failure that an event caused leaves an earlier retry pending. Those come in bursts.
            let was_a_retry = last_failure.elapsed() > Duration::from_secs(2);
            last_failure = Instant::now();
            was_a_retry && failures >= FAILURES_FOR_20_S
        });
    }

    fn missing_template_failures(&self, site: &Site) -> usize {
        let log = std::fs::read_to_string(self.stand.server.folder.join(CLUSTER_API_LOG)).unwrap();
        // As in MachineSet="NAMESPACE/NAME".
        let in_namespace = format!("=\"{}/", site.namespace);
        let mut failures = 0;
        for line in log.lines() {
            let lacks_template =
                line.contains("templates do not exist") || line.contains("retrieve TalosConfigTemplate");
            if line.contains("Reconciler error") && line.contains(&in_namespace) && lacks_template {
                failures += 1;
            }
        }
        failures
    }
}

fn project() -> &'static Path {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).unwrap()
}

fn start_providers(server: &Server, cluster_api: ClusterApi) -> Vec<Guard> {
    // First, because a build fetches the modules.
    let with_cabpt = ClusterApi::V1_10.build();
    let cabpt = ClusterApi::V1_10.folder_of(CABPT_MODULE);
    match cluster_api {
        ClusterApi::V1_10 => {
            let core = cluster_api.folder_of(CLUSTER_API_MODULE);
            vec![start_program(server, &with_cabpt, &[&core, &cabpt], CLUSTER_API_LOG)]
        }
        ClusterApi::V1_14 => {
            let program = cluster_api.build();
            let core = cluster_api.folder_of(CLUSTER_API_MODULE) + "/core";
            vec![
                start_program(server, &program, &[&core], CLUSTER_API_LOG),
                start_program(server, &with_cabpt, &["-only-cabpt", &cabpt], "cabpt.log"),
            ]
        }
    }
}

/// Starts a program of `tests/controllers`, and waits until it is ready.
fn start_program(server: &Server, program: &Path, own_arguments: &[&str], log_name: &str) -> Guard {
    let mut arguments = vec![format!("-kubeconfig={}", admin_kubeconfig(server).display())];
    arguments.extend(own_arguments.iter().map(ToString::to_string));

    // The webhooks' certificates then go with the server's folder.
    let environment = [("TMPDIR", server.folder.to_str().unwrap())];
    let log_file = server.folder.join(log_name);
    let guard = Guard::run(program, &arguments, &environment, &log_file);
    eventually("the controllers to start", || {
        let log = std::fs::read_to_string(&log_file).unwrap_or_default();
        assert!(!log.contains("controllers failed") && !log.contains("panic:"), "{log}");
        log.contains("controllers are ready")
    });
    guard
}

/// Returns the path of a kubeconfig that may do anything.
fn admin_kubeconfig(server: &Server) -> PathBuf {
    let path = server.folder.join("controllers.kubeconfig");
    if !path.exists() {
        let credentials = server.kubeconfig(&server.admin.url, &server.admin_token, "default");
        std::fs::write(&path, credentials.to_string()).unwrap();
    }
    path
}

/// Runs the real kube-controller-manager with just these controllers, until the guard is dropped. Needs no Go.
pub fn start_controller_manager(server: &Server, controllers: &[&str]) -> Guard {
    let kubeconfig = admin_kubeconfig(server);
    let root_ca = server.folder.join("root-ca.crt");
    std::fs::write(&root_ca, &server.ca.certificate).unwrap();
    let arguments = [
        format!("--kubeconfig={}", kubeconfig.display()),
        format!("--root-ca-file={}", root_ca.display()),
        format!("--controllers={}", controllers.join(",")),
        "--leader-elect=false".to_owned(),
        // It then listens nowhere.
        "--secure-port=0".to_owned(),
    ];
    let program = programs::path("kube-controller-manager");
    Guard::run(&program, &arguments, &[], &server.folder.join("controller-manager.log"))
}
