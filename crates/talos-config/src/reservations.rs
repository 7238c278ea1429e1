//! What the kubelet holds back from Pods, and whether that fits the node.

use crate::text::quantity::{Quantity, Threshold};

/// What to do about reservations that do not fit.
pub const FIT_FIX: &str = "reserve less or use a larger node";
/// A mebibyte, in the unit of [`Quantity::milli`].
pub const MILLI_PER_MIB: u128 = 1000 * 1024 * 1024;
/// What one node has.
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
