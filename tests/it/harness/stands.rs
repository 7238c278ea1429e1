//! The apiservers that tests share. Each starts when a test first needs it.

use std::sync::LazyLock;

use stand::Server;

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
