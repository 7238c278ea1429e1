//! Changes a site as the other actors in a cluster would.

use stand::Server;

use super::*;

/// The annotation with which Cluster API pauses one object.
const PAUSED: &str = "cluster.x-k8s.io/paused";

/// Sets up what a test needs on a site. Only the pasted command counts among the agent's writes.
pub trait Arrange {
    /// Stores the template as kubectl in the shell Job would have: commented, unlabelled, under another manager.
    fn shell_template(&self, edit: impl FnOnce(&mut Value)) -> Value;
    /// Stores the pool's MachineDeployment, which refers to `template`.
    fn put_deployment(&self, template: &str);
    /// Sets the Kubernetes version that the pool's MachineDeployment gives its Machines.
    fn set_deployment_version(&self, version: &str);

    /// Stores a certificate for trustd that workers would accept.
    fn put_good_trustd(&self);
    /// Stores the admin kubeconfig of `tenant` where Kamaji does.
    fn put_tenant(&self, tenant: &Server);
    /// Gives the control plane all that shows it healthy: a status, trustd's certificate and a tenant.
    fn make_healthy(&self);
    /// Gives the control plane's Deployment the annotations that the control plane asks for, as Kamaji does.
    fn begin_restart(&self);

    /// As [`Arrange::begin_restart`], and reports that the Deployment has replaced its Pods.
    fn finish_restart(&self);

    /// Deletes the Talos CA and the tokens, as in a cluster that has yet to be bootstrapped.
    fn delete_talos_pki(&self);
    /// Overwrites the control plane's certSANs, as Helm does.
    fn set_cert_sans(&self, entries: &[&str]);
    /// Sets `spec.paused` of the Cluster.
    fn set_cluster_paused(&self, is_paused: bool);
    /// Sets the annotation that pauses an object, or removes it for `None`.
    fn set_pause_annotation(&self, kind: &str, name: &str, value: Option<&str>);
    /// Overwrites an object's `status`, as its controller would.
    fn set_status(&self, kind: &str, name: &str, status: Value);
    /// Adds the finalizer `example.com/hold`.
    fn add_finalizer(&self, kind: &str, name: &str);
    /// Removes every finalizer, which lets a delete finish.
    fn remove_finalizers(&self, kind: &str, name: &str);
    /// Runs the kubectl command with which `advice` ends, as an operator who pastes it into a shell.
    fn run_kubectl_command_in(&self, advice: &str);
}

impl Arrange for Site<'_> {
    fn shell_template(&self, edit: impl FnOnce(&mut Value)) -> Value {
        let mut template = self.render("-o json", "").exits(0).json();
        template["spec"]["template"]["spec"]["data"] = as_heredoc(data_of(&template)).into();
        template["metadata"]["labels"] = json!({});
        edit(&mut template);

        let last_applied = template.to_string();
        template["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = last_applied.into();
        let path = format!("{}?fieldManager=kubectl-client-side-apply", self.path(KIND, ""));
        self.admin.post(&path, &template)
    }

    fn put_deployment(&self, template: &str) {
        self.put_machine_group("MachineDeployment", TEMPLATE, template);
    }

    fn set_deployment_version(&self, version: &str) {
        self.patch(
            "MachineDeployment",
            TEMPLATE,
            json!({"spec": {"template": {"spec": {"version": version}}}}),
        );
    }

    fn put_good_trustd(&self) {
        let trustd = self.talos_ca.issue(&[&self.host()]);
        self.put_secret(TRUSTD, &[("tls.crt", &trustd.certificate)]);
    }

    fn put_tenant(&self, tenant: &Server) {
        let kubeconfig = tenant.kubeconfig(&tenant.admin.url, &tenant.admin_token, "default");
        self.put_secret(ADMIN_KUBECONFIG, &[("super-admin.svc", &kubeconfig.to_string())]);
    }

    fn make_healthy(&self) {
        self.set_status(CONTROL_PLANE, RELEASE, json!({"ready": true}));
        self.put_good_trustd();
        self.put_tenant(&HEALTHY_TENANT);
    }

    fn begin_restart(&self) {
        let labels = json!({"kamaji.clastix.io/name": RELEASE});
        let container = json!({
            "name": "idle",
            "image": "pause:local",
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": 65532,
                "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        });
        let pod = json!({
            "metadata": {"labels": labels, "annotations": self.pod_annotations()},
            "spec": {"containers": [container]},
        });
        let spec = json!({"selector": {"matchLabels": labels}, "template": pod});
        self.put("Deployment", RELEASE, json!({"spec": spec}));
    }

    fn finish_restart(&self) {
        self.begin_restart();
        let generation = self.object("Deployment", RELEASE)["metadata"]["generation"].take();
        let mut status = json!({"observedGeneration": generation});
        for count in ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"] {
            status[count] = 1.into();
        }
        self.set_status("Deployment", RELEASE, status);
    }

    fn delete_talos_pki(&self) {
        self.delete("Secret", TALOS_CA);
        self.delete("Secret", TALOS_SECRETS);
    }

    fn set_cert_sans(&self, entries: &[&str]) {
        let patch = json!({"spec": {"network": {"certSANs": entries}}});
        self.patch(CONTROL_PLANE, RELEASE, patch);
    }

    fn set_cluster_paused(&self, is_paused: bool) {
        self.patch("Cluster", RELEASE, json!({"spec": {"paused": is_paused}}));
    }

    fn set_pause_annotation(&self, kind: &str, name: &str, value: Option<&str>) {
        self.patch(kind, name, json!({"metadata": {"annotations": {PAUSED: value}}}));
    }

    fn set_status(&self, kind: &str, name: &str, status: Value) {
        self.patch(kind, &format!("{name}/status"), json!({"status": status}));
    }

    fn add_finalizer(&self, kind: &str, name: &str) {
        self.patch(kind, name, json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    }

    fn remove_finalizers(&self, kind: &str, name: &str) {
        self.patch(kind, name, json!({"metadata": {"finalizers": null}}));
    }

    fn run_kubectl_command_in(&self, advice: &str) {
        let (_, arguments) = advice.split_once(": kubectl").unwrap();
        let mut shell = std::process::Command::new("sh");
        shell.arg("-c").arg(format!("\"$0\" {arguments}"));
        shell.arg(programs::path("kubectl"));
        shell.env("KUBECONFIG", self.folder.join("kubeconfig"));
        shell.env("HOME", &self.folder);
        run(&mut shell).exits(0);
    }
}

/// The same config in other words: with a comment, sorted keys and a deeper indent.
fn as_heredoc(config: &str) -> String {
    let mut config = parse(config);
    config.sort_all_objects();
    let options = serde_saphyr::ser_options! { indent_step: 4 };
    let respelled = serde_saphyr::to_string_with_options(&config, options).unwrap();
    format!("# written by a heredoc\n{respelled}")
}
