//! `watch`: runs the driver whenever something that it read changes.

mod files;
pub mod fleet;
mod metrics;
mod pacing;
mod said;
mod server;

use std::sync::Arc;
use std::time::Duration;

use metrics::Metrics;
use pacing::Pacing;
use said::{Said, say_what_is_new};
use tokio::time::{Instant, sleep, sleep_until};
use tracing::Instrument;

use super::args::WatchArgs;
use super::session::{INTERACTIVE_TIMEOUT, Session};
use crate::agent::driver::{Driver, Mode, warn_if_new};
use crate::kube::{Api, ApiError};
use crate::pool::Source;
use crate::support::failure::Failure;

/// Changes come in bursts, such as the objects of one Helm upgrade.
const DEBOUNCE: Duration = Duration::from_millis(200);

/// Keeps the pool reconciled until a signal has come and the run under way has ended. Fails only if it cannot start.
pub async fn watch(args: &WatchArgs) -> Result<(), Failure> {
    let mut session = Session::new(&args.common).await;
    let timeout = args.common.connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT);
    let api = session.writer(timeout);
    session.read_stored_file(&api, true).await?;
    let pool = session.pool()?;
    let api = api?;
    api.log_in().await?;

    let metrics = Arc::new(Metrics::default());
    if let Some(address) = args.listen {
        server::start(address, metrics.clone()).await?;
    }
    let template = pool.names.template.clone();
    let load = |sources: &[Source]| session.load(sources);
    let mut driver = Driver::new(Ok(pool), &load, Mode::Watching);
    driver.span().in_scope(|| tracing::info!("watching for {template}"));
    let mut sources = session.sources.clone();
    let mut pacing = Pacing::default();
    let mut said = Said::default();
    let mut watch_error = None;
    loop {
        let started = Instant::now();
        let run = driver.run(&api.with_timeout(timeout)).await;
        metrics.record(&run, started.elapsed());
        pacing.record(&run);
        say_what_is_new(&api, run, &mut said).instrument(driver.span()).await;

        tokio::select! {
            biased;
            () = api.deadline.signalled() => break,
            edited = files::until_edited(&args.common.given.files, &sources) => {
                sources = edited;
                driver.span().in_scope(|| driver.edit(&sources));
            }
            () = until_news(&api, &driver, &mut pacing, &mut watch_error) => {}
        }
    }
    driver.span().in_scope(|| tracing::info!("stopping"));
    Ok(())
}

/// Returns when an object has changed or may have, or when it is time for a run anyway.
async fn until_news(api: &Api, driver: &Driver<'_>, pacing: &mut Pacing, watch_error: &mut Option<ApiError>) {
    let watched = tokio::select! {
        watched = driver.seen.until_change(api, pacing.pause_after_broken_watch()) => watched,
        () = sleep_until(pacing.next_unprompted()) => Ok(()),
    };
    pacing.record_watch(watched.is_ok());
    driver.span().in_scope(|| warn_if_new(watched, watch_error));
    sleep(DEBOUNCE).await;
    sleep_until(pacing.next_prompted()).await;
}
