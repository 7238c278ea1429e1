//! Shows on a terminal how far a walk through the fleet has come.

use std::cell::Cell;
use std::io::IsTerminal;
use std::time::Duration;

use tokio::time::{Instant, interval_at};

use super::args::Connection;
use super::session::INTERACTIVE_TIMEOUT;
use crate::agent::managed::OwnFile;
use crate::diagnose::Subject;
use crate::diagnose::fleet::{Entry, Fleet};
use crate::kube::{Api, Objects};
use crate::support::failure::Failure;

/// A run that ends sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
const CLEAR_LINE: &str = "\r\x1b[K";

/// [`Fleet::each_pool`], with a line of progress on stderr.
pub async fn each_pool<T>(
    api: &Api,
    connection: &Connection,
    namespace: &str,
    own: Option<&OwnFile>,
    visit: impl AsyncFn(&Api, Subject, &mut Objects) -> T,
) -> Result<Vec<Entry<T>>, Failure> {
    let namespaces = Cell::new(None);
    let pools = Cell::new(0);
    let fleet = Fleet {
        api,
        timeout: connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT),
        own,
        progress: &|done, total| namespaces.set(Some((done, total))),
    };
    let counting_visit = async |api: &Api, subject: Subject, objects: &mut Objects| {
        let result = visit(api, subject, objects).await;
        pools.set(pools.get() + 1);
        result
    };

    let mut walk = Box::pin(fleet.each_pool(namespace, counting_visit));
    let mut ticks = interval_at(Instant::now() + DELAY, INTERVAL);
    let mut has_shown = false;
    let entries = loop {
        tokio::select! {
            entries = &mut walk => break entries,
            _ = ticks.tick(), if std::io::stderr().is_terminal() => {
                has_shown = true;
                match namespaces.get() {
                    Some((done, total)) => eprint!("{CLEAR_LINE}{} pools, {done} of {total} namespaces", pools.get()),
                    None => eprint!("{CLEAR_LINE}looking for pools"),
                }
            }
        }
    };
    if has_shown {
        eprint!("{CLEAR_LINE}");
    }
    entries
}
