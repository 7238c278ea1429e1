//! Checks the deployment, and the two templates that it refers to.

use kube::ResourceExt;
use talos_config::version::Version;

use super::condition::Condition;
use super::{Finding, Found, Scene, State};
use crate::agent::gather::KUBELET_LAG;
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// The preflight check by which Cluster API compares the deployment's version with the control plane's.
const SKEW_CHECK: &str = "KubernetesVersionSkew";

/// Checks that the deployment is at work, refers to the pool's template, and has a version that fits.
pub fn examine(scene: &Scene<'_>) -> Found {
    let target = &scene.names.machine_deployment;
    let Some(deployment) = scene.objects.optional(target)? else {
        let fix = "create it, or name it in sources.machineDeployment";
        return Ok(vec![Finding::unknown(format!("{target} does not exist"), fix)]);
    };
    let mut findings = Vec::from_iter(standstill(scene, deployment));
    findings.push(reference(scene, deployment));
    findings.extend(version(scene, deployment));
    Ok(findings)
}

fn standstill(scene: &Scene<'_>, deployment: &Object) -> Option<Finding> {
    let target = &scene.names.machine_deployment;
    let unpause = "remove its cluster.x-k8s.io/paused annotation when that work is done";
    let set = scene.current_set();
    if deployment.is_terminating() {
        return Some(Finding::broken(
            format!("{target} is being deleted"),
            "recreate it, or remove the pool",
        ));
    }
    if deployment.has_paused_annotation() {
        return Some(Finding::broken(format!("{target} is paused"), unpause));
    }
    if let Some(set) = set.filter(|set| set.has_paused_annotation()) {
        return Some(Finding::broken(
            format!("its MachineSet {} is paused", set.name_any()),
            unpause,
        ));
    }
    if !deployment.is_paused() {
        return None;
    }
    // Cluster API still scales the MachineSet that there is.
    let is_left_without_set = set.is_none() && !deployment.at("/status/observedGeneration").is_null();
    let fault = Finding::fault(
        format!("{target} is paused, and so gets no new MachineSet"),
        "set its spec.paused to false",
    );
    Some(fault.breaking_if(is_left_without_set))
}

fn reference(scene: &Scene<'_>, deployment: &Object) -> Finding {
    let target = &scene.names.machine_deployment;
    let ours = &scene.names.template.name;
    let point_at_ours = format!("point its configRef at the TalosConfigTemplate {ours}, or set template.name to match");
    let Some(template) = bootstrap_template(deployment) else {
        return Finding::broken(format!("{target} refers to no TalosConfigTemplate"), point_at_ours);
    };
    let name = &template.name;
    if matches!(scene.objects.optional(&template), Ok(None)) {
        let problem = format!("the configRef of {target} dangles: the template {name} does not exist");
        return Finding::broken(problem, if name == ours { "run apply" } else { &point_at_ours });
    }
    if name != ours {
        return Finding::broken(format!("{target} refers to another template, {name}"), point_at_ours);
    }
    Finding::holds(format!("{target} refers to {ours}"))
}

/// Compares only the minor, since many pools differ in the patch release for good.
fn version(scene: &Scene<'_>, deployment: &Object) -> Vec<Finding> {
    let Scene { names, objects, .. } = scene;
    let target = &names.machine_deployment;
    let mut findings = Vec::new();
    let Some(claimed) = scene.machine_version() else {
        return findings;
    };

    let control_plane = objects.present(&names.control_plane);
    if let Some(server) = control_plane.and_then(|object| Version::release_of(object.text("/spec/version")?))
        && !(claimed.minor..=claimed.minor + KUBELET_LAG).contains(&server.minor)
    {
        let fix = "upgrade whichever is behind";
        findings.push(if scene.skips(SKEW_CHECK) {
            Finding::fault(
                format!("{target} says {claimed}, which does not fit a control plane at {server}"),
                fix,
            )
        } else {
            let problem = format!(
                "{target} says {claimed}, and Cluster API makes no such Machine for a control plane at {server}"
            );
            Finding::broken(problem, fix)
        });
    }

    let template = scene
        .template
        .as_ref()
        .filter(|_| deployment.talos_template() == Some(&names.template.name));
    if let Some(kubelet) = template.and_then(|template| template.spec.kubelet_version())
        && kubelet.minor != claimed.minor
    {
        findings.push(Finding::fault(
            format!("{target} says {claimed}, but its template runs kubelet {kubelet}"),
            "give the pool file and the deployment the same version, and run apply",
        ));
    }
    findings
}

/// Checks that Cluster API has something to make a machine from.
pub fn infrastructure(scene: &Scene<'_>) -> Vec<Finding> {
    let Scene { objects, cluster, .. } = scene;
    let mut findings = Vec::new();
    if let Some(object) = objects.present(cluster)
        && let Some(ready) = Condition::first(object, &["InfrastructureReady"])
        && ready.is_false
    {
        // Cluster API waits only for the first time that it is ready.
        let marks = [
            "/status/infrastructureReady",
            "/status/initialization/infrastructureProvisioned",
        ];
        let is_provisioned = marks.iter().any(|pointer| *object.at(pointer) == true);
        let problem = format!(
            "the infrastructure of {cluster} has not been ready{}",
            ready.describe(scene.now)
        );
        let fault = Finding::fault(problem, "see its infrastructure cluster, and that provider's log");
        findings.push(fault.breaking_if(!is_provisioned));
    }

    let Some(target) = scene.deployment().and_then(infrastructure_template) else {
        return findings;
    };
    match objects.optional(&target) {
        Ok(Some(_)) => findings.push(Finding::holds(format!("{target} exists"))),
        Ok(None) => findings.push(Finding::broken(
            format!("the deployment's infrastructureRef dangles: {target} does not exist"),
            "create it, or upgrade the chart that should",
        )),
        Err(error) => findings.extend(Finding::of_failure(&error.into(), State::Broken)),
    }
    findings
}

/// What its `configRef` names, if that is a Talos template.
pub fn bootstrap_template(deployment: &Object) -> Option<Target> {
    Some(kinds::TEMPLATE.named(&deployment.namespace()?, deployment.talos_template()?))
}

/// What its `infrastructureRef` names.
pub fn infrastructure_template(deployment: &Object) -> Option<Target> {
    deployment.referred("/spec/template/spec/infrastructureRef")
}
