//! The kubelet exits on settings for a graceful shutdown that clash, with each other or with Talos's defaults.

use std::time::Duration;

use super::config::{items, text};
use super::{NodeConfig, gates};
use crate::problems::Problems;
use crate::text::duration;

const WHOLE: &str = "shutdownGracePeriod";
const CRITICAL: &str = "shutdownGracePeriodCriticalPods";
const BY_PRIORITY: &str = "shutdownGracePeriodByPodPriority";

pub fn check(config: &NodeConfig<'_>, problems: &mut Problems) {
    let whole = text(config.kubelet_field(WHOLE));
    let critical = text(config.kubelet_field(CRITICAL));
    // `fields` reports what is no duration.
    let (Some(whole_time), Some(critical_time)) = (duration::parse(whole), duration::parse(critical)) else {
        return;
    };
    let path_of = |field| ["machine", "kubelet", "extraConfig", field];
    let in_force = format!("{WHOLE} {whole} and {CRITICAL} {critical}, for each of which Talos has a default");

    if critical_time > whole_time {
        let given = if config.at(&path_of(CRITICAL)).is_null() {
            WHOLE
        } else {
            CRITICAL
        };
        let message = format!("the kubelet would exit on {in_force}; set both, and keep the second the shorter");
        return problems.error(&config.nearest_key(&path_of(given)), message);
    }
    if whole_time == Duration::ZERO {
        return;
    }
    let message = format!("the kubelet would exit on this together with {in_force}; set both to 0s");
    if !items(config.kubelet_field(BY_PRIORITY)).is_empty() {
        problems.error(&config.nearest_key(&path_of(BY_PRIORITY)), &message);
    }
    if let Some(gate) = gates::in_force(config).get("GracefulNodeShutdown")
        && !gate.is_on
    {
        problems.error(&gate.key, &message);
    }
}
