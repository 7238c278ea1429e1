//! Rotates the Talos CA and the token under real workers. The operator only changes the Secrets.

use super::management::site_with_pods;
use super::signer;
use super::talos_node::{CONTAINER_PATCH, KUBELET_VERSION};
use super::tenant::Tenant;
use super::worker::Worker;
use crate::harness::*;
use crate::pool::Pool;

const HELD: &str = "trustd has yet to restart";

/// A pool of one worker under `watch`.
// Fields are dropped in order.
struct Rotation {
    agent: Running,
    worker: Worker,
    /// `None` only while it restarts.
    signer: Option<Running>,
    tenant: Tenant,
    site: Site<'static>,
}

impl Rotation {
    fn start() -> Self {
        let site = site_with_pods();
        site.delete_talos_pki();
        let tenant = Tenant::start(&site);
        site.provision_cluster(&tenant.server, KUBELET_VERSION);
        site.put_pool(TEMPLATE, KUBELET_VERSION, 1);
        site.begin_restart();
        let values = json!({
            "rollout": "onChange",
            "bootstrap": {"pki": true, "tenant": true},
            "talos": {"patches": [parse(CONTAINER_PATCH)]},
        });
        site.least_account("least", &values.to_string());
        let mut agent = site.agent("watch", &values.to_string()).by_account("least").start();
        agent.await_log("is up to date");

        let mut signer = signer::start(&site);
        let mut worker = Worker::boot_next(&site);
        worker.await_running(&site, &tenant, &mut signer);
        Self {
            agent,
            worker,
            signer: Some(signer),
            tenant,
            site,
        }
    }

    /// Changes a Secret, and plays Kamaji: the signer restarts only when the control plane asks for new Pods.
    fn change(&mut self, secret: &str, entries: Value, is_rolled: bool) {
        let site = &self.site;
        let annotations = site.pod_annotations();
        let revision = site.revision();
        let holds = self.agent.log().matches(HELD).count();

        site.patch("Secret", secret, json!({"stringData": entries}));

        eventually("the restart to be asked for", || site.pod_annotations() != annotations);
        if is_rolled {
            eventually("the rollout to be held", || {
                self.agent.log().matches(HELD).count() > holds
            });
        }
        assert_eq!(site.revision(), revision);
        self.signer = None;
        let signer = self.signer.insert(signer::start(site));
        // The real controller and kubelet replace the Deployment's Pod.
        site.begin_restart();
        if is_rolled {
            let mut next = Worker::boot_next(site);
            next.await_running(site, &self.tenant, signer);
            eventually("the old Machine to go", || site.list("Machine").len() == 1);
            self.worker = next;
        }
        assert!(!signer.log().contains("refused"), "{}", signer.log());
    }

    /// Runs the real talosctl on the worker, with a new file from `talosconfig`.
    fn talosctl(&self, flags: &str, command: &str) -> Finished {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("talosconfig");
        let words = format!("talosconfig {TEMPLATE} --output-file {} {flags}", file.display());
        run_without_file(&self.site, &words).exits(0);

        let mut talosctl = programs::command("talosctl");
        talosctl.arg("--talosconfig").arg(file);
        run(talosctl
            .args(["-n", &self.worker.talos.address])
            .args(command.split(' ')))
    }
}

#[test]
fn the_ca_and_the_token_rotate_and_every_worker_gets_its_certificate() {
    let mut pool = Rotation::start();
    pool.talosctl("", "services").exits(0).says("kubelet");
    pool.talosctl("", "service kubelet restart")
        .exits(1)
        .says("PermissionDenied");
    pool.talosctl("--roles os:admin", "get machineconfig").exits(0);

    let old = pool.site.secret(TALOS_CA, "tls.crt");
    let Identity { certificate: new, key } = Identity::authority("new");
    pool.change(TALOS_CA, json!({"tls.crt": format!("{old}{new}")}), true);
    pool.change(
        TALOS_CA,
        json!({"tls.crt": format!("{new}{old}"), "tls.key": key}),
        false,
    );
    pool.talosctl("", "services").exits(0).says("kubelet");
    pool.change(TALOS_CA, json!({"tls.crt": new}), true);
    assert_eq!(pool.site.revision(), 3, "the CA took two rollouts");

    pool.change(TALOS_SECRETS, json!({"token": "r0tate.new0talos0token0"}), true);
    assert_eq!(pool.site.revision(), 4);
    pool.talosctl("", "services").exits(0).says("kubelet");
}
