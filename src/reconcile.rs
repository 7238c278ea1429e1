//! One reconcile of one pool: the driver behind `apply`, its dry run and each pass of `watch`.

use jiff::Timestamp;

use crate::api::{Api, backoff};
use crate::execute::Run;
use crate::failure::{Failure, Reason};
use crate::gather::{self, Objects, Patience, Survey};
use crate::pool::Pool;
use crate::report::Report;
use crate::{bootstrap, render};

pub async fn reconcile(api: &Api, pool: &Pool, patience: Patience) -> Report {
    let mut report = Report::new(Some(pool.names.template.clone()), api.dry_run);
    report.warnings.clone_from(&pool.warnings);
    let mut pauses = backoff();
    report.failure = loop {
        match Box::pin(pass(
            &mut Run {
                api,
                pool,
                report: &mut report,
            },
            patience,
        ))
        .await
        {
            // Every write states what it expects, so a lost race means: read and decide again.
            Err(conflict) if conflict.reason == Reason::Conflict => {
                tracing::info!("{}; starting over", conflict.advice.problem);
                if api.dry_run {
                    report.changes.clear();
                }
                match api.limit.pause(&mut pauses).await {
                    Ok(Some(())) => {}
                    Ok(None) => break Some(conflict),
                    Err(interrupted) => break Some(interrupted.into()),
                }
            }
            outcome => break outcome.err(),
        }
    };
    report
}

async fn pass(run: &mut Run<'_>, patience: Patience) -> Result<(), Failure> {
    let (api, pool) = (run.api, run.pool);
    let survey = |objects: &Objects| Survey::for_writing(pool, objects, Timestamp::now());
    let is_paused = |objects: &Objects| !gather::holds(pool, objects).is_empty();
    let targets = pool.targets();
    loop {
        let mut objects = Objects::read(api, &targets).await;
        run.report.paused = is_paused(&objects);
        let trustd = bootstrap::pki::ensure(run, &mut objects).await?;
        let (inputs, warnings) = match survey(&objects).into_inputs() {
            Err(gap) if gap.reason.is_worth_waiting() && patience == Patience::Wait => {
                let waited = gather::until_usable(api, &targets, &mut objects, |objects| survey(objects).gaps).await;
                run.report.paused = is_paused(&objects);
                waited?;
                continue;
            }
            outcome => outcome?,
        };
        warnings.into_iter().for_each(|warning| run.report.warn(warning));
        run.report.ca_expiry = vec![
            ("talos", inputs.talos_ca.expires.as_second()),
            ("kubernetes", inputs.kubernetes_ca.expires.as_second()),
        ];
        run.converge(&render::render(pool, &inputs)?, &inputs.control_plane, &objects)
            .await?;
        bootstrap::tenant::ensure(run, &mut objects, &inputs.tokens, patience).await?;
        return trustd;
    }
}
