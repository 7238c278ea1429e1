//! Plays Kamaji, the infrastructure provider and the parent chart, on a site where the real controllers run.

use serde_json::{Value, json};

use crate::client::text;
use crate::{RELEASE, Server, Site, TEMPLATE, pki};

const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";

impl Site<'_> {
    /// Creates the Cluster with its references, without which Cluster API 1.14 refuses it.
    pub(crate) fn create_cluster(&self) {
        // Cluster API looks for a missing one only 30 s later.
        self.put_infrastructure();
        self.put_control_plane(RELEASE);
        let cluster = json!({
            "apiVersion": self.stand.crds.api_version("Cluster"),
            "kind": "Cluster",
            "metadata": {"name": RELEASE},
            "spec": self.cluster_references(),
        });
        self.admin.post(&self.path("Cluster", ""), &cluster);
    }

    /// Makes the parent cluster one that Cluster API counts as provisioned, with `tenant` as its apiserver.
    pub fn provision_cluster(&self, tenant: &Server, version: &str) {
        self.put_infrastructure();
        self.run_control_plane_at(version);
        self.publish_kubeconfig(tenant);
        self.patch("Cluster", RELEASE, json!({"spec": self.cluster_references()}));
    }

    /// Gives the Cluster a ready Talos control plane at `version`, in place of Kamaji's.
    pub fn put_talos_control_plane(&self, version: &str) {
        const KIND: &str = "TalosControlPlane";
        self.put(KIND, "talos", json!({"spec": {"version": version, "replicas": 1}}));
        let status = json!({"version": version, "ready": true, "initialized": true, "replicas": 1, "readyReplicas": 1});
        self.patch_status(KIND, "talos", status);
        let spec = json!({
            "controlPlaneRef": self.local_reference(KIND, "talos"),
            "controlPlaneEndpoint": {"host": "192.0.2.10", "port": 6443},
        });
        self.patch("Cluster", RELEASE, json!({"spec": spec}));
    }

    fn put_infrastructure(&self) {
        let endpoint = json!({"host": format!("{RELEASE}.{}.svc", self.namespace), "port": 6443});
        let infrastructure = json!({"spec": {"controlPlaneEndpoint": endpoint}});
        self.put("StandCluster", RELEASE, infrastructure);
        self.patch_status("StandCluster", RELEASE, json!({"ready": true}));
    }

    fn cluster_references(&self) -> Value {
        json!({
            "controlPlaneRef": self.local_reference("KamajiControlPlane", RELEASE),
            "infrastructureRef": self.local_reference("StandCluster", RELEASE),
        })
    }

    /// Tells Cluster API how to reach the tenant. Where the Cluster is older than this, it looks only 30 s later.
    pub fn publish_kubeconfig(&self, tenant: &Server) {
        let kubeconfig = tenant.kubeconfig(&tenant.admin.url, &tenant.admin_token, "default");
        let secret = json!({
            "metadata": {"labels": {CLUSTER_LABEL: RELEASE}},
            "data": {"value": pki::encode(&kubeconfig.to_string())},
        });
        self.put("Secret", &format!("{RELEASE}-kubeconfig"), secret);
    }

    /// Sets the control plane's version, as after an upgrade that Kamaji has finished.
    pub fn run_control_plane_at(&self, version: &str) {
        self.ask_control_plane_for(version);
        self.report_control_plane(RELEASE, version);
    }

    /// Sets the version in the control plane's spec, as its chart would.
    pub fn ask_control_plane_for(&self, version: &str) {
        let spec = json!({"version": version, "replicas": 1});
        self.patch("KamajiControlPlane", RELEASE, json!({"spec": spec}));
    }

    /// Says in the status of the control plane `name` that it is up and runs `version`, as Kamaji's provider would.
    pub fn report_control_plane(&self, name: &str, version: &str) {
        let mut status = json!({
            "version": version,
            "ready": true,
            "externalManagedControlPlane": true,
            "replicas": 1,
            "readyReplicas": 1,
        });
        if self.stand.crds.next {
            status["initialization"] = json!({"controlPlaneInitialized": true});
            status["upToDateReplicas"] = 1.into();
            status["availableReplicas"] = 1.into();
        } else {
            status["initialized"] = true.into();
            status["updatedReplicas"] = 1.into();
            status["unavailableReplicas"] = 0.into();
        }
        self.patch_status("KamajiControlPlane", name, status);
    }

    /// Creates or updates the pool's `MachineDeployment`, as its chart would.
    pub fn put_pool(&self, template: &str, version: &str, replicas: u32) {
        // These workers are not KubeVirt's, so they need a load balancer. It has the Service's own address.
        self.patch("Service", RELEASE, json!({"spec": {"type": "LoadBalancer"}}));
        self.patch_status(
            "Service",
            RELEASE,
            json!({"loadBalancer": {"ingress": [{"ip": self.address()}]}}),
        );
        let machine_template = json!({"spec": {"template": {"spec": {"size": "small"}}}});
        self.put("StandMachineTemplate", TEMPLATE, machine_template);
        let spec = json!({
            "clusterName": RELEASE,
            "replicas": replicas,
            "template": {
                "spec": {
                    "clusterName": RELEASE,
                    "version": version,
                    "bootstrap": {"configRef": self.local_reference("TalosConfigTemplate", template)},
                    "infrastructureRef": self.local_reference("StandMachineTemplate", TEMPLATE),
                },
            },
        });
        self.put("MachineDeployment", TEMPLATE, json!({"spec": spec}));
    }

    /// The machineconfig that CABPT made for a Machine, once it has.
    pub fn bootstrap_data(&self, machine: &Value) -> Option<String> {
        let secret_name = machine["spec"]["bootstrap"]["dataSecretName"].as_str()?;
        let secret = self.get("Secret", secret_name)?;
        Some(pki::decode(&secret["data"]["value"]))
    }

    /// Reports that a Machine's virtual machine is up. Returns the provider ID by which its Node will be found.
    pub fn provision_machine(&self, machine: &Value) -> String {
        let name = text(&machine["spec"]["infrastructureRef"]["name"]);
        let provider_id = format!("stand://{}/{name}", self.namespace);
        // A rollout may have deleted the Machine since it was listed.
        let path = self.path("StandMachine", name);
        let spec = json!({"spec": {"providerID": provider_id}});
        let status = json!({"status": {"ready": true}});
        self.admin.patch_unless_gone(&path, &spec);
        self.admin.patch_unless_gone(&format!("{path}/status"), &status);
        provider_id
    }

    /// Gives each Machine that has its bootstrap data a virtual machine, and a Ready Node with no kubelet behind it.
    pub fn boot_machines(&self, tenant: &Server) {
        for machine in self.list("Machine") {
            let is_new = machine["spec"]["providerID"].is_null() && machine["metadata"]["deletionTimestamp"].is_null();
            let has_data = machine["spec"]["bootstrap"]["dataSecretName"].is_string();
            if is_new && has_data {
                let provider_id = self.provision_machine(&machine);
                put_ready_node(tenant, text(&machine["metadata"]["name"]), &provider_id);
            }
        }
    }

    fn patch_status(&self, kind: &str, name: &str, status: Value) {
        self.patch(kind, &format!("{name}/status"), json!({"status": status}));
    }

    fn local_reference(&self, kind: &str, name: &str) -> Value {
        let api_version = self.stand.crds.api_version(kind);
        if self.stand.crds.next {
            let group = api_version.split('/').next();
            return json!({"apiGroup": group, "kind": kind, "name": name});
        }
        json!({"apiVersion": api_version, "kind": kind, "name": name, "namespace": self.namespace})
    }
}

fn put_ready_node(tenant: &Server, name: &str, provider_id: &str) {
    tenant.admin.apply(&json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name},
        "spec": {"providerID": provider_id},
    }));
    let mut conditions = vec![json!({"type": "Ready", "status": "True"})];
    for pressure in ["MemoryPressure", "DiskPressure", "PIDPressure"] {
        conditions.push(json!({"type": pressure, "status": "False"}));
    }
    let status = json!({"status": {"conditions": conditions}});
    tenant
        .admin
        .patch_unless_gone(&format!("/api/v1/nodes/{name}/status"), &status);
}
