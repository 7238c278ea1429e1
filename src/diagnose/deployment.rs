//! Checks the deployment, and the two templates that it refers to.

use kube::ResourceExt;
use talos_config::version::Version;

use super::condition::Condition;
use super::{Finding, Found, Scene, State};
use crate::agent::gather::{KUBELET_LAG, MACHINE_VERSION};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// Checks that the deployment is at work, refers to the pool's template, and has a version that fits.
pub fn examine(scene: &Scene<'_>) -> Found {
    let target = &scene.names.machine_deployment;
    let Some(deployment) = scene.objects.optional(target)? else {
        let fix = "create it, or name it in sources.machineDeployment";
        return Ok(vec![Finding::unknown(format!("{target} does not exist"), fix)]);
    };
    let mut findings = Vec::from_iter(standstill(target, deployment));
    findings.push(reference(scene, deployment));
    findings.extend(version(scene, deployment));
    Ok(findings)
}

fn standstill(target: &Target, deployment: &Object) -> Option<Finding> {
    let (state, fix) = if deployment.is_terminating() {
        ("being deleted", "recreate it, or remove the pool")
    } else if deployment.has_paused_annotation() {
        (
            "paused",
            "remove its cluster.x-k8s.io/paused annotation when that work is done",
        )
    } else if deployment.is_paused() {
        ("paused", "set its spec.paused to false")
    } else {
        return None;
    };
    Some(Finding::broken(format!("{target} is {state}"), fix))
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
    let Some(claimed) = deployment.text(MACHINE_VERSION).and_then(Version::release_of) else {
        return findings;
    };

    let control_plane = objects.present(&names.control_plane);
    if let Some(server) = control_plane.and_then(|object| Version::release_of(object.text("/spec/version")?))
        && !(claimed.minor..=claimed.minor + KUBELET_LAG).contains(&server.minor)
    {
        findings.push(Finding::broken(
            format!("{target} says {claimed}, and Cluster API makes no such Machine for a control plane at {server}"),
            "upgrade whichever is behind",
        ));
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
    if let Some(ready) = objects
        .present(cluster)
        .and_then(|object| Condition::first(object, &["InfrastructureReady"]))
        && ready.is_false
    {
        let problem = format!(
            "the infrastructure of {cluster} has not been ready{}",
            ready.describe(scene.now)
        );
        findings.push(Finding::broken(
            problem,
            "see its infrastructure cluster, and that provider's log",
        ));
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
    let reference = deployment.at("/spec/template/spec/infrastructureRef");
    // From v1beta2 a reference has no version. Any guess leads to the group's own list of them.
    let (group, version) = match reference["apiGroup"].as_str() {
        Some(group) => (group, "v1alpha1"),
        None => reference["apiVersion"].as_str()?.split_once('/')?,
    };
    let kind = kinds::of_infrastructure(group, version, reference["kind"].as_str()?);
    Some(kind.named(&deployment.namespace()?, reference["name"].as_str()?))
}
