//! The objects that a parent chart and its controllers would have put in a site.

use serde_json::{Value, json};

use crate::{Site, pki, until};

/// The name of the cluster `demo`'s objects: its Cluster, its control plane and its Service.
pub const RELEASE: &str = "kubernetes-demo";
/// The name of the template for that cluster's pool `md0`.
pub const TEMPLATE: &str = "kubernetes-demo-md0";
/// The entries of the Talos secrets. They are made up, and each distinct enough to search any output for.
pub const TOKENS: [(&str, &str); 4] = [
    ("token", "mach1n.e0token0forstand"),
    ("bootstrapToken", "b00tst.rap0token0stand0"),
    ("clusterId", "StandClusterIdentifier0123456789"),
    ("clusterSecret", "StandClusterSharedSecret01234567"),
];

impl Site<'_> {
    /// Puts everything that the agent reads of a cluster, under the name `release`.
    pub fn install_parent(&self, release: &str) {
        let talos_ca = [
            ("tls.crt", self.talos_ca.certificate.as_str()),
            ("tls.key", self.talos_ca.key.as_str()),
        ];
        let kubernetes_ca = [
            ("ca.crt", self.kubernetes_ca.certificate.as_str()),
            ("ca.key", self.kubernetes_ca.key.as_str()),
        ];
        self.put_service(release, json!({}));
        self.put_secret(&format!("{release}-talos-secrets"), &TOKENS);
        self.put_secret(&format!("{release}-talos-ca"), &talos_ca);
        self.put_secret(&format!("{release}-ca"), &kubernetes_ca);
        let cozystack_network = json!({
            "pods": {"cidrBlocks": ["10.243.0.0/16"]},
            "services": {"cidrBlocks": ["10.95.0.0/16"]},
        });
        let cluster_spec = json!({"paused": false, "clusterNetwork": cozystack_network});
        self.put("Cluster", release, json!({"spec": cluster_spec}));
        self.put_control_plane(release);
    }

    /// Puts a `KamajiControlPlane` that has no certSANs.
    pub fn put_control_plane(&self, name: &str) -> Value {
        let spec = json!({
            "version": "v1.35.6",
            "network": {"serviceType": "ClusterIP"},
            "deployment": {"extraContainers": [{"name": "talos-csr-signer"}]},
        });
        self.put("KamajiControlPlane", name, json!({"spec": spec}))
    }

    /// Puts a Service with this spec, on the apiserver's port and trustd's.
    pub fn put_service(&self, name: &str, mut spec: Value) -> Value {
        spec["ports"] = json!([{"name": "kube-apiserver", "port": 6443}, {"name": "trustd", "port": 50001}]);
        self.put("Service", name, json!({"spec": spec}))
    }

    /// Puts a Secret with these keys and plain values.
    pub fn put_secret(&self, name: &str, entries: &[(&str, &str)]) -> Value {
        let mut data = json!({});
        for &(key, value) in entries {
            data[key] = pki::encode(value).into();
        }
        self.put("Secret", name, json!({"data": data}))
    }

    /// Puts a `MachineDeployment` or a `MachineSet` that refers to `template`, and its machine template.
    pub fn put_machine_group(&self, kind: &str, name: &str, template: &str) -> Value {
        self.put("KubevirtMachineTemplate", template, json!({}));
        let spec = json!({
            "clusterName": RELEASE,
            "selector": {},
            "template": {"spec": self.machine_spec("TalosConfigTemplate", template)},
        });
        self.put(kind, name, json!({"spec": spec}))
    }

    /// The spec of a Machine that boots from the object `config`, of the kind `config_kind`.
    pub fn machine_spec(&self, config_kind: &str, config: &str) -> Value {
        let config_version = self.stand.crds.api_version(config_kind);
        let infrastructure_version = "infrastructure.cluster.x-k8s.io/v1alpha1";
        json!({
            "clusterName": RELEASE,
            "bootstrap": {"configRef": self.reference(&config_version, config_kind, config)},
            "infrastructureRef": self.reference(infrastructure_version, "KubevirtMachineTemplate", config),
        })
    }

    /// Cluster API's coming version names only the group in a reference.
    fn reference(&self, api_version: &str, kind: &str, name: &str) -> Value {
        if self.stand.crds.next {
            let group = api_version.split('/').next();
            json!({"apiGroup": group, "kind": kind, "name": name})
        } else {
            json!({"apiVersion": api_version, "kind": kind, "name": name})
        }
    }

    /// The ClusterIP of the tenant apiserver's Service.
    pub fn address(&self) -> String {
        let service = self.get("Service", RELEASE).unwrap();
        service["spec"]["clusterIP"].as_str().unwrap().to_owned()
    }

    /// Recreates that Service under another ClusterIP, which it returns.
    pub fn move_address(&self) -> String {
        let old = self.address();
        until("another address", || {
            self.delete("Service", RELEASE);
            self.put_service(RELEASE, json!({}));
            let new = self.address();
            (new != old).then_some(new)
        })
    }
}
