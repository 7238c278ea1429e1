//! What a pool's kubelet holds back from Pods.

use talos_config::reservations::{MILLI_PER_MIB, NodeSize, Reservations};
use talos_config::text::quantity::{Quantity, Threshold};

use super::file::Kubelet;

const DEFAULT_HARD_EVICTION_PERCENT: u128 = 7;
const DEFAULT_SOFT_EVICTION_PERCENT: u128 = 10;

impl Kubelet {
    /// Five percent of the node within fixed bounds, unless the pool says otherwise.
    ///
    /// A node of unknown size gets the lower bounds.
    pub fn reservations(&self, size: Option<&NodeSize>) -> Reservations {
        let cpu = default_cpu(size);
        let memory = default_memory(size);
        let hard = Threshold::percent(DEFAULT_HARD_EVICTION_PERCENT);
        let soft = Threshold::percent(DEFAULT_SOFT_EVICTION_PERCENT);
        Reservations {
            system_cpu: own_or(self.system_reserved_cpu.as_ref(), &cpu),
            system_memory: own_or(self.system_reserved_memory.as_ref(), &memory),
            kube_cpu: own_or(self.kube_reserved_cpu.as_ref(), &cpu),
            kube_memory: own_or(self.kube_reserved_memory.as_ref(), &memory),
            hard: own_or(self.eviction_hard_memory.as_ref(), &hard),
            soft: own_or(self.eviction_soft_memory.as_ref(), &soft),
        }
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
