//! Checks the deployment, and the two templates that it refers to.

use jiff::Timestamp;

use super::Findings;
use super::condition::Condition;
use crate::agent::gather::{KUBELET_LAG, MACHINE_VERSION, Objects, cluster};
use crate::client::{Api, ApiError};
use crate::config::pool::Names;
use crate::config::version::Version;
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

type Exists = Result<bool, ApiError>;

/// Whether what the deployment refers to exists.
#[derive(Default)]
pub struct References {
    /// The name of its bootstrap template, unless that is the pool's.
    pub other_template: Option<(String, Exists)>,
    infrastructure: Option<(Target, Exists)>,
}

impl References {
    /// Has none if the deployment was not read.
    pub async fn read(api: &Api, names: &Names, objects: &Objects) -> Self {
        let Some(deployment) = objects.present(&names.machine_deployment) else {
            return Self::default();
        };
        let look_up = async |target: Option<Target>| {
            let target = target?;
            let exists = api.get(&target).await.map(|object| object.is_some());
            Some((target, exists))
        };
        let other_name = deployment.talos_template().filter(|name| *name != names.template.name);
        let (other_template, infrastructure) = tokio::join!(
            look_up(other_name.map(|name| kinds::TEMPLATE.named(&names.namespace, name))),
            look_up(infrastructure_template(&names.namespace, deployment)),
        );
        Self {
            other_template: other_template.map(|(target, exists)| (target.name, exists)),
            infrastructure,
        }
    }

    /// Checks that the deployment is at work, and refers to the pool's template, which runs `kubelet`.
    pub fn deployment(&self, names: &Names, objects: &Objects, kubelet: Option<&Version>, found: &mut Findings) {
        let target = &names.machine_deployment;
        let Some(deployment) = found.or_report(objects.optional(target)) else {
            return;
        };
        let Some(deployment) = deployment else {
            let fix = "create it, or name it in sources.machineDeployment";
            return found.unknown(format!("{target} does not exist"), fix);
        };
        if deployment.is_terminating() {
            found.broken(format!("{target} is being deleted"), "recreate it, or remove the pool");
        } else if deployment.has_paused_annotation() {
            let fix = "remove its cluster.x-k8s.io/paused annotation when that work is done";
            found.broken(format!("{target} is paused"), fix);
        } else if deployment.is_paused() {
            found.broken(format!("{target} is paused"), "set its spec.paused to false");
        }

        let ours = &names.template.name;
        let point_at_ours =
            format!("point its configRef at the TalosConfigTemplate {ours}, or set template.name to match");
        let dangles = |name: &str| format!("the configRef of {target} dangles: the template {name} does not exist");
        match &self.other_template {
            Some((name, Ok(false))) => found.broken(dangles(name), point_at_ours),
            Some((name, _)) => found.broken(format!("{target} refers to another template, {name}"), point_at_ours),
            None if deployment.talos_template().is_none() => {
                found.broken(format!("{target} refers to no TalosConfigTemplate"), point_at_ours);
            }
            None if matches!(objects.optional(&names.template), Ok(None)) => found.broken(dangles(ours), "run apply"),
            None => found.holds(format!("{target} refers to {ours}")),
        }

        let kubelet = kubelet.filter(|_| self.other_template.is_none());
        check_version(
            target,
            deployment,
            objects.present(&names.control_plane),
            kubelet,
            found,
        );
    }

    /// Checks that Cluster API has something to make a machine from.
    pub fn infrastructure(&self, names: &Names, objects: &Objects, now: Timestamp, found: &mut Findings) {
        let cluster = cluster::target(&names.cluster, objects);
        if let Some(object) = objects.present(&cluster)
            && let Some(ready) = Condition::first(object, &["InfrastructureReady"])
            && ready.is_false
        {
            let problem = format!(
                "the infrastructure of {cluster} has not been ready{}",
                ready.describe(now)
            );
            found.broken(problem, "see its infrastructure cluster, and that provider's log");
        }

        let Some((target, exists)) = &self.infrastructure else {
            return;
        };
        match found.or_report(exists.clone()) {
            Some(true) => found.holds(format!("{target} exists")),
            Some(false) => found.broken(
                format!("the deployment's infrastructureRef dangles: {target} does not exist"),
                "create it, or upgrade the chart that should",
            ),
            None => {}
        }
    }
}

/// Compares only the minor, since many pools differ in the patch release for good.
fn check_version(
    target: &Target,
    deployment: &Object,
    control_plane: Option<&Object>,
    kubelet: Option<&Version>,
    found: &mut Findings,
) {
    let Some(claimed) = deployment.text(MACHINE_VERSION).and_then(Version::release_of) else {
        return;
    };
    let server = control_plane.and_then(|object| Version::release_of(object.text("/spec/version")?));
    if let Some(server) = server
        && !(claimed.minor..=claimed.minor + KUBELET_LAG).contains(&server.minor)
    {
        found.broken(
            format!("{target} says {claimed}, and Cluster API makes no such Machine for a control plane at {server}"),
            "upgrade whichever is behind",
        );
    }
    if let Some(kubelet) = kubelet.filter(|kubelet| kubelet.minor != claimed.minor) {
        found.fault(
            format!("{target} says {claimed}, but its template runs kubelet {kubelet}"),
            "give the pool file and the deployment the same version, and run apply",
        );
    }
}

fn infrastructure_template(namespace: &str, deployment: &Object) -> Option<Target> {
    let reference = deployment.at("/spec/template/spec/infrastructureRef");
    // From v1beta2 a reference has no version. Any guess leads to the group's own list of them.
    let (group, version) = match reference["apiGroup"].as_str() {
        Some(group) => (group, "v1alpha1"),
        None => reference["apiVersion"].as_str()?.split_once('/')?,
    };
    let kind = kinds::of_infrastructure(group, version, reference["kind"].as_str()?);
    Some(kind.named(namespace, reference["name"].as_str()?))
}
