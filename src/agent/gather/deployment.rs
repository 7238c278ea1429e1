//! What the pool's deployment tells where its file is silent: what the workers run on, and their kubelet.

use talos_config::version::Version;

use super::{FROM_KAMAJI, Objects, unusable};
use crate::pool::file::Substrate;
use crate::pool::{Kubelet, Pool};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::Target;
use crate::support::object::{Fields, Object};

/// Where a deployment says which Kubernetes its Machines run.
pub const MACHINE_VERSION: &str = "/spec/template/spec/version";

/// `substrate`, else that of the deployment's infrastructure kind.
///
/// Fails if the config depends on it, and the deployment is missing or could not be read.
pub fn substrate(pool: &Pool, objects: &Objects) -> Result<Substrate, Failure> {
    if let Some(substrate) = pool.file.substrate {
        return Ok(substrate);
    }
    let target = &pool.names.machine_deployment;
    let deployment = objects.present(target);
    if let Some(kind) = deployment.and_then(|object| object.text("/spec/template/spec/infrastructureRef/kind")) {
        return Ok(Substrate::of_infrastructure(kind));
    }
    if !pool.file.depends_on_substrate() {
        return Ok(Substrate::Kubevirt);
    }

    objects.optional(target)?;
    if let Some(service) = &pool.names.apiserver {
        // No other workers than KubeVirt's could join through a Service that has only a cluster IP.
        let service_type = objects.required(service, FROM_KAMAJI)?.text("/spec/type");
        if matches!(service_type, None | Some("ClusterIP")) {
            return Ok(Substrate::Kubevirt);
        }
    }
    let problem = format!("{target} is not there to tell what the workers run on");
    let fix = "create it, name it in sources.machineDeployment, or set `substrate`";
    Err(Reason::Waiting.because(problem, fix))
}

/// The kubelet that the pool's files give, else the deployment's, else the control plane's.
///
/// Fails if the object that counts could not be read, or names no version that has an image.
pub fn kubelet(pool: &Pool, objects: &Objects, control_plane: &Object) -> Result<Kubelet, Failure> {
    if let Some(kubelet) = pool.kubelet() {
        return Ok(kubelet);
    }
    let names = &pool.names;
    let deployment = objects.optional(&names.machine_deployment)?;
    if let Some(text) = deployment.and_then(|object| object.text(MACHINE_VERSION)) {
        return Ok(Kubelet {
            version: kubelet_version(&names.machine_deployment, text)?,
            setting: "the deployment's version",
            was_ignored: true,
        });
    }
    let text = control_plane.text("/spec/version").unwrap_or_default();
    Ok(Kubelet {
        version: kubelet_version(&names.control_plane, text)?,
        setting: "`version`",
        was_ignored: false,
    })
}

fn kubelet_version(owner: &Target, text: &str) -> Result<Version, Failure> {
    // An image's tag has no place for build metadata, such as +k0s.
    let release = text.split('+').next().unwrap_or_default();
    match Version::kubelet(release) {
        Ok(version) => Ok(version.with_known_patch()),
        Err(why) => Err(unusable(
            owner,
            text,
            &format!("{why}, or set `version` in the pool file"),
        )),
    }
}
