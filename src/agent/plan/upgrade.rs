//! Recognises a Kubernetes upgrade that leaves Machines on the old kubelet.
//!
//! Raising a deployment's `version` rolls it at once. Under a fixed template name, a chart does that before the
//! agent has run, so the first new Machines say the new version but copy the old template.

use crate::agent::gather::Live;
use crate::config::pool::file::Rollout;
use crate::config::render::Desired;
use crate::config::version::Version;
use crate::support::object::{Fields, Object};

/// A change of the template's kubelet that no rollout of the agent's will follow.
#[derive(Debug, PartialEq, Eq)]
pub struct KubeletChange {
    pub from: Version,
    pub to: Version,
}

pub(super) fn unrolled_kubelet_change(desired: &Desired, live: &Live<'_>) -> Option<KubeletChange> {
    if desired.rollout == Rollout::OnChange {
        return None;
    }
    let from = live.template.as_ref()?.spec.kubelet_version()?;
    let to = desired.parsed_spec.kubelet_version()?;
    (from != to).then_some(KubeletChange { from, to })
}

impl KubeletChange {
    /// Whether `deployment` got the new version before `template` did.
    pub fn came_too_late_for(&self, deployment: &Object, template: &str) -> bool {
        let Some(claimed) = deployment
            .text("/spec/template/spec/version")
            .and_then(Version::release_of)
        else {
            return false;
        };
        deployment.talos_template() == Some(template) && is_misstated(&claimed, &self.from, Some(&self.to))
    }
}

/// Whether a Machine that `claimed` one version runs another `kubelet`, while the template's is `wanted`.
///
/// Many pools differ in the patch release for good, so that counts only if the template agrees with the claim.
pub fn is_misstated(claimed: &Version, kubelet: &Version, wanted: Option<&Version>) -> bool {
    claimed.minor != kubelet.minor || (claimed != kubelet && Some(claimed) == wanted)
}
