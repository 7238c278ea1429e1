//! Whether the pool's kubelet may join its control plane.

use crate::config::pool::{Kubelet, Pool};
use crate::config::version::Version;
use crate::support::failure::{Failure, Reason};
use crate::support::object::{Fields, Object};

/// How many minors Kubernetes lets a kubelet trail its apiserver.
pub const KUBELET_LAG: u32 = 3;

/// Fails if the kubelet does not fit the version that the control plane is meant to run.
pub fn check(pool: &Pool, kubelet: &Kubelet, server: &Version) -> Result<(), Failure> {
    let target = &pool.names.control_plane;
    let Kubelet {
        version: kubelet,
        setting,
        ..
    } = kubelet;
    if kubelet.minor > server.minor {
        let problem = format!("kubelet {kubelet} is ahead of {target} at {server}");
        let fix = format!("upgrade the control plane first, or lower {setting}");
        return Err(Failure {
            // One commit may raise both, and the control plane's release land a moment later.
            is_worth_waiting: kubelet.minor == server.minor + 1,
            ..Reason::VersionSkew.because(problem, fix)
        });
    }
    if server.minor - kubelet.minor > KUBELET_LAG {
        let problem = format!("kubelet {kubelet} is more than three minors behind {target} at {server}");
        return Err(Reason::VersionSkew.because(problem, format!("raise {setting}")));
    }
    Ok(())
}

/// The wait for a control plane whose spec allows the kubelet, but which still runs an older minor.
pub fn unfinished_upgrade(pool: &Pool, kubelet: &Version, control_plane: &Object) -> Option<Failure> {
    let wanted = Version::release_of(control_plane.text("/spec/version")?)?;
    let running = Version::release_of(control_plane.text("/status/version")?)?;

    if kubelet.minor <= running.minor || kubelet.minor > wanted.minor {
        return None;
    }
    let target = &pool.names.control_plane;
    Some(Reason::Waiting.because(
        format!("{target} is still upgrading from {running} to {wanted}, and kubelet {kubelet} would be ahead of it"),
        "let it finish, or check its conditions",
    ))
}
