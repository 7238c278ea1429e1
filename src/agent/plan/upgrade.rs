//! Finishes a Kubernetes upgrade that the deployment began on the old template.
//!
//! Raising a deployment's `version` rolls it at once. Under a fixed template name that comes before the agent has
//! run, so the first new Machines say the new version but copy the old template.
//!
//! The old kubelet is noted on the deployment before the template is replaced, and the trigger removes that note.
//! So no kill can lose the rollout.

use jiff::Timestamp;
use serde_json::{Value, json};
use talos_config::version::Version;

use super::rollout::{self, RolloutStep};
use crate::agent::gather::{Live, MACHINE_VERSION};
use crate::pool::Pool;
use crate::pool::file::Rollout;
use crate::pool::render::{Desired, FOLLOWS_VERSION_ANNOTATION};
use crate::support::failure::{Failure, Problem, Reason};
use crate::support::object::{Fields, Object};

/// The kubelet of the Machines that are still to be replaced.
const OLD_KUBELET_ANNOTATION: &str = "talos-reconcile/old-kubelet";

/// For `rollout: onUpgrade`. Under `never` it only says which Machines are left on the old kubelet.
pub(super) fn plan<'a>(
    pool: &Pool,
    desired: &Desired,
    live: &Live<'a>,
    changes_config: bool,
    now: Timestamp,
) -> Result<RolloutStep<'a>, Failure> {
    let may_roll = pool.file.rollout == Rollout::OnUpgrade;
    let new = desired.parsed_spec.kubelet_version();
    let stored = live.template.and_then(|template| template.spec.kubelet_version());
    let replaced = stored.filter(|stored| changes_config && Some(stored) != new.as_ref());
    let deployment = match live.deployment.clone() {
        Ok(Some(deployment)) => deployment,
        Err(error) if may_roll && replaced.is_some() => return Err(error.into()),
        Ok(None) | Err(_) => return Ok(RolloutStep::Keep),
    };

    let noted = deployment.annotation(OLD_KUBELET_ANNOTATION).filter(|_| may_roll);
    let was_left_behind = |old: &Version| is_left_behind(deployment, desired, old, new.as_ref());
    let is_noted = noted
        .and_then(Version::release_of)
        .is_some_and(|old| was_left_behind(&old));
    let record_first = match replaced.filter(was_left_behind) {
        _ if is_noted => None,
        Some(old) if may_roll && is_upgrade(desired, live) => Some(note(Some(&old))),
        Some(old) => return Ok(RolloutStep::Skip(warning(pool, desired, deployment, &old))),
        // The upgrade was taken back before its rollout.
        None if noted.is_some() && !deployment.has_paused_annotation() => {
            let patch = note(None);
            return Ok(RolloutStep::Record { deployment, patch });
        }
        None => return Ok(RolloutStep::Keep),
    };

    if deployment.has_paused_annotation() {
        let problem = format!(
            "{} is paused, so its upgrade cannot be finished",
            pool.names.machine_deployment
        );
        return Err(Reason::Paused.because(problem, "remove its cluster.x-k8s.io/paused annotation"));
    }
    let in_place = live.template.filter(|_| !changes_config);
    Ok(rollout::roll(deployment, record_first, note(None), in_place, now))
}

/// Whether the deployment already says the `new` version, and so makes Machines that misstate an `old` kubelet.
fn is_left_behind(deployment: &Object, desired: &Desired, old: &Version, new: Option<&Version>) -> bool {
    let Some(claimed) = deployment.text(MACHINE_VERSION).and_then(Version::release_of) else {
        return false;
    };
    let uses_template = deployment.talos_template() == Some(&desired.target.name);
    let claims_new = new.is_some_and(|new| new.minor == claimed.minor);
    uses_template && claims_new && is_misstated(&claimed, old, new)
}

/// False if the kubelet may change only because the agent itself was upgraded.
fn is_upgrade(desired: &Desired, live: &Live<'_>) -> bool {
    let mark = live
        .template
        .and_then(|template| template.object.annotation(FOLLOWS_VERSION_ANNOTATION));
    mark.is_some() || !desired.kubelet.was_ignored
}

/// The merge patch that sets the note, or removes it.
fn note(old_kubelet: Option<&Version>) -> Value {
    json!({"metadata": {"annotations": {OLD_KUBELET_ANNOTATION: old_kubelet.map(ToString::to_string)}}})
}

fn warning(pool: &Pool, desired: &Desired, deployment: &Object, old: &Version) -> Problem {
    let target = &pool.names.machine_deployment;
    let new = &desired.kubelet.version;
    let version = deployment.api_version().rsplit('/').next().unwrap_or_default();
    Problem::new(
        format!(
            "{target} got its new version before the template did, so its Machines since then run kubelet {old}, \
             not {new}"
        ),
        format!("roll the pool: {}", rollout::command(target, version)),
    )
}

/// Whether a Machine that `claimed` one version runs another `kubelet`, while the template's is `wanted`.
///
/// Many pools differ in the patch release for good, so that counts only if the template agrees with the claim.
pub fn is_misstated(claimed: &Version, kubelet: &Version, wanted: Option<&Version>) -> bool {
    claimed.minor != kubelet.minor || (!kubelet.includes(claimed) && Some(claimed) == wanted)
}
