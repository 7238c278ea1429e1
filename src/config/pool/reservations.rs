//! What the kubelet holds back from Pods, and whether that fits the node.

use super::file::Kubelet;
use crate::config::quantity::{Quantity, Threshold};

/// What to do about reservations that do not fit.
pub const FIT_FIX: &str = "reserve less or use a larger node";
/// A mebibyte, in the unit of [`Quantity::milli`].
pub const MILLI_PER_MIB: u128 = 1000 * 1024 * 1024;
const DEFAULT_HARD_EVICTION_PERCENT: u128 = 7;
const DEFAULT_SOFT_EVICTION_PERCENT: u128 = 10;

/// What one node has, from `resources` or from an instance type.
#[derive(Clone, Debug)]
pub struct NodeSize {
    pub cpu: Quantity,
    pub memory: Quantity,
}

/// The kubelet's `systemReserved` and `kubeReserved`, and its eviction thresholds for memory.
pub struct Reservations {
    pub system_cpu: Quantity,
    pub system_memory: Quantity,
    pub kube_cpu: Quantity,
    pub kube_memory: Quantity,
    /// With less memory available than this, Pods are evicted at once.
    pub hard: Threshold,
    /// With less memory available than this, Pods are evicted after a grace period.
    pub soft: Threshold,
}

impl Reservations {
    /// Five percent of the node within fixed bounds, unless the pool says otherwise.
    ///
    /// A node of unknown size gets the lower bounds.
    pub fn new(kubelet: &Kubelet, size: Option<&NodeSize>) -> Self {
        let cpu = default_cpu(size);
        let memory = default_memory(size);
        let hard = Threshold::percent(DEFAULT_HARD_EVICTION_PERCENT);
        let soft = Threshold::percent(DEFAULT_SOFT_EVICTION_PERCENT);
        Self {
            system_cpu: own_or(kubelet.system_reserved_cpu.as_ref(), &cpu),
            system_memory: own_or(kubelet.system_reserved_memory.as_ref(), &memory),
            kube_cpu: own_or(kubelet.kube_reserved_cpu.as_ref(), &cpu),
            kube_memory: own_or(kubelet.kube_reserved_memory.as_ref(), &memory),
            hard: own_or(kubelet.eviction_hard_memory.as_ref(), &hard),
            soft: own_or(kubelet.eviction_soft_memory.as_ref(), &soft),
        }
    }

    /// What is wrong, unless the hard threshold plainly lies below the soft one.
    pub fn eviction_problem(&self) -> Option<String> {
        let Self { hard, soft, .. } = self;
        if hard.is_percentage != soft.is_percentage {
            return Some(format!(
                "hard {hard} and soft {soft} cannot be compared; make both percentages or both quantities"
            ));
        }
        if hard.amount.milli >= soft.amount.milli {
            return Some(format!(
                "hard {hard} is not below soft {soft}; lower it or raise kubelet.evictionSoftMemory"
            ));
        }
        None
    }

    /// One message for each of CPU and memory that would leave nothing for Pods on such a node.
    pub fn fit_problems(&self, size: &NodeSize) -> Vec<String> {
        let problems = [self.cpu_problem(size), self.memory_problem(size)];
        problems.into_iter().flatten().collect()
    }

    /// What is wrong, if the reserved CPU is all of such a node's, or more.
    pub fn cpu_problem(&self, size: &NodeSize) -> Option<String> {
        if self.cpu_milli() < size.cpu.milli {
            return None;
        }
        Some(format!(
            "reserved CPU {} + {} leaves nothing of the node's {}; {FIT_FIX}",
            self.system_cpu, self.kube_cpu, size.cpu
        ))
    }

    /// What is wrong, if the reserved memory and the hard threshold are all of such a node's memory, or more.
    pub fn memory_problem(&self, size: &NodeSize) -> Option<String> {
        if self.fits_memory(&size.memory) {
            return None;
        }
        Some(format!(
            "reserved memory {} + {} and hard eviction {} leave nothing of the node's {}; {FIT_FIX}",
            self.system_memory, self.kube_memory, self.hard, size.memory
        ))
    }

    /// All the reserved CPU, in thousandths of a core.
    pub fn cpu_milli(&self) -> u128 {
        self.system_cpu.milli + self.kube_cpu.milli
    }

    /// Whether any of this much memory is left for Pods.
    pub fn fits_memory(&self, memory: &Quantity) -> bool {
        let held_back = self.system_memory.milli + self.kube_memory.milli + self.hard.milli_of(memory);
        held_back < memory.milli
    }
}

fn own_or<T: Clone>(own: Option<&impl AsRef<T>>, default: &T) -> T {
    match own {
        Some(own) => own.as_ref().clone(),
        None => default.clone(),
    }
}

fn default_cpu(size: Option<&NodeSize>) -> Quantity {
    let node_millicores = size.map_or(0, |size| size.cpu.milli);
    let millicores = five_percent_of(node_millicores).clamp(50, 500);
    Quantity {
        text: format!("{millicores}m"),
        milli: millicores,
    }
}

fn default_memory(size: Option<&NodeSize>) -> Quantity {
    let node_mebibytes = size.map_or(0, |size| size.memory.milli / MILLI_PER_MIB);
    let mebibytes = five_percent_of(node_mebibytes).clamp(256, 1024);
    Quantity {
        text: format!("{mebibytes}Mi"),
        milli: mebibytes * MILLI_PER_MIB,
    }
}

fn five_percent_of(amount: u128) -> u128 {
    amount / 20
}
