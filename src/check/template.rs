//! Reports what the plan says of the template.

use super::Findings;
use crate::gather::Objects;
use crate::plan::Plan;
use crate::plan::template::TemplateStep;
use crate::pool::Pool;

/// There is no `plan` while an input is missing.
pub fn template(pool: &Pool, objects: &Objects, plan: Option<&Plan<'_>>, found: &mut Findings) {
    let target = &pool.names.template;
    let Some(live) = found.or_report(objects.optional(target)) else {
        return;
    };
    if let Some(mutation) = plan.and_then(|plan| plan.mutation.as_ref()) {
        found.warning(&mutation.problem, &mutation.fix);
    }
    match (plan.map(|plan| &plan.template), live) {
        (None, None) | (Some(Ok(TemplateStep::Create(_))), _) => found.fault(
            format!("{target} is missing, so the pool cannot create Machines"),
            "run apply, once any fault above is fixed",
        ),
        (None, Some(_)) => found.warning(
            format!("{target} exists, but cannot be compared without every input"),
            "check again, once the inputs are fixed",
        ),
        (Some(Err(foreign)), _) => found.failure(foreign),
        (Some(Ok(TemplateStep::Keep)), _) => found.ok(format!("{target} is up to date")),
        (Some(Ok(TemplateStep::Adopt { .. })), _) => found.warning(
            format!("{target} has the right config, but not this pool's labels or owner"),
            "run apply",
        ),
        (Some(Ok(TemplateStep::CreateAfterDelete(_))), _) => found.fault(
            format!("{target} is being deleted"),
            "run apply, which recreates it once its finalizers let go",
        ),
        (Some(Ok(TemplateStep::Change { .. })), _) => found.fault(
            format!("{target} has drifted from what would be rendered today"),
            "see how with `apply --dry-run`, then run apply",
        ),
    }
}
