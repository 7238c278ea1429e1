//! A management cluster with the real Cluster API, CABPT and kube-controller-manager. Needs Go.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::agent::run;
use crate::process::Guard;
use crate::{Crds, RELEASE, Server, Site, Stand, crds, eventually, programs};

const PROVIDERS_LOG: &str = "controllers.log";
const MODULES: [&str; 2] = [
    "sigs.k8s.io/cluster-api",
    "github.com/siderolabs/cluster-api-bootstrap-provider-talos",
];
/// Those that delete what has lost its owner, and those that a chart's Pods need.
const BUILT_IN_CONTROLLERS: [&str; 6] = [
    "garbage-collector-controller",
    "job-controller",
    "deployment-controller",
    "replicaset-controller",
    "serviceaccount-controller",
    "root-ca-certificate-publisher-controller",
];

/// A stand on which controllers act. Tests play Kamaji and the infrastructure provider.
// Fields are dropped in order, so the controllers end before their apiserver.
pub struct Management {
    _providers: Guard,
    _controller_manager: Guard,
    /// The cluster, whose only webhooks are the providers' own.
    pub stand: Stand,
}

impl Management {
    /// Starts the controllers beside `server`, and waits until they run. Panics with their log if they fail.
    pub fn start(server: Server) -> Self {
        let kubeconfig = admin_kubeconfig(&server);
        let stand = Stand::on(server, Crds::default(), &crds::of_played_providers());
        let providers = start_providers(&stand.server, &kubeconfig);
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
        site.install_parent(RELEASE);
        site.provision_cluster(tenant, version);
        site
    }

    /// Returns just after a retry of a pool that lacks its template, when the next one is 20 s away or more.
    pub fn await_long_backoff(&self, site: &Site) {
        // The pause starts at 5 ms, and doubles with each failure.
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
        let log = std::fs::read_to_string(self.stand.server.folder.join(PROVIDERS_LOG)).unwrap();
        let in_namespace = format!("namespace=\"{}\"", site.namespace);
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

/// Builds `tests/controllers` if it has changed, and returns the program. Only a first build needs the network.
pub fn build() -> PathBuf {
    let program = project().join("target/controllers/controllers");
    run(go().args(["build", "-o"]).arg(&program)).exits(0);
    program
}

fn project() -> &'static Path {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).unwrap()
}

fn go() -> Command {
    let mut go = Command::new("go");
    go.current_dir(project().join("tests/controllers"));
    go.env("CGO_ENABLED", "0");
    go
}

fn start_providers(server: &Server, kubeconfig: &Path) -> Guard {
    let program = build();
    let listed = run(go().args(["list", "-m", "-f", "{{.Dir}}"]).args(MODULES)).exits(0);
    let mut arguments = vec![format!("-kubeconfig={}", kubeconfig.display())];
    arguments.extend(listed.stdout.lines().map(str::to_owned));

    // The webhooks' certificates then go with the server's folder.
    let environment = [("TMPDIR", server.folder.to_str().unwrap())];
    let log_file = server.folder.join(PROVIDERS_LOG);
    let providers = Guard::run(&program, &arguments, &environment, &log_file);
    eventually("Cluster API and CABPT", || {
        let log = std::fs::read_to_string(&log_file).unwrap_or_default();
        assert!(!log.contains("controllers failed") && !log.contains("panic:"), "{log}");
        log.contains("controllers are ready")
    });
    providers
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
