//! Compares what should be with what is. Pure: no I/O, no clock and no global.

pub mod cert_sans;
pub mod diff;
pub mod metadata;
pub mod mutation;
pub mod prune;
pub mod rollout;
pub mod template;
#[cfg(test)]
mod tests;
pub mod upgrade;
pub mod wake;

use cert_sans::CertSansChange;
use jiff::Timestamp;
use rollout::RolloutStep;
use template::TemplateStep;
use wake::Wake;

use crate::agent::gather::{Live, LiveTemplate, trustd};
use crate::pool::Pool;
use crate::pool::file::Rollout;
use crate::pool::render::Desired;
use crate::support::failure::{Failure, Problem};

/// All that a pool needs just now. `apply` carries it out, a dry run rehearses it, and `check` reports it.
///
/// A part that is refused holds its reason, so that `check` can still read the others.
pub struct Plan<'a> {
    /// Refused if the template's name is another pool's.
    pub template: Result<TemplateStep<'a>, Failure>,
    /// Whether the template exists with another config, which its running workers then keep.
    pub changes_config: bool,
    /// What admission has changed in a template that is otherwise our render.
    pub mutation: Option<Problem>,
    /// Set if the deployment may be waiting for a template that it has not been told of.
    pub wake: Option<Wake<'a>>,

    /// `None` if the control plane is as it should be. Refused if it lacks an entry that the agent may not add.
    pub cert_sans: Result<Option<CertSansChange>, Failure>,
    /// Refused if a rollout could be lost, because the deployment could not be read.
    pub rollout: Result<RolloutStep<'a>, Failure>,
}

/// Adds the annotations by which a template that is about to be written tells a later pass what must follow it.
pub fn mark(desired: &mut Desired, pool: &Pool, live: &Live<'_>, now: Timestamp) {
    if live
        .template
        .is_some_and(|stored| trustd::has_new_credentials(&stored.spec, &desired.parsed_spec))
    {
        desired
            .annotations
            .insert(trustd::CHANGED_ANNOTATION.to_owned(), "true".to_owned());
    }
    desired.annotations.extend(wake::mark(pool, live, now));
}

/// Decides every write to the template, the certSANs and the deployment. `now` is by the apiserver's clock.
pub fn plan<'a>(pool: &Pool, desired: &Desired, live: &Live<'a>, now: Timestamp) -> Plan<'a> {
    let live_template = live.template.as_ref().map(|template| template.object);
    let differs = live.has_other_config_than(&desired.parsed_spec);
    let is_our_render = |template: &&LiveTemplate<'_>| {
        differs && mutation::came_from(template.object, &template.spec, &desired.parsed_spec)
    };
    let mutated = live.template.filter(is_our_render);
    let changes_config = differs && mutated.is_none();
    Plan {
        template: template::plan(pool, desired, live_template, changes_config),
        changes_config,
        mutation: mutated.map(|template| mutation::warning(&desired.target, &desired.parsed_spec, &template.spec)),
        wake: wake::plan(pool, desired, live, now),
        cert_sans: cert_sans::plan(&desired.cert_sans, live.control_plane),
        rollout: match pool.file.rollout {
            Rollout::OnChange => rollout::plan(pool, desired, live, changes_config, now),
            Rollout::OnUpgrade | Rollout::Never => upgrade::plan(pool, desired, live, changes_config, now),
        },
    }
}

/// Tells which render the live template came from. `None` if it is missing.
pub fn live_digest(live: &Live<'_>) -> Option<String> {
    let template = live.template.as_ref()?;
    match mutation::rendered_digest(template.object, &template.spec) {
        Some(digest) => Some(digest.to_owned()),
        None => Some(template.spec.digest()),
    }
}
