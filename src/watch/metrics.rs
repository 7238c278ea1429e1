//! What `watch` tells Prometheus and its readiness probe.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::report::Report;

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    outcomes: Family<Labels, Counter>,
    duration: Histogram,
    last_success: Gauge,
    ca_expiry: Family<Labels, Gauge>,
    pool_file_valid: Gauge,
    succeeded: AtomicBool,
}

impl Default for Metrics {
    fn default() -> Self {
        let (outcomes, ca_expiry) = (Family::<Labels, Counter>::default(), Family::<Labels, Gauge>::default());
        let (last_success, pool_file_valid) = (Gauge::default(), Gauge::default());
        let duration = Histogram::new(exponential_buckets(0.005, 4.0, 8));
        pool_file_valid.set(1);
        let mut registry = Registry::with_prefix("talos_reconcile");
        registry.register("runs", "Passes by outcome", outcomes.clone());
        registry.register("duration_seconds", "How long a pass took", duration.clone());
        registry.register(
            "last_success_timestamp_seconds",
            "When a pass last succeeded",
            last_success.clone(),
        );
        registry.register("ca_expiry_timestamp_seconds", "When each CA ends", ca_expiry.clone());
        registry.register(
            "pool_file_valid",
            "Whether the pool file on disk is the one in use",
            pool_file_valid.clone(),
        );
        Self {
            registry,
            outcomes,
            duration,
            last_success,
            ca_expiry,
            pool_file_valid,
            succeeded: AtomicBool::new(false),
        }
    }
}

impl Metrics {
    pub fn record(&self, report: &Report, is_waiting: bool, took: Duration) {
        let outcome = if is_waiting {
            "waiting".to_owned()
        } else {
            report.action().word()
        };
        let reason = report
            .failure
            .as_ref()
            .map(|failure| ("reason", format!("{:?}", failure.reason)));
        self.outcomes
            .get_or_create(&std::iter::once(("outcome", outcome)).chain(reason).collect())
            .inc();
        self.duration.observe(took.as_secs_f64());
        self.succeeded.store(report.failure.is_none(), Ordering::Relaxed);
        if report.failure.is_none() {
            self.last_success.set(jiff::Timestamp::now().as_second());
        }
        for (ca, end) in &report.ca_expiry {
            self.ca_expiry.get_or_create(&vec![("ca", (*ca).to_owned())]).set(*end);
        }
    }

    pub fn set_pool_file_valid(&self, valid: bool) {
        self.pool_file_valid.set(valid.into());
    }

    /// Unreadiness is how a failure shows in `kubectl get pods` and in `helm --wait`.
    pub fn is_ready(&self) -> bool {
        self.succeeded.load(Ordering::Relaxed) && self.pool_file_valid.get() == 1
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("writing to a String cannot fail");
        text
    }
}
