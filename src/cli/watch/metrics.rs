//! What `watch` tells Prometheus and its readiness probe.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::server::Served;
use crate::agent::driver::Run;
use crate::agent::report::Report;

/// Those of one series.
pub type Labels = Vec<(&'static str, String)>;

/// Written by each pass, and read by the HTTP server.
pub struct Metrics {
    registry: Registry,
    runs: Family<Labels, Counter>,
    duration: Histogram,
    last_success: Gauge,
    ca_expiry: Family<Labels, Gauge>,
    pool_file_valid: Gauge,
    last_pass_succeeded: AtomicBool,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("talos_reconcile");

        let runs = Family::<Labels, Counter>::default();
        registry.register("runs", "Passes by outcome", runs.clone());

        let duration = new_histogram();
        registry.register("duration_seconds", "How long a pass took", duration.clone());

        let last_success = Gauge::default();
        let help = "When a pass last succeeded";
        registry.register("last_success_timestamp_seconds", help, last_success.clone());

        let ca_expiry = Family::<Labels, Gauge>::default();
        registry.register("ca_expiry_timestamp_seconds", "When each CA ends", ca_expiry.clone());

        let pool_file_valid = Gauge::default();
        pool_file_valid.set(1);
        let help = "Whether the latest pool file is the one in use";
        registry.register("pool_file_valid", help, pool_file_valid.clone());

        Self {
            registry,
            runs,
            duration,
            last_success,
            ca_expiry,
            pool_file_valid,
            last_pass_succeeded: AtomicBool::new(false),
        }
    }
}

impl Metrics {
    /// Counts one pass.
    pub fn record(&self, run: &Run, took: Duration) {
        self.runs.get_or_create(&outcome_labels(&run.report)).inc();
        self.pool_file_valid.set(run.bad_edit.is_none().into());
        self.duration.observe(took.as_secs_f64());
        let succeeded = run.report.failure.is_none();
        self.last_pass_succeeded.store(succeeded, Ordering::Relaxed);
        if succeeded {
            self.last_success.set(Timestamp::now().as_second());
        }
        if let Some(rendered) = &run.rendered {
            self.set_ca_expiry("talos", rendered.talos_ca_expires);
            self.set_ca_expiry("kubernetes", rendered.kubernetes_ca_expires);
        }
    }

    fn set_ca_expiry(&self, ca: &str, end: Timestamp) {
        let labels = vec![("ca", ca.to_owned())];
        self.ca_expiry.get_or_create(&labels).set(end.as_second());
    }
}

impl Served for Metrics {
    /// Unreadiness is how a failure shows in `kubectl get pods` and in `helm --wait`.
    fn is_ready(&self) -> bool {
        self.last_pass_succeeded.load(Ordering::Relaxed) && self.pool_file_valid.get() == 1
    }

    fn registry(&self) -> &Registry {
        &self.registry
    }
}

/// For how long passes take.
pub fn new_histogram() -> Histogram {
    Histogram::new(exponential_buckets(0.005, 4.0, 8))
}

/// Only fixed words, since error text would make endless series.
pub fn outcome_labels(report: &Report) -> Labels {
    let outcome = if report.is_waiting() {
        "waiting".to_owned()
    } else {
        report.action().word()
    };
    let mut labels = vec![("outcome", outcome)];
    if let Some(failure) = &report.failure {
        labels.push(("reason", format!("{:?}", failure.reason)));
    }
    labels
}
