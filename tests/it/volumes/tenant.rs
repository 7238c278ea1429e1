//! A tenant with the real controllers of volumes and StatefulSets. The test plays the driver and the kubelet.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use stand::Server;
use stand::controllers::start_controller_manager;
use stand::process::Guard;

use crate::harness::*;

const CONTROLLERS: [&str; 7] = [
    "persistentvolume-binder-controller",
    "persistentvolumeclaim-protection-controller",
    "persistentvolume-protection-controller",
    "statefulset-controller",
    "ephemeral-volume-controller",
    "serviceaccount-controller",
    "garbage-collector-controller",
];
const VOLUMES: &str = "/api/v1/persistentvolumes";

pub static CLUSTER: LazyLock<(Server, Guard)> = LazyLock::new(|| {
    let server = Server::start(&[]);
    let controllers = start_controller_manager(&server, &CONTROLLERS);
    (server, controllers)
});

/// One test's part of that cluster: a namespace, and a driver with a class of the same name.
pub struct Tenant {
    pub site: Site<'static>,
    pub name: String,
}

impl Tenant {
    pub fn new() -> Self {
        let site = STAND.site();
        let tenant = Self {
            name: site.namespace.clone(),
            site,
        };
        tenant.connect_through(&server().admin.url);
        server()
            .admin
            .apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": tenant.name}}));
        until("the default account", || tenant.get("ServiceAccount", "default"));
        put_class(&tenant.name);
        tenant
    }

    /// Stores the admin kubeconfig where Kamaji does.
    pub fn connect_through(&self, url: &str) {
        let kubeconfig = server().kubeconfig(url, &server().admin_token, "default").to_string();
        self.site
            .put_secret("kubernetes-demo-admin-kubeconfig", &[("super-admin.svc", &kubeconfig)]);
    }

    pub fn get(&self, kind: &str, name: &str) -> Option<Value> {
        server().admin.get(&stand::client::path("v1", kind, &self.name, name))
    }

    pub fn put(&self, api_version: &str, kind: &str, name: &str, spec: Value) {
        let metadata = json!({"name": name, "namespace": self.name});
        server()
            .admin
            .apply(&json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}));
    }

    /// Makes a claim, and has it bound to a volume of `driver`.
    pub fn put_claim(&self, name: &str, driver: &str, policy: &str) {
        self.put("v1", "PersistentVolumeClaim", name, claim_spec(driver));
        self.provision(name, driver, policy);
    }

    /// Gives a claim its volume, `<tenant>-<claim>`, as the driver's provisioner would.
    pub fn provision(&self, claim: &str, driver: &str, policy: &str) {
        let uid = until("the claim", || self.get("PersistentVolumeClaim", claim))["metadata"]["uid"].take();
        server().admin.apply(&json!({
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": format!("{}-{claim}", self.name), "annotations": {"pv.kubernetes.io/provisioned-by": driver}},
            "spec": {
                "accessModes": ["ReadWriteOnce"],
                "capacity": {"storage": "1Gi"},
                "storageClassName": driver,
                "persistentVolumeReclaimPolicy": policy,
                "claimRef": {"namespace": self.name, "name": claim, "uid": uid},
                "csi": {"driver": driver, "volumeHandle": format!("pve/local/vm-9999-{claim}")},
            },
        }));
        eventually("the binding", || {
            self.get("PersistentVolumeClaim", claim).unwrap()["status"]["phase"] == "Bound"
        });
    }

    /// The names of the volumes that were made for this tenant's claims, without its own name.
    pub fn volumes(&self) -> Vec<String> {
        let prefix = format!("{}-", self.name);
        let all = server().admin.get(VOLUMES).unwrap();
        let names = all["items"]
            .items()
            .iter()
            .map(|volume| volume["metadata"]["name"].text());
        names
            .filter_map(|name| name.strip_prefix(&prefix).map(str::to_owned))
            .collect()
    }

    /// Runs `work` while the kubelet ends each deleted Pod, and the driver deletes each volume that is released.
    pub fn with_driver<T>(&self, work: impl FnOnce() -> T) -> T {
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::SeqCst) {
                    self.play_once();
                    std::thread::sleep(std::time::Duration::from_millis(200));
                }
            });
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            is_over.store(true, Ordering::SeqCst);
            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn play_once(&self) {
        let admin = &server().admin;
        let delete = |object: &Value, path: String| {
            let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": object["metadata"]["uid"]}});
            admin.request("DELETE", &path, "application/json", &options);
        };
        for pod in self.get("Pod", "").unwrap()["items"].items() {
            if pod["metadata"]["deletionTimestamp"].is_string() {
                delete(
                    pod,
                    stand::client::path("v1", "Pod", &self.name, pod["metadata"]["name"].text()),
                );
            }
        }
        for volume in admin.get(VOLUMES).unwrap()["items"].items() {
            let spec = &volume["spec"];
            let is_ours = spec["csi"]["driver"] == self.name && spec["persistentVolumeReclaimPolicy"] == "Delete";
            if is_ours && volume["status"]["phase"] == "Released" {
                delete(volume, format!("{VOLUMES}/{}", volume["metadata"]["name"].text()));
            }
        }
    }
}

pub fn server() -> &'static Server {
    &CLUSTER.0
}

/// A class that has its driver's name.
pub fn put_class(driver: &str) {
    let metadata = json!({"name": driver});
    server().admin.apply(&json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata, "provisioner": driver}));
}

pub fn has_class(driver: &str) -> bool {
    server()
        .admin
        .can_get(&format!("/apis/storage.k8s.io/v1/storageclasses/{driver}"))
}

pub fn claim_spec(class: &str) -> Value {
    json!({"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": "1Gi"}}})
}

/// A Pod that is on a Node, and so keeps its claims, with these volumes.
pub fn pod_spec(volumes: Value) -> Value {
    json!({"nodeName": "worker", "containers": [{"name": "app", "image": "app"}], "volumes": volumes})
}

pub fn mounting(claims: &[&str]) -> Value {
    let volumes = claims
        .iter()
        .map(|claim| json!({"name": claim, "persistentVolumeClaim": {"claimName": claim}}));
    pod_spec(volumes.collect())
}
