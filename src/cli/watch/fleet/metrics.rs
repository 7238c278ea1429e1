//! What `watch -A` tells Prometheus of each pool. A pool's series end when it is removed from here.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::agent::driver::Run;
use crate::cli::watch::metrics::{Labels, new_histogram, outcome_labels};
use crate::cli::watch::server::Served;
use crate::support::failure::Reason;
use crate::support::kinds::Target;

/// Twice as long as a Machine may take to join, since the old one must drain too.
const STUCK_AFTER: SignedDuration = SignedDuration::from_mins(30);

/// What is known of one pool.
#[derive(Default)]
pub struct OfPool {
    /// `None` where `status` says unknown.
    pub can_scale: Option<bool>,
    pub is_template_stale: bool,
    /// Set while a rollout that this agent began is under way.
    pub rollout_progressed_at: Option<Timestamp>,
    pub is_rollout_waiting: bool,
    has_invalid_file: bool,
    last_success: Option<Timestamp>,
    ca_expiry: Vec<(&'static str, Timestamp)>,
    runs: BTreeMap<Labels, u64>,
}

/// A gauge's name, its help, and its value for one pool.
type Gauge = (&'static str, &'static str, fn(&OfPool) -> i64);

const GAUGES: [Gauge; 7] = [
    ("can_scale", "What status answers: 1, 0, or -1 for unknown", |pool| {
        pool.can_scale.map_or(-1, i64::from)
    }),
    (
        "template_stale",
        "Whether the template differs from what it should hold",
        |pool| pool.is_template_stale.into(),
    ),
    (
        "pool_file_valid",
        "Whether the latest settings are the ones in use",
        |pool| (!pool.has_invalid_file).into(),
    ),
    ("last_success_timestamp_seconds", "When a pass last succeeded", |pool| {
        pool.last_success.unwrap_or_default().as_second()
    }),
    (
        "rollout_under_way",
        "Whether the pool's rollout holds a place",
        |pool| pool.rollout_progressed_at.is_some().into(),
    ),
    (
        "rollout_waiting",
        "Whether the pool's rollout waits for a place",
        |pool| pool.is_rollout_waiting.into(),
    ),
    (
        "rollout_stuck",
        "Whether that rollout has had no new Node for 30 minutes",
        |pool| {
            pool.rollout_progressed_at
                .is_some_and(|time| Timestamp::now() >= time + STUCK_AFTER)
                .into()
        },
    ),
];

/// By namespace and deployment.
type ByPool = BTreeMap<(String, String), OfPool>;

#[derive(Clone, Default)]
struct Pools(Arc<Mutex<ByPool>>);

/// Written by the passes and the verdicts, and read by the HTTP server.
pub struct Metrics {
    registry: Registry,
    pools: Pools,
    duration: Histogram,
    /// Whether the deployments are being watched. No pool's state counts, or one could stop the agent's upgrade.
    pub is_watching: AtomicBool,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("talos_reconcile");
        let duration = new_histogram();
        registry.register("duration_seconds", "How long a pass took", duration.clone());
        let pools = Pools::default();
        registry.register_collector(Box::new(pools.clone()));
        Self {
            registry,
            pools,
            duration,
            is_watching: AtomicBool::new(false),
        }
    }
}

impl Metrics {
    /// Begins a pool's series.
    pub fn add(&self, pool: &Target) {
        self.pools.lock().entry(key_of(pool)).or_default();
    }

    /// Ends them.
    pub fn remove(&self, pool: &Target) {
        self.pools.lock().remove(&key_of(pool));
    }

    /// Changes them, unless they have ended.
    pub fn update(&self, pool: &Target, change: impl FnOnce(&mut OfPool)) {
        if let Some(of_pool) = self.pools.lock().get_mut(&key_of(pool)) {
            change(of_pool);
        }
    }

    /// Counts one run.
    pub fn record(&self, pool: &Target, run: &Run, took: Duration) {
        self.duration.observe(took.as_secs_f64());
        self.update(pool, |pool| {
            *pool.runs.entry(outcome_labels(&run.report)).or_default() += 1;
            let reason = run.report.failure.as_ref().map(|failure| failure.reason);
            pool.has_invalid_file = run.bad_edit.is_some() || reason == Some(Reason::InvalidPool);
            if reason.is_none() {
                pool.last_success = Some(Timestamp::now());
            }
            if let Some(rendered) = &run.rendered {
                pool.ca_expiry = vec![
                    ("talos", rendered.talos_ca_expires),
                    ("kubernetes", rendered.kubernetes_ca_expires),
                ];
            }
        });
    }
}

fn key_of(pool: &Target) -> (String, String) {
    (pool.namespace.clone(), pool.name.clone())
}

impl Served for Metrics {
    fn is_ready(&self) -> bool {
        self.is_watching.load(Ordering::Relaxed)
    }

    fn registry(&self) -> &Registry {
        &self.registry
    }
}

impl Pools {
    fn lock(&self) -> MutexGuard<'_, ByPool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Pools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the pools' metrics")
    }
}

impl Collector for Pools {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let pools = self.lock();
        let labels = |(namespace, pool): &(String, String), further: &[(&'static str, String)]| -> Labels {
            [&[("namespace", namespace.clone()), ("pool", pool.clone())], further].concat()
        };

        let mut count =
            encoder.encode_descriptor("pools", "How many pools this agent serves", None, MetricType::Gauge)?;
        count.encode_gauge(&i64::try_from(pools.len()).unwrap_or_default())?;
        for (name, help, value_of) in GAUGES {
            let mut gauge = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            for (key, pool) in pools.iter() {
                gauge.encode_family(&labels(key, &[]))?.encode_gauge(&value_of(pool))?;
            }
        }

        let mut expiry = encoder.encode_descriptor(
            "ca_expiry_timestamp_seconds",
            "When each CA ends",
            None,
            MetricType::Gauge,
        )?;
        for (key, pool) in pools.iter() {
            for (ca, end) in &pool.ca_expiry {
                expiry
                    .encode_family(&labels(key, &[("ca", (*ca).to_owned())]))?
                    .encode_gauge(&end.as_second())?;
            }
        }

        let mut runs = encoder.encode_descriptor("runs", "Passes by outcome", None, MetricType::Counter)?;
        for (key, pool) in pools.iter() {
            for (outcome, count) in &pool.runs {
                runs.encode_family(&labels(key, outcome))?
                    .encode_counter::<NoLabelSet, _, u64>(count, None)?;
            }
        }
        Ok(())
    }
}
