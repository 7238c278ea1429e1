//! What the kubelet holds back from Pods, and whether that fits the node.

use super::file::Kubelet;
use super::quantity::{Quantity, Threshold};
use super::scalars::Amount;

const MILLI_PER_MIB: u128 = 1000 * 1024 * 1024;

#[derive(Clone, Debug)]
pub struct NodeSize {
    pub cpu: Quantity,
    pub memory: Quantity,
}

pub struct Reservations {
    pub system_cpu: Quantity,
    pub system_memory: Quantity,
    pub kube_cpu: Quantity,
    pub kube_memory: Quantity,
    pub hard: Threshold,
    pub soft: Threshold,
}

impl Reservations {
    /// Five percent of the node within fixed bounds, unless the pool says otherwise.
    pub fn new(kubelet: &Kubelet, size: Option<&NodeSize>) -> Self {
        let millicores = size.map_or(0, |size| size.cpu.milli / 20).clamp(50, 500);
        let mebibytes = size
            .map_or(0, |size| size.memory.milli / MILLI_PER_MIB / 20)
            .clamp(256, 1024);
        let cpu = Quantity {
            typed: format!("{millicores}m"),
            milli: millicores,
        };
        let memory = Quantity {
            typed: format!("{mebibytes}Mi"),
            milli: mebibytes * MILLI_PER_MIB,
        };
        let or = |typed: &Option<Amount>, default: &Quantity| typed.as_ref().map_or(default, |typed| &typed.0).clone();
        Self {
            system_cpu: or(&kubelet.system_reserved_cpu, &cpu),
            system_memory: or(&kubelet.system_reserved_memory, &memory),
            kube_cpu: or(&kubelet.kube_reserved_cpu, &cpu),
            kube_memory: or(&kubelet.kube_reserved_memory, &memory),
            hard: kubelet
                .eviction_hard_memory
                .clone()
                .map_or(Threshold::percent(7), |typed| typed.0),
            soft: kubelet
                .eviction_soft_memory
                .clone()
                .map_or(Threshold::percent(10), |typed| typed.0),
        }
    }

    pub fn eviction_problem(&self) -> Option<String> {
        let (hard, soft) = (&self.hard.amount.typed, &self.soft.amount.typed);
        if self.hard.is_percentage != self.soft.is_percentage {
            Some(format!(
                "hard {hard} and soft {soft} cannot be compared; make both percentages or both quantities"
            ))
        } else if self.hard.amount.milli >= self.soft.amount.milli {
            Some(format!(
                "hard {hard} is not below soft {soft}; lower it or raise kubelet.evictionSoftMemory"
            ))
        } else {
            None
        }
    }

    pub fn fit_problems(&self, size: &NodeSize) -> Vec<String> {
        let mut problems = Vec::new();
        let fix = "reserve less or use a larger node";
        if self.system_cpu.milli + self.kube_cpu.milli >= size.cpu.milli {
            let (system, kube, node) = (&self.system_cpu.typed, &self.kube_cpu.typed, &size.cpu.typed);
            problems.push(format!(
                "reserved CPU {system} + {kube} leaves nothing of the node's {node}; {fix}"
            ));
        }
        if self.system_memory.milli + self.kube_memory.milli + self.hard.milli_of(&size.memory) >= size.memory.milli {
            let (system, kube, node) = (&self.system_memory.typed, &self.kube_memory.typed, &size.memory.typed);
            let hard = &self.hard.amount.typed;
            problems.push(format!(
                "reserved memory {system} + {kube} and hard eviction {hard} leave nothing of the node's {node}; {fix}"
            ));
        }
        problems
    }
}
