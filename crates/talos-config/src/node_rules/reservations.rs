//! The kubelet exits if it is to hold back more than the machine has.

use super::NodeConfig;
use super::config::text;
use super::resource_maps::{self, Entry};
use super::value_types::is_true;
use crate::problems::Problems;
use crate::reservations::{FIT_FIX, NodeSize, Reservations};
use crate::text::quantity::{Quantity, Threshold};

/// About how much of a VM's memory the kernel leaves as `MemTotal`, which is what the kubelet counts.
const USABLE_MEMORY_PERCENT: u128 = 95;
/// The key to blame where no patch or flag has a part in a sum.
const WHOLE_CONFIG: &str = "machine.kubelet.extraConfig";

pub fn check(config: &NodeConfig<'_>, size: &NodeSize, problems: &mut Problems) {
    let system_cpu = entry(config, "systemReserved", "cpu");
    let kube_cpu = entry(config, "kubeReserved", "cpu");
    let system_memory = entry(config, "systemReserved", "memory");
    let kube_memory = entry(config, "kubeReserved", "memory");
    let hard = hard_threshold(config);
    let reserved = Reservations {
        system_cpu: quantity(system_cpu.as_ref()),
        kube_cpu: quantity(kube_cpu.as_ref()),
        system_memory: quantity(system_memory.as_ref()),
        kube_memory: quantity(kube_memory.as_ref()),
        hard: threshold(hard.as_ref()),
        // The soft threshold holds nothing back.
        soft: Threshold::percent(0),
    };

    if !reserves_whole_cpus(config) {
        check_cpu(&reserved, size, &key_of_sum([system_cpu, kube_cpu]), problems);
    }
    check_memory(
        &reserved,
        size,
        &key_of_sum([system_memory, kube_memory, hard]),
        problems,
    );
}

fn check_cpu(reserved: &Reservations, size: &NodeSize, key: &str, problems: &mut Problems) {
    let Some(problem) = reserved.cpu_problem(size) else {
        return;
    };
    // A VM has whole cores, and its kubelet starts with all of them reserved. Only the pool keys forbid that.
    let kubelet_starts = reserved.cpu_milli() <= size.cpu.milli.next_multiple_of(1000);
    if kubelet_starts && key != WHOLE_CONFIG {
        return problems.warn(
            key,
            "reserves all of the node's CPU, so no Pod can request any",
            FIT_FIX,
        );
    }
    problems.error(key, problem);
}

fn check_memory(reserved: &Reservations, size: &NodeSize, key: &str, problems: &mut Problems) {
    if let Some(problem) = reserved.memory_problem(size) {
        return problems.error(key, problem);
    }
    let usable = Quantity {
        text: format!("{USABLE_MEMORY_PERCENT}% of {}", size.memory),
        milli: size.memory.milli * USABLE_MEMORY_PERCENT / 100,
    };
    if !reserved.fits_memory(&usable) {
        let problem = format!(
            "reserved memory {} + {} and hard eviction {} exceed {usable}, \
             which is about what a VM has as MemTotal, so the kubelet will probably exit",
            reserved.system_memory, reserved.kube_memory, reserved.hard
        );
        problems.warn(key, &problem, FIT_FIX);
    }
}

fn entry<'a>(config: &NodeConfig<'a>, field: &str, name: &str) -> Option<Entry<'a>> {
    let entries = resource_maps::in_force(config, field);
    entries.into_iter().find(|entry| entry.name == name)
}

/// `None` if the kubelet does not count one against the node's memory.
fn hard_threshold<'a>(config: &NodeConfig<'a>) -> Option<Entry<'a>> {
    let ignores_eviction = config.flag("experimental-allocatable-ignore-eviction");
    if ignores_eviction.is_some_and(|flag| is_true(flag.value())) {
        return None;
    }
    let hard = entry(config, "evictionHard", "memory.available");
    hard.filter(|hard| !resource_maps::turns_eviction_off(hard.value))
}

/// A list of reserved CPUs takes the place of both amounts.
fn reserves_whole_cpus(config: &NodeConfig<'_>) -> bool {
    let cpus = match config.flag("reserved-cpus") {
        Some(flag) => flag.value(),
        None => text(config.at(&["machine", "kubelet", "extraConfig", "reservedSystemCPUs"])),
    };
    !cpus.is_empty()
}

fn quantity(entry: Option<&Entry<'_>>) -> Quantity {
    let parsed = entry.and_then(|entry| entry.value.parse().ok());
    parsed.unwrap_or_else(Quantity::zero)
}

fn threshold(entry: Option<&Entry<'_>>) -> Threshold {
    let parsed = entry.and_then(|entry| entry.value.parse().ok());
    parsed.unwrap_or_else(|| Threshold::percent(0))
}

/// The first flag or patch that has a part in the sum.
fn key_of_sum<const N: usize>(parts: [Option<Entry<'_>>; N]) -> String {
    let overridden = parts.into_iter().flatten().find(|part| !part.is_rendered);
    overridden.map_or_else(|| WHOLE_CONFIG.to_owned(), |part| part.key)
}
