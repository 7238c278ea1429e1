//! The agent beside the real Cluster API, CABPT and kubelet. `scripts/e2e.sh` runs these, since they need Go and root.

mod api_versions;
mod diagnosis;
#[path = "../it/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "these tests use only a part of it")]
mod harness;
mod kamaji_example;
mod kubelet;
mod patches;
mod pool;
mod rollouts;
mod scaling;
mod upgrades;
mod verdicts;
