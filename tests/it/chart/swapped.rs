//! Small charts of the same shapes as Cozystack's two, with the guide's swap made in them.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::parent::write_parent_chart;
use super::{helm, restricted_site, start_pod_of};
use crate::harness::*;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// `kubernetes-nodes`, which serves one pool.
    Nodes,
    /// `kubernetes`, which serves its default pool or its `nodeGroups`.
    Parent,
}

/// A parent chart with the guide's two blocks in it, and nothing adapted.
pub struct Swapped {
    pub site: Site<'static>,
    shape: Shape,
    chart: PathBuf,
}

impl Swapped {
    pub fn new(shape: Shape) -> Self {
        Self::on(restricted_site(), shape)
    }

    pub fn on(site: Site<'static>, shape: Shape) -> Self {
        let (name, file, values) = match shape {
            Shape::Nodes => ("kubernetes-nodes", "nodegroup.yaml", fixture("cozystack-values.yaml")),
            Shape::Parent => (
                "kubernetes",
                "cluster.yaml",
                "version: v1.35\nnodeGroups: {}\n".to_owned(),
            ),
        };
        let chart = write_parent_chart(&site, name);
        for file in [file, "_helpers.tpl"] {
            site.write(
                &format!("parent/templates/{file}"),
                &fixture(&format!("cozystack/{file}")),
            );
        }
        let guides_values = &blocks_in("cozystack.md", "yaml")[0];
        site.write("parent/values.yaml", &format!("{values}{guides_values}"));
        site.write(
            "parent/templates/agent.yaml",
            &blocks_in("cozystack.md", "gotemplate")[0],
        );
        STAND.install(&[stand::crds::schemaless("cilium.io", "CiliumNetworkPolicy", &["v2"])]);
        Self { site, shape, chart }
    }

    pub fn helm(&self, command: &str, values: &Value) -> Finished {
        let release = match self.shape {
            Shape::Nodes => "kubernetes-nodes-demo-md0",
            Shape::Parent => RELEASE,
        };
        helm(&self.site, &format!("{command} {release}"), &self.chart, values)
    }

    /// The values that give the pool `md0` these settings.
    pub fn values_for(&self, settings: Value) -> Value {
        match self.shape {
            Shape::Nodes => settings,
            Shape::Parent => json!({"nodeGroups": {"md0": settings}}),
        }
    }

    /// Installs or upgrades, and runs every Job. None may warn of a key.
    pub fn roll_out(&self, values: &Value) -> Vec<Finished> {
        self.helm("upgrade --install", values).exits(0);
        let jobs = self.site.list("Job");
        let run = |job| start_pod_of(&self.site, job).finish().exits(0).omits("unknown key");
        jobs.iter().map(run).collect()
    }

    /// All that decides what the agent may do, and what runs with those rights.
    pub fn powers(&self, values: &Value) -> Vec<Value> {
        let rendered = self.helm("template", values).exits(0);
        let manifests: Vec<Value> = serde_saphyr::from_multiple(&rendered.stdout).unwrap();
        let mut powers = Vec::new();
        for manifest in manifests {
            let pod = &manifest["spec"]["template"]["spec"];
            match manifest["kind"].text() {
                "ConfigMap" | "Secret" | "MachineDeployment" => {}
                "Job" => powers.push(pod.clone()),
                _ => powers.push(manifest),
            }
        }
        powers
    }

    /// A later revision, which has its worker config in a helper and names each template after it.
    pub fn with_own_config(shape: Shape) -> Self {
        let swapped = Self::new(shape);
        let site = &swapped.site;
        site.write("parent/templates/_spec.tpl", &fixture("cozystack/_spec.tpl"));
        let values = read(swapped.chart.join("values.yaml"));
        site.write("parent/values.yaml", &format!("{values}_hashed: spec\n"));
        swapped
    }

    /// Installs the chart as it was before the swap.
    pub fn install_without_agent(&self, values: &Value) {
        let file = self.chart.join("templates/agent.yaml");
        let swap = read(&file);
        std::fs::remove_file(&file).unwrap();
        self.helm("upgrade --install", values).exits(0);
        std::fs::write(&file, swap).unwrap();
    }

    /// Puts this chart of ours under the parent's `charts/`.
    pub fn use_chart(&self, chart: &Path) {
        let charts = self.chart.join("charts");
        std::fs::remove_dir_all(&charts).unwrap();
        std::fs::create_dir(&charts).unwrap();
        run(Command::new("cp").arg("-r").arg(chart).arg(&charts)).exits(0);
    }

    /// Has a real shell expand the installed chart's heredoc, and stores the template as Cozystack's Job would.
    pub fn run_shell_job(&self) -> Value {
        let site = &self.site;
        let heredoc = site.object("ConfigMap", &format!("{TEMPLATE}-heredoc"))["data"].take();
        site.shell_template(|template| {
            let config = parse(data_of(template));
            let variables = [
                ("SVC_IP", "/machine/network/extraHostEntries/0/ip"),
                ("COREDNS_IP", "/machine/network/nameservers/0"),
                ("TALOS_TOKEN", "/machine/token"),
                ("TALOS_CA_B64", "/machine/ca/crt"),
                ("K8S_CA_B64", "/cluster/ca/crt"),
                ("CLUSTER_ID", "/cluster/id"),
                ("CLUSTER_SECRET", "/cluster/secret"),
                ("BOOTSTRAP_TOKEN", "/cluster/token"),
                ("RELEASE", "/cluster/clusterName"),
            ];
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("cat <<EOF\n{}\nEOF", heredoc["spec"].text())]);
            shell.envs(variables.map(|(name, pointer)| (name, config.pointer(pointer).unwrap().text())));
            shell.env("NS", &site.namespace);
            template["spec"] = parse(&run(&mut shell).exits(0).stdout)["spec"].take();
            template["metadata"]["name"] = heredoc["name"].clone();
        })
    }
}
