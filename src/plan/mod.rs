//! Compares what should be with what is. Pure: no I/O, no clock and no global.

pub mod cert_sans;
pub mod diff;
pub mod prune;
pub mod rollout;
pub mod template;
#[cfg(test)]
mod tests;

use cert_sans::CertSansChange;
use jiff::Timestamp;
use rollout::RolloutStep;
use template::TemplateStep;

use crate::failure::Failure;
use crate::gather::Live;
use crate::render::Desired;

/// All that a pool needs just now. `apply` carries it out, a dry run rehearses it, and `check` reports it.
///
/// A part that is refused holds its reason, so that `check` can still read the others.
pub struct Plan<'a> {
    /// Refused if the template's name is another pool's.
    pub template: Result<TemplateStep<'a>, Failure>,
    /// Whether the template exists with another config, which its running workers then keep.
    pub changes_config: bool,
    /// `None` if the control plane is as it should be.
    pub cert_sans: Option<CertSansChange<'a>>,
    /// Refused if a rollout could be lost, because the deployment could not be read.
    pub rollout: Result<RolloutStep<'a>, Failure>,
}

/// Decides every write to the template, the certSANs and the deployment.
pub fn plan<'a>(desired: &Desired, live: &Live<'a>, now: Timestamp) -> Plan<'a> {
    let live_template = live.template.as_ref();
    let changes_config = live_template.is_some_and(|template| template.spec != desired.parsed_spec);
    Plan {
        template: template::plan(desired, live_template.map(|template| template.object), changes_config),
        changes_config,
        cert_sans: cert_sans::plan(&desired.cert_sans, live.control_plane),
        rollout: rollout::plan(desired, live, now),
    }
}
