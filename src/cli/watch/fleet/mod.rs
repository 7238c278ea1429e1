//! `watch -A`: serves every labelled deployment with the same pass as `watch`, and judges it as `status` does.
//!
//! The watches only say which pool is due. Every pass reads afresh, so nothing is decided on a cached object.

mod metrics;
mod readers;
mod serve;
mod watches;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::{FutureExt, StreamExt};
use kube::runtime::controller::{Action, Config, applier};
use kube::runtime::reflector::store::Writer;
use kube::runtime::reflector::{ObjectRef, Store};
use metrics::Metrics;
use readers::Readers;
use serve::{Lanes, PoolState};
use tokio::task::{LocalSet, spawn_local};

use super::pacing::RESYNC_INTERVAL;
use super::{files, server};
use crate::agent::managed::{self, Claim, FLEET_LABEL, OwnFile, Places};
use crate::agent::permissions::POOL_KINDS;
use crate::cli::args::WatchArgs;
use crate::cli::session::{INTERACTIVE_TIMEOUT, Session};
use crate::kube::{Api, ApiError, Metadata};
use crate::pool::{self, Overrides, Source};
use crate::support::failure::{Failure, Reason};
use crate::support::kinds::{self, Target};
use crate::support::object::Fields;

/// Few, so that after a change to the whole fleet the templates come before the verdicts.
const VERDICTS_AT_ONCE: u16 = 2;

type Queue = UnboundedSender<ObjectRef<Metadata>>;

/// All that the pools share. A pool goes by its deployment.
struct Fleet {
    api: Api,
    /// For each pass, and each verdict.
    timeout: Duration,
    claim: Claim,
    own_file: RefCell<OwnFile>,
    places: Places,
    lanes: Lanes,
    metrics: Arc<Metrics>,
    pools: RefCell<HashMap<Target, PoolState>>,
    readers: RefCell<Readers>,
    /// By namespace, the objects in which releases of our chart keep their pool files.
    releases: RefCell<HashMap<String, HashSet<Target>>>,
    passes: Queue,
    verdicts: Queue,
}

/// Serves the fleet until a signal has come and the runs under way have ended. Fails only if it cannot start.
pub async fn watch(args: &WatchArgs) -> Result<(), Failure> {
    let mut session = Session::new(&args.common).await;
    let timeout = args.common.connection.timeout.unwrap_or(INTERACTIVE_TIMEOUT);
    let api = session.writer(timeout);
    session.read_stored_file(&api, true).await?;
    check_own_file(&session)?;
    let api = api?;
    api.log_in().await?;
    let claim = claim_of(args, &session, &api).await?;
    // Read at another version, each object of a list would go through a conversion webhook.
    futures::future::join_all(POOL_KINDS.map(|kind| api.prefer_stored_version(kind))).await;

    let (passes, due_for_pass) = unbounded();
    let (verdicts, due_for_verdict) = unbounded();
    let fleet = Rc::new(Fleet {
        timeout,
        own_file: RefCell::new(match &session.holder {
            Some(holder) => OwnFile::Stored(holder.clone()),
            None => OwnFile::Given(session.sources.clone()),
        }),
        places: Places::new(args.max_rollouts, &claim.namespace, &managed::selector(&claim.selector)),
        lanes: Lanes::default(),
        metrics: Arc::default(),
        pools: RefCell::default(),
        readers: RefCell::default(),
        releases: RefCell::default(),
        api,
        claim,
        passes,
        verdicts,
    });
    if let Some(address) = args.listen {
        server::start(address, fleet.metrics.clone()).await?;
    }

    let deployments = Writer::new(kinds::MACHINE_DEPLOYMENT.at_version(""));
    let store = deployments.as_reader();
    let serving = fleet.work_off(due_for_pass, &store, Config::default(), |fleet, pool| async move {
        fleet.serve(&pool).await
    });
    let few = Config::default().concurrency(VERDICTS_AT_ONCE);
    let judging = fleet.work_off(due_for_verdict, &store, few, |fleet, pool| async move {
        fleet.judge(&pool).await
    });
    let everything = async {
        tokio::select! {
            () = serving => {}
            () = judging.then(|()| std::future::pending()) => {}
            () = fleet.watch_everything(deployments) => {}
            () = fleet.follow_files(args, &session) => {}
        }
    };
    LocalSet::new().run_until(Box::pin(everything)).await;
    tracing::info!("stopping");
    Ok(())
}

/// Only its keys and their types can be judged, since each pool's layers may complete it.
fn check_own_file(session: &Session<'_>) -> Result<(), Failure> {
    let mut sources = vec![Source::new("", Ok("cluster: any".to_owned()))];
    sources.extend(session.sources.clone());
    pool::read_cluster(&sources, &Overrides::default(), &|_| session.namespace())?;
    Ok(())
}

/// Fails if the deployments cannot be listed, as when the selector is none.
async fn claim_of(args: &WatchArgs, session: &Session<'_>, api: &Api) -> Result<Claim, Failure> {
    let mut claim = Claim {
        namespace: session.namespace_unless(args.all_namespaces),
        selector: args.selector.clone().unwrap_or_default(),
        has_file: !session.sources.is_empty(),
        secret: None,
    };
    let any = kinds::MACHINE_DEPLOYMENT.named(&claim.namespace, "any");
    match api.matches(&any, &managed::selector(&claim.selector)).await {
        Err(ApiError::Denied(why)) => {
            return Err(Reason::BadUsage.because(format!("--selector is refused: {why}"), "write it as for kubectl"));
        }
        listed => listed?,
    };
    if let Some(holder) = session.holder.as_ref().filter(|holder| *holder.kind == kinds::SECRET) {
        let is_marked = api
            .get(holder)
            .await?
            .is_some_and(|secret| secret.label(FLEET_LABEL).is_some());
        claim.secret = is_marked.then(|| (holder.namespace.clone(), holder.name.clone()));
    }
    Ok(claim)
}

impl Fleet {
    /// Does the `work` of each pool that is `due`, never twice at once, until a signal has come and all that has ended.
    async fn work_off<Work: Future<Output = Action> + 'static>(
        self: &Rc<Self>,
        due: UnboundedReceiver<ObjectRef<Metadata>>,
        store: &Store<Metadata>,
        config: Config,
        work: impl Fn(Rc<Self>, Target) -> Work,
    ) {
        tokio::select! {
            _ = store.wait_until_ready() => {}
            () = self.api.deadline.signalled() => return,
        }

        let begin = |deployment: Arc<Metadata>, _: Arc<()>| {
            let pool = watches::target_of(&kinds::MACHINE_DEPLOYMENT, &deployment);
            // The queue polls all that it has begun whenever one of them wakes. In a task, a pool wakes it only once.
            spawn_local(work(Rc::clone(self), pool))
        };
        let due = due.map(Ok::<_, Infallible>).take_until(self.api.deadline.signalled());
        let results = applier(
            begin,
            |_, _panic, _| Action::requeue(RESYNC_INTERVAL),
            Arc::new(()),
            store.clone(),
            due,
            config,
        );
        // An error is a pool that has gone since it was queued, or a panic, which has been logged.
        results.count().await;
    }

    async fn follow_files(&self, args: &WatchArgs, session: &Session<'_>) {
        let mut sources = session.sources.clone();
        loop {
            sources = files::until_edited(&args.common.given.files, &sources).await;
            tracing::info!("the pool file changed; going on with the new one");
            self.own_file.replace(OwnFile::Given(sources.clone()));
            for pool in self.pools.borrow().keys() {
                self.queue_pass(pool);
            }
        }
    }

    /// A client with the whole timeout before it.
    fn fresh_api(&self) -> Api {
        self.api.with_timeout(self.timeout)
    }

    /// Begins or ends all that is kept of a pool. What it has stored stays either way.
    fn set_served(&self, pool: &Target, is_served: bool) {
        let mut pools = self.pools.borrow_mut();
        if !is_served {
            pools.remove(pool);
            self.metrics.remove(pool);
            self.readers.borrow_mut().forget(pool);
        } else if !pools.contains_key(pool) {
            pools.insert(pool.clone(), PoolState::default());
            self.metrics.add(pool);
            self.queue_pass(pool);
        }
    }

    fn queue_pass(&self, pool: &Target) {
        queue(&self.passes, pool);
    }

    fn queue_verdict(&self, pool: &Target) {
        queue(&self.verdicts, pool);
    }

    fn queue_next_rollout(&self) {
        if let Some(pool) = self.places.next_in_turn() {
            self.queue_pass(&pool);
        }
    }
}

fn queue(queue: &Queue, pool: &Target) {
    let reference = ObjectRef::new_with(&pool.name, pool.kind.at_version("")).within(&pool.namespace);
    // It is closed only when the agent is stopping.
    let _ = queue.unbounded_send(reference);
}
