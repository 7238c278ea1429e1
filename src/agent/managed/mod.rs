//! What a pool has beyond a pool file's when one agent serves every labelled deployment.
//!
//! Its settings come in layers, one agent claims it, and its rollout needs one of a few places. The pass is the same.

mod claim;
mod places;
mod settings;
mod size;

pub use claim::{Claim, FLEET_LABEL, OwnFile};
use kube::ResourceExt;
pub use places::Places;
pub use settings::{Settings, names_of};

use crate::kube::{Api, Objects};
use crate::pool::render::POOL_LABEL;
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::{Fields, Object};

/// Has the value `true` on each deployment that such an agent is to serve.
const MANAGED_LABEL: &str = "talos-reconcile/managed";

/// Whether the deployment asks to be served.
pub fn is_labelled(deployment: &Object) -> bool {
    deployment.label(MANAGED_LABEL) == Some("true")
}

/// Selects the labelled deployments, or with a `narrower` selector some of them.
pub fn selector(narrower: &str) -> String {
    match narrower {
        "" => format!("{MANAGED_LABEL}=true"),
        _ => format!("{MANAGED_LABEL}=true,{narrower}"),
    }
}

/// Whether nothing may be written on the deployment, since it or its Cluster is paused, or it is no longer labelled.
pub fn is_paused(target: &Target, objects: &Objects) -> bool {
    let Some(deployment) = objects.present(target).filter(|object| is_labelled(object)) else {
        return true;
    };
    let cluster = kinds::CLUSTER.named(&target.namespace, deployment.cluster_name());
    deployment.has_paused_annotation() || objects.present(&cluster).is_some_and(Fields::is_paused)
}

/// Reads the deployment and its settings. Fails if it is no longer labelled, or refers to another pool's template.
pub async fn read(api: &Api, target: &Target, own: &OwnFile, objects: &mut Objects) -> Result<Settings, Failure> {
    objects.read(api, [target.clone()]).await;
    let Some(deployment) = objects.optional(target)?.filter(|object| is_labelled(object)).cloned() else {
        let problem = format!("{target} is gone, or has lost its label {MANAGED_LABEL}");
        return Err(Reason::Paused.because(problem, "label it again, if the agent is to serve it"));
    };
    let settings = Settings::read(api, &deployment, own, objects).await?;
    refuse_shared_template(api, &deployment, objects).await?;
    Ok(settings)
}

/// A template's labels say whose it is. Where it has none, it belongs to the oldest deployment that refers to it.
async fn refuse_shared_template(api: &Api, deployment: &Object, objects: &Objects) -> Result<(), Failure> {
    let namespace = deployment.namespace().unwrap_or_default();
    let name = deployment.name_any();
    let template = kinds::TEMPLATE.named(&namespace, deployment.talos_template().unwrap_or_default());
    let is_sharing = |other: &Object| other.talos_template() == deployment.talos_template();

    let rival = if objects
        .present(&template)
        .is_some_and(|template| template.label(POOL_LABEL).is_some())
    {
        // The deployments `a` and `CLUSTER-a` have one pool name, which is the second one's by right.
        let cluster = deployment.cluster_name();
        let namesake =
            kinds::MACHINE_DEPLOYMENT.named(&namespace, &format!("{cluster}-{}", settings::pool_name(deployment)));
        if namesake.name == name {
            return Ok(());
        }
        api.get(&namesake).await?.filter(is_sharing).map(|_| namesake.name)
    } else {
        let age = |object: &Object| (object.creation_timestamp(), object.name_any());
        let if_older = |other: &Object| (is_sharing(other) && age(other) < age(deployment)).then(|| other.name_any());
        api.list(&kinds::MACHINE_DEPLOYMENT.all_in(&namespace), "", if_older)
            .await?
            .pop()
    };
    match rival {
        Some(rival) => Err(Reason::ForeignTemplate.because(
            format!("{template} is that of the deployment {rival}"),
            "point this deployment's configRef at a name of its own",
        )),
        None => Ok(()),
    }
}
