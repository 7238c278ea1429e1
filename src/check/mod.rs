//! Read-only diagnosis: why can this pool's workers not join?

mod access;
mod control_plane;
mod finding;
mod flux;
mod machines;

use finding::Findings;
pub use finding::{Finding, Status};
use jiff::Timestamp;

use crate::api::{Api, ApiError, Fields};
use crate::failure::Advice;
use crate::gather::{self, Objects, Survey};
use crate::plan::template::Step;
use crate::plan::{self, Content};
use crate::pool::Pool;
use crate::render::{self, Desired};
use crate::{bootstrap, permissions};

/// `account` is the service account whose permissions count, if not the caller's own.
pub async fn check(api: &Api, pool: &Pool, account: Option<&str>) -> Vec<Finding> {
    let (names, now, mut found) = (&pool.names, Timestamp::now(), Findings::default());
    pool.warnings
        .iter()
        .for_each(|warning| found.about("pool").warning(warning.clone()));
    let releases = permissions::helm_releases(names);
    let mut targets = pool.targets();
    for extra in [&names.trustd, &names.machine_deployment, &releases[0], &releases[1]] {
        if !targets.contains(&extra) {
            targets.push(extra);
        }
    }
    let objects = Objects::read(api, &targets).await;
    let is_cut_off = |error: &ApiError| {
        matches!(
            error,
            ApiError::Unavailable(_) | ApiError::UntrustedServer(_) | ApiError::Unauthorized
        )
    };
    if targets
        .iter()
        .all(|target| objects.optional(target).is_err_and(|error| is_cut_off(&error)))
    {
        found.about("apiserver").read(objects.optional(&names.template));
        return found.into_list();
    }

    access::permissions(api, pool, account, found.about("permissions")).await;
    access::crds(api, pool, &objects, found.about("crds"));
    access::webhook(api, found.about("webhook")).await;
    let holds = gather::holds(pool, &objects);
    if holds.is_empty() && objects.optional(&names.cluster).is_ok() {
        found.about("paused").ok("nothing is paused");
    }
    holds
        .into_iter()
        .for_each(|hold| found.about("paused").fault(hold.advice));

    let Survey {
        good,
        gaps,
        warnings,
        inputs,
    } = Survey::of(pool, &objects, now);
    found.about("inputs");
    good.into_iter().for_each(|line| found.ok(line));
    warnings.into_iter().for_each(|warning| found.warning(warning));
    gaps.into_iter().for_each(|gap| found.failure(gap));
    control_plane::subnets(pool, &objects, found.about("subnets"));
    control_plane::trustd(pool, &objects, now, found.about("trustd"));
    control_plane::cert_sans(pool, &objects, found.about("certSANs"));

    let desired = inputs.as_ref().and_then(|inputs| {
        render::render(pool, inputs)
            .map_err(|failure| found.about("template").failure(failure))
            .ok()
    });
    template(pool, &objects, desired.as_ref(), found.about("template"));
    machines::deployment(api, pool, &objects, found.about("deployment")).await;
    machines::configs(api, pool, &objects, found.about("machines")).await;
    flux::releases(&releases, &objects, found.about("flux"));
    if pool.file.bootstrap.tenant {
        tenant(api, pool, &objects, found.about("tenant")).await;
    }
    found.into_list()
}

fn template(pool: &Pool, objects: &Objects, desired: Option<&Desired>, found: &mut Findings) {
    let target = &pool.names.template;
    let Some(live) = found.read(objects.optional(target)) else {
        return;
    };
    let Some(live) = live else {
        return found.fault(Advice::new(
            format!("{target} is missing, so the pool cannot create Machines"),
            "mend any fault above, then run apply",
        ));
    };
    let Some(desired) = desired else {
        return found.warning(Advice::new(
            format!("{target} exists, but cannot be compared without every input"),
            "mend the inputs first",
        ));
    };
    let is_same = Content::of_template(live) == Content::desired(desired);
    match plan::template::plan(desired, Some(live), is_same) {
        Err(foreign) => found.failure(foreign),
        Ok(Step::Keep) => found.ok(format!("{target} is up to date")),
        Ok(Step::Adopt { .. }) => found.warning(Advice::new(
            format!("{target} has the right config, but not this pool's labels or owner"),
            "run apply",
        )),
        Ok(_) if live.is_terminating() => found.fault(Advice::new(
            format!("{target} is being deleted"),
            "run apply, which recreates it once its finalizers let go",
        )),
        Ok(_) => found.fault(Advice::new(
            format!("{target} has drifted from what would be rendered today"),
            "see how with `apply --dry-run`, then run apply",
        )),
    }
}

async fn tenant(api: &Api, pool: &Pool, objects: &Objects, found: &mut Findings) {
    let inspected = async {
        let secrets = &pool.names.talos_secrets;
        let tokens = gather::tokens(
            secrets,
            objects.required(secrets, "without it the tenant's token cannot be verified")?,
        )?;
        let brief = api.within(api.limit.renewed(bootstrap::tenant::BRIEF));
        bootstrap::tenant::inspect(
            &bootstrap::tenant_access::connect(&brief, pool, objects).await?,
            &tokens,
        )
        .await
    };
    for (target, fault) in inspected
        .await
        .map_err(|failure| found.failure(failure))
        .unwrap_or_default()
    {
        match fault {
            Some(fault) => found.fault(fault),
            None => found.ok(format!("{target} is in place in the tenant cluster")),
        }
    }
}
