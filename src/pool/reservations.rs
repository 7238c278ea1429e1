//! What the kubelet holds back from Pods, and whether that fits the node.

use super::file::Kubelet;
use super::quantity::{Quantity, Threshold};

const MILLI_PER_MIB: u128 = 1000 * 1024 * 1024;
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
        let fix = "reserve less or use a larger node";
        let mut problems = Vec::new();

        let reserved_cpu = self.system_cpu.milli + self.kube_cpu.milli;
        if reserved_cpu >= size.cpu.milli {
            problems.push(format!(
                "reserved CPU {} + {} leaves nothing of the node's {}; {fix}",
                self.system_cpu, self.kube_cpu, size.cpu
            ));
        }

        let reserved_memory = self.system_memory.milli + self.kube_memory.milli + self.hard.milli_of(&size.memory);
        if reserved_memory >= size.memory.milli {
            problems.push(format!(
                "reserved memory {} + {} and hard eviction {} leave nothing of the node's {}; {fix}",
                self.system_memory, self.kube_memory, self.hard, size.memory
            ));
        }
        problems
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
