//! The apiservers that tests share. Each starts when a test first needs it.

use std::sync::LazyLock;

use stand::Server;
use stand::controllers::start_controller_manager;
use stand::process::Guard;

use super::*;

/// Serves the providers' CRDs at today's API versions.
pub static STAND: LazyLock<Stand> = LazyLock::new(|| Stand::start(Crds::default()));

/// Serves the providers' CRDs at their coming API versions.
pub static NEXT_STAND: LazyLock<Stand> = LazyLock::new(|| {
    Stand::start(Crds {
        next: true,
        ..Crds::default()
    })
});

/// A tenant that would let a worker join. It is the other stand's apiserver, to save starting a third.
pub static HEALTHY_TENANT: LazyLock<&Server> = LazyLock::new(|| {
    admit_workers(&NEXT_STAND.server);
    &NEXT_STAND.server
});

/// A stand on which the real garbage collector runs.
pub struct Collected {
    _collector: Guard,
    pub stand: Stand,
}

/// Apart from the others, where a test may give an object an owner that does not exist.
pub static COLLECTED_STAND: LazyLock<Collected> = LazyLock::new(|| {
    let stand = Stand::start(Crds::default());
    Collected {
        _collector: start_controller_manager(&stand.server, &["garbage-collector-controller"]),
        stand,
    }
});
